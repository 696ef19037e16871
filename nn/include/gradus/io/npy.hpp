// .npy, the file format of one NumPy array.
#pragma once

#include <filesystem>
#include <gradus/tensor.hpp>

namespace gradus {

/// The array of numbers in a .npy file of any version, byte order and memory order. float16 gives
/// f32, long double f64, and every integer but uint8 i64. A complex array gets one more axis at the
/// end, for the real and the imaginary part. Nothing is ever unpickled.
Tensor load_npy(const std::filesystem::path& path, Location where = Location::current());

/// Writes `t` for `numpy.load`. A failure leaves an earlier file whole.
void save_npy(const Tensor& t, const std::filesystem::path& path,
              Location where = Location::current());

}  // namespace gradus
