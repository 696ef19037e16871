// How the inner loops of formulas get operands that are not plain, contiguous arrays.
#pragma once

#include <cstring>

#include "kernels/copy.hpp"
#include "kernels/pointwise.hpp"

namespace gradus::detail::kernels {

inline constexpr Index widest_vector = 64;  // bytes

// Operands in an awkward form are copied this many elements at a time, which stays in L1.
inline constexpr Index tile = 1024;

// From this length on, a run is read where it lies: a call per run costs less than copying it.
inline constexpr Index long_run = 256;

// One vector's worth of elements.
struct alignas(widest_vector) Spare {
  std::array<std::byte, widest_vector> bytes;

  Stream repeat(const std::byte* element, Index element_bytes) {
    std::array<std::uint32_t, 2> halves{};
    std::memcpy(halves.data(), element, 4);
    std::memcpy(&halves[1], element + element_bytes - 4, 4);
    for (Index i = 0; i < widest_vector; i += 8) std::memcpy(&bytes[i], halves.data(), 8);
    return {bytes.data(), 0};
  }

  std::byte* pad(const std::byte* elements, Index count_bytes) {
    bytes = {};
    std::memcpy(bytes.data(), elements, count_bytes);
    return bytes.data();
  }
};

// Whether a loop in `dtype` over `count` elements reads `sequence` run by run, and not from a copy.
inline bool is_read_in_place(const Sequence& sequence, DType dtype, Index count) {
  return sequence.dtype() == dtype && sequence.run_stride() <= 1 &&
         sequence.run_length() >= std::min(long_run, count);
}

}  // namespace gradus::detail::kernels
