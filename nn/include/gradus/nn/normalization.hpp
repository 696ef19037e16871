// Layers that give their inputs a mean of 0 and a variance of 1, and then scale and shift them.
#pragma once

#include <gradus/nn/module.hpp>
#include <optional>
#include <string>

namespace gradus::nn {

/// Options of `BatchNorm1d` and `BatchNorm2d`.
struct BatchNormOptions {
  double eps = 1e-5;
  /// A batch's share in the running statistics; with `std::nullopt`, all batches count alike.
  std::optional<double> momentum = 0.1;
  bool affine = true;               ///< Whether there are a weight and a bias.
  bool track_running_stats = true;  ///< Otherwise eval mode uses the batch's statistics too.
  DType dtype = default_dtype();
};

/// Normalises each channel: by the batch's mean and variance in training, and by their running
/// averages in eval mode. `BatchNorm1d` takes [batch, channels] or [batch, channels, length], and
/// `BatchNorm2d` [batch, channels, height, width].
template <int axes>
class BatchNorm : public Module {
 public:
  explicit BatchNorm(Integer num_features, BatchNormOptions options = {},
                     Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

  Tensor weight, bias;               ///< [channels], starting at 1 and 0; or undefined.
  Tensor running_mean, running_var;  ///< Buffers [channels], starting at 0 and 1; or undefined.
  Tensor num_batches_tracked;        ///< An i64 scalar buffer, or undefined.

 private:
  void track(const Tensor& mean, const Tensor& sample_variance) const;

  std::int64_t channels_;
  BatchNormOptions options_;
};

using BatchNorm1d = BatchNorm<1>;
using BatchNorm2d = BatchNorm<2>;

/// Options of `LayerNorm`.
struct LayerNormOptions {
  double eps = 1e-5;
  bool elementwise_affine = true;  ///< Whether there is a weight, and with `bias` a bias.
  bool bias = true;
  DType dtype = default_dtype();
};

/// Normalises each sample by itself, over its last axes, which have `normalized_shape`.
class LayerNorm : public Module {
 public:
  explicit LayerNorm(const Integers& normalized_shape, LayerNormOptions options = {},
                     Location where = Location::current());
  explicit LayerNorm(std::initializer_list<Integer> normalized_shape,
                     Location where = Location::current())
      : LayerNorm(Integers(normalized_shape), {}, where) {}

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

  Tensor weight, bias;  ///< In `normalized_shape`, starting at 1 and 0; or undefined.

 private:
  Shape shape_;
  double eps_;
};

}  // namespace gradus::nn
