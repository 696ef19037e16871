// Gradus's ops by the names under which the cases ask for them.
#pragma once

#include <cstdint>
#include <functional>
#include <gradus/autograd.hpp>
#include <string>
#include <vector>

namespace conformance {

using Tensors = std::vector<gradus::Tensor>;
using Integers = std::vector<std::int64_t>;

/// An op's results, from its tensors and its integer arguments.
using Op = std::function<Tensors(const Tensors& x, const Integers& n)>;

/// A name with an arrow or a comma in it is an equation for einsum. An unknown name throws
/// `std::out_of_range`.
Op op_named(const std::string& name);

}  // namespace conformance
