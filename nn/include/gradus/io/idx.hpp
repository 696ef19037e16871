// IDX, the file format of MNIST and its relatives.
#pragma once

#include <filesystem>
#include <gradus/tensor.hpp>

namespace gradus {

/// The array in an IDX file, gzipped or not, whatever its name. Unsigned bytes give u8, the other
/// integers i64, and floats f32 or f64. A file that is not exactly as its header says is an error.
Tensor load_idx(const std::filesystem::path& path, Location where = Location::current());

}  // namespace gradus
