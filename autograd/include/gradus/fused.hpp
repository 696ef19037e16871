// The fused ops under the larger layers, for layer libraries. Each has kernels for its value and
// its first derivative, and runs as simpler ops for any other derivative.
#pragma once

#include <cstdint>
#include <functional>
#include <gradus/tensor.hpp>

namespace gradus::extend {

/// (x - mean) / sqrt(variance + eps) along the last axis, where the variance divides by n.
Tensor standardize(const Tensor& x, double eps, Location where = Location::current());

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
