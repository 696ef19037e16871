// The one op whose result lies elsewhere than its input.
#include "ops/transfer.hpp"

#include "kernels/copy.hpp"
#include "ops/broadcast.hpp"
#include "ops/constant.hpp"
#include "ops/identity.hpp"
#include "ops/linear_family.hpp"

namespace gradus {
namespace detail {
namespace {

// Attributes: the device.
constexpr struct Transfer final : LinearOp {
  constexpr Transfer() : LinearOp("to", "") { chooses_device = true; }

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, in[0].dims(), static_cast<Device>(in.attributes[0])};
  }
  void compute(const Arguments& in, const View& out) const override { kernels::copy(in[0], out); }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, step.upstream);
  }
} transfer_op;

}  // namespace

Tensor moved_to(Tensor t, Device device) {
  if (view_of(t).device == device) return t;
  return apply(transfer_op, {t}, {static_cast<Index>(device)});
}

Tensor filled_like(const View& form, Number number) {
  return copy_as(moved_to(constant(number, form.dtype), form.device), form.dtype, form.dims());
}

bool is_transfer(const Op& op) { return &op == &transfer_op; }

}  // namespace detail

Tensor Tensor::to(Device device, Location where) const {
  const detail::Call call("to", where);
  return detail::view_of(*this).device == device ? detail::alias(*this)
                                                 : detail::moved_to(*this, device);
}

}  // namespace gradus
