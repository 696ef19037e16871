// Runs a test program on the GPU, or reports it as skipped if there is none.
// Usage: with_gpu SHARD SHARDS PROGRAM [ARGUMENT...]
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <gradus/device.hpp>

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  if (argc < 4) return 2;
  if (!gradus::is_available(gradus::cuda)) {
    std::puts("skipped: there is no GPU");
    return skipped;
  }
  setenv("GRADUS_TEST_SHARD", argv[1], 1);
  setenv("GRADUS_TEST_SHARDS", argv[2], 1);
  execv(argv[3], argv + 3);
  std::perror(argv[3]);
  return 1;
}
