// The entry point of a fuzzer, for the one source of each to include.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <gradus/error.hpp>
#include <string>
#include <string_view>

namespace gradus::test {

/// Each fuzzer defines this. A `gradus::Error` is a fair answer, and any other exception a finding.
void fuzz(std::string_view input);

/// A file in memory that holds `bytes` until the next call.
inline std::filesystem::path as_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) < 0) std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

/// Reports a finding unless `holds`.
inline void insist(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "not true: %s\n", claim);
  std::abort();
}

}  // namespace gradus::test

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    gradus::test::fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const gradus::Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
