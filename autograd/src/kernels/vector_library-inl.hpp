// The formulas that the C library can compute on whole vectors, for one SIMD target. Without these,
// they run lane by lane. glibc has them since 2.35, in libmvec, which comes with libm.
// This is the end of simd_math-inl.hpp.

#if defined(GRADUS_VECTOR_LIBRARY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_VECTOR_LIBRARY_INL
#undef GRADUS_VECTOR_LIBRARY_INL
#else
#define GRADUS_VECTOR_LIBRARY_INL
#endif

// clang would pass wide vectors in memory, since Gradus as a whole is not built for AVX.
#if HWY_ARCH_X86_64 && !HWY_COMPILER_CLANG && HWY_TARGET <= HWY_SSE4 && __GLIBC__ == 2 && \
    __GLIBC_MINOR__ >= 35

// A symbol spells out its instruction set, its number of lanes and a `v` for each operand.
#if HWY_TARGET == HWY_SSE4
#define GRADUS_FLOATS "_ZGVbN4"
#define GRADUS_DOUBLES "_ZGVbN2"
#elif HWY_TARGET == HWY_AVX2
#define GRADUS_FLOATS "_ZGVdN8"
#define GRADUS_DOUBLES "_ZGVdN4"
#else
#define GRADUS_FLOATS "_ZGVeN16"
#define GRADUS_DOUBLES "_ZGVeN8"
#endif

#define GRADUS_UNARY(Formula, name)                                    \
  Floats library_##name(Floats) __asm__(GRADUS_FLOATS "v_" #name "f"); \
  Doubles library_##name(Doubles) __asm__(GRADUS_DOUBLES "v_" #name);  \
  template <class T>                                                   \
  HWY_INLINE Vector<T> on_vectors(Formula /*formula*/, Vector<T> x) {  \
    return hn::Vec<hn::ScalableTag<T>>{library_##name(x.raw.raw)};     \
  }

#define GRADUS_BINARY(Formula, name)                                               \
  Floats library_##name(Floats, Floats) __asm__(GRADUS_FLOATS "vv_" #name "f");    \
  Doubles library_##name(Doubles, Doubles) __asm__(GRADUS_DOUBLES "vv_" #name);    \
  template <class T>                                                               \
  HWY_INLINE Vector<T> on_vectors(Formula /*formula*/, Vector<T> a, Vector<T> b) { \
    return hn::Vec<hn::ScalableTag<T>>{library_##name(a.raw.raw, b.raw.raw)};      \
  }

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

using Floats = decltype(Vector<float>().raw.raw);
using Doubles = decltype(Vector<double>().raw.raw);

GRADUS_UNARY(Acos, acos)
GRADUS_UNARY(Asin, asin)
GRADUS_UNARY(Atan, atan)
GRADUS_UNARY(Cosh, cosh)
GRADUS_UNARY(Erf, erf)
GRADUS_UNARY(Erfc, erfc)
GRADUS_UNARY(Log10, log10)
GRADUS_UNARY(Log2, log2)
GRADUS_UNARY(Sinh, sinh)
GRADUS_UNARY(Tan, tan)
GRADUS_BINARY(Atan2, atan2)
GRADUS_BINARY(Hypot, hypot)
GRADUS_BINARY(AnyPower, pow)

}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#undef GRADUS_FLOATS
#undef GRADUS_DOUBLES
#undef GRADUS_UNARY
#undef GRADUS_BINARY

#endif
#endif
