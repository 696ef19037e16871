// The convolutional, normalising, recurrent and attending layers: their derivatives, their compiled
// and cloned selves, what their options mean, and their complaints.
#include <gradus/nn.hpp>

#include "support/check.hpp"

namespace gradus::test {
namespace {

Tensor noise(const Shape& shape) { return randn(shape, f64); }

Tensor in_one_row(const Tensor& t) { return flatten(t); }
Tensor in_one_row(const nn::LSTMState& state) { return cat({flatten(state.h), flatten(state.c)}); }
Tensor in_one_row(const auto& pair) {
  return cat({in_one_row(pair.first), in_one_row(pair.second)});
}

// A layer, its clone, and how to call either on an input of `shape`.
struct Subject {
  template <class M, class Run>
  Subject(const M& module, Shape input, Run run) : layer(module), shape(input) {
    module.to(f64);
    for (const Tensor& each : module.parameters()) nn::init::normal_(each, 0, 0.5);
    call = [=](const Tensor& x) { return in_one_row(run(module, x)); };
    call_clone = [run, copy = nn::clone(module)](const Tensor& x) {
      return in_one_row(run(copy, x));
    };
  }
  template <class M>
  Subject(const M& module, Shape input)
      : Subject(module, input, [](const M& m, const Tensor& x) { return m(x); }) {}

  nn::AnyModule layer;
  Shape shape;
  std::function<Tensor(const Tensor&)> call, call_clone;
};

std::vector<Subject> all_subjects() {
  using namespace nn;
  const Tensor lengths = tensor({3, 1}, i64), hidden = tensor({{0, 0, 1}, {1, 1, 1}}, boolean);
  const auto ragged = [=](const auto& layer, const Tensor& x) { return layer(x, {}, lengths); };
  const auto twice = [](const auto& cell, const Tensor& x) { return cell(x, cell(x)); };
  return {
      {Conv1d(2, 4, 3, {.stride = 2, .padding = 1, .groups = 2, .padding_mode = PadMode::reflect}),
       {2, 2, 5}},
      {Conv2d(2, 3, {2, 3}, {.padding = {0, 2}, .dilation = 2}), {2, 4, 3}},
      {ConvTranspose2d(2, 2, 2, {.stride = 2, .output_padding = 1}), {2, 2, 2, 2}},
      {Sequential(MaxPool2d(2), AvgPool2d({1, 2}), Flatten()), {2, 1, 4, 4}},
      {Sequential(MaxPool1d(2, {.stride = 1}), AvgPool1d(2), AdaptiveAvgPool1d(3),
                  AdaptiveMaxPool1d(2)),
       {2, 9}},
      {Sequential(AdaptiveMaxPool2d({3, 2}), AdaptiveAvgPool2d(2)), {1, 4, 5}},
      {Dropout(0.3), {3, 4}},
      {BatchNorm1d(3), {4, 3}},
      {BatchNorm2d(2), {2, 2, 2, 3}},
      {LayerNorm({2, 3}), {2, 2, 3}},
      {Embedding(5, 2),
       {3, 2},
       [](const Embedding& e, const Tensor& x) { return x * e(tensor({4, 0, 4}, i64)); }},
      {RNNCell(2, 3), {2, 2}, twice},
      {GRUCell(2, 3), {2}, twice},
      {LSTMCell(2, 3), {2, 2}, twice},
      {RNN(2, 2, {.num_layers = 2, .dropout = 0.3}), {3, 2}},
      {GRU(2, 2, {.batch_first = true, .bidirectional = true}), {2, 3, 2}, ragged},
      {LSTM(2, 2, {.num_layers = 2, .bidirectional = true}), {3, 2, 2}, ragged},
      {MultiheadAttention(4, 2, {.dropout = 0.2, .kdim = 2, .vdim = 2}),
       {3, 2, 4},
       [=](const MultiheadAttention& layer, const Tensor& x) {
         return layer(x, slice(x, 2, 0, 2), slice(x, 2, 2, 4), {.key_padding_mask = hidden});
       }},
      {TransformerEncoderLayer(4, 2, {.dim_feedforward = 3, .dropout = 0}),
       {3, 2, 4},
       [=](const TransformerEncoderLayer& layer, const Tensor& x) {
         return layer(x, {.src_key_padding_mask = hidden, .is_causal = true});
       }},
      {TransformerEncoderLayer(4, 1,
                               {.dim_feedforward = 3, .activation = GELU(), .norm_first = true}),
       {3, 4}}};
}

TEST_CASE(
    "each larger layer has two right derivatives, and equals its compiled and cloned selves") {
  for (const Subject& subject : all_subjects()) {
    const nn::Module& layer = *subject.layer.module;
    INFO(layer.describe());
    std::vector<Tensor> leaves = layer.parameters();
    const Tensor x = leaves.emplace_back(variable(noise(subject.shape)));
    CHECK(gradcheck([&] { return subject.call(x); }, leaves).ok());
    CHECK(gradgradcheck([&] { return subject.call(x); }, leaves).ok());

    const auto sweep = [&] {
      for (const Tensor& leaf : leaves) leaf.zero_grad();
      std::vector<Tensor> parts{subject.call(x)};
      sum(sin(parts[0])).backward();
      for (const Tensor& leaf : leaves) parts.push_back(flatten(leaf.grad()));
      return detach(cat(parts));
    };
    const auto seeded = [](const auto& f) {
      manual_seed(1);
      return f();
    };
    const Tensor eager = seeded(sweep);
    CHECK(near(seeded(compile(sweep)), eager));
    for (const Tensor& each : layer.parameters()) each.assign(0);
    const Tensor cloned = seeded([&] { return subject.call_clone(x); });
    CHECK(equal(cloned, slice(eager, 0, 0, cloned.numel())));
  }
}

TEST_CASE("a step that is shared among threads is the same compiled as eager", "[threads]") {
  const nn::Sequential model(nn::Conv1d(4, 24, 3), nn::MaxPool1d(2), nn::BatchNorm1d(24),
                             nn::LSTM(16, 32, {.batch_first = true}),
                             nn::TransformerEncoderLayer(
                                 32, 2, {.dim_feedforward = 8, .dropout = 0, .batch_first = true}));
  model.to(f64);
  const auto step = [&](const Tensor& x) {
    for (const Tensor& each : model.parameters()) each.zero_grad();
    sum(sin(model(x))).backward();
    std::vector<Tensor> parts;
    for (const Tensor& each : model.parameters()) parts.push_back(flatten(each.grad()));
    return cat(parts);
  };
  const Tensor x = noise({19, 4, 34});
  CHECK(near(compile(step)(x), step(x), 1e-10));
}

TEST_CASE("max pooling gives a tie to the first, and passes NaN on") {
  const Tensor x = variable(
      tensor({{{1, 7, 0, -infinity, -infinity, -infinity, 2, 9},
               {7, 7, not_a_number, 3, -infinity, -infinity, not_a_number, not_a_number}}}));
  const Tensor y = nn::MaxPool2d(2)(x);
  CHECK(equal(y, {7, not_a_number, -infinity, not_a_number}));
  const Tensor slopes = tensor({{{0, 1, 0, 0, 1, 0, 0, 0}, {0, 0, 1, 0, 0, 0, 1, 0}}});
  CHECK(equal(grad(sum(y), x), slopes));
  sum(y).backward();
  CHECK(equal(x.grad(), slopes));
  // Longer rows of other windows have a kernel of their own.
  CHECK(equal(nn::MaxPool2d({3, 2}, {.padding = {1, 0}})(cat({x, x, x}, -1)), cat({y, y, y}, -1)));
}

TEST_CASE("dropout keeps the mean, draws anew when compiled, and stops in eval mode") {
  const nn::Dropout layer(0.25);
  const Tensor x = ones({40'000}, f64);
  const auto fast = compile([&](const Tensor& t) { return layer(t); });
  const Tensor y = fast(x);
  CHECK(near(mean(y == 0), {0.25}, 0.01));
  CHECK(near(max(y), {4.0 / 3}));
  CHECK(near(mean((y == 0) & (fast(x) == 0)), {0.0625}, 0.01));
  layer.eval();
  CHECK(equal(fast(x), x));
  CHECK(equal(nn::dropout(tensor({1, infinity}), 1), {0, 0}));
}

TEST_CASE("batch normalisation keeps running statistics, but not of a batch that it refuses") {
  const bool averages = GENERATE(false, true);
  const nn::BatchNorm1d layer(
      1, {.eps = 1, .momentum = averages ? std::nullopt : std::optional(0.5), .dtype = f64});
  const auto fast = compile([&](const Tensor& x) { return detach(layer(x)); });
  CHECK(near(layer(tensor({{0}, {0}, {0}, {4}}, f64)), {-0.5, -0.5, -0.5, 1.5}));
  fast(tensor({{3}, {7}}, f64));
  CHECK_ERROR(layer(ones({1, 1})), "BatchNorm1d", "more than one value", "[1, 1]", "eval()");
  CHECK_ERROR(fast(ones({1, 1})), "BatchNorm1d", "more than one value");
  const double centre = averages ? 3 : 2.75, variance = averages ? 6 : 5.25;
  CHECK(near(cat({layer.running_mean, layer.running_var}), {centre, variance}));
  CHECK(equal(layer.num_batches_tracked, {2}));
  layer.eval();
  CHECK(near(fast(ones({1, 1}, f64)), {(1 - centre) / std::sqrt(variance + 1)}));

  const Tensor before = layer(ones({1, 1}, f64));
  layer.train();
  layer(tensor({{3}, {7}}, f64));
  CHECK(near(grad(sum(before), layer.weight), {(1 - centre) / std::sqrt(variance + 1)}));
}

TEST_CASE("layer normalisation loses no digits to a large mean") {
  CHECK(near(nn::LayerNorm(3)(tensor({20000, 20001, 20002})), {-1.2247357, 0, 1.2247357}, 2e-7));
}

TEST_CASE("a row or a channel of NaN that the loss does not use gets a gradient of zero") {
  // The first of (0, 1, 2), standardized with next to no eps, has these slopes.
  const double slope = std::sqrt(1.5) / 6;
  const Tensor want = tensor({{slope, -2 * slope, slope}, {0, 0, 0}}, f64);
  const auto check = [&](const std::function<Tensor(const Tensor&)>& by_rows) {
    const Tensor x = variable(tensor({{0, 1, 2}, {1, not_a_number, infinity}}, f64));
    CHECK(near(grad(by_rows(x)[0][0], x), want));
    by_rows(x)[0][0].backward();
    CHECK(near(x.grad(), want));
  };
  check(nn::LayerNorm(3, {.eps = 1e-30, .dtype = f64}));
  check(nn::LayerNorm(3, {.eps = 1e-30, .elementwise_affine = false}));
  const nn::BatchNorm1d norm(2, {.eps = 1e-30, .dtype = f64});
  check([&](const Tensor& x) { return norm(unsqueeze(x, 0))[0]; });
  check([&](const Tensor& x) { return transpose(norm(transpose(x, 0, 1)), 0, 1); });
}

TEST_CASE("an embedding's padding stays at zero") {
  const nn::Embedding layer(3, 1, {.padding_idx = -1});
  sum(layer(tensor({{2, 0}, {0, 2}}, u8))).backward();
  CHECK(equal(layer.weight.grad(), {2, 0, 0}));
  CHECK(equal(layer.weight[2], {0}));
}

TEST_CASE("a padded sequence gives what it would alone, whatever the padding holds") {
  const nn::LSTM layer(2, 3, {.num_layers = 2, .bidirectional = true, .dtype = f64});
  const Tensor brief = noise({2, 2}),
               x = stack({noise({5, 2}), pad(brief, {0, 0, 0, 3}, {.value = not_a_number})}, 1);
  const auto [outputs, state] = layer(x, {}, tensor({5, 2}, i64));
  const auto [alone, own] = layer(brief);
  CHECK(near(select(outputs, 1, 1), pad(alone, {0, 0, 0, 3})));
  CHECK(near(select(state.c, 1, 1), own.c));
  const Tensor& weight = layer.cells[0].weight_ih;
  CHECK(near(grad(sum(select(state.h, 1, 1)), weight), grad(sum(own.h), weight)));
}

TEST_CASE("a state carries a sequence on, through detach and compile") {
  const nn::LSTM layer(2, 3, {.dtype = f64});
  const Tensor x = noise({6, 4, 2});
  const auto stretch = compile([&](const Tensor& part, const nn::LSTMState& before) {
    const auto [outputs, after] = layer(part, detach(before));
    sum(outputs).backward();
    return after;
  });
  nn::LSTMState state = layer.zero_state(4);
  for (const Tensor& part : split(x, 2)) state = stretch(part, state);
  const auto [h, c] = layer(x).second;
  CHECK(near(state.h, h));
  CHECK(near(state.c, c));
}

TEST_CASE("attention is blind to the future and to padding") {
  const nn::MultiheadAttention layer(4, 2, {.dtype = f64});
  const Tensor x = noise({5, 4}), start = slice(x, 0, 0, 3), later = arange(5) >= 3;
  const bool need_weights = GENERATE(true, false);
  const Tensor causal = layer(x, x, x, {.need_weights = need_weights, .is_causal = true}).first;
  CHECK(near(causal[2], layer(start, start, start).first[2]));
  CHECK(near(causal,
             layer(x, x, x, {.need_weights = need_weights, .attn_mask = triu(ones({5, 5}), 1) > 0})
                 .first));
  CHECK(near(layer(start, x, x, {later, need_weights}).first, layer(start, start, start).first));
  CHECK(near(sum(layer(x, x, x, {later}).second, 1), ones({5}, f64)));
  CHECK(equal(layer(x, x, x, {ones({5}, boolean), need_weights}).first, zeros({5, 4}, f64)));
}

TEST_CASE("the larger layers have PyTorch's names for their parameters") {
  const auto names = [](const nn::Module& layer) {
    std::string all;
    for (const auto& [name, value] : layer.named_parameters())
      all += fmt::format("{}{} ", name, value.shape());
    return all;
  };
  CHECK(names(nn::GRU(2, 3, {.bias = false, .bidirectional = true})) ==
        "weight_ih_l0[9, 2] weight_hh_l0[9, 3] weight_ih_l0_reverse[9, 2] weight_hh_l0_reverse[9, "
        "3] ");
  CHECK(names(nn::TransformerEncoderLayer(2, 1, {.dim_feedforward = 3, .bias = false})) ==
        "self_attn.in_proj_weight[6, 2] self_attn.out_proj.weight[2, 2] linear1.weight[3, 2] "
        "linear2.weight[2, 3] norm1.weight[2] norm2.weight[2] ");
  CHECK(names(nn::ConvTranspose2d(4, 6, {1, 5}, {.groups = 2})) == "weight[4, 3, 1, 5] bias[6] ");
}

TEST_CASE("a larger layer says what it expected") {
  using namespace nn;
  const Tensor image = zeros({2, 3, 4, 4}), steps = zeros({5, 2, 4});
  const char* file = "window_and_sequence_layers.cpp";
  CHECK_ERROR(Conv2d(1, 2, 3)(image), "Conv2d", "[batch, 1, height, width]", "[2, 3, 4, 4]", file);
  CHECK_ERROR(Conv2d(3, 2, 3, {.dilation = 2})(image), "Conv2d", "spans 5", "height");
  CHECK_ERROR(Conv2d(3, 2, 3)(image.to(u8)), "Conv2d", "u8");
  CHECK_ERROR(Conv2d(3, 4, 1, {.groups = 2}), "Conv2d", "groups", "in_channels 3");
  CHECK_ERROR(Conv2d(1, 1, {1, 2, 3}), "Conv2d", "kernel_size", "has 3");
  CHECK_ERROR(Conv1d(1, 1, 1, {.stride = 0}), "Conv1d", "stride", "at least 1");
  CHECK_ERROR(Conv1d(3, 1, 1)(image), "Conv1d", "[batch, channels, length]");
  CHECK_ERROR(ConvTranspose2d(3, 1, 2, {.output_padding = 1})(image), "ConvTranspose2d",
              "output_padding");
  CHECK_ERROR(ConvTranspose2d(3, 1, 1, {.padding = 2})(image), "ConvTranspose2d", "no output");
  CHECK_ERROR(MaxPool2d(2, {.padding = 2})(image), "MaxPool2d", "half");
  CHECK_ERROR(MaxPool1d(2, {.padding = 1, .dilation = 2})(zeros({1, 1})), "MaxPool1d", "misses");
  CHECK_ERROR(AvgPool2d(5)(image), "AvgPool2d", "spans 5");
  CHECK_ERROR(AdaptiveAvgPool2d(0), "AdaptiveAvgPool2d", "output_size");
  CHECK_ERROR(Flatten()(zeros({3})), "Flatten", "[3]");
  CHECK_ERROR(Dropout(1.5), "Dropout", "[0, 1]");
  CHECK_ERROR(BatchNorm2d(4)(image), "BatchNorm2d", "[batch, 4, height, width]");
  CHECK_ERROR(BatchNorm1d(3)(image), "BatchNorm1d", "[batch, 3] or [batch, 3, length]");
  CHECK_ERROR(LayerNorm({3, 4})(image), "LayerNorm", "[..., 3, 4]");
  CHECK_ERROR(Embedding(3, 2)(tensor({0, 3}, i64)), "Embedding", "index 3", "out of range", file);
  CHECK_ERROR(Embedding(3, 2)(zeros({2})), "Embedding", "i64", "f32");
  CHECK_ERROR(Embedding(3, 2, {.padding_idx = 3}), "Embedding", "padding_idx");
  CHECK_ERROR(LSTM(3, 2)(steps), "LSTM", "[steps, batch, 3]", "[5, 2, 4]", file);
  CHECK_ERROR(LSTM(4, 2)(zeros({0, 2, 4})), "LSTM", "at least one step");
  CHECK_ERROR(LSTM(4, 2)(steps, {zeros({1, 2, 2})}), "LSTM", "no c");
  CHECK_ERROR(GRU(4, 2)(steps, zeros({2, 2})), "GRU", "[1, 2, 2]", "[2, 2]");
  CHECK_ERROR(GRU(4, 2)(steps, {}, tensor({5, 6}, i64)), "GRU", "length 6", "5 steps");
  CHECK_ERROR(GRU(4, 2)(steps, {}, ones({2})), "GRU", "i64 lengths [2]");
  CHECK_ERROR(RNN(4, 2, {.nonlinearity = init::Nonlinearity::sigmoid}), "RNN", "tanh or relu");
  CHECK_ERROR(LSTMCell(4, 2)(steps), "LSTMCell", "[batch, 4]");
  CHECK_ERROR(MultiheadAttention(4, 3), "MultiheadAttention", "3 heads");
  CHECK_ERROR(MultiheadAttention(4, 2)(steps, steps, image), "MultiheadAttention",
              "value [length, batch, 4]");
  CHECK_ERROR(MultiheadAttention(4, 2)(steps, steps, steps, {zeros({5, 2})}), "MultiheadAttention",
              "[2, 5]");
  CHECK_ERROR(TransformerEncoderLayer(4, 3), "TransformerEncoderLayer", "3 heads", file);
  CHECK_ERROR(TransformerEncoderLayer(2, 1)(steps), "TransformerEncoderLayer", "2 features");
  CHECK_ERROR(TransformerEncoderLayer(4, 1)(steps, {.src_mask = ones({5, 5}, i64)}), "mask",
              "boolean", file);
}

}  // namespace
}  // namespace gradus::test
