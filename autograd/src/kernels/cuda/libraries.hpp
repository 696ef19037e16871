// The large products and convolutions, which go to cuBLAS and cuDNN.
#pragma once

#include "kernels/cuda/gpu.hpp"

namespace gradus::detail::gpu {

// All are f32 or f64, and none is empty. Each result is dense.
void library_matmul(const View& a, const View& b, const View& out, bool accumulate);

// False, with nothing done, if cuDNN has no repeatable way to do it.
bool library_convolve(const Convolution& settings, const View& x, const View& w, const View& y,
                      Accelerator::Gives gives);

}  // namespace gradus::detail::gpu
