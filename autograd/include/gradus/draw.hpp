// Pictures of the graph.
#pragma once

#include <gradus/tensor.hpp>
#include <string>

namespace gradus {

/// The graph behind `y` in Graphviz's dot language, before or after `backward()`.
std::string to_dot(const Tensor& y, Location where = Location::current());

}  // namespace gradus
