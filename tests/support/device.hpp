// Where the tests tagged [device] put their tensors, and which part of their work this process
// does.
#pragma once

#include <cstdlib>
#include <gradus/device.hpp>

namespace gradus::test {

/// The CPU, unless tests/cuda/with_gpu.cpp has started this process.
inline Device test_device() {
  static const Device device = std::getenv("GRADUS_TEST_SHARDS") != nullptr ? cuda : cpu;
  return device;
}

/// Compiling kernels takes most of the time on a GPU, so several processes share the cases out.
inline bool is_own_case(std::uint64_t number) {
  if (test_device() == cpu) return true;
  const auto setting = [](const char* name) {
    return std::strtoull(std::getenv(name), nullptr, 10);
  };
  return number % setting("GRADUS_TEST_SHARDS") == setting("GRADUS_TEST_SHARD");
}

}  // namespace gradus::test
