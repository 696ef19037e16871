// flip, roll and pad, which move entries along axes.
#include <gradus/create.hpp>
#include <gradus/indexing.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>

#include "kernels/copy.hpp"
#include "ops/broadcast.hpp"
#include "ops/constant.hpp"
#include "ops/identity.hpp"
#include "ops/linear_family.hpp"
#include "ops/paste.hpp"
#include "ops/transfer.hpp"

namespace gradus {

using namespace detail;

namespace {

// Attributes: the axes.
constexpr struct Flip final : LinearOp {
  constexpr Flip() : LinearOp("flip", "m") { keeps_order = true; }

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, in[0].dims()};
  }
  void compute(const Arguments& in, const View& out) const override {
    Layout reversed(in[0]);
    for (Index axis = 0; axis < reversed.rank; ++axis) {
      if (!has_axis(in.attributes[0], axis)) continue;
      reversed.offset += (reversed.sizes[axis] - 1) * reversed.strides[axis];
      reversed.strides[axis] *= -1;
    }
    kernels::copy(reversed.at(in[0].data), out);
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, apply(*this, {step.upstream}, step.attributes()));
  }
} flip_op;

// Cuts off the entries that negative amounts ask for.
Tensor trimmed(const Tensor& t, Index axis, Index before, Index after) {
  if (std::min(before, after) >= 0) return t;
  return slice(t, axis, std::max<Index>(-before, 0), t.shape()[axis] + std::min<Index>(after, 0));
}

Tensor pad_with_entries(const Tensor& t, Index axis, Index before, Index after, PadMode mode) {
  if (mode == PadMode::circular && std::min(before, after) < 0) {
    // As in PyTorch, entries that are cut off one end do not come round at the other.
    return pad_with_entries(trimmed(t, axis, before, after), axis, std::max<Index>(before, 0),
                            std::max<Index>(after, 0), mode);
  }
  const Index size = t.shape()[axis];
  const Index most = mode == PadMode::reflect    ? size - 1
                     : mode == PadMode::circular ? size
                                                 : max_elements;
  if (size == 0 || std::max(before, after) > most) {
    fail("axis {} of the shape {} has too few entries to pad with {} of them", axis, t.shape(),
         std::max(before, after));
  }
  const Tensor places = arange(-before, size + after).to(t.device());
  const Index last = size - 1;
  const Tensor sources = mode == PadMode::reflect ? last - abs(last - abs(places))
                         : mode == PadMode::replicate
                             ? clamp(places, 0, last)
                             : places + size * (places < 0) - size * (places > last);
  return index_select(t, axis, sources);
}

}  // namespace

Tensor flip(const Tensor& t, const Integers& axes, Location where) {
  const Call call("flip", where);
  const Axes flipped = checked_axes(axes.values(), view_of(t).dims());
  if (t.device() == cpu) return apply(flip_op, {t}, {flipped});
  Tensor result = alias(t);  // a device cannot copy backwards
  for (const Index axis : axes.values()) {
    result = index_select(result, axis, arange(t.shape()[axis] - 1, -1, -1).to(t.device()));
  }
  return result;
}

Tensor roll(const Tensor& t, const Integers& shifts, const Integers& axes, Location where) {
  const Call call("roll", where);
  const Sizes by = shifts.values();
  if (axes.values().empty() && by.size() == 1)
    return reshape(roll(flatten(t), shifts, 0), t.shape());
  if (by.size() != axes.values().size() || by.empty()) {
    fail("needs one shift for each axis, but has {} for {}", by.size(), axes.values().size());
  }
  Tensor result = t;
  for (std::size_t i = 0; i < by.size(); ++i) {
    const Index axis = axes.values()[i];
    const Index size = t.shape()[axis];
    const Index cut = size == 0 ? 0 : (size - by[i] % size) % size;
    result = cat({slice(result, axis, cut, size), slice(result, axis, 0, cut)}, axis);
  }
  return result;
}

Tensor pad(const Tensor& t, const Integers& amounts, PadOptions options, Location where) {
  const Call call("pad", where);
  const Sizes all = amounts.values();
  if (all.size() % 2 != 0 || std::ssize(all) / 2 > t.rank()) {
    fail("needs two amounts for each axis that it pads, but has {} for the shape {}", all.size(),
         t.shape());
  }
  Tensor result = t;
  Shape framed = t.shape();
  pool::Vector<Window> inside;  // of a frame of constants
  for (Index pair = 0; pair < std::ssize(all) / 2; ++pair) {
    const Index axis = t.rank() - 1 - pair;
    const Index before = all[2 * pair];
    const Index after = all[2 * pair + 1];
    const Index size = t.shape()[axis];
    if (std::min(before, after) < -size || std::max(before, after) > max_elements ||
        std::min<Index>(before, 0) + std::min<Index>(after, 0) < -size) {
      fail("cannot pad axis {} of the shape {} by {} and {}", axis, t.shape(), before, after);
    }
    if (before == 0 && after == 0) continue;
    if (options.mode != PadMode::constant) {
      result = pad_with_entries(result, axis, before, after, options.mode);
      continue;
    }
    result = trimmed(result, axis, before, after);
    inside.push_back({axis, std::max<Index>(before, 0), result.shape()[axis]});
    framed.begin()[axis] += before + after;
  }
  if (inside.empty()) return result.is(t) ? alias(t) : result;
  return paste(expand(moved_to(constant(options.value, t.dtype()), t.device()), framed), result,
               inside);
}

}  // namespace gradus
