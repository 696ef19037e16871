// Saving and loading a model's parameters and buffers, under PyTorch's names.
#pragma once

#include <filesystem>
#include <gradus/io/safetensors.hpp>
#include <gradus/nn/module.hpp>
#include <string>
#include <vector>

namespace gradus::nn {

/// Options of `load` and `load_state_dict`.
struct LoadOptions {
  bool strict = true;  ///< Off, a name that only one side has is reported and is no error.
};

/// What `load` and `load_state_dict` return.
struct LoadResult {
  std::vector<std::string> missing_keys{};     ///< In the model only. They keep their values.
  std::vector<std::string> unexpected_keys{};  ///< In the file only.
  Metadata metadata{};
};

/// The present values of the parameters and the buffers, a tied one under each of its names.
/// Nothing is copied, and later training does not change them.
TensorMap state_dict(const Module& model);

/// Gives the parameters and the buffers the values of their names, each in its own dtype and on its
/// own device. A tied one needs any one of its names. If anything does not fit, the error lists
/// every misfit, and the model is untouched.
LoadResult load_state_dict(const Module& model, TensorMap values, LoadOptions options = {},
                           Location where = Location::current());

/// Writes `state_dict(model)` as a safetensors file. A failure leaves an earlier file whole.
void save(const Module& model, const std::filesystem::path& path, const Metadata& metadata = {},
          Location where = Location::current());

/// `load_state_dict` from a safetensors file, or from the model in a checkpoint.
LoadResult load(const Module& model, const std::filesystem::path& path, LoadOptions options = {},
                Location where = Location::current());

}  // namespace gradus::nn
