// What each thread's ops do besides computing.
#pragma once

#include <cstdint>
#include <gradus/extend.hpp>
#include <string>

namespace gradus::detail {

class Interceptor;

// A module's place among the modules around it. Paths are shared and never freed.
struct ScopePath {
  const ScopePath* parent;
  std::string name;

  auto operator<=>(const ScopePath&) const = default;
};

struct Modes {
  bool tracking = true;
  bool in_transform = false;  // a function is running in order to be differentiated
  Interceptor* interceptor = nullptr;
  const ScopePath* scope = nullptr;
  std::uint64_t raw_reads = 0;   // how often values have left their tensors, as by item()
  std::uint64_t borrowings = 0;  // how often from_blob has been called

  // Whether a kernel may run outside apply(), with nobody to tell.
  [[nodiscard]] bool is_eager() const { return !tracking && interceptor == nullptr; }
};

extern constinit thread_local Modes modes;

}  // namespace gradus::detail
