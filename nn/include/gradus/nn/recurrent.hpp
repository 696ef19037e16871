// Stacks of recurrent cells that run along whole sequences.
#pragma once

#include <gradus/nn/recurrent_cells.hpp>
#include <string>
#include <utility>
#include <vector>

namespace gradus::nn {

/// Options of `GRU` and `LSTM`.
struct RecurrentOptions {
  Integer num_layers = 1;
  bool bias = true;
  bool batch_first = false;    ///< Inputs and outputs are [batch, steps, features]. States are not.
  double dropout = 0;          ///< Between the layers, in training.
  bool bidirectional = false;  ///< Each layer has a second cell, which starts from the last step.
  DType dtype = default_dtype();
};

/// Options of `RNN`: the same, and its nonlinearity.
struct RNNOptions {
  Integer num_layers = 1;
  init::Nonlinearity nonlinearity = init::Nonlinearity::tanh;  ///< Or `relu`.
  bool bias = true;
  bool batch_first = false;
  double dropout = 0;
  bool bidirectional = false;
  DType dtype = default_dtype();
};

/// A stack of `RNNCell`s, `GRUCell`s or `LSTMCell`s. The state, `Carried`, is a Tensor or an
/// `LSTMState`.
template <class Carried>
class Recurrent : public Module {
 public:
  /// From `x` [steps, batch, input_size] to the last layer's outputs [steps, batch, directions
  /// hidden_size] and the final state [layers directions, batch, hidden_size]. All may lack the
  /// batch axis. No `state` means zeros. With i64 `lengths` [batch], sequence i ends after
  /// `lengths[i]` steps: its padding has no effect, and gives outputs of zero.
  std::pair<Tensor, Carried> operator()(const Tensor& x, const Carried& state = {},
                                        const Tensor& lengths = {},
                                        Location where = Location::current()) const;

  /// The outputs alone, from a state of zeros, which is what a `Sequential` gets.
  Tensor forward(const Tensor& x) const override;

  /// The state at the start of `batch` sequences, for a compiled function that takes one.
  [[nodiscard]] Carried zero_state(Integer batch, Location where = Location::current()) const;

  [[nodiscard]] std::string describe() const override;

  /// Layer by layer, each forward and then in reverse: `weight_ih_l0`, `weight_ih_l0_reverse`...
  std::vector<CellWeights> cells;

 protected:
  Recurrent(const char* name, extend::Cell cell, Integer input_size, Integer hidden_size,
            RecurrentOptions options, Location where);

 private:
  std::pair<Tensor, Carried> run(const Tensor& x, const Carried& state,
                                 const Tensor& lengths) const;

  const char* name_;
  extend::Cell cell_;
  RecurrentOptions options_;
};

/// Elman's plain recurrent network.
struct RNN : Recurrent<Tensor> {
  RNN(Integer input_size, Integer hidden_size, RNNOptions options = {},
      Location where = Location::current());
};

/// Gated recurrent units.
struct GRU : Recurrent<Tensor> {
  GRU(Integer input_size, Integer hidden_size, RecurrentOptions options = {},
      Location where = Location::current())
      : Recurrent("GRU", extend::Cell::gru, input_size, hidden_size, options, where) {}
};

/// Long short-term memory.
struct LSTM : Recurrent<LSTMState> {
  LSTM(Integer input_size, Integer hidden_size, RecurrentOptions options = {},
       Location where = Location::current())
      : Recurrent("LSTM", extend::Cell::lstm, input_size, hidden_size, options, where) {}
};

}  // namespace gradus::nn
