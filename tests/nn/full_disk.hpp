// A stand-in for a full disk.
#pragma once

#include <sys/resource.h>

#include <csignal>

namespace gradus::test {

/// While it is alive, this process cannot write past the first 1,000 bytes of any file.
class FullDisk {
 public:
  FullDisk() {
    getrlimit(RLIMIT_FSIZE, &roomy_);
    const rlimit full{1000, roomy_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &full);
  }
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &roomy_);
    std::signal(SIGXFSZ, handler_);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;

 private:
  rlimit roomy_{};
  void (*handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

}  // namespace gradus::test
