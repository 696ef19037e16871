// The process's one stream of keys.
#include "base/random_bits.hpp"

#include <atomic>
#include <gradus/random.hpp>

namespace gradus {
namespace {
std::atomic<std::uint64_t> shared_seed = 0;
std::atomic<std::uint64_t> shared_draws = 0;
}  // namespace

void manual_seed(std::uint64_t seed) {
  if (detail::private_keys != nullptr) {
    *detail::private_keys = {seed, 0};
  } else {
    shared_seed = seed;
    shared_draws = 0;
  }
}

namespace detail {

constinit thread_local KeyStream* private_keys = nullptr;

KeyStream current_key_stream() {
  return private_keys != nullptr ? *private_keys : KeyStream{shared_seed, shared_draws};
}

std::uint64_t next_key() {
  if (private_keys != nullptr) return random_bits(private_keys->seed, private_keys->draws++);
  return random_bits(shared_seed, shared_draws++);
}

}  // namespace detail
}  // namespace gradus
