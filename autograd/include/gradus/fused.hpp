// The fused ops under the layers and losses, for layer libraries. Each has kernels for its value
// and its first derivative, and runs as simpler ops for any other derivative.
#pragma once

#include <cstdint>
#include <functional>
#include <gradus/tensor.hpp>

namespace gradus::extend {

/// x above 0, and `slope` times x elsewhere. The two broadcast.
Tensor leaky_relu(const Operand& x, const Operand& slope);

/// `scale` times: x above 0, and alpha (e^x - 1) elsewhere.
Tensor elu(const Operand& x, double alpha, double scale);

/// x within the bounds. Unlike `clamp`, it passes no gradient at a bound.
Tensor hardtanh(const Operand& x, double low, double high);

/// x times a gate: sigmoid(x), the normal distribution function, or tanh's approximation of that.
Tensor silu(const Operand& x);
Tensor gelu(const Operand& x);
Tensor tanh_gelu(const Operand& x);

/// Half the square of x - target while its size is below `delta`, and a straight line from there.
Tensor huber(const Operand& x, const Operand& target, double delta);

/// -yes log sigmoid(x) - (1 - target) log sigmoid(-x), where `yes` is the target times its weight.
Tensor logistic_loss(const Operand& x, const Operand& yes, const Operand& target);

/// (x - mean) / sqrt(variance + eps) along the last axis, where the variance divides by n.
Tensor standardize(const Tensor& x, double eps, Location where = Location::current());

/// standardize(x, eps) * weight + bias, for `x` [..., n] and the others [n].
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps,
                  Location where = Location::current());

/// The mean and the variance [2, channels] of each channel of `x` [batch, channels, ...]. The
/// variance divides by the number of values.
Tensor channel_moments(const Tensor& x, Location where = Location::current());

/// (x - centre) * scale + shift, for `x` [batch, channels, ...] and the others [channels].
Tensor rescale_channels(const Tensor& x, const Tensor& centre, const Tensor& scale,
                        const Tensor& shift, Location where = Location::current());

/// The sum of the squares of all elements, as an untracked f64 scalar: those of f32 never overflow.
Tensor square_sum(const Tensor& x, Location where = Location::current());

/// Options of `attention`.
struct AttentionOptions {
  Tensor mask = {};        ///< Added to the scores; it broadcasts to [batch, heads, queries, keys].
  bool is_causal = false;  ///< Query i sees only the keys up to i.
  /// Is shown the weights [batch, heads, queries, keys], and returns those to use. Without it, the
  /// weights are never stored.
  std::function<Tensor(const Tensor&)> on_weights = {};
};

/// softmax(q k' / sqrt(d)) v for each of `heads` blocks of d features. `query` is [batch, queries,
/// features], as is the result, and `key` and `value` are [batch, keys, features]. A query that may
/// see no key gives zeros.
Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, Integer heads,
                 const AttentionOptions& options = {}, Location where = Location::current());

/// The step of a recurrent layer, with PyTorch's formulas and order of gates.
enum class Cell : std::uint8_t { tanh, relu, gru, lstm };

/// How many blocks of the hidden size a cell's weights have, and its state: h, and for an LSTM c.
constexpr int gate_count(Cell cell) { return cell == Cell::lstm ? 4 : cell == Cell::gru ? 3 : 1; }
constexpr int state_count(Cell cell) { return cell == Cell::lstm ? 2 : 1; }

/// Options of `recur`.
struct RecurOptions {
  Tensor bias = {};      ///< [gates hidden], added to the product with the weight.
  Tensor lengths = {};   ///< i64 [batch]. From step `lengths[i]` on, row i keeps its state.
  bool reverse = false;  ///< Starts from the last step.
};

/// What `recur` returns.
struct Recurred {
  Tensor outputs;  ///< [batch, steps, hidden]: h after each step.
  Tensor state;    ///< [batch, states hidden]: the state at the end.
};

/// Runs `cell` over `inputs` [batch, steps, gates hidden], which have been through the input's
/// weights already, from `state` [batch, states hidden]. `weight` [gates hidden, hidden] takes h.
Recurred recur(Cell cell, const Tensor& inputs, const Tensor& state, const Tensor& weight,
               const RecurOptions& options = {}, Location where = Location::current());

}  // namespace gradus::extend
