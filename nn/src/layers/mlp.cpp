// The multilayer perceptron.
#include <gradus/extend.hpp>
#include <gradus/nn/linear.hpp>
#include <gradus/nn/mlp.hpp>

namespace gradus::nn {

MLP::MLP(const std::vector<std::int64_t>& widths, const AnyModule& activation, Location where) {
  const extend::Call call("MLP", where);
  if (widths.size() < 2) {
    extend::fail("the widths {} must include at least the input's and the output's", widths);
  }
  for (std::size_t layer = 1; layer < widths.size(); ++layer) {
    if (layer > 1) push_back(activation);
    push_back(Linear(widths[layer - 1], widths[layer]));
  }
}

}  // namespace gradus::nn
