// One step of `fit`.
#pragma once

#include <gradus/nn/fit.hpp>

namespace gradus::detail {

// `objective(input, target)`, which must be a single number.
Tensor one_number(const nn::Objective& objective, const Tensor& input, const Tensor& target);

// A function that trains on one batch, and returns its loss, which is that of every rank's rows. If
// the loss or a gradient is not finite, nor is the result, and the model and the optimizer are left
// as they were.
nn::Objective training_step(const nn::Module& model, const nn::Optimizer& optimizer,
                            const nn::Objective& loss, const nn::FitOptions& options);

}  // namespace gradus::detail
