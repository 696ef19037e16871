// Attention over several heads, with projections of its own.
#pragma once

#include <gradus/nn/linear.hpp>
#include <optional>
#include <string>
#include <utility>

namespace gradus::nn {

/// Options of the constructor of `MultiheadAttention`.
struct MultiheadAttentionOptions {
  double dropout = 0;  ///< Of the attention weights, in training.
  bool bias = true;
  std::optional<std::int64_t> kdim = {},
                              vdim = {};  ///< Features of keys and values, if they differ.
  bool batch_first = false;  ///< [batch, length, features], not [length, batch, features].
  DType dtype = default_dtype();
};

/// Options of one call. A mask is boolean, where true forbids, or else is added to the scores.
struct AttendOptions {
  Tensor key_padding_mask = {};  ///< [batch, keys]
  bool need_weights = true;      ///< Without the weights, and without dropout, it is much faster.
  Tensor attn_mask = {};         ///< [queries, keys] or [batch heads, queries, keys]
  bool average_attn_weights = true;
  bool is_causal = false;  ///< Query i sees only the keys up to i. It needs no `attn_mask`.
};

/// Each query takes a weighted mean of the values, by how well their keys match it.
class MultiheadAttention : public Module {
 public:
  MultiheadAttention(Integer embed_dim, Integer num_heads, MultiheadAttentionOptions options = {},
                     Location where = Location::current());

  /// From `query` [queries, batch, embed_dim], `key` [keys, batch, kdim] and `value` [keys, batch,
  /// vdim] to an output like the query, and the weights: [batch, queries, keys], or with an axis of
  /// heads after the batch, or undefined. All may lack the batch axis. A query that may see no key
  /// has weights of zero.
  std::pair<Tensor, Tensor> operator()(const Tensor& query, const Tensor& key, const Tensor& value,
                                       const AttendOptions& options = {},
                                       Location where = Location::current()) const;

  [[nodiscard]] std::string describe() const override;

  /// [3 embed_dim, embed_dim], for queries, keys and values. If their sizes differ, it is
  /// undefined, and each has a weight of its own.
  Tensor in_proj_weight, q_proj_weight, k_proj_weight, v_proj_weight;
  Tensor in_proj_bias;  ///< [3 embed_dim], or undefined in a layer without one.
  Linear out_proj;

 private:
  std::pair<Tensor, Tensor> attend(const Tensor& query, const Tensor& key, const Tensor& value,
                                   const AttendOptions& options) const;

  std::int64_t heads_;
  MultiheadAttentionOptions options_;
};

}  // namespace gradus::nn
