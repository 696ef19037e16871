// Reading a model as layers of neurons.
#pragma once

#include <cstdint>
#include <gradus/nn/module.hpp>
#include <string>
#include <vector>

namespace gradus::detail {

struct NeuronLayer {
  std::int64_t width = 0;
  std::vector<double> weights{};  // [width, the width before]
  std::vector<double> biases{};   // empty without any
  std::string activation{};
};

// The inputs, and then a layer for each `Linear`. Any other kind of model fails in the current
// Call.
std::vector<NeuronLayer> neuron_layers(const nn::Module& model);

}  // namespace gradus::detail
