// From a kernel's source to the GPU's code, through NVRTC.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/cuda/runtime.hpp"

namespace gradus::detail::gpu {

struct Header {
  const char* name;
  const char* text;
};

// The formulas and the files of device/, which the build has put into the library.
std::span<const Header> embedded_headers();

// The function `run` of `source`. Each source is compiled once in a process, and NVRTC keeps a
// cache on disk as well.
cudaKernel_t kernel_of(const std::string& source);

}  // namespace gradus::detail::gpu
