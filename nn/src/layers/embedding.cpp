// The table of vectors for tokens.
#include <gradus/indexing.hpp>
#include <gradus/nn/embedding.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/random.hpp>
#include <gradus/rearrange.hpp>

#include "checks.hpp"

namespace gradus::nn {

Embedding::Embedding(Integer num_embeddings, Integer embedding_dim, EmbeddingOptions options,
                     Location where) {
  const extend::Call call("Embedding", where);
  const std::int64_t count = num_embeddings.value;
  detail::require_at_least("num_embeddings", count, 1);
  detail::require_at_least("embedding_dim", embedding_dim.value, 1);
  detail::require_floating("dtype", options.dtype);
  if (const auto token = options.padding_idx) {
    if (*token < -count || *token >= count) {
      extend::fail("padding_idx must be one of the {} tokens, but is {}", count, *token);
    }
    padding_ = (*token + count) % count;
  }
  const Tensor table = randn({count, embedding_dim}, options.dtype);
  weight = parameter("weight", padding_ ? select_scatter(table, 0, 0, *padding_) : table);
}

Tensor Embedding::forward(const Tensor& tokens) const {
  const extend::Call call("Embedding");
  if (tokens.dtype() != i64 && tokens.dtype() != u8) {
    extend::fail("the tokens must be i64 or u8, but are {}", tokens.dtype());
  }
  const Tensor list = flatten(tokens.dtype() == i64 ? tokens : tokens.to(i64));
  Tensor vectors = index_select(weight, 0, list);
  if (padding_ && vectors.requires_grad())
    vectors = where(unsqueeze(list == *padding_, 1), detach(vectors), vectors);
  Shape shape = tokens.shape();
  shape.push_back(weight.shape()[1]);
  return reshape(vectors, shape);
}

std::string Embedding::describe() const {
  return fmt::format("Embedding({}, {})", weight.shape()[0], weight.shape()[1]);
}

}  // namespace gradus::nn
