// Listing and choosing the SIMD target.
#include "kernels/targets.hpp"

#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <algorithm>
#include <atomic>
#include <gradus/runtime.hpp>

#include "base/error.hpp"

namespace gradus {
namespace {

// Best first: Highway gives better targets lower bits.
const std::vector<std::int64_t>& available_targets() {
  static const std::vector<std::int64_t> targets = [] {
    std::vector<std::int64_t> each;
    for (auto bits = hwy::SupportedTargets() & HWY_TARGETS; bits != 0; bits &= bits - 1) {
      each.push_back(bits & -bits);
    }
    return each;
  }();
  return targets;
}

std::atomic<std::size_t> chosen_target = 0;

}  // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const auto target : available_targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

std::string simd_target() { return simd_targets().at(chosen_target); }

void set_simd_target(std::string_view name, Location where) {
  const detail::Call call("set_simd_target", where);
  const auto names = simd_targets();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    detail::fail("there is no target \"{}\" here, only {}", name, fmt::join(names, ", "));
  }
  chosen_target = found - names.begin();
  hwy::DisableTargets(available_targets()[chosen_target] - 1);
}

}  // namespace gradus
