// A transformer that writes text one character at a time, each from those before it.
//
// Every line reads like "eva lent otto a pen, so otto owes eva.". To end one rightly, the model
// must look back to its start, which is what attention does.
#include <algorithm>

#include "example.hpp"

namespace {

constexpr int length = 44, letters = 128;  // a line is padded with line ends, and is ASCII

std::vector<std::string> all_lines() {
  const auto names = {"eva", "otto", "ida", "max", "ruth", "ben"};
  std::vector<std::string> lines;
  for (const std::string_view a : names) {
    for (const std::string_view b : names) {
      for (const char* thing : {"a pen", "a book", "an axe", "a cup"}) {
        if (a != b) lines.push_back(fmt::format("{0} lent {1} {2}, so {1} owes {0}.", a, b, thing));
      }
    }
  }
  return lines;
}

// [lines, length + 1], each after a line end.
Tensor encoded(const std::vector<std::string>& lines) {
  std::vector<std::int64_t> codes;
  for (const std::string& line : lines) {
    for (const char c : fmt::format("\n{:\n<{}}", line, length)) codes.push_back(c);
  }
  return from_span(codes, {lines.size(), length + 1});
}

struct Writer : nn::Module {
  static constexpr int width = 32;
  static nn::TransformerEncoderLayer block() {
    return {
        width, 2, {.dim_feedforward = 64, .dropout = 0, .batch_first = true, .norm_first = true}};
  }

  nn::Embedding characters = child("characters", nn::Embedding(letters, width));
  nn::Embedding places = child("places", nn::Embedding(length, width));
  std::array<nn::TransformerEncoderLayer, 2> blocks{child("first", block()),
                                                    child("second", block())};
  nn::Sequential scores =
      child("scores", nn::Sequential(nn::LayerNorm(width), nn::Linear(width, letters)));

  // From text [lines, n] to the scores of each next character [lines, n, letters].
  Tensor forward(const Tensor& text) const override {
    Tensor x = characters(text) + places(arange(text.shape()[1]));
    for (const auto& each : blocks) x = each(x, {.is_causal = true});
    return scores(x);
  }
};

std::vector<std::string> write_lines(const Writer& model, int count) {
  const NoGrad no_grad;
  Tensor text = full({count, 1}, int{'\n'}, i64);
  for (int i = 0; i < length; ++i) {
    // The largest score after Gumbel noise is a draw from the softmax.
    const Tensor noise = -log(-log(rand({count, letters})));
    text = cat({text, argmax(select(model(text), 1, -1) + noise, 1, true)}, 1);
  }
  std::vector<std::string> lines;
  for (int i = 0; i < count; ++i) {
    const auto codes = text[i].to_vector<std::int64_t>();
    lines.emplace_back(codes.begin() + 1, std::find(codes.begin() + 1, codes.end(), '\n'));
  }
  return lines;
}

}  // namespace

void example(bool quick) {
  const std::vector<std::string> lines = all_lines();
  const Tensor text = index_select(encoded(lines), 0, randperm(lines.size()));
  const Tensor seen = slice(text, 0, 24, lines.size()), unseen = slice(text, 0, 0, 24);
  const auto shifted = [](const Tensor& t) {
    return nn::Batch{slice(t, 1, 0, -1), slice(t, 1, 1, length + 1)};
  };

  const Writer model;
  const auto loss = [&](const Tensor& x, const Tensor& next) {
    return nn::cross_entropy(flatten(model(x), 0, 1), flatten(next));
  };
  const int epochs = quick ? 60 : 150;
  const nn::AdamW optimizer(model.parameters(),
                            {.lr = 0.015, .betas = {0.9, 0.98}, .weight_decay = 0.3});
  nn::fit(model, optimizer, loss, shifted(seen),
          {.epochs = epochs,
           .batch_size = 8,
           .schedule = nn::CosineAnnealingLR(optimizer, epochs),
           .progress = false});

  heading("Lines that it has never seen");
  const auto [x, next] = shifted(unseen);
  const Tensor is_ending = cumsum(x == int{','}, 1) > 0;
  const double endings = mean(all((argmax(model(x), 2) == next) | ~is_ending, 1)).item();
  claim(endings >= 0.75,
        fmt::format("It ends {:.2f} of them rightly from the comma on; a guess would end 1 in 30.",
                    endings));

  heading("Lines of its own");
  const auto written = write_lines(model, quick ? 20 : 200);
  for (int i = 0; i < 5; ++i) fmt::print("{}\n", written[i]);
  const auto sound = std::ranges::count_if(
      written, [&](const std::string& line) { return std::ranges::count(lines, line) > 0; });
  claim(10 * sound >= 6 * std::ssize(written),
        fmt::format("{} of {} have no fault.", sound, written.size()));
}
