// A multilayer perceptron drawn as neurons and weights, the way textbooks do.
#pragma once

#include <filesystem>
#include <gradus/nn/module.hpp>
#include <string>

namespace gradus::nn {

/// Options of `to_svg` and `write_svg`.
struct DiagramOptions {
  std::string title{};   ///< By default the layers' widths, such as "3-4-2 network".
  int max_neurons = 10;  ///< A wider layer shows its first and last neurons, with dots between.
};

/// A `Linear`, or a `Sequential` of `Linear` layers, activations and further `Sequential`s, as an
/// `<svg>` element with its neuron and parameter counts. An activation is any module without
/// parameters. If no layer is wider than 4, each weight and bias is written out.
std::string to_svg(const Module& model, const DiagramOptions& options = {},
                   Location where = Location::current());

/// Writes `to_svg(model)` to a file.
void write_svg(const Module& model, const std::filesystem::path& path,
               const DiagramOptions& options = {}, Location where = Location::current());

}  // namespace gradus::nn
