// Whether the tests run under sanitizers, where they are several times slower and repeat less.
#pragma once

namespace gradus::test {

#ifdef GRADUS_IS_SANITIZED
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

}  // namespace gradus::test
