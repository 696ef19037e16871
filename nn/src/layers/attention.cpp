// Multi-head attention: the projections and the masks around the engine's fused op.
#include <gradus/create.hpp>
#include <gradus/fused.hpp>
#include <gradus/indexing.hpp>
#include <gradus/nn/attention.hpp>
#include <gradus/nn/dropout.hpp>
#include <gradus/nn/init.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>
#include <limits>

#include "checks.hpp"

namespace gradus::nn {
namespace {

Linear output_projection(std::int64_t features, std::int64_t heads,
                         const MultiheadAttentionOptions& options, Location where) {
  const extend::Call call("MultiheadAttention", where);
  detail::require_at_least("embed_dim", features, 1);
  detail::require_at_least("num_heads", heads, 1);
  detail::require_at_least("kdim", options.kdim.value_or(1), 1);
  detail::require_at_least("vdim", options.vdim.value_or(1), 1);
  detail::require_fraction("dropout", options.dropout);
  if (features % heads != 0) {
    extend::fail("the {} features must fall evenly into the {} heads", features, heads);
  }
  return {features, features, {options.bias, options.dtype}};
}

// A mask as terms of the scores, in the shape that broadcasts.
Tensor as_terms(const char* name, const Tensor& mask, const Shape& shape, const Tensor& like) {
  if (is_floating(mask.dtype())) return reshape(mask, shape);
  if (mask.dtype() != boolean) {
    extend::fail("{} must be boolean or floating-point, but is {}", name, mask.dtype());
  }
  return masked_fill(new_zeros(like, shape), reshape(mask, shape),
                     -std::numeric_limits<double>::infinity());
}

// The sum of both masks, for projected queries and keys [batch, length, features].
Tensor joined_masks(const AttendOptions& options, const Tensor& query, const Tensor& key,
                    std::int64_t heads, bool has_batch) {
  const std::int64_t batch = query.shape()[0], queries = query.shape()[1], keys = key.shape()[1];
  Tensor total;
  if (const Tensor& mask = options.attn_mask; mask.defined()) {
    const Shape shared{queries, keys}, each{batch * heads, queries, keys};
    if (mask.shape() != shared && mask.shape() != each) {
      extend::fail("the attention mask must be {} or {}, but is {}", shared, each, mask.shape());
    }
    total = as_terms("the attention mask", mask,
                     mask.rank() == 2 ? shared : Shape{batch, heads, queries, keys}, query);
  }
  if (const Tensor& mask = options.key_padding_mask; mask.defined()) {
    const Shape expected = has_batch ? Shape{batch, keys} : Shape{keys};
    if (mask.shape() != expected) {
      extend::fail("the padding mask must be {}, but is {}", expected, mask.shape());
    }
    const Tensor terms = as_terms("the padding mask", mask, {batch, 1, 1, keys}, query);
    total = total.defined() ? total + terms : terms;
  }
  return total;
}

}  // namespace

MultiheadAttention::MultiheadAttention(Integer embed_dim, Integer num_heads,
                                       MultiheadAttentionOptions options, Location where)
    : out_proj(child("out_proj",
                     output_projection(embed_dim.value, num_heads.value, options, where), {},
                     where)),
      heads_(num_heads.value),
      options_(options) {
  const extend::Call call("MultiheadAttention", where);
  const std::int64_t size = embed_dim.value;
  const auto projection = [&](const char* name, const Shape& shape) {
    return init::xavier_uniform_(parameter(name, zeros(shape, options.dtype)));
  };
  if (options.kdim.value_or(size) == size && options.vdim.value_or(size) == size) {
    in_proj_weight = projection("in_proj_weight", {3 * size, size});
  } else {
    q_proj_weight = projection("q_proj_weight", {size, size});
    k_proj_weight = projection("k_proj_weight", {size, options.kdim.value_or(size)});
    v_proj_weight = projection("v_proj_weight", {size, options.vdim.value_or(size)});
  }
  if (!options.bias) return;
  in_proj_bias = parameter("in_proj_bias", zeros({3 * size}, options.dtype));
  out_proj.bias.assign(0);
}

std::pair<Tensor, Tensor> MultiheadAttention::operator()(const Tensor& query, const Tensor& key,
                                                         const Tensor& value,
                                                         const AttendOptions& options,
                                                         Location where) const {
  return call(where, [&] { return attend(query, key, value, options); });
}

std::pair<Tensor, Tensor> MultiheadAttention::attend(const Tensor& query, const Tensor& key,
                                                     const Tensor& value,
                                                     const AttendOptions& options) const {
  const extend::Call call("MultiheadAttention");
  const std::int64_t size = out_proj.weight.shape()[0];
  const bool has_batch = query.rank() != 2;
  const bool is_turned = has_batch && !options_.batch_first;
  const auto project = [&](int i, const char* name, const Tensor& x, const Tensor& own_weight) {
    const auto part = [&](const Tensor& all) {
      return all.defined() ? slice(all, 0, i * size, (i + 1) * size) : all;
    };
    const Tensor weight = own_weight.defined() ? own_weight : part(in_proj_weight);
    if (x.rank() != (has_batch ? 3 : 2) || x.shape()[-1] != weight.shape()[1]) {
      extend::fail("expects a {} [{}, {}], but its shape is {}", name,
                   is_turned   ? "length, batch"
                   : has_batch ? "batch, length"
                               : "length",
                   weight.shape()[1], x.shape());
    }
    detail::require_floating(name, x.dtype());
    const Tensor y = extend::linear(x, weight, part(in_proj_bias));
    return is_turned ? transpose(y, 0, 1) : has_batch ? y : unsqueeze(y, 0);
  };
  const Tensor q = project(0, "query", query, q_proj_weight);
  const Tensor k = project(1, "key", key, k_proj_weight);
  const Tensor v = project(2, "value", value, v_proj_weight);
  if (k.shape() != v.shape() || k.shape()[0] != q.shape()[0]) {
    extend::fail(
        "expects one batch size, and as many values as keys, but the query is {}, the key {} "
        "and the value {}",
        query.shape(), key.shape(), value.shape());
  }

  Tensor weights;
  extend::AttentionOptions how{joined_masks(options, q, k, heads_, has_batch), options.is_causal};
  const bool drops = options_.dropout > 0 && is_training();
  if (drops || options.need_weights) {
    how.on_weights = [&](const Tensor& all) {
      return weights = dropout(all, options_.dropout, drops);
    };
  }
  const Tensor mixed = extend::attention(q, k, v, heads_, how);
  const Tensor output = out_proj(is_turned   ? transpose(mixed, 0, 1)
                                 : has_batch ? mixed
                                             : squeeze(mixed, 0));
  if (!options.need_weights) return {output, {}};
  if (options.average_attn_weights) weights = mean(weights, 1);
  return {output, has_batch ? weights : squeeze(weights, 0)};
}

std::string MultiheadAttention::describe() const {
  return fmt::format("MultiheadAttention({}, {} heads)", out_proj.weight.shape()[0], heads_);
}

}  // namespace gradus::nn
