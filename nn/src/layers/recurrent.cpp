// Stacks of recurrent cells: layers, directions and padding.
#include <gradus/create.hpp>
#include <gradus/nn/dropout.hpp>
#include <gradus/nn/recurrent.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>

#include "checks.hpp"
#include "layers/recurrent_parts.hpp"

namespace gradus::nn {
namespace {

template <class Carried>
Carried as_state(const LSTMState& parts) {
  if constexpr (std::same_as<Carried, Tensor>) {
    return parts.h;
  } else {
    return parts;
  }
}

// Zeros in place of the padding of `x` [batch, steps, features], whatever that holds.
Tensor without_padding(const Tensor& x, const Tensor& lengths) {
  if (!lengths.defined()) return x;
  const Shape shape = x.shape();
  if (lengths.dtype() != i64 || lengths.shape() != Shape{shape[0]}) {
    extend::fail("{0} sequences need i64 lengths [{0}], not {1} {2}", shape[0], lengths.dtype(),
                 lengths.shape());
  }
  return where(
      unsqueeze(arange(shape[1]).to(lengths.device()) < unsqueeze(lengths, 1), 2).to(x.device()), x,
      0);
}

}  // namespace

template <class Carried>
Recurrent<Carried>::Recurrent(const char* name, extend::Cell cell, Integer input_size,
                              Integer hidden_size, RecurrentOptions options, Location where)
    : name_(name), cell_(cell), options_(options) {
  const extend::Call call(name, where);
  detail::require_at_least("num_layers", options.num_layers.value, 1);
  detail::require_fraction("dropout", options.dropout);
  const int directions = options.bidirectional ? 2 : 1;
  for (std::int64_t layer = 0; layer < options.num_layers.value; ++layer) {
    for (int direction = 0; direction < directions; ++direction) {
      const auto add = [&](const std::string& part, const Tensor& value) {
        return parameter(fmt::format("{}_l{}{}", part, layer, direction == 1 ? "_reverse" : ""),
                         value);
      };
      const std::int64_t inputs = layer == 0 ? input_size.value : directions * hidden_size.value;
      cells.push_back(
          detail::make_cell(cell, inputs, hidden_size.value, {options.bias, options.dtype}, add));
    }
  }
}

template <class Carried>
std::pair<Tensor, Carried> Recurrent<Carried>::run(const Tensor& x, const Carried& state,
                                                   const Tensor& lengths) const {
  const extend::Call call(name_);
  const std::int64_t inputs = cells[0].weight_ih.shape()[1];
  const std::int64_t hidden = cells[0].weight_hh.shape()[1];
  const bool has_batch = x.rank() == 3;
  const bool is_turned = has_batch && !options_.batch_first;
  if ((!has_batch && x.rank() != 2) || x.shape()[-1] != inputs ||
      x.shape()[is_turned ? 0 : -2] == 0) {
    extend::fail(
        "expects an input [{0}, {1}] or [steps, {1}] with at least one step, but its shape is {2}",
        options_.batch_first ? "batch, steps" : "steps, batch", inputs, x.shape());
  }
  // The batch goes first, so that each thread keeps to its own sequences from layer to layer.
  Tensor y = is_turned ? transpose(x, 0, 1) : has_batch ? x : unsqueeze(x, 0);
  const std::int64_t batch = y.shape()[0];
  const Shape shape = has_batch ? Shape{cells.size(), batch, hidden} : Shape{cells.size(), hidden};
  const Tensor first = detail::joined_state(cell_, LSTMState{state}, shape, cells[0].weight_hh);

  std::vector<Tensor> last;
  const auto run_next = [&](const Tensor& input, bool reverse) {
    const auto i = std::ssize(last);
    const auto result = detail::run_cell(
        cell_, cells[i], input, slice(first, 0, i * batch, (i + 1) * batch), lengths, reverse);
    last.push_back(result.state);
    return result.outputs;
  };
  y = without_padding(y, lengths);
  while (last.size() < cells.size()) {
    if (!last.empty() && options_.dropout > 0)
      y = dropout(y, options_.dropout, this->is_training());
    const Tensor ahead = run_next(y, false);
    const Tensor back = options_.bidirectional ? run_next(y, true) : Tensor();
    y = back.defined() ? cat({ahead, back}, 2) : ahead;
  }
  y = without_padding(y, lengths);
  return {is_turned   ? transpose(y, 0, 1)
          : has_batch ? y
                      : squeeze(y, 0),
          as_state<Carried>(detail::split_state(cell_, cat(last), shape))};
}

template <class Carried>
std::pair<Tensor, Carried> Recurrent<Carried>::operator()(const Tensor& x, const Carried& state,
                                                          const Tensor& lengths,
                                                          Location where) const {
  return call(where, [&] { return run(x, state, lengths); });
}

template <class Carried>
Tensor Recurrent<Carried>::forward(const Tensor& x) const {
  return run(x, {}, {}).first;
}

template <class Carried>
Carried Recurrent<Carried>::zero_state(Integer batch, Location where) const {
  const extend::Call call(name_, where);
  const Tensor& weight = cells[0].weight_hh;
  const Shape shape{cells.size(), batch, weight.shape()[1]};
  return as_state<Carried>({new_zeros(weight, shape), new_zeros(weight, shape)});
}

template <class Carried>
std::string Recurrent<Carried>::describe() const {
  const std::int64_t layers = options_.num_layers.value;
  return fmt::format("{}({}, {}{}{})", name_, cells[0].weight_ih.shape()[1],
                     cells[0].weight_hh.shape()[1],
                     layers > 1 ? fmt::format(", {} layers", layers) : "",
                     options_.bidirectional ? ", bidirectional" : "");
}

template class Recurrent<Tensor>;
template class Recurrent<LSTMState>;

RNN::RNN(Integer input_size, Integer hidden_size, RNNOptions options, Location where)
    : Recurrent("RNN", detail::plain_cell("RNN", options.nonlinearity, where), input_size,
                hidden_size,
                {options.num_layers, options.bias, options.batch_first, options.dropout,
                 options.bidirectional, options.dtype},
                where) {}

}  // namespace gradus::nn
