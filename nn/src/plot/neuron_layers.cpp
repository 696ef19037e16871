// Reading a model as layers of neurons.
#include "plot/neuron_layers.hpp"

#include <gradus/extend.hpp>
#include <gradus/nn/containers.hpp>
#include <gradus/nn/linear.hpp>

namespace gradus::detail {
namespace {

void append_linear(const nn::Linear& linear, const std::string& place,
                   std::vector<NeuronLayer>& layers) {
  const Shape shape = linear.weight.shape();
  if (layers.size() == 1) layers[0].width = shape[1];
  if (layers.back().width != shape[1]) {
    extend::fail("{} is {}, but the layer before it has {} neurons", place, linear.describe(),
                 layers.back().width);
  }
  layers.push_back({shape[0], linear.weight.to_vector<double>()});
  if (linear.bias.defined()) layers.back().biases = linear.bias.to_vector<double>();
}

void append_module(const nn::Module& module, const std::string& path,
                   std::vector<NeuronLayer>& layers) {
  const std::string place = path.empty() ? "the model" : "module " + path;
  if (const auto* linear = dynamic_cast<const nn::Linear*>(&module)) {
    append_linear(*linear, place, layers);
  } else if (dynamic_cast<const nn::Sequential*>(&module) != nullptr) {
    for (const auto& [name, child] : module.named_children()) {
      append_module(*child, path.empty() ? name : fmt::format("{}.{}", path, name), layers);
    }
  } else if (module.parameters().empty()) {
    std::string& activation = layers.back().activation;
    activation += (activation.empty() ? "" : ", ") + module.describe();
  } else {
    extend::fail(
        "only a Sequential of Linear layers and activations can be drawn as neurons, but {} is {}. "
        "render(model(x), path) draws the graph of any model",
        place, module.describe());
  }
}

}  // namespace

std::vector<NeuronLayer> neuron_layers(const nn::Module& model) {
  std::vector<NeuronLayer> layers(1);
  append_module(model, "", layers);
  if (layers.size() == 1) extend::fail("{} has no Linear layer, so no neurons", model.describe());
  return layers;
}

}  // namespace gradus::detail
