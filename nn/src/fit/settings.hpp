// What two calls of `fit` must share for one to go on from the other's checkpoint.
#pragma once

#include <gradus/nn/fit.hpp>
#include <gradus/nn/resumable.hpp>

namespace gradus::detail {

// `record`, which then also saves a digest of each setting, and refuses a run with another.
nn::Resumable with_settings(const nn::Resumable& record, const nn::Module& model,
                            const nn::Optimizer& optimizer, const nn::Batch& data,
                            const nn::FitOptions& options);

[[noreturn]] void refuse_other_run(std::string_view difference);

}  // namespace gradus::detail
