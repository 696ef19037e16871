// Activations and fully connected layers.
#include "subject.hpp"

namespace conformance {
namespace {

Subjects dense() {
  const auto on_two = [](const nn::Bilinear& m, const Tensors& x) { return m(x[0], x[1]); };
  return {
      {"ReLU", layer(nn::ReLU())},
      {"Tanh", layer(nn::Tanh())},
      {"Sigmoid", layer(nn::Sigmoid())},
      {"LeakyReLU", layer(nn::LeakyReLU())},
      {"LeakyReLU/slope", layer(nn::LeakyReLU(0.3))},
      {"PReLU", layer(nn::PReLU())},
      {"PReLU/channels", layer(nn::PReLU(4, {.init = 0.1}))},
      {"ELU", layer(nn::ELU())},
      {"ELU/alpha", layer(nn::ELU(0.5))},
      {"SELU", layer(nn::SELU())},
      {"GELU", layer(nn::GELU())},
      {"GELU/tanh", layer(nn::GELU({.approximate = nn::Approximate::tanh}))},
      {"SiLU", layer(nn::SiLU())},
      {"Softplus", layer(nn::Softplus())},
      {"Softplus/beta", layer(nn::Softplus(2))},
      {"Hardtanh", layer(nn::Hardtanh())},
      {"Hardtanh/bounds", layer(nn::Hardtanh(0, 2))},
      {"Mish", layer(nn::Mish())},
      {"Softmax", layer(nn::Softmax(1))},
      {"LogSoftmax", layer(nn::LogSoftmax(-1))},
      {"Linear", layer(nn::Linear(5, 2))},
      {"Linear/no_bias", layer(nn::Linear(5, 2, {.bias = false}))},
      {"MLP", layer(nn::MLP({5, 4, 2}))},
      {"Bilinear", layer(nn::Bilinear(5, 3, 2), on_two)},
  };
}

const bool has_dense = register_subjects(dense);

}  // namespace
}  // namespace conformance
