// The work on one line of an array: running sums, softmax cross-entropy, and ordering.
#pragma once

#include "device/team.cuh"

namespace gradus::detail {

// Each lane takes a stretch, and starts from the total of those before it.
template <class Total>
void running_sums(const auto& team, I length, auto read, auto write) {
  const I stretch = (length + team.size - 1) / team.size;
  const I first = team.lane * stretch;
  const I end = team.has_work ? least(length, first + stretch) : 0;
  Total total = 0;
  if (team.size > 1) {
    for (I k = first; k < end; ++k) total += read(k);
    const auto slot = team.share(total);
    total = 0;
    for (int j = 0; j < team.lane; ++j) total += slot(j);
  }
  for (I k = first; k < end; ++k) write(k, total += read(k));
}

// exp(logit - shift) / total is the softmax.
template <class T>
struct Softmax {
  Softmax(const auto& team, I classes, auto logit) {
    shift = reduce<formulas::Maximum, T>(team, classes, logit);
    if (shift * 0 != 0) shift = 0;
    total = reduce<formulas::Add, T>(team, classes, [&](I k) { return weight(logit(k)); });
    if (total == 0) total = 1;  // every logit is -inf
  }

  T weight(T logit) const { return std::exp(logit - shift); }
  T loss(T logit) const { return std::log(total) - (logit - shift); }

  T gradient(T logit, bool is_label, T upstream) const {
    const Apply<formulas::ChainProduct, T> times;
    if (upstream == 0) return 0;
    return is_label ? times(upstream, weight(logit) / total - 1)
                    : times(upstream / total, weight(logit));
  }

  T shift, total;
};

template <class T>
struct Entry {
  T value;
  I position;
};

// Ascending, with NaN above infinity, and ties in their first order.
template <bool descending, class T>
bool precedes(Entry<T> a, Entry<T> b) {
  const auto is_less = [](T x, T y) { return x < y || (std::isnan(y) && !std::isnan(x)); };
  if (is_less(a.value, b.value)) return !descending;
  return is_less(b.value, a.value) ? descending : a.position < b.position;
}

// The position of the first NaN, or else of the first largest or least value.
template <bool largest, class T>
I find_extreme(const auto& team, I length, auto read) {
  const auto entry = [&](I k) { return Entry<T>{read(k), k}; };
  const auto better = [](Entry<T> a, Entry<T> b) {
    const bool has_nan = std::isnan(a.value) || std::isnan(b.value);
    return (largest || has_nan ? precedes<true>(a, b) : precedes<false>(a, b)) ? a : b;
  };
  return team.fold(length, entry(0), entry, better).position;
}

// The first j from `first` up to `end` for which `holds(j)` is false.
I partition_point(I first, I end, auto holds) {
  while (first < end) {
    const I middle = first + (end - first) / 2;
    if (holds(middle)) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

// A merge sort in which each entry finds its own next place. This is the place of entry k once runs
// of `run` entries are sorted: the start of its run, plus how many of those precede it.
template <bool descending>
I place_in_run(I k, I length, I run, auto entry) {
  const I first = k / run * run;
  const auto own = entry(k);
  I place = first;
  for (I j = first; j < least(length, first + run); ++j)
    place += precedes<descending>(entry(j), own);
  return place;
}

// The same once such sorted runs are merged in pairs.
template <bool descending>
I place_in_merge(I k, I length, I run, auto entry) {
  const I other = least(length, (k / run ^ 1) * run);
  const auto own = entry(k);
  const I passed = partition_point(other, least(length, other + run),
                                   [&](I j) { return precedes<descending>(entry(j), own); });
  return k / (2 * run) * 2 * run + k % run + passed - other;
}

}  // namespace gradus::detail
