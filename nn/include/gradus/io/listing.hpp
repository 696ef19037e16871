// What a file of tensors holds, from its header alone.
#pragma once

#include <cstdint>
#include <filesystem>
#include <gradus/io/safetensors.hpp>
#include <string>
#include <vector>

namespace gradus {

/// A tensor in a file.
struct StoredTensor {
  std::string name;  ///< Empty in the formats that hold one array.
  std::string type;  ///< Of the elements in the file, such as "bf16", "i32" or "bool".
  DType dtype;       ///< What loading gives.
  Shape shape;
  std::int64_t bytes;  ///< In the file, before any compression.
};

/// What `list_tensors` returns.
struct Listing {
  std::string format;                 ///< "safetensors", "npy" or "IDX".
  std::vector<StoredTensor> tensors;  ///< Sorted by name.
  Metadata metadata{};
};

/// Whether a file starts as a safetensors, .npy or IDX file does, whatever its name.
bool is_tensor_file(const std::filesystem::path& path, Location where = Location::current());

/// Lists such a file without loading its elements. A wrong header or length is an error.
Listing list_tensors(const std::filesystem::path& path, Location where = Location::current());

}  // namespace gradus
