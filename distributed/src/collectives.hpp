// Tensors between ranks, in eager and compiled code.
#pragma once

#include <gradus/nn/module.hpp>
#include <span>
#include <string>

namespace gradus::detail {

// The buffer that keeps compiled calls in order. Its first use must be outside any recording.
const Tensor& shared_turn();

// `action` says what a rank is doing, as the end of a sentence. All must give the same.
Tensor summed_over_ranks(const Tensor& t, std::string action);
Tensor from_first_rank(const Tensor& t, std::string action);

// Such as "f32 [2, 3]".
std::string form_of(const Tensor& t);

// A line for each, such as `has "0.weight" as f32 [2, 3]`, after a newline.
std::string forms_of(std::span<const nn::NamedTensor> tensors);

}  // namespace gradus::detail
