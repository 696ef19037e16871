// One step of a recurrent network, for a loop of your own, and the state that steps pass on.
#pragma once

#include <cstddef>
#include <gradus/fused.hpp>
#include <gradus/nn/init.hpp>
#include <gradus/nn/module.hpp>
#include <string>
#include <utility>

namespace gradus::nn {

/// What an LSTM carries: its output h and its memory c. `{}` stands for zeros. Like a tuple, it can
/// be an argument or a result of `compile` and of the other transforms.
struct LSTMState {
  Tensor h = {}, c = {};
};

/// `h` or `c`, as for a tuple.
template <std::size_t i, class State>
  requires std::same_as<std::remove_cvref_t<State>, LSTMState>
auto&& get(State&& state) {
  return std::forward<State>(state).*(i == 0 ? &LSTMState::h : &LSTMState::c);
}

/// The parameters of one cell, named as in PyTorch. They start uniform within 1 / sqrt(hidden_size)
/// of zero. A GRU's gates are r, z and n, and an LSTM's i, f, g and o.
struct CellWeights {
  Tensor weight_ih;         ///< [gates hidden_size, input_size]
  Tensor weight_hh;         ///< [gates hidden_size, hidden_size]
  Tensor bias_ih, bias_hh;  ///< [gates hidden_size], or undefined in a layer without them.
};

/// Options of `GRUCell` and `LSTMCell`.
struct CellOptions {
  bool bias = true;
  DType dtype = default_dtype();
};

/// Options of `RNNCell`.
struct RNNCellOptions {
  bool bias = true;
  init::Nonlinearity nonlinearity = init::Nonlinearity::tanh;  ///< Or `relu`.
  DType dtype = default_dtype();
};

/// What the three cells share. They take an input [batch, input_size] and a state [batch,
/// hidden_size], or both without the batch axis, and give the next state. No state means zeros.
class RecurrentCell : public Module, public CellWeights {
 public:
  [[nodiscard]] std::string describe() const override;

 protected:
  RecurrentCell(const char* name, extend::Cell cell, Integer input_size, Integer hidden_size,
                CellOptions options, Location where);

  [[nodiscard]] LSTMState step(const Tensor& x, const LSTMState& state, Location where) const;

 private:
  const char* name_;
  extend::Cell cell_;
};

/// h' = tanh(x weight_ih' + bias_ih + h weight_hh' + bias_hh), or relu of the same.
struct RNNCell : RecurrentCell {
  RNNCell(Integer input_size, Integer hidden_size, RNNCellOptions options = {},
          Location where = Location::current());

  Tensor operator()(const Tensor& x, const Tensor& h = {},
                    Location where = Location::current()) const {
    return step(x, {h}, where).h;
  }
};

/// The gated recurrent unit: h' = (1 - z) n + z h, where r scales the part of n that comes from h.
struct GRUCell : RecurrentCell {
  GRUCell(Integer input_size, Integer hidden_size, CellOptions options = {},
          Location where = Location::current())
      : RecurrentCell("GRUCell", extend::Cell::gru, input_size, hidden_size, options, where) {}

  Tensor operator()(const Tensor& x, const Tensor& h = {},
                    Location where = Location::current()) const {
    return step(x, {h}, where).h;
  }
};

/// Long short-term memory: c' = f c + i g, and h' = o tanh(c').
struct LSTMCell : RecurrentCell {
  LSTMCell(Integer input_size, Integer hidden_size, CellOptions options = {},
           Location where = Location::current())
      : RecurrentCell("LSTMCell", extend::Cell::lstm, input_size, hidden_size, options, where) {}

  LSTMState operator()(const Tensor& x, const LSTMState& state = {},
                       Location where = Location::current()) const {
    return step(x, state, where);
  }
};

}  // namespace gradus::nn

namespace gradus {

/// The same state without its history, to carry into the next stretch of a long sequence.
nn::LSTMState detach(const nn::LSTMState& state, Location where = Location::current());

}  // namespace gradus

template <>
struct std::tuple_size<gradus::nn::LSTMState> : std::integral_constant<std::size_t, 2> {};
template <std::size_t i>
struct std::tuple_element<i, gradus::nn::LSTMState> {
  using type = gradus::Tensor;
};
