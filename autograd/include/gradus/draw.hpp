// Pictures of the graph. Looking changes no value, no gradient and no random stream.
#pragma once

#include <filesystem>
#include <gradus/tensor.hpp>
#include <string>

namespace gradus {

/// Options of `to_dot`, `write_dot` and `render`.
struct DrawOptions {
  /// A graph with more nodes is folded: what a loop repeats becomes one box, and then so do whole
  /// modules. At 0, dot text has every node, and `render` folds beyond 120.
  int max_nodes = 0;
  bool top_down = false;  ///< Draw from top to bottom, and not from left to right.
};

/// The graph behind `y` in Graphviz's dot language, before or after `backward()`. Each node shows
/// its name, op, shape and value, and, if `y` has one element, the derivative of `y` by it.
std::string to_dot(const Tensor& y, DrawOptions options = {}, Location where = Location::current());

/// Writes `to_dot(y)` to a file.
void write_dot(const Tensor& y, const std::filesystem::path& path, DrawOptions options = {},
               Location where = Location::current());

/// Draws the graph with Graphviz's `dot` program, as SVG, PNG or PDF by the path's extension.
void render(const Tensor& y, const std::filesystem::path& path, DrawOptions options = {},
            Location where = Location::current());

}  // namespace gradus
