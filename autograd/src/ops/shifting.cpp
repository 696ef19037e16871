// flip, roll and pad, which move entries along axes: all composed of other ops.
#include <gradus/create.hpp>
#include <gradus/indexing.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>

#include "ops/broadcast.hpp"
#include "ops/constant.hpp"
#include "ops/identity.hpp"

namespace gradus {

using namespace detail;

namespace {

Tensor pad_with_constant(const Tensor& t, Index axis, Index before, Index after, Number value) {
  const auto margin = [&](Index size) {
    Shape shape = t.shape();
    shape.begin()[axis] = std::max<Index>(size, 0);
    return expand(constant(value, t.dtype()).to(t.device()), shape);
  };
  const Index stop = t.shape()[axis] + std::min<Index>(after, 0);
  return cat({margin(before), slice(t, axis, std::max<Index>(-before, 0), stop), margin(after)},
             axis);
}

Tensor pad_with_entries(const Tensor& t, Index axis, Index before, Index after, PadMode mode) {
  if (mode == PadMode::circular && std::min(before, after) < 0) {
    // As in PyTorch, entries that are cut off one end do not come round at the other.
    const Tensor rest =
        pad_with_constant(t, axis, std::min<Index>(before, 0), std::min<Index>(after, 0), 0);
    return pad_with_entries(rest, axis, std::max<Index>(before, 0), std::max<Index>(after, 0),
                            mode);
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
  checked_axes(axes.values(), view_of(t).dims());
  Tensor result = t;
  for (const Index axis : axes.values()) {
    result = index_select(result, axis, arange(t.shape()[axis] - 1, -1, -1).to(t.device()));
  }
  return result.is(t) ? alias(t) : result;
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
    result = options.mode == PadMode::constant
                 ? pad_with_constant(result, axis, before, after, options.value)
                 : pad_with_entries(result, axis, before, after, options.mode);
  }
  return result.is(t) ? alias(t) : result;
}

}  // namespace gradus
