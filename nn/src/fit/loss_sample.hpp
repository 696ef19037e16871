// Tells one loss from another by its value on a few rows, since nothing can see into a function.
#pragma once

#include <cstdint>
#include <gradus/nn/fit.hpp>

namespace gradus::detail {

struct LossSample {
  // Leaves the model's buffers and the random stream as they were. All ranks get the first one's.
  static LossSample take(const nn::Module& model, const nn::Objective& loss, const nn::Batch& data,
                         std::int64_t rows, const nn::Ranks* world);

  // Allows for the rounding of another processor or thread count.
  [[nodiscard]] bool differs_from(const LossSample& other) const;

  std::int64_t rows = 0;  // the first of the data; none if no sample was taken
  double value = 0;
};

}  // namespace gradus::detail
