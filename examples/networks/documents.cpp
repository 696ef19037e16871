// Documents as TF-IDF vectors: classifying them by topic, and finding similar ones by semantic
// hashing, which gives each a short binary address without looking at any label.
#include "example.hpp"

namespace {

constexpr int vocabulary = 400, topics = 8, length = 60, bits = 16;

// The word counts of documents that mix common words with those of their topic.
nn::Batch write_documents(const Tensor& topic_words, int count) {
  const Tensor labels = randint(topics, {count});
  // Common words follow Zipf's law: the nth comes about 1/n as often as the first.
  const Tensor common = pow(vocabulary, rand({count, length})).to(i64) - 1;
  const Tensor own = gather(index_select(topic_words, 0, labels), 1,
                            randint(topic_words.shape()[1], {count, length}));
  const Tensor words = where(rand({count, length}) < 0.18, own, common);
  return {scatter_add(zeros({count, vocabulary}), 1, words, ones({count, length})), labels};
}

// A word counts by the logarithm of its count, and the more the fewer of the `corpus` use it.
Tensor tf_idf(const Tensor& counts, const Tensor& corpus) {
  const Tensor weighted = log1p(counts) * log((1 + corpus.shape()[0]) / (1 + sum(corpus > 0, 0)));
  return weighted / norm(weighted, 1, true);
}

void classify(const Split& data) {
  heading("Classifying by topic");
  const nn::MLP model({vocabulary, 32, topics});
  const auto loss = [&](const Tensor& x, const Tensor& y) {
    return nn::cross_entropy(model(x), y, {.label_smoothing = 0.1});
  };
  nn::fit(model, nn::AdamW(model.parameters(), {.lr = 5e-3}), loss, data.train, {.epochs = 4});
  const double share = accuracy(model(data.test.input), data.test.target);
  fmt::print("\ntest accuracy {:.3f}\n", share);
  claim(share > 0.93, "more than 93% of new documents get their topic");
}

// For the first 1 to 100 documents found for a test document, the share that are on its topic.
Tensor precision(const std::function<Tensor(const Tensor&)>& describe, const Split& data) {
  const NoGrad no_grad;
  const Tensor likeness = matmul(describe(data.test.input), transpose(describe(data.train.input)));
  const Tensor found = topk(likeness, 100, 1).indices;
  const Tensor hits = gather(expand(data.train.target, likeness.shape()), 1, found) ==
                      unsqueeze(data.test.target, 1);
  return cumsum(mean(hits, 0), 0) / arange(1, 101);
}

void search(const Split& data, int epochs) {
  heading(fmt::format("Finding documents by {} bits", bits));
  const nn::MLP encoder({vocabulary, 64, bits}, nn::Tanh{});
  const nn::Sequential model(encoder, nn::Linear(bits, vocabulary));
  // Noise before the tanh drowns any shade of grey, so the encoder learns to send -1 or 1.
  const auto loss = [&](const Tensor& x, const Tensor& same) {
    const Tensor code = encoder(x);
    return nn::cross_entropy(model[1](tanh(code + 2 * randn(code.shape()))),
                             same / sum(same, 1, true));
  };
  nn::fit(model, nn::Adam(model.parameters(), {.lr = 5e-3}), loss,
          {data.train.input, data.train.input},
          {.epochs = epochs, .batch_size = 64, .progress = false});

  // Between codes of -1 and 1, a larger product means fewer bits that differ.
  const Tensor learned = precision([&](const Tensor& x) { return sign(encoder(x)); }, data);
  const Tensor planes = randn({vocabulary, bits});
  const Tensor random = precision([&](const Tensor& x) { return sign(matmul(x, planes)); }, data);
  const Tensor whole = precision([](const Tensor& x) { return x; }, data);
  fmt::print(
      "on the query's topic, of the first 10 found:\n{:.3f} by learned bits\n{:.3f} by random "
      "bits\n{:.3f} by all {} TF-IDF weights\n\n",
      learned[9], random[9], whole[9], vocabulary);
  claim(learned[9].item() > 0.8,
        "by the learned bits, more than 8 of the first 10 are on the topic");
  claim(learned[9].item() > whole[9].item(), "that beats comparing the whole vectors");

  Panel panel({.title = "Searching for documents",
               .x = {.label = "documents found", .log = true},
               .y = {"share on the topic"}});
  panel.line(arange(1, 101), learned, {.label = "learned bits"})
      .line(arange(1, 101), whole, {.label = "TF-IDF"})
      .line(arange(1, 101), random, {.label = "random bits"});
  plot::write_svg({panel}, picture("documents.svg"));
}

}  // namespace

void example(bool quick) {
  const Tensor topic_words = randint(vocabulary, {topics, 40});
  Split data = {write_documents(topic_words, quick ? 2000 : 10000),
                write_documents(topic_words, quick ? 300 : 1000)};
  data.test.input = tf_idf(data.test.input, data.train.input);
  data.train.input = tf_idf(data.train.input, data.train.input);
  classify(data);
  search(data, quick ? 20 : 4);
}
