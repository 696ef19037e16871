// Counter-based random bits: number i of a draw depends only on the draw's key and on i, so threads
// can fill any part of it in any order.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gradus::detail {

// Number `position` of the stream `key`. Two rounds of the SplitMix64 finaliser (Steele, Lea and
// Flood, 2014), with the key mixed in before each, so that no stream is a shift of another.
constexpr std::uint64_t random_bits(std::uint64_t key, std::uint64_t position) {
  std::uint64_t bits = (position + 1) * 0x9E3779B97F4A7C15U;
  for (int round = 0; round < 2; ++round) {
    bits += key;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    bits ^= bits >> 31U;
  }
  return bits;
}

// A place in the sequence of keys.
struct KeyStream {
  std::uint64_t seed = 0;
  std::uint64_t draws = 0;
  std::span<const std::uint64_t> given = {};  // the first keys, if they are to be repeated
  bool was_reseeded = false;
};

// While it is set, it receives each key that this thread takes.
using KeyLog = std::vector<std::uint64_t>;
extern constinit thread_local KeyLog* key_log;

// While it is set, this thread takes its keys from there and leaves the shared stream alone.
extern constinit thread_local KeyStream* private_keys;

// Where this thread's next key would come from.
KeyStream current_key_stream();

// The key of a new draw.
std::uint64_t next_key();

}  // namespace gradus::detail
