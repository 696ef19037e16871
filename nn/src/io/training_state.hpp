// A training state as named tensors in memory, which is what a checkpoint holds.
#pragma once

#include <gradus/io/checkpoint.hpp>
#include <string_view>

namespace gradus::detail {

// With the random stream. Later training does not change them.
TensorMap tensors_of(const nn::TrainingState& state);

// Puts them all back, or fails with `heading` and changes nothing.
nn::LoadResult restore_state(const nn::TrainingState& state, TensorMap saved,
                             std::string_view heading, nn::LoadOptions options = {});

}  // namespace gradus::detail
