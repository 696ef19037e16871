// The public questions and settings about devices.
#include <atomic>
#include <gradus/device.hpp>

#include "base/error.hpp"
#include "kernels/accelerator.hpp"

namespace gradus {
namespace {
std::atomic<bool> rounds_to_tf32 = false;
}  // namespace

std::string_view to_string(Device device) { return device == cpu ? "cpu" : "cuda"; }

bool is_available(Device device) {
  try {
    if (device != cpu) detail::kernels::accelerator();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void synchronize(Location where) {
  const detail::Call call("synchronize", where);
  if (is_available(cuda)) detail::kernels::accelerator().synchronize();
}

void allow_tf32(bool allowed) { rounds_to_tf32 = allowed; }
bool is_tf32_allowed() { return rounds_to_tf32; }

}  // namespace gradus
