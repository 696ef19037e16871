// One evaluation of the loss that leaves no trace.
#include "fit/loss_sample.hpp"

#include <algorithm>
#include <cmath>
#include <gradus/nn/ranks.hpp>
#include <gradus/random_state.hpp>
#include <gradus/rearrange.hpp>

#include "fit/record.hpp"
#include "fit/step.hpp"

namespace gradus::detail {

LossSample LossSample::take(const nn::Module& model, const nn::Objective& loss,
                            const nn::Batch& data, std::int64_t rows, const nn::Ranks* world) {
  const Snapshot buffers(model.named_buffers());
  const RandomState stream = get_rng_state();
  // Tracking stays on, for a loss that takes derivatives itself.
  const Tensor own(
      one_number(loss, slice(data.input, 0, 0, rows), slice(data.target, 0, 0, rows)).item());
  buffers.restore();
  set_rng_state(stream);
  return {rows, (world != nullptr ? world->broadcast(own) : own).item()};
}

bool LossSample::differs_from(const LossSample& other) const {
  return std::abs(value - other.value) >
         1e-6 + 1e-4 * std::min(std::abs(value), std::abs(other.value));
}

}  // namespace gradus::detail
