// What every test includes: Catch2 of either major version, the engine and the comparisons.
#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <algorithm>
#include <gradus/autograd.hpp>

#include "support/outcome.hpp"

/// Checks that `expression` throws a `gradus::Error` whose message has all the words that follow.
#define CHECK_ERROR(expression, ...)                                                 \
  do {                                                                               \
    INFO(#expression);                                                               \
    const auto error_outcome =                                                       \
        gradus::test::throws([&] { static_cast<void>(expression); }, {__VA_ARGS__}); \
    CHECK(error_outcome);                                                            \
  } while (false)
