// The restricted Boltzmann machine, and the deep belief network that is a stack of them.
#pragma once

#include <cstdint>
#include <gradus/nn/containers.hpp>
#include <string>
#include <vector>

namespace gradus::nn {

/// What a unit with the input a draws.
enum class Units : std::uint8_t {
  binary,     ///< 1 with probability sigmoid(a), and otherwise 0.
  gaussian,   ///< a plus noise of variance 1, so give such data a variance near 1.
  rectified,  ///< relu(a plus noise of variance sigmoid(a)), whose mean is taken to be relu(a).
};

/// Options of `RBM` and `DeepBeliefNetwork`.
struct RBMOptions {
  Units visible = Units::binary;
  Units hidden = Units::binary;
};

/// A Boltzmann machine that joins only visible units to hidden ones, so that each layer is drawn at
/// once from the other. Every tensor has one of the two layers as its last axis.
class RBM : public Module {
 public:
  RBM(Integer visible, Integer hidden, RBMOptions options = {},
      Location where = Location::current());

  /// The means of the hidden units, given the visible ones.
  Tensor forward(const Tensor& visible) const override;

  /// The means of the visible units, given the hidden ones.
  [[nodiscard]] Tensor decode(const Tensor& hidden, Location where = Location::current()) const;

  /// An untracked draw of one layer, given the other.
  [[nodiscard]] Tensor sample_hidden(const Tensor& visible,
                                     Location where = Location::current()) const;
  [[nodiscard]] Tensor sample_visible(const Tensor& hidden,
                                      Location where = Location::current()) const;

  /// The visible units after `steps` draws up and down.
  [[nodiscard]] Tensor gibbs(const Tensor& visible, Integer steps = 1,
                             Location where = Location::current()) const;

  /// -log p(visible), but for a constant. With rectified units it is an approximation.
  [[nodiscard]] Tensor free_energy(const Tensor& visible,
                                   Location where = Location::current()) const;

  /// The mean free energy of `visible`, less that after `steps` of `gibbs`. Its gradient estimates
  /// that of the negative log-likelihood; its value means little. The steps start at the data, or
  /// go on in `chains`, a buffer [n, visible], if there is one: that is persistent contrastive
  /// divergence.
  [[nodiscard]] Tensor contrastive_divergence(const Tensor& visible, Integer steps = 1,
                                              const Tensor& chains = {},
                                              Location where = Location::current()) const;
  [[nodiscard]] std::string describe() const override;

  Tensor weight;  ///< [hidden, visible], which starts normal with deviation 0.01.
  Tensor visible_bias, hidden_bias;

 private:
  [[nodiscard]] Tensor hidden_input(const Tensor& visible) const;
  [[nodiscard]] Tensor visible_input(const Tensor& hidden) const;

  RBMOptions options_;
};

/// Options of `DeepBeliefNetwork::pretrain`, for each layer.
struct PretrainOptions {
  std::int64_t epochs = 10;
  std::int64_t batch_size = 32;
  double lr = 1e-3;        ///< Of Adam.
  std::int64_t steps = 1;  ///< Of Gibbs sampling.
};

/// An `RBM` from each width to the next. The options give the units of the first and the last
/// layer, and those between are binary. Its `forward` passes means upward, so it is fine-tuned like
/// an MLP.
class DeepBeliefNetwork : public Sequential {
 public:
  explicit DeepBeliefNetwork(const std::vector<std::int64_t>& widths, RBMOptions options = {},
                             Location where = Location::current());

  /// Trains each RBM in turn by contrastive divergence, on what those below make of `data` [n,
  /// width].
  void pretrain(const Tensor& data, PretrainOptions options = {},
                Location where = Location::current()) const;

  /// Passes means downward from the last layer. After `forward`, that makes a deep autoencoder.
  [[nodiscard]] Tensor decode(const Tensor& top, Location where = Location::current()) const;

  /// `count` draws of the first layer: `steps` of Gibbs sampling in the last RBM, and a pass down.
  [[nodiscard]] Tensor sample(Integer count, Integer steps = 200,
                              Location where = Location::current()) const;

  /// `nn::clone(*this)`, which `auto` can receive.
  [[nodiscard]] DeepBeliefNetwork clone(Location where = Location::current()) const {
    return nn::clone(*this, where);
  }
};

}  // namespace gradus::nn
