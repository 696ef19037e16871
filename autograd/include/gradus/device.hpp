// Where tensors live: in main memory, or on an NVIDIA GPU.
#pragma once

#include <cstdint>
#include <gradus/error.hpp>
#include <string_view>

namespace gradus {

/// An op runs where its inputs are. They must all be in one place, except that a scalar on the CPU
/// goes with any tensor in elementwise ops.
enum class Device : std::uint8_t { cpu, cuda };

inline constexpr Device cpu = Device::cpu;
inline constexpr Device cuda = Device::cuda;

/// "cpu" or "cuda".
std::string_view to_string(Device device);

/// Whether this build and this machine can use `device`. If not, moving a tensor there says why.
bool is_available(Device device);

/// Waits for the GPU, whose ops return as soon as they are queued. Reading a value waits by itself.
void synchronize(Location where = Location::current());

/// Lets large f32 products and convolutions on the GPU round their factors to 10 bits, which is
/// several times faster. It is off until it is set, and holds for the whole process.
void allow_tf32(bool allowed);
bool is_tf32_allowed();

}  // namespace gradus
