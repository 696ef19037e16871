// The loops that follow indices.
#include "kernels/gather.hpp"

#include <atomic>
#include <cstring>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "formulas/formulas.hpp"
#include "formulas/scalar_math.hpp"
#include "kernels/accelerator.hpp"
#include "kernels/copy.hpp"
#include "kernels/row_sums.hpp"

namespace gradus::detail::kernels {
namespace {

void check_indices(const View& indices, const View& indexed, Index axis) {
  if (const auto stray = first_stray(indices, indexed.sizes[axis])) {
    fail("index {}, at position {}, is out of range for axis {} of the shape {}", stray->value,
         stray->position, axis, indexed.shape());
  }
}

// Calls `move(picked, indexed, count)` for each run of elements that one index connects, with their
// row-major positions in the two arrays. Runs that may overlap in `indexed` stay on one thread.
template <class Move>
void for_each_run(const View& picked, const View& indexed, Index axis, const View& indices,
                  bool writes_indexed, Move move) {
  const Dense dense(indices);
  if (picked.count == 0) return;
  const Index* picks = dense.data<Index>();
  const Index length = picked.sizes[axis];
  const Index inner = checked_count(picked.dims().subspan(axis + 1));
  const bool by_element = indices.rank > 1;
  const Index entries = picked.count / inner;
  const Index width = indexed.sizes[axis];
  if (inner == 1) {
    return parallel_for(entries / length, 1, 4 * entries, [=](Index begin, Index end) {
      for (Index line = begin; line < end; ++line) {
        const Index* own = picks + (by_element ? line * length : 0);
        for (Index i = 0; i < length; ++i) move(line * length + i, line * width + own[i], 1);
      }
    });
  }
  if (by_element) {
    // A band of columns reaches few enough cache lines of `indexed` for them to stay in the cache.
    constexpr Index band = 64;
    const Index bands = divide_up(inner, band);
    return parallel_for(entries / length * bands, 1, 8 * picked.count, [=](Index begin, Index end) {
      for (Index part = begin; part < end; ++part) {
        const Index left = part % bands * band;
        const Index columns = std::min(band, inner - left);
        const Index corner = part / bands * width * inner + left;
        for (Index i = 0, at = part / bands * length * inner + left; i < length; ++i, at += inner) {
          for (Index j = 0; j < columns; ++j) move(at + j, corner + picks[at + j] * inner + j, 1);
        }
      }
    });
  }
  const Index work = picked.count + 16 * entries;
  parallel_for(entries, writes_indexed ? length : 1, work, [&](Index begin, Index end) {
    Index first = begin / length * width;
    for (Index entry = begin, i = begin % length; entry < end; ++entry) {
      move(entry * inner, (first + picks[i]) * inner, inner);
      if (++i < length) continue;
      i = 0;
      first += width;
    }
  });
}

}  // namespace

std::optional<Stray> first_stray(const View& indices, Index limit, std::optional<Index> ignored) {
  if (indices.device != cpu) return accelerator().first_stray(indices, limit, ignored);
  const Dense dense(indices);
  // A pass with no branches clears the usual case: it collects sign bits.
  std::atomic<bool> has_stray = false;
  parallel_for(indices.count, 64, indices.count, [&, limit](Index begin, Index end) {
    Index signs = 0;
    for (const Index index : std::span(dense.data<Index>() + begin, end - begin))
      signs |= index | (limit - 1 - index);
    if (signs < 0) has_stray = true;
  });
  for (Index i = 0; has_stray && i < indices.count; ++i) {
    const Index index = dense.data<Index>()[i];
    if ((index < 0 || index >= limit) && index != ignored) return Stray{i, index};
  }
  return std::nullopt;
}

void gather(const View& in, Index axis, const View& indices, const View& out) {
  check_indices(indices, in, axis);
  if (out.device != cpu) return accelerator().gather(in, axis, indices, out);
  // A few entries of a large view are not worth making all of it dense.
  if (!in.dense && out.count < in.count / 8) {
    const Sequence source(in, in.dims());
    return for_each_run(out, in, axis, indices, false, [&](Index to, Index from, Index count) {
      source.read(from, count, out.data + to * size_of(out.dtype), out.dtype);
    });
  }
  const Dense source(in);
  with_element_type(in.dtype, [&]<class T>(T) {
    const T* elements = source.data<T>();
    T* picked = out.as<T>();
    for_each_run(out, in, axis, indices, false, [=](Index to, Index from, Index count) {
      if (count == 1) {
        picked[to] = elements[from];
      } else {
        std::memcpy(picked + to, elements + from, count * sizeof(T));
      }
    });
  });
}

void scatter(Reducer reducer, const View& in, Index axis, const View& indices, const View& out) {
  check_indices(indices, out, axis);
  if (out.device != cpu) return accelerator().scatter(reducer, in, axis, indices, out);
  const bool has_rows = axis == 0 && indices.rank == 1 && in.rank > 1;
  if (reducer == Reducer::sum && has_rows && is_floating(in.dtype)) {
    return add_rows(in, nullptr, indices, out, false);
  }
  const Dense source(in);
  with_element_type(in.dtype, [&]<class T>(T) {
    const T* terms = source.data<T>();
    T* totals = out.as<T>();
    const auto combine_by = [&](auto formula) {
      for_each_run(in, out, axis, indices, true, [=](Index from, Index to, Index count) {
        T* __restrict total = totals + to;
        for (Index j = 0; j < count; ++j) {
          total[j] = ScalarMath<T>{}(formula, total[j], terms[from + j]);
        }
      });
    };
    reducer == Reducer::max ? combine_by(formulas::Maximum{}) : combine_by(formulas::Add{});
  });
}

void gather_scatter(const View& in, const View& sources, const View& targets, const View& out) {
  check_indices(sources, in, 0);
  check_indices(targets, out, 0);
  add_rows(in, &sources, targets, out, true);
}

void one_hot(const View& labels, const View& out) {
  const Index classes = out.sizes[out.rank - 1];
  if (const auto stray = first_stray(labels, classes)) {
    fail("the label {}, at position {}, is not one of the {} classes", stray->value,
         stray->position, classes);
  }
  if (out.device != cpu) return accelerator().one_hot(labels, out);
  const Dense dense(labels);
  fill_with_zeros(out);
  for (Index row = 0; row < labels.count; ++row) {
    out.as<Index>()[row * classes + dense.data<Index>()[row]] = 1;
  }
}

}  // namespace gradus::detail::kernels
