// Whether the tests run under sanitizers, where they are several times slower and repeat less.
#pragma once

namespace gradus::test {

inline constexpr bool is_sanitized = GRADUS_IS_SANITIZED != 0;

}  // namespace gradus::test
