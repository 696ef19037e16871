// Ops that keep a value and change only what it is linked to.
#pragma once

#include "graph/op.hpp"

namespace gradus::detail {

// An op whose result is a view of the whole of its first input.
class IdentityOp : public Op {
 public:
  constexpr explicit IdentityOp(const char* op_name, OpTraits traits = {}) : Op(op_name, traits) {
    is_identity = true;
  }

  [[nodiscard]] Layout infer(const Arguments& in) const final { return Layout(in[0]); }

 protected:
  ~IdentityOp() = default;
};

// A node of its own for `t`, through which gradients pass.
Tensor alias(const Tensor& t);

// The same, but also counting as a function of `x`, with no further slope.
Tensor depending_on(const Tensor& t, const Tensor& x);

}  // namespace gradus::detail
