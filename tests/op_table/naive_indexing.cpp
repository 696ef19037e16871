// The references of the ops that follow positions, an order or a diagonal.
#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <utility>

#include "op_table/elements.hpp"

namespace gradus::test::naive {
namespace {

// The elements along `axis` that pass through `index`.
std::vector<Real> line_through(const Array& x, const Integers& index, std::int64_t axis) {
  std::vector<Real> line(x.shape[axis]);
  for (std::int64_t i = 0; i < x.shape[axis]; ++i) line[i] = at(x, with(index, axis, i));
  return line;
}

// `index`, moved along `axis` to the position that `positions` has there.
Integers redirected(const Integers& index, std::int64_t axis, const Array& positions) {
  return with(index, axis, static_cast<std::int64_t>(at(positions, index)));
}

// Each element's own offset, so that an op on this array shows where its elements come from.
Array offsets_in(const Array& x) {
  return tabulate(x.shape, [&](const Integers& index) -> Real { return offset_of(x, index); });
}

}  // namespace

Array cumsum(const Arrays& x, const Integers& axis) {
  const std::int64_t along = axis_of(x[0], axis[0]);
  return tabulate(x[0].shape, [&](const Integers& index) {
    return sum(Reals(line_through(x[0], index, along)).first(index[along] + 1));
  });
}

Array argsort(const Arrays& x, const Integers& axis_descending) {
  const std::int64_t along = axis_of(x[0], axis_descending[0]);
  const Real direction = axis_descending[1] != 0 ? -1 : 1;
  return tabulate(x[0].shape, [&](const Integers& index) -> Real {
    const std::vector<Real> line = line_through(x[0], index, along);
    Integers order(line.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return direction * line[i]; });
    return order[index[along]];
  });
}

Array sort(const Arrays& x, const Integers& axis_descending) {
  return gather({x[0], argsort(x, axis_descending)}, axis_descending);
}

Array gather(const Arrays& x, const Integers& axis) {
  return tabulate(x[1].shape, [&](const Integers& index) {
    return at(x[0], redirected(index, axis_of(x[0], axis[0]), x[1]));
  });
}

Array scatter_add(const Arrays& x, const Integers& axis) {
  const Array targets = gather({offsets_in(x[0]), x[1]}, axis);
  const Array terms = tabulate(x[1].shape, [&](const Integers& index) { return at(x[2], index); });
  Array result = x[0];
  for (std::size_t i = 0; i < terms.values.size(); ++i) {
    result.values[static_cast<std::size_t>(targets.values[i])] += terms.values[i];
  }
  return result;
}

Array index_add(const Arrays& x, const Integers& axis) {
  const Array positions = tabulate(x[2].shape, [&](const Integers& index) {
    return x[1].values[index[axis_of(x[0], axis[0])]];
  });
  return scatter_add({x[0], positions, x[2]}, axis);
}

Array segment_max(const Arrays& x, const Integers& segments) {
  Integers shape = x[0].shape;
  const std::int64_t rows = std::exchange(shape[0], segments[0]);
  const std::int64_t width = count(shape) / segments[0];
  Array result{shape, std::vector(count(shape), -std::numeric_limits<double>::infinity())};
  for (std::int64_t i = 0; i < rows * width; ++i) {
    double& largest =
        result.values[static_cast<std::int64_t>(x[1].values[i / width]) * width + i % width];
    largest = std::max(largest, x[0].values[i]);
  }
  return result;
}

Array slice_scatter(const Arrays& x, const Integers& axis_start_stop_step) {
  const Array targets = slice({offsets_in(x[0])}, axis_start_stop_step);
  const Array source = expand({x[1]}, targets.shape);
  Array result = x[0];
  for (std::size_t i = 0; i < source.values.size(); ++i) {
    result.values[static_cast<std::size_t>(targets.values[i])] = source.values[i];
  }
  return result;
}

Array one_hot(const Arrays& x, const Integers& classes) {
  const Array labels = unsqueeze(x, {-1});
  return tabulate(broadcast(labels.shape, classes), [&](const Integers& index) -> Real {
    return at(labels, index) == static_cast<double>(index.back());
  });
}

Array tril(const Arrays& x, const Integers& offset) {
  return tabulate(x[0].shape, [&](const Integers& index) {
    return index.back() <= index.end()[-2] + offset[0] ? at(x[0], index) : 0;
  });
}

Array triu(const Arrays& x, const Integers& offset) {
  return transpose({tril({transpose(x, {})}, {-offset[0]})}, {});
}

Array diagonal(const Arrays& x, const Integers& offset_axes) {
  const std::int64_t offset = offset_axes[0];
  const std::int64_t down = axis_of(x[0], offset_axes[1]);
  const std::int64_t across = axis_of(x[0], offset_axes[2]);
  Arrays entries;
  for (std::int64_t row = 0; row < x[0].shape[down]; ++row) {
    if (row + offset < 0 || row + offset >= x[0].shape[across]) continue;
    const Array line = select(x, {down, row});
    entries.push_back(select({line}, {across > down ? across - 1 : across, row + offset}));
  }
  if (!entries.empty()) return stack(entries, {-1});
  Integers shape = without(without(x[0].shape, std::max(down, across)), std::min(down, across));
  shape.push_back(0);
  return {shape, {}};
}

Array diag(const Arrays& x, const Integers& offset) {
  if (x[0].shape.size() == 2) return diagonal(x, {offset[0], 0, 1});
  const std::int64_t side = x[0].shape[0] + std::abs(offset[0]);
  return tabulate({side, side}, [&](const Integers& index) {
    return index[1] - index[0] == offset[0] ? x[0].values[std::min(index[0], index[1])] : 0;
  });
}

}  // namespace gradus::test::naive
