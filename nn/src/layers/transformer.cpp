// The transformer's encoder layer.
#include <gradus/nn/dropout.hpp>
#include <gradus/nn/transformer.hpp>
#include <gradus/pointwise.hpp>

#include "checks.hpp"

namespace gradus::nn {

struct TransformerEncoderLayer::Checked : TransformerEncoderLayerOptions {
  Checked(const TransformerEncoderLayerOptions& options, Location where)
      : TransformerEncoderLayerOptions(options), call("TransformerEncoderLayer", where) {
    detail::require_at_least("dim_feedforward", dim_feedforward.value, 1);
    detail::require_above_zero("layer_norm_eps", layer_norm_eps);
  }

  extend::Call call;
};

TransformerEncoderLayer::TransformerEncoderLayer(Integer d_model, Integer nhead,
                                                 const TransformerEncoderLayerOptions& options,
                                                 Location where)
    : TransformerEncoderLayer(d_model, nhead, Checked(options, where)) {}

TransformerEncoderLayer::TransformerEncoderLayer(Integer d_model, Integer nhead,
                                                 const Checked& checked)
    : self_attn(
          child("self_attn",
                MultiheadAttention(
                    d_model, nhead,
                    {checked.dropout, checked.bias, {}, {}, checked.batch_first, checked.dtype}))),
      linear1(child("linear1",
                    Linear(d_model, checked.dim_feedforward, {checked.bias, checked.dtype}))),
      linear2(child("linear2",
                    Linear(checked.dim_feedforward, d_model, {checked.bias, checked.dtype}))),
      norm1(child("norm1",
                  LayerNorm(d_model, {checked.layer_norm_eps, true, checked.bias, checked.dtype}))),
      norm2(child("norm2",
                  LayerNorm(d_model, {checked.layer_norm_eps, true, checked.bias, checked.dtype}))),
      dropout_(checked.dropout),
      norm_first_(checked.norm_first) {
  add_child("activation", checked.activation);
}

Tensor TransformerEncoderLayer::operator()(const Tensor& x, const EncodeOptions& options,
                                           Location where) const {
  return call(where, [&] { return encode(x, options); });
}

Tensor TransformerEncoderLayer::forward(const Tensor& x) const { return encode(x, {}); }

Tensor TransformerEncoderLayer::encode(const Tensor& x, const EncodeOptions& options) const {
  const extend::Call call("TransformerEncoderLayer");
  const std::int64_t size = linear1.weight.shape()[1];
  if (x.rank() < 2 || x.rank() > 3 || x.shape()[-1] != size) {
    extend::fail(
        "expects sequences of {} features, of rank 3 or alone of rank 2, but the shape is {}", size,
        x.shape());
  }
  const auto drop = [&](const Tensor& t) {
    return dropout_ > 0 ? dropout(t, dropout_, is_training()) : t;
  };
  const auto attend = [&](const Tensor& t) {
    return drop(self_attn(t, t, t,
                          {.key_padding_mask = options.src_key_padding_mask,
                           .need_weights = false,
                           .attn_mask = options.src_mask,
                           .is_causal = options.is_causal})
                    .first);
  };
  const auto feed_forward = [&](const Tensor& t) {
    constexpr std::size_t activation = 5;  // its place among the children
    return drop(linear2(drop(call_child(named_children()[activation], linear1(t)))));
  };
  if (norm_first_) {
    const Tensor y = x + attend(norm1(x));
    return y + feed_forward(norm2(y));
  }
  const Tensor y = norm1(x + attend(x));
  return norm2(y + feed_forward(y));
}

std::string TransformerEncoderLayer::describe() const {
  return norm_first_ ? "TransformerEncoderLayer(norm first)" : "TransformerEncoderLayer";
}

}  // namespace gradus::nn
