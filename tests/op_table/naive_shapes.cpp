// The references of the ops that give elements new places: each says where an element comes from.
#include <algorithm>
#include <gradus/rearrange.hpp>

#include "op_table/elements.hpp"

namespace gradus::test::naive {
namespace {

std::int64_t wrapped(std::int64_t position, std::int64_t size) {
  return (position % size + size) % size;
}

// The entry that shows at `position`, which may lie outside an axis of `size` entries.
std::int64_t padding_source(PadMode mode, std::int64_t position, std::int64_t size,
                            std::int64_t before, std::int64_t after) {
  const std::int64_t first = std::max<std::int64_t>(-before, 0);
  const std::int64_t stop = std::min(size + after, size);
  if (mode == PadMode::circular) return first + wrapped(position - first, stop - first);
  if (mode == PadMode::replicate) return std::clamp<std::int64_t>(position, 0, size - 1);
  if (mode == PadMode::reflect && position < 0) return -position;
  return mode == PadMode::reflect && position >= size ? 2 * (size - 1) - position : position;
}

}  // namespace

Array permute(const Arrays& x, const Integers& axes) {
  Integers shape;
  for (const std::int64_t axis : axes) shape.push_back(x[0].shape[axis_of(x[0], axis)]);
  return tabulate(shape, [&](const Integers& index) {
    Integers source = index;
    for (std::size_t i = 0; i < axes.size(); ++i) source[axis_of(x[0], axes[i])] = index[i];
    return at(x[0], source);
  });
}

Array movedim(const Arrays& x, const Integers& from_to) {
  const std::int64_t to = axis_of(x[0], from_to[1]);
  Array result = x[0];
  for (std::int64_t axis = axis_of(x[0], from_to[0]); axis != to;) {
    const std::int64_t next = axis < to ? axis + 1 : axis - 1;
    result = transpose({result}, {axis, next});
    axis = next;
  }
  return result;
}

Array squeeze(const Arrays& x, const Integers& axis_or_none) {
  Array result{{}, x[0].values};
  for (std::int64_t axis = 0; axis < std::ssize(x[0].shape); ++axis) {
    const bool is_meant = axis_or_none.empty() || axis == axis_of(x[0], axis_or_none[0]);
    if (!is_meant || x[0].shape[axis] != 1) result.shape.push_back(x[0].shape[axis]);
  }
  return result;
}

Array unsqueeze(const Arrays& x, const Integers& axis) { return stack(x, axis); }

Array flatten(const Arrays& x, const Integers& first_last) {
  if (x[0].shape.empty()) return {{1}, x[0].values};
  Integers shape = x[0].shape;
  const auto first = shape.begin() + axis_of(x[0], first_last[0]);
  const auto end = shape.begin() + axis_of(x[0], first_last[1]) + 1;
  *first = count({first, end});
  shape.erase(first + 1, end);
  return {shape, x[0].values};
}

Array expand(const Arrays& x, const Integers& shape) {
  Integers sizes = shape;
  std::ranges::replace(sizes, -1, 1);
  return tabulate(broadcast(x[0].shape, sizes),
                  [&](const Integers& index) { return at(x[0], index); });
}

Array repeat(const Arrays& x, const Integers& counts) {
  Integers tile = x[0].shape;
  tile.insert(tile.begin(), counts.size() - tile.size(), 1);
  Integers shape = tile;
  std::ranges::transform(tile, counts, shape.begin(), std::multiplies());
  return tabulate(shape, [&](Integers index) {
    std::ranges::transform(index, tile, index.begin(), wrapped);
    return at(x[0], index);
  });
}

Array select(const Arrays& x, const Integers& axis_index) {
  const std::int64_t axis = axis_of(x[0], axis_index[0]);
  const std::int64_t start = from_start(axis_index[1], x[0].shape[axis]);
  return {without(x[0].shape, axis), slice(x, {axis, start, start + 1, 1}).values};
}

Array flip(const Arrays& x, const Integers& axes) {
  return tabulate(x[0].shape, [&](Integers index) {
    for (const std::int64_t each : axes) {
      const std::int64_t axis = axis_of(x[0], each);
      index[axis] = x[0].shape[axis] - 1 - index[axis];
    }
    return at(x[0], index);
  });
}

Array roll(const Arrays& x, const Integers& shift_axis_pairs) {
  if (shift_axis_pairs.size() == 1) {
    return {x[0].shape, roll({reshape(x, {-1})}, {shift_axis_pairs[0], 0}).values};
  }
  return tabulate(x[0].shape, [&](Integers index) {
    for (std::size_t i = 0; i < shift_axis_pairs.size(); i += 2) {
      const std::int64_t axis = axis_of(x[0], shift_axis_pairs[i + 1]);
      index[axis] = wrapped(index[axis] - shift_axis_pairs[i], x[0].shape[axis]);
    }
    return at(x[0], index);
  });
}

Array pad(const Arrays& x, const Integers& mode_value_amounts) {
  const auto mode = static_cast<PadMode>(mode_value_amounts[0]);
  Integers shape = x[0].shape;
  Integers before(shape.size());
  for (std::size_t i = 2; i < mode_value_amounts.size(); i += 2) {
    before[shape.size() - i / 2] = mode_value_amounts[i];
    shape[shape.size() - i / 2] += mode_value_amounts[i] + mode_value_amounts[i + 1];
  }
  return tabulate(shape, [&](Integers index) -> Real {
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      const std::int64_t size = x[0].shape[axis];
      const std::int64_t after = shape[axis] - size - before[axis];
      index[axis] = padding_source(mode, index[axis] - before[axis], size, before[axis], after);
      if (index[axis] < 0 || index[axis] >= size) return mode_value_amounts[1];
    }
    return at(x[0], index);
  });
}

}  // namespace gradus::test::naive
