// The process's one stream of keys.
#include "base/random_keys.hpp"

#include <atomic>
#include <gradus/random.hpp>
#include <gradus/random_state.hpp>

#include "base/random_bits.hpp"

namespace gradus {
namespace {
std::atomic<std::uint64_t> shared_seed = 0;
std::atomic<std::uint64_t> shared_draws = 0;
}  // namespace

void manual_seed(std::uint64_t seed) { set_rng_state({.seed = seed}); }

RandomState get_rng_state() {
  const detail::KeyStream stream = detail::current_key_stream();
  return {stream.seed, stream.draws};
}

void set_rng_state(RandomState state) {
  if (detail::private_keys != nullptr) {
    if (detail::private_keys->given.empty())
      *detail::private_keys = {.seed = state.seed, .draws = state.draws, .was_reseeded = true};
  } else {
    shared_seed = state.seed;
    shared_draws = state.draws;
  }
}

namespace detail {

constinit thread_local KeyStream* private_keys = nullptr;
constinit thread_local KeyLog* key_log = nullptr;

KeyStream current_key_stream() {
  return private_keys != nullptr ? *private_keys : KeyStream{shared_seed, shared_draws};
}

std::uint64_t next_key() {
  const KeyStream at =
      private_keys != nullptr ? *private_keys : KeyStream{shared_seed, shared_draws++};
  if (private_keys != nullptr) ++private_keys->draws;
  const std::uint64_t key =
      at.draws < at.given.size() ? at.given[at.draws] : random_bits(at.seed, at.draws);
  if (key_log != nullptr) key_log->push_back(key);
  return key;
}

}  // namespace detail
}  // namespace gradus
