// What an op tells the graph: its shape rule, its kernel and its backward rule.
#pragma once

#include <array>
#include <initializer_list>
#include <span>

#include "graph/node.hpp"

namespace gradus::detail {

// A span that can also be written in braces, as an argument.
template <class T>
struct List : std::span<const T> {
  using std::span<const T>::span;
  List(std::span<const T> items) : std::span<const T>(items) {}
  List(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
};

// A node that an op is to read. The caller keeps it alive.
struct Input {
  Input() = default;
  Input(Node& input) : node(&input) {}
  Input(const Tensor& t) : node(&node_of(t)) {}
  Node* operator->() const { return node; }

  Node* node;
};

using Inputs = List<Input>;
using Attributes = List<Index>;  // an op's settings, such as an axis

// What shape rules and kernels see: memory, and nothing of the graph.
struct Arguments {
  const View& operator[](std::size_t i) const { return *inputs[i]; }

  std::span<const View* const> inputs;
  Sizes attributes;
};

// The values of some inputs, as shape rules and kernels take them.
class InputViews {
 public:
  explicit InputViews(Inputs inputs) : count_(inputs.size()) {
    if (count_ > few_.size()) many_.resize(count_);
    const View** views = many_.empty() ? few_.data() : many_.data();
    for (std::size_t i = 0; i < count_; ++i) views[i] = &inputs[i]->value;
  }

  [[nodiscard]] Arguments with(Sizes attributes) const {
    return {{many_.empty() ? few_.data() : many_.data(), count_}, attributes};
  }

 private:
  std::size_t count_;
  std::array<const View*, 6> few_;
  pool::Vector<const View*> many_;
};

// What a derivative rule sees of a node.
struct Applied {
  [[nodiscard]] Node& input_node(std::size_t i) const { return *node.inputs()[i].node; }
  [[nodiscard]] Sizes input_shape(std::size_t i) const { return input_node(i).value.dims(); }
  [[nodiscard]] Sizes attributes() const { return node.attributes(); }

  // Only for values that the op declared in `reads`.
  [[nodiscard]] Tensor input(std::size_t i) const { return handle_to(input_node(i)); }
  [[nodiscard]] Tensor output() const { return handle_to(node); }

  Node& node;
};

// A backward rule also sees the gradient of the node's result.
struct Step : Applied {
  const Tensor& upstream;
};

// One for each input; undefined where it is zero.
using Tangents = std::span<const Tensor>;

struct Batch;

// Takes a backward rule's results. It undoes broadcasting and promotion, so that no rule has to.
class Sink {
 public:
  [[nodiscard]] virtual bool wants(std::size_t input) const = 0;
  virtual void add(std::size_t input, Tensor gradient) = 0;

  // The same as adding apply(op, inputs, attributes), but perhaps with no temporary.
  virtual void add(std::size_t input, const Op& op, Inputs inputs, Attributes attributes) = 0;

 protected:
  ~Sink() = default;
};

// The values that a derivative reads.
using Reads = std::uint32_t;
constexpr Reads reads_input(std::size_t i) { return 1U << std::min<std::size_t>(i, 30); }
inline constexpr Reads reads_output = 1U << 31;
inline constexpr Reads reads_everything = ~0U;

// An op on plain numbers, which spares floating-point scalars the cost of a kernel.
struct ScalarRule {
  static constexpr std::size_t most_inputs = 3;

  double (*value)(const double* inputs);
  void (*gradients)(const Node& node, double upstream, double* gradients);
};

// Ops of one family share their rules. docs/architecture.md says what each must give.
enum class Family : std::uint8_t {
  general,
  pointwise,
  linear,
  bilinear,
  reduction,
  fused,  // `backward` is first-order only, and `compose` serves higher orders
  source,
};

struct OpTraits {
  Family family = Family::general;
  std::array<Reads, 3> reads{};  // for the gradient of each input; the last serves all later ones
  std::array<ScalarRule, 2> scalar{};  // for f32 and f64
  // What each attribute is, so that vmap can shift it: 'a' an axis, 'm' a set of axes, '.' neither,
  // and 's' the result's shape, to the end.
  const char* attribute_kinds = "";
  bool differentiable = true;
  bool is_identity = false;        // the result is input 0 as it is
  bool by_rows = false;            // each row of the result comes from the same row of each input
  bool keeps_order = false;        // the result may lie in memory as a transposed input does
  bool checks_values = false;      // its kernel can fail
  bool calls_user = false;         // its kernel is a user's function
  bool has_device_kernel = false;  // its kernel hands over to the accelerator
  bool chooses_device = false;     // its shape rule says where the result lies, and not its inputs
  bool merges = false;  // the sum of two results is the op on both lists of inputs and attributes
  bool wraps_value = false;  // input 0 is no operand, but the result, computed beforehand
};

class Op : public OpTraits {
 public:
  constexpr explicit Op(const char* op_name, OpTraits traits = {})
      : OpTraits(traits), name(op_name) {}

  [[nodiscard]] Reads reads_for(std::size_t input) const {
    return reads[std::min(input, reads.size() - 1)];
  }

  // The result's dtype and shape. If that is a view, it is one of input 0, and nothing is computed.
  [[nodiscard]] virtual Layout infer(const Arguments& arguments) const = 0;

  // Writes the result to `out`, which the caller provides.
  virtual void compute(const Arguments& /*arguments*/, const View& /*out*/) const {}

  // Adds the result to `out`, or returns false if it has no kernel for that.
  [[nodiscard]] virtual bool accumulate(const Arguments& /*arguments*/, const View& /*out*/) const {
    return false;
  }

  // Hands the gradient of each input that `sink` wants to it.
  virtual void backward(const Step& /*step*/, Sink& /*sink*/) const {}

  // The derivative of the result along the inputs' tangents, up to broadcasting; undefined if zero.
  // The families fused and general need no such rule: the engine derives theirs.
  [[nodiscard]] virtual Tensor tangent(const Applied& /*applied*/, Tangents /*tangents*/) const {
    return {};
  }

  // The op on all rows of a batch at once. Undefined asks for the rule that `attribute_kinds`
  // gives.
  [[nodiscard]] virtual Tensor batch(const Batch& /*batch*/) const { return {}; }

  // Computes a node of this op again, from other inputs.
  [[nodiscard]] virtual Tensor rerun(Inputs inputs, Attributes attributes) const;

  // A fused op's function, in simpler ops.
  [[nodiscard]] virtual Tensor compose(std::span<const Tensor> /*inputs*/,
                                       Sizes /*attributes*/) const {
    return {};
  }

  const char* name;

 protected:
  ~Op() = default;  // trivial, so that the ops outlive every tensor
};

}  // namespace gradus::detail
