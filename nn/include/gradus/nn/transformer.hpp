// The block of which transformers are stacked.
#pragma once

#include <gradus/nn/activations.hpp>
#include <gradus/nn/attention.hpp>
#include <gradus/nn/normalization.hpp>
#include <string>

namespace gradus::nn {

/// Options of the constructor of `TransformerEncoderLayer`.
struct TransformerEncoderLayerOptions {
  Integer dim_feedforward = 2048;
  double dropout = 0.1;
  AnyModule activation = ReLU{};
  double layer_norm_eps = 1e-5;
  bool batch_first = false;  ///< [batch, length, d_model], not [length, batch, d_model].
  bool norm_first = false;   ///< Normalises each part's input, and not the sum after it.
  bool bias = true;
  DType dtype = default_dtype();
};

/// Options of one call, as in `AttendOptions`.
struct EncodeOptions {
  Tensor src_mask = {};
  Tensor src_key_padding_mask = {};
  bool is_causal = false;
};

/// Self-attention and then a network of two layers at each position, each added to its own input.
class TransformerEncoderLayer : public Module {
 public:
  TransformerEncoderLayer(Integer d_model, Integer nhead,
                          const TransformerEncoderLayerOptions& options = {},
                          Location where = Location::current());

  /// From [length, batch, d_model], with or without the batch axis, to the same shape.
  Tensor operator()(const Tensor& x, const EncodeOptions& options = {},
                    Location where = Location::current()) const;

  /// The same with no masks, which is what a `Sequential` gets.
  Tensor forward(const Tensor& x) const override;

  [[nodiscard]] std::string describe() const override;

  MultiheadAttention self_attn;
  Linear linear1, linear2;
  LayerNorm norm1, norm2;

 private:
  // Its caller keeps the Call open while the members are made.
  struct Checked;
  TransformerEncoderLayer(Integer d_model, Integer nhead, const Checked& checked);

  Tensor encode(const Tensor& x, const EncodeOptions& options) const;

  double dropout_;
  bool norm_first_;
};

}  // namespace gradus::nn
