// Counter-based random numbers: number i of a draw depends only on the draw's key and on i, so
// threads, or a GPU, can fill any part of it in any order.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace gradus::detail {

// Number `position` of the stream `key`. Two rounds of the SplitMix64 finaliser (Steele, Lea and
// Flood, 2014), with the key mixed in before each, so that no stream is a shift of another.
constexpr std::uint64_t random_bits(std::uint64_t key, std::uint64_t position) {
  std::uint64_t bits = (position + 1) * 0x9E3779B97F4A7C15U;
  for (int round = 0; round < 2; ++round) {
    bits += key;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    bits ^= bits >> 31U;
  }
  return bits;
}

// On [0, 1): as many of the top bits as T holds exactly, so that nothing rounds up to 1.
template <class T>
T random_uniform(std::uint64_t key, std::uint64_t position) {
  constexpr unsigned digits = std::numeric_limits<T>::digits;
  return static_cast<T>(static_cast<std::int64_t>(random_bits(key, position) >> (64 - digits))) /
         static_cast<T>(std::int64_t{1} << digits);
}

template <class T>
struct NormalPair {
  T even, odd;
};

// The Box-Muller transform: two uniform numbers give a point of the plane, and so two normal ones.
template <class T>
NormalPair<T> random_normals(std::uint64_t key, std::uint64_t even_position) {
  const auto height = static_cast<T>(1 - random_uniform<double>(key, even_position));
  const T radius = std::sqrt(-2 * std::log(height));
  const T angle = 2 * static_cast<T>(std::numbers::pi) * random_uniform<T>(key, even_position + 1);
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

}  // namespace gradus::detail
