// safetensors, the file format of named tensors that Python's libraries read and write.
#pragma once

#include <filesystem>
#include <gradus/tensor.hpp>
#include <map>
#include <string>

namespace gradus {

/// Tensors by name.
using TensorMap = std::map<std::string, Tensor>;

/// Text by name, in UTF-8, which a file carries beside its tensors.
using Metadata = std::map<std::string, std::string>;

/// The tensors in a file, on the CPU. Floats of 16 and 8 bits give f32, and every integer but U8
/// gives i64. A file that is not exactly as its header says is an error.
TensorMap load_safetensors(const std::filesystem::path& path, Location where = Location::current());

/// The same, and sets `metadata` to that of the file. `list_tensors` reads the metadata alone.
TensorMap load_safetensors(const std::filesystem::path& path, Metadata& metadata,
                           Location where = Location::current());

/// Writes tensors of any layout and device. A failure leaves an earlier file whole.
void save_safetensors(const TensorMap& tensors, const std::filesystem::path& path,
                      const Metadata& metadata = {}, Location where = Location::current());

}  // namespace gradus
