// Turns random bits into the distributions.
#include "kernels/random.hpp"

#include <cmath>
#include <numbers>

#include "base/parallel.hpp"
#include "base/random_bits.hpp"

namespace gradus::detail::kernels {
namespace {

// On [0, 1): as many of the top bits as T holds exactly, so that nothing rounds up to 1.
template <class T>
T unit_interval(std::uint64_t bits) {
  constexpr unsigned digits = std::numeric_limits<T>::digits;
  return static_cast<T>(static_cast<Index>(bits >> (64 - digits))) /
         static_cast<T>(Index{1} << digits);
}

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
    for (Index i = begin; i < end; ++i) out[i] = unit_interval<T>(random_bits(key, i));
  });
}

// The Box-Muller transform: two uniform numbers give a point of the plane, and so two normal ones.
template <class T>
void normal(std::uint64_t key, T* out, Index count) {
  parallel_for(count, 16, 64 * count, [&](Index begin, Index end) {
    for (Index i = begin; i < end; i += 2) {
      const auto height = static_cast<T>(1 - unit_interval<double>(random_bits(key, i)));
      const T radius = std::sqrt(-2 * std::log(height));
      const T angle = 2 * std::numbers::pi_v<T> * unit_interval<T>(random_bits(key, i + 1));
      const T x = radius * std::cos(angle);
      const T y = radius * std::sin(angle);
      out[i] = x;
      if (i + 1 < end) out[i + 1] = y;
    }
  });
}

}  // namespace

void fill_uniform(std::uint64_t key, const View& out) {
  if (out.dtype == f32) return uniform(key, out.as<float>(), out.count);
  uniform(key, out.as<double>(), out.count);
}

void fill_normal(std::uint64_t key, const View& out) {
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
