// The SIMD targets that kernels are compiled for. Include it before any Highway header.
#pragma once

// The variants in between gain nothing on floating point, and each costs as much to compile.
// Vectors of unknown length (SVE, RVV) cannot be members of a struct.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR) & 0x7FFFFFFFFFFFFFFFLL)
