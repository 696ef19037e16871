// What every differentiable layer must pass.
#pragma once

#include <gradus/nn.hpp>

#include "support/check.hpp"

namespace gradus::test {

// Holds `layer()` equal to `formula`, and checks its derivatives by `leaves`, eager and compiled.
inline void check_layer(const std::function<Tensor()>& layer, const Tensor& formula,
                        const std::vector<Tensor>& leaves) {
  CHECK(near(layer(), formula));
  CHECK(gradgradcheck(layer, leaves).ok());
  const auto sweep = [&] {
    for (const Tensor& leaf : leaves) leaf.zero_grad();
    const Tensor y = layer();
    sum(sin(y)).backward();
    std::vector<Tensor> parts = {flatten(detach(y))};
    for (const Tensor& leaf : leaves) parts.push_back(flatten(leaf.grad()));
    return cat(parts);
  };
  const Tensor eager = sweep();
  CHECK(near(compile(sweep)(), eager));
}

// Makes a layer f64 with no parameter at zero, and returns them after `leaves`.
inline std::vector<Tensor> shaken(const nn::Module& layer, std::vector<Tensor> leaves) {
  layer.to(f64);
  for (const Tensor& each : layer.parameters()) leaves.push_back(nn::init::normal_(each, 0, 0.5));
  return leaves;
}

}  // namespace gradus::test
