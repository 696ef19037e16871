// What a layer library is built on, beyond the ops: gradus::nn uses nothing else.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <gradus/print.hpp>
#include <gradus/tensor.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace gradus {
namespace detail {

// The user's call that is running on a thread.
struct CallSite {
  const char* name = nullptr;  // null while the user's own code runs
  Location where;
};

extern constinit thread_local CallSite call_site;

struct ScopePath;

[[noreturn]] void throw_error(std::string message);

}  // namespace detail

namespace extend {

/// Opens a library function. While it is alive, new nodes and errors carry `name` and `where`, so
/// that they point at the user's line and not into the library. The outermost one wins.
class Call {
 public:
  Call(const char* name, Location where) : is_outermost_(detail::call_site.name == nullptr) {
    if (!is_outermost_) return;
    detail::call_site.name = name;
    outer_where_ = std::exchange(detail::call_site.where, where);
  }

  /// For a `forward`, which has no location: takes that of the enclosing `Callback`.
  explicit Call(const char* name) : Call(name, detail::call_site.where) {}

  ~Call() {
    if (is_outermost_) detail::call_site = {nullptr, outer_where_};
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

 private:
  bool is_outermost_;
  Location outer_where_;
};

/// Surrounds a call back into what may be the user's code, whose own lines then count again.
class Callback {
 public:
  Callback() : outer_name_(std::exchange(detail::call_site.name, nullptr)) {}
  ~Callback() { detail::call_site.name = outer_name_; }
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;

 private:
  const char* outer_name_;
};

/// Throws an `Error` that reads "name: message (at file:line)", from the current `Call`.
template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  detail::throw_error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// While it is alive, new nodes on this thread belong to the module `name`, inside the scopes that
/// are already open. Pictures group nodes by it.
class Scope {
 public:
  explicit Scope(std::string_view name);
  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 private:
  const detail::ScopePath* outer_;
};

/// A switch, such as a module's training mode, that a compiled function may branch on: one that has
/// read it keeps a plan for each setting. Copies are the same flag.
class Flag {
 public:
  explicit Flag(bool value = false) : value_(std::make_shared<bool>(value)) {}

  [[nodiscard]] bool get() const;
  void set(bool value) const;

 private:
  std::shared_ptr<bool> value_;
};

/// A new leaf of any dtype that takes `assign` and gets no gradient, such as an optimizer's state.
Tensor buffer(const Tensor& value, std::string_view name = "",
              Location where = Location::current());

/// Whether `t` came from `variable`, frozen or not, or from `buffer`.
bool is_variable(const Tensor& t, Location where = Location::current());
bool is_buffer(const Tensor& t, Location where = Location::current());

/// An address that two handles share exactly when they are the same tensor: a key for sets.
const void* identity(const Tensor& t);

/// Converts a variable or a buffer, and its gradient, so that every handle to it sees the change.
void convert_in_place(const Tensor& leaf, DType dtype, Location where = Location::current());
void convert_in_place(const Tensor& leaf, Device device, Location where = Location::current());

/// a * b, except that an exact zero on either side gives zero, even against infinity or NaN. This
/// is the product of the chain rule.
Tensor chain_product(const Operand& a, const Operand& b);

/// `x` with subnormal numbers replaced by zero, since some processors are very slow on them.
Tensor flush_subnormals(const Tensor& x, Location where = Location::current());

/// x [..., in] times the transpose of weight [out, in], plus bias [out] if it is defined.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              Location where = Location::current());

/// -log softmax(logits)[label] for each row: logits [n, classes] and i64 labels [n] give [n]. A row
/// labelled `ignored` gives 0; any other label outside the classes is an error.
Tensor softmax_cross_entropy(const Tensor& logits, const Tensor& labels, std::int64_t ignored,
                             Location where = Location::current());

}  // namespace extend
}  // namespace gradus
