// Filling dense arrays with random numbers. Each result depends only on its key.
#pragma once

#include <cstdint>

#include "base/view.hpp"

namespace gradus::detail::kernels {

void fill_uniform(std::uint64_t key, const View& out);
void fill_normal(std::uint64_t key, const View& out);
void fill_integers(std::uint64_t key, Index low, Index high, const View& out);
void fill_permutation(std::uint64_t key, const View& out);  // along the last axis

}  // namespace gradus::detail::kernels
