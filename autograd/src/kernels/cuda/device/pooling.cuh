// Finding the winners of max pooling's windows.
#pragma once

#include "device/lines.cuh"

namespace gradus::detail {

// The windows along one axis of an image.
struct Windows {
  I kernel, stride, padding, dilation, count, size;

  I tap(I window, I p) const { return window * stride + p * dilation - padding; }
  bool has(I position) const { return position >= 0 && position < size; }

  // The one whose tap p is at `position`, or -1.
  I window_with(I position, I p) const {
    const I start = position + padding - p * dilation;
    return start >= 0 && start % stride == 0 && start / stride < count ? start / stride : -1;
  }

  // The range of those that may hold a position.
  I first_over(I position) const {
    const I reach = position + padding - (kernel - 1) * dilation;
    return reach <= 0 ? 0 : (reach + stride - 1) / stride;
  }
  I end_over(I position) const { return least(count, (position + padding) / stride + 1); }
};

// `read` takes a position in the image.
template <class T>
Entry<T> winner_of(Windows rows, Windows columns, I i, I j, auto read) {
  Entry<T> best{0, -1};
  for (I p = 0; p < rows.kernel; ++p) {
    for (I q = 0; q < columns.kernel; ++q) {
      if (!rows.has(rows.tap(i, p)) || !columns.has(columns.tap(j, q))) continue;
      const I position = rows.tap(i, p) * columns.size + columns.tap(j, q);
      const Entry<T> next{read(position), position};
      if (best.position < 0 || precedes<true>(next, best)) best = next;
    }
  }
  return best;
}

// The sum of `upstream(window)` over the windows that `position` wins.
template <class T>
T winnings_of(Windows rows, Windows columns, I position, auto read, auto upstream) {
  const I u = position / columns.size;
  const I v = position % columns.size;
  T total = 0;
  for (I i = rows.first_over(u); i < rows.end_over(u); ++i) {
    for (I j = columns.first_over(v); j < columns.end_over(v); ++j) {
      const T term = upstream(i * columns.count + j);
      if (winner_of<T>(rows, columns, i, j, read).position == position) total += term;
    }
  }
  return total;
}

}  // namespace gradus::detail
