// The place of the random stream, to keep and to come back to.
#pragma once

#include <cstdint>

namespace gradus {

/// All that the next random numbers depend on.
struct RandomState {
  std::uint64_t seed = 0;
  std::uint64_t draws = 0;  ///< How many random tensors have been made since `manual_seed(seed)`.

  bool operator==(const RandomState&) const = default;
};

RandomState get_rng_state();

/// Makes the stream go on from `state`.
void set_rng_state(RandomState state);

namespace extend {

/// Makes `rand_like` and `randn_like`, and so dropout, draw other numbers in each lane from the
/// same state. Each of several processes takes its own, and the factories that take a shape still
/// agree.
void set_random_lane(std::uint32_t lane);

}  // namespace extend

}  // namespace gradus
