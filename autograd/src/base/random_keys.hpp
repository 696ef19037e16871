// The keys of random draws: one stream for the process, which a thread can set aside.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gradus::detail {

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
