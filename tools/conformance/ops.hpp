// Gradus's ops by the names under which the cases ask for them.
#pragma once

#include <cstdint>
#include <gradus/autograd.hpp>
#include <string>
#include <vector>

namespace conformance {

using Tensors = std::vector<gradus::Tensor>;
using Integers = std::vector<std::int64_t>;

/// The results of the op `name` on the tensors `x` and the integer arguments `n`. A name with an
/// arrow or a comma in it is an equation for einsum. An unknown name throws `std::out_of_range`.
Tensors call(const std::string& name, const Tensors& x, const Integers& n);

}  // namespace conformance
