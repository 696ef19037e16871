// Tensor: a handle to an array of numbers and to the history of how it was computed.
#pragma once

#include <cstdint>
#include <gradus/device.hpp>
#include <gradus/dtype.hpp>
#include <gradus/error.hpp>
#include <gradus/number.hpp>
#include <gradus/shape.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gradus {

namespace detail {
struct Node;
struct Access;
Node* copy_handle(Node* node) noexcept;
void release_handle(Node* node) noexcept;
}  // namespace detail

struct Operand;

/// Options of `Tensor::backward`.
struct BackwardOptions {
  bool retain = false;      ///< Keep the graph, so that it can be swept again.
  bool keep_grads = false;  ///< Keep the gradient of every intermediate, not just the named ones.
};

/// An array of up to `max_rank` axes. Copies of a handle are the same tensor. A value never
/// changes, except that `assign` gives a variable a new one.
class Tensor {
 public:
  /// No tensor. Using it is an error.
  Tensor() = default;

  /// An f64 scalar, so that code templated on its number type can write `T(0.5)`.
  explicit Tensor(double value, Location where = Location::current());

  Tensor(const Tensor& other) noexcept : node_(other.node_) {
    if (node_ != nullptr) node_ = detail::copy_handle(node_);
  }
  Tensor(Tensor&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  Tensor& operator=(Tensor other) & noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~Tensor() {
    if (node_ != nullptr) detail::release_handle(node_);
  }

  /// False for a default-constructed or moved-from handle.
  [[nodiscard]] bool defined() const { return node_ != nullptr; }

  /// Whether both handles are the same tensor. `==` compares elements.
  [[nodiscard]] bool is(const Tensor& other) const { return node_ == other.node_; }

  [[nodiscard]] Shape shape(Location where = Location::current()) const;
  [[nodiscard]] DType dtype(Location where = Location::current()) const;
  [[nodiscard]] Device device(Location where = Location::current()) const;
  [[nodiscard]] int rank(Location where = Location::current()) const;
  [[nodiscard]] std::int64_t numel(Location where = Location::current()) const;

  /// The value of a tensor with one element.
  [[nodiscard]] double item(Location where = Location::current()) const;

  /// Whether the one element is non-zero, as in `if (t > 0)`.
  explicit operator bool() const;

  /// The elements in row-major order, converted to `T`.
  template <detail::Arithmetic T>
  [[nodiscard]] std::vector<T> to_vector(Location where = Location::current()) const;

  /// The same values in another dtype. Floats truncate toward zero on the way to an integer type,
  /// and stop at its limits. Gradients pass between f32 and f64.
  [[nodiscard]] Tensor to(DType dtype, Location where = Location::current()) const;

  /// The same values on another device. Gradients come back the same way.
  [[nodiscard]] Tensor to(Device device, Location where = Location::current()) const;

  /// Entry `index` of the first axis, without that axis and without a copy; -1 is the last.
  Tensor operator[](Subscript index) const;

  /// Labels this tensor and returns it. A named intermediate keeps the latest sweep's gradient.
  Tensor named(std::string_view name, Location where = Location::current()) const;

  /// The label, or "" if there is none.
  [[nodiscard]] std::string name(Location where = Location::current()) const;

  /// Adds the derivative of this one-element tensor to the gradient of each variable behind it.
  void backward(BackwardOptions options = {}, Location where = Location::current()) const;

  /// The same for a tensor of any shape, weighting its elements by `upstream`, of that shape.
  void backward(const Tensor& upstream, BackwardOptions options = {},
                Location where = Location::current()) const;

  /// The gradient, untracked. A variable's is zeros until a sweep arrives. On an intermediate whose
  /// gradient was not kept this is an error.
  [[nodiscard]] Tensor grad(Location where = Location::current()) const;

  /// Whether a gradient has arrived since the last `zero_grad`.
  [[nodiscard]] bool has_grad(Location where = Location::current()) const;

  /// Replaces a variable's gradient by the value of `gradient`, which has the variable's shape.
  void set_grad(const Tensor& gradient, Location where = Location::current()) const;

  /// Forgets the gradient.
  void zero_grad(Location where = Location::current()) const;

  /// Gives a variable or a buffer the value of `value`, in its own dtype and on its own device. The
  /// shapes must be equal, unless `value` is a scalar. Tensors computed earlier keep their values.
  void assign(const Operand& value) const;

  /// Whether this tensor is tracked: a variable that is not frozen, or computed from one.
  [[nodiscard]] bool requires_grad(Location where = Location::current()) const;

  /// Freezes a variable, or thaws it.
  void requires_grad(bool wanted, Location where = Location::current()) const;

  /// `a += b` points the handle `a` at `a + b`. On a variable it is an error.
  Tensor& operator+=(const Operand& other) &;
  Tensor& operator-=(const Operand& other) &;
  Tensor& operator*=(const Operand& other) &;
  Tensor& operator/=(const Operand& other) &;

 private:
  friend struct detail::Access;

  void copy_to(void* destination, DType dtype, Location where) const;

  detail::Node* node_ = nullptr;
};

/// A tensor or a C++ number as an argument, with the line on which it was written. A number takes
/// the type of the tensor that it meets.
struct Operand {
  Operand(const Tensor& value, Location location = Location::current())
      : tensor(&value), where(location) {}
  template <detail::Arithmetic T>
  Operand(T value, Location location = Location::current()) : number(value), where(location) {}

  const Tensor* tensor = nullptr;
  Number number = 0;
  Location where;
};

/// A new leaf that gets a gradient, with the value of `value` and none of its history.
Tensor variable(const Tensor& value, std::string_view name = "",
                Location where = Location::current());

/// A new f64 scalar that gets a gradient.
Tensor variable(double value, std::string_view name = "", Location where = Location::current());

/// The value of `t`, untracked and without a copy.
Tensor detach(const Tensor& t, Location where = Location::current());

/// While one is alive, ops on this thread record no graph.
class NoGrad {
 public:
  [[nodiscard]] NoGrad();
  ~NoGrad();
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;

 private:
  bool was_tracking_;
};

/// False while a `NoGrad` is alive on this thread.
bool is_grad_enabled();

template <detail::Arithmetic T>
std::vector<T> Tensor::to_vector(Location where) const {
  using Stored = detail::StoredAs<T>;
  // std::vector<bool> has no array to write into, so booleans arrive as bytes.
  using Slot = std::conditional_t<std::same_as<T, bool>, std::uint8_t, Stored>;
  std::vector<Slot> values(static_cast<std::size_t>(numel(where)));
  copy_to(values.data(), detail::dtype_of<Stored>, where);
  if constexpr (std::same_as<T, Slot>) {
    return values;
  } else {
    return std::vector<T>(values.begin(), values.end());
  }
}

}  // namespace gradus
