// Answers each line of the standard input with the least microseconds that a layer or a loss takes
// forward and with its gradients, or that an optimizer takes for a step, and then 0.
//
// A line is a name, a dtype, a number of channels, 1 for an optimizer or 0, and a list of inputs.
// An input is the path of a .npy file, and 1 if it is tracked or 0.
#include <gradus/io.hpp>

#include "least_time.hpp"
#include "subject.hpp"
#include "wire.hpp"

namespace conformance {
namespace {

// The layers that have sizes of their own. Any other name is a subject of layers/.
Subject sized_subject(const std::string& name, std::int64_t channels) {
  using namespace nn;
  using X = const Tensors&;
  const std::int64_t c = channels, wide = c * c / 4, hidden = 4 * c;
  const auto first = [](const auto& m, X x) { return m(x[0]).first; };
  const auto step = [](const auto& m, X x) { return m(x[0], x[0]); };
  const auto attend = [](bool weighs) {
    return [=](const auto& m, X x) { return m(x[0], x[0], x[0], {.need_weights = weighs}).first; };
  };
  if (name == "Linear") return layer(Linear(wide, wide));
  if (name == "Bilinear") return layer(Bilinear(c, c, c), step);
  if (name == "PReLU/channels") return layer(PReLU(c));
  if (name == "Dropout") return layer(Dropout());
  if (name == "Embedding") return layer(Embedding(10 * wide, wide));
  if (name == "Embedding/padding") return layer(Embedding(10 * wide, wide, {.padding_idx = 0}));
  if (name == "LayerNorm") return layer(LayerNorm(wide));
  if (name == "BatchNorm1d") return layer(BatchNorm1d(wide));
  if (name.starts_with("BatchNorm2d")) {
    const BatchNorm2d norm(c);
    norm.train(!name.ends_with("eval"));
    return layer(norm);
  }
  if (name == "Conv1d") return layer(Conv1d(c, c, 3));
  if (name == "Conv2d") return layer(Conv2d(c, c, 3, {.padding = 1}));
  if (name == "Conv2d/1x1") return layer(Conv2d(c, c, 1));
  if (name == "Conv2d/strided") return layer(Conv2d(c, c, 3, {.stride = 2}));
  if (name == "Conv2d/depthwise") return layer(Conv2d(c, c, 3, {.groups = c}));
  if (name == "ConvTranspose2d") return layer(ConvTranspose2d(c, c, 2, {.stride = 2}));
  if (name == "MaxPool1d") return layer(MaxPool1d(2));
  if (name == "MaxPool2d") return layer(MaxPool2d(2));
  if (name == "MaxPool2d/overlapping") return layer(MaxPool2d(3, {.stride = 2, .padding = 1}));
  if (name == "AvgPool1d") return layer(AvgPool1d(2));
  if (name == "AvgPool2d") return layer(AvgPool2d(2));
  if (name == "AdaptiveMaxPool2d") return layer(AdaptiveMaxPool2d(3));
  if (name == "AdaptiveAvgPool2d") return layer(AdaptiveAvgPool2d(1));
  if (name == "RNNCell") return layer(RNNCell(hidden, hidden), step);
  if (name == "GRUCell") return layer(GRUCell(hidden, hidden), step);
  if (name == "LSTMCell") {
    return layer(LSTMCell(hidden, hidden),
                 [](const LSTMCell& m, X x) { return m(x[0], {x[0], x[0]}).h; });
  }
  if (name == "RNN") return layer(RNN(hidden, hidden), first);
  if (name == "GRU") return layer(GRU(hidden, hidden), first);
  if (name == "LSTM") return layer(LSTM(hidden, hidden), first);
  if (name.starts_with("MultiheadAttention")) {
    return layer(MultiheadAttention(hidden, 4), attend(name.ends_with("weights")));
  }
  if (name == "TransformerEncoderLayer") {
    return layer(TransformerEncoderLayer(hidden, 4, {.dim_feedforward = 2 * hidden}));
  }
  return make_subject(name);
}

Tensor read_input() {
  const Tensor t = load_npy(read_word());
  return read_integer() != 0 ? variable(t) : t;
}

double step_us(const Subject& subject, const Tensors& leaves) {
  const Stepper step = subject.trainer(leaves);
  const Tensors gradients =
      gradus::detail::map_tensors(leaves, [](const Tensor& t) { return randn_like(t); });
  return least_us([&] {
    step([&] {
      for (std::size_t i = 0; i < leaves.size(); ++i) leaves[i].set_grad(gradients[i]);
      return Tensor();
    });
  });
}

double forward_us(const Subject& subject, const Tensors& inputs) {
  const NoGrad no_grad;
  return least_us([&] { subject.run(inputs); });
}

double both_ways_us(const Subject& subject, const Tensors& inputs) {
  Tensors leaves = subject.module.module->parameters();
  std::ranges::copy_if(inputs, std::back_inserter(leaves),
                       [](const Tensor& t) { return t.requires_grad(); });
  const Tensor upstream = randn_like(subject.run(inputs)[0]);
  return least_us([&] {
    subject.run(inputs)[0].backward(upstream);
    for (const Tensor& leaf : leaves) leaf.zero_grad();
  });
}

}  // namespace
}  // namespace conformance

int main() {
  using namespace conformance;
  for (std::string name; std::cin >> name;) {
    set_default_dtype(static_cast<DType>(read_integer()));
    const Subject subject = sized_subject(name, read_integer());
    const bool is_optimizer = read_integer() != 0;
    const Tensors inputs = read_list(read_input);
    const double once = is_optimizer ? step_us(subject, inputs) : forward_us(subject, inputs);
    fmt::print("{} {}\n", once, is_optimizer ? 0 : both_ways_us(subject, inputs));
  }
}
