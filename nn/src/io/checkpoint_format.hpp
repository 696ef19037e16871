// What marks a safetensors file as a checkpoint. docs/files.md describes the format.
#pragma once

#include <filesystem>
#include <gradus/extend.hpp>
#include <gradus/io/safetensors.hpp>

#include "io/input_file.hpp"

namespace gradus::detail {

// Every release reads every earlier version, of which tests/nn/checkpoints/ keeps a file.
inline constexpr const char* checkpoint_key = "gradus.checkpoint";
inline constexpr const char* checkpoint_version = "1";

// Whether `metadata` is a checkpoint's. It leaves only the user's own entries.
inline bool take_checkpoint_mark(Metadata& metadata, const std::filesystem::path& path) {
  const auto mark = metadata.extract(checkpoint_key);
  if (mark && mark.mapped() != checkpoint_version) {
    extend::fail("\"{}\" is a checkpoint of version {}, but this release of Gradus reads up to {}",
                 path.string(), excerpt(mark.mapped()), checkpoint_version);
  }
  return !mark.empty();
}

}  // namespace gradus::detail
