// Tagging each word with its part of speech, from the vectors of the words in a window around it.
//
// A window that moves along a sentence is a convolution. "Duck" alone may be a noun or a verb, and
// only its neighbours tell which.
#include <algorithm>
#include <map>

#include "example.hpp"

namespace {

constexpr int longest = 9, ignored = -100;

// A tag is one letter, and a form of sentence a string of tags.
const std::map<char, std::vector<std::string_view>> words_by_tag{
    {'A', {"old", "light", "green", "slow", "clean", "quiet"}},
    {'D', {"the", "some", "these", "our"}},
    {'N', {"duck", "fish", "watch", "light", "dogs", "people", "boats", "green"}},
    {'P', {"near", "with", "like", "behind"}},
    {'V', {"duck", "fish", "watch", "light", "like", "see", "clean", "slow"}}};
const std::vector<std::string_view> forms{"DNV",    "DANV",      "DNVDN", "DANVDAN",
                                          "DNVPDN", "DNPDNVDAN", "VDAN",  "DANVDNPDN"};
constexpr std::string_view tags = "ADNPV";

// Draws `count` sentences as tokens and tags [count, longest]. Token 0 pads them.
nn::Batch draw_sentences(int count, std::vector<std::string_view>& vocabulary) {
  const auto pick = [](const auto& list) {
    return list[static_cast<int>(randint(list.size(), {}).item())];
  };
  std::vector<std::int64_t> tokens, labels;
  for (std::size_t row = 1; std::cmp_less_equal(row, count); ++row) {
    for (const char tag : pick(forms)) {
      const std::string_view word = pick(words_by_tag.at(tag));
      if (std::ranges::count(vocabulary, word) == 0) vocabulary.push_back(word);
      tokens.push_back(std::ranges::find(vocabulary, word) - vocabulary.begin());
      labels.push_back(std::ranges::find(tags, tag) - tags.begin());
    }
    tokens.resize(row * longest, 0);
    labels.resize(row * longest, ignored);
  }
  return {from_span(tokens, {count, longest}), from_span(labels, {count, longest})};
}

struct Tagger : nn::Module {
  Tagger(std::size_t words, int window)
      : vectors(child("vectors", nn::Embedding(words, 8, {.padding_idx = 0}))),
        scores(child("scores", nn::Sequential(nn::Conv1d(8, 32, window, {.padding = window / 2}),
                                              nn::Tanh(), nn::Conv1d(32, tags.size(), 1)))) {}

  // From [sentences, words] to [sentences, tags, words].
  Tensor forward(const Tensor& tokens) const override { return scores(transpose(vectors(tokens))); }

  nn::Embedding vectors;
  nn::Sequential scores;
};

}  // namespace

void example(bool quick) {
  std::vector<std::string_view> vocabulary{""};
  const nn::Batch train = draw_sentences(quick ? 1000 : 5000, vocabulary);
  const nn::Batch test = draw_sentences(500, vocabulary);

  const auto share_right = [&](int window) {
    heading(fmt::format("A window of {}", window));
    const Tagger model(vocabulary.size(), window);
    const auto loss = [&](const Tensor& x, const Tensor& y) {
      return nn::cross_entropy(model(x), y);
    };
    nn::fit(model, nn::Adam(model.parameters(), {.lr = 0.02}), loss, train, {.progress = false});

    const Tensor guesses = argmax(model(test.input), 1);
    for (int row = 0; row < 4; ++row) {
      for (int i = 0; i < longest && test.input[row][i] != 0; ++i) {
        fmt::print("{}/{}{} ", vocabulary[static_cast<int>(test.input[row][i].item())],
                   tags[static_cast<int>(guesses[row][i].item())],
                   guesses[row][i] == test.target[row][i] ? "" : "(wrong)");
      }
      fmt::print("\n");
    }
    return (sum(guesses == test.target) / sum(test.target != ignored)).item();
  };
  const double alone = share_right(1);
  claim(alone < 0.9,
        fmt::format("Each word by itself gets the right tag {:.3f} of the time.", alone));
  const double among = share_right(5);
  claim(among > 0.97, fmt::format("With two neighbours on each side, {:.3f} of the time.", among));
}
