// The clock for timing many small cases.
#pragma once

#include <algorithm>
#include <chrono>

namespace conformance {

/// Microseconds for a call, in the best of three batches that are each half a millisecond or more.
double least_us(const auto& call) {
  const auto us = [&](int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) call();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
  };
  call();
  int calls = 1;
  double first = 0;
  while ((first = us(calls)) < 500) calls *= 4;
  return std::min({first, us(calls), us(calls)}) / calls;
}

}  // namespace conformance
