// Turns random bits into the distributions.
#include "kernels/random.hpp"

#include "base/parallel.hpp"
#include "base/random_bits.hpp"
#include "kernels/accelerator.hpp"

namespace gradus::detail::kernels {
namespace {

// On [0, range), by the high word of a product. Words that would favour some results are redrawn.
std::uint64_t below(std::uint64_t range, std::uint64_t bits) {
  __extension__ using Wide = unsigned __int128;
  for (;; bits = random_bits(bits, 0)) {
    const Wide product = Wide{bits} * range;
    const auto low_word = static_cast<std::uint64_t>(product);
    if (low_word >= range || low_word >= -range % range) {
      return static_cast<std::uint64_t>(product >> 64U);
    }
  }
}

template <class T>
void uniform(std::uint64_t key, T* out, Index count) {
  parallel_for(count, 16, 8 * count, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) out[i] = random_uniform<T>(key, i);
  });
}

template <class T>
void normal(std::uint64_t key, T* out, Index count) {
  parallel_for(count, 16, 64 * count, [&](Index begin, Index end) {
    for (Index i = begin; i < end; i += 2) {
      const NormalPair<T> pair = random_normals<T>(key, i);
      out[i] = pair.even;
      if (i + 1 < end) out[i + 1] = pair.odd;
    }
  });
}

}  // namespace

void fill_uniform(std::uint64_t key, const View& out) {
  if (out.device != cpu) return accelerator().fill(Distribution::uniform, key, out);
  if (out.dtype == f32) return uniform(key, out.as<float>(), out.count);
  uniform(key, out.as<double>(), out.count);
}

void fill_normal(std::uint64_t key, const View& out) {
  if (out.device != cpu) return accelerator().fill(Distribution::normal, key, out);
  if (out.dtype == f32) return normal(key, out.as<float>(), out.count);
  normal(key, out.as<double>(), out.count);
}

void fill_integers(std::uint64_t key, Index low, Index high, const View& out) {
  const auto first = static_cast<std::uint64_t>(low);
  const auto range = static_cast<std::uint64_t>(high) - first;
  parallel_for(out.count, 16, 12 * out.count, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      out.as<Index>()[i] = static_cast<Index>(first + below(range, random_bits(key, i)));
    }
  });
}

// Fisher-Yates: each new number changes places with a random one of those so far.
void fill_permutation(std::uint64_t key, const View& out) {
  const Index length = out.sizes[out.rank - 1];
  for (Index first = 0; first < out.count; first += length) {
    auto* order = out.as<Index>() + first;
    for (Index i = 0; i < length; ++i) {
      order[i] = i;
      std::swap(order[i], order[below(i + 1, random_bits(key, first + i))]);
    }
  }
}

}  // namespace gradus::detail::kernels
