// Attention over several heads, a fused op.
#include "kernels/attention.hpp"

#include <gradus/create.hpp>
#include <gradus/fused.hpp>
#include <gradus/indexing.hpp>
#include <gradus/matmul.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "graph/apply.hpp"
#include "ops/batch.hpp"
#include "ops/broadcast.hpp"

namespace gradus {

using namespace detail;

namespace {

Tensor composed_attention(const Tensor& query, const Tensor& key, const Tensor& value, Index heads,
                          const extend::AttentionOptions& options) {
  const Index width = query.shape()[2] / heads;
  const auto by_head = [&](const Tensor& t) {
    return transpose(reshape(t, {t.shape()[0], t.shape()[1], heads, width}), 1, 2);
  };
  Tensor scores = matmul(by_head(query / std::sqrt(width)), transpose(by_head(key)));
  if (options.mask.defined()) scores = scores + options.mask;
  if (options.is_causal) {
    const auto positions = [](const Tensor& t) { return arange(t.shape()[1]).to(t.device()); };
    const Tensor is_later = positions(key) > unsqueeze(positions(query), 1);
    scores = masked_fill(scores, is_later, -std::numeric_limits<double>::infinity());
  }
  Tensor weights = softmax(scores, -1);
  if (options.on_weights) weights = options.on_weights(weights);
  return reshape(transpose(matmul(weights, by_head(value)), 1, 2), query.shape());
}

// Inputs, from `first` on: the query, the key, the value and perhaps a mask, which gets no
// gradient. Attributes: the number of heads, and whether it is causal.
kernels::Attention attention_in(const Arguments& in, std::size_t first) {
  return {in[first],        in[first + 1],
          in[first + 2],    in.inputs.size() > first + 3 ? &in[first + 3] : nullptr,
          in.attributes[0], in.attributes[1] != 0};
}

// Its first input is the upstream gradient. It gives all three gradients in one vector.
constexpr struct AttentionGradient final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[1].dtype, std::array{in[1].count + in[2].count + in[3].count}};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::attend(attention_in(in, 1), &in[0], out);
  }
  [[nodiscard]] Tensor batch(const Batch& batch) const override {
    return batch_row_by_row(*this, batch);
  }
} attention_gradient_op("attention_gradient", {.differentiable = false});

constexpr struct Attend final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, in[0].dims()};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::attend(attention_in(in, 0), nullptr, out);
  }

  void backward(const Step& step, Sink& sink) const override {
    pool::Vector<Input> inputs{step.upstream};
    for (std::size_t i = 0; i < step.node.input_count; ++i) inputs.emplace_back(step.input_node(i));
    const Tensor all = apply(attention_gradient_op, Inputs(inputs), step.attributes());
    Index start = 0;
    for (std::size_t i = 0; i < 3; ++i) {
      const View& input = step.input_node(i).value;
      if (sink.wants(i))
        sink.add(i, reshape(slice(all, 0, start, start + input.count), input.shape()));
      start += input.count;
    }
  }

  [[nodiscard]] Tensor batch(const Batch& batch) const override {
    return batch_row_by_row(*this, batch);
  }

  [[nodiscard]] Tensor compose(std::span<const Tensor> inputs, Sizes attributes) const override {
    return composed_attention(inputs[0], inputs[1], inputs[2], attributes[0],
                              {inputs.size() > 3 ? inputs[3] : Tensor(), attributes[1] != 0});
  }
} attention_op("attention", {.family = Family::fused,
                             .reads = {~reads_output, ~reads_output, ~reads_output},
                             .by_rows = true});

}  // namespace

Tensor extend::attention(const Tensor& query, const Tensor& key, const Tensor& value, Integer heads,
                         const AttentionOptions& options, Location where) {
  const Call call("attention", where);
  const Shape q = query.shape();
  const Shape k = key.shape();
  if (q.rank() != 3 || k.rank() != 3 || k != value.shape() || q[0] != k[0] || q[2] != k[2]) {
    fail(
        "needs a query [batch, queries, features], and a key and a value [batch, keys, features], "
        "not {}, {} and {}",
        q, k, value.shape());
  }
  if (heads.value < 1 || q[2] % heads.value != 0) {
    fail("{} features do not fall into {} heads", q[2], heads.value);
  }
  const DType dtype = std::max({query.dtype(), key.dtype(), value.dtype()});
  require_floating(dtype, "the query");
  pool::Vector<Tensor> operands{cast(query, dtype), cast(key, dtype), cast(value, dtype)};
  Tensor mask;
  if (options.mask.defined()) {
    require_floating(options.mask.dtype(), "the mask");
    mask = operands.emplace_back(expand(cast(options.mask, dtype), {q[0], heads, q[1], k[1]}));
  }
  if (options.on_weights || (mask.defined() && mask.requires_grad())) {
    return composed_attention(operands[0], operands[1], operands[2], heads.value,
                              {mask, options.is_causal, options.on_weights});
  }
  return apply_to(attention_op, operands, {heads.value, Index{options.is_causal}});
}

}  // namespace gradus
