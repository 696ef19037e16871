// A learned vector for each token.
#pragma once

#include <gradus/nn/module.hpp>
#include <optional>
#include <string>

namespace gradus::nn {

/// Options of `Embedding`.
struct EmbeddingOptions {
  /// A token whose vector starts as zeros and gets no gradient; -1 is the last.
  std::optional<std::int64_t> padding_idx = {};
  DType dtype = default_dtype();
};

/// Looks tokens up in a table: i64 or u8 [...] gives [..., embedding_dim]. A token that is negative
/// or not below `num_embeddings` is an error.
class Embedding : public Module {
 public:
  Embedding(Integer num_embeddings, Integer embedding_dim, EmbeddingOptions options = {},
            Location where = Location::current());

  Tensor forward(const Tensor& tokens) const override;
  [[nodiscard]] std::string describe() const override;

  Tensor weight;  ///< [num_embeddings, embedding_dim], starting standard normal.

 private:
  std::optional<std::int64_t> padding_;
};

}  // namespace gradus::nn
