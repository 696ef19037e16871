// Which threads and which vector instructions the kernels use.
#pragma once

#include <gradus/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace gradus {

/// The most threads that one op uses: `OMP_NUM_THREADS` or all available cores, until it is set.
/// It is always 1 in a build without OpenMP.
int get_num_threads();
void set_num_threads(int count, Location where = Location::current());

/// The instruction sets that both this build and this processor have, best first.
std::vector<std::string> simd_targets();

/// The one in use, such as "AVX2": the best, until it is set. Set it only while no op is running.
std::string simd_target();
void set_simd_target(std::string_view name, Location where = Location::current());

}  // namespace gradus
