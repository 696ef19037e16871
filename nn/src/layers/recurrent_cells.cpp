// The recurrent cells: their parameters, their state and one step.
#include <gradus/create.hpp>
#include <gradus/rearrange.hpp>

#include "layers/recurrent_parts.hpp"
#include "layers/settings.hpp"

namespace gradus {

using extend::Cell;

Cell detail::plain_cell(const char* layer, nn::init::Nonlinearity nonlinearity, Location where) {
  const extend::Call call(layer, where);
  if (nonlinearity == nn::init::Nonlinearity::relu) return Cell::relu;
  if (nonlinearity != nn::init::Nonlinearity::tanh)
    extend::fail("nonlinearity must be tanh or relu");
  return Cell::tanh;
}

nn::CellWeights detail::make_cell(
    Cell cell, std::int64_t inputs, std::int64_t hidden, nn::CellOptions options,
    const std::function<Tensor(const std::string&, const Tensor&)>& add) {
  require_at_least("input_size", inputs, 1);
  require_at_least("hidden_size", hidden, 1);
  require_floating("dtype", options.dtype);
  const auto make = [&](const char* name, const Shape& shape) {
    return start_uniform(add(name, zeros(shape, options.dtype)), hidden);
  };
  const std::int64_t rows = Shape{gate_count(cell), hidden}.numel();
  return {make("weight_ih", {rows, inputs}), make("weight_hh", {rows, hidden}),
          options.bias ? make("bias_ih", {rows}) : Tensor(),
          options.bias ? make("bias_hh", {rows}) : Tensor()};
}

Tensor detail::joined_state(Cell cell, const nn::LSTMState& state, const Shape& shape,
                            const Tensor& weight) {
  const Shape rows{shape.numel() / shape[-1], state_count(cell) * shape[-1]};
  if (!state.h.defined() && !state.c.defined()) return new_zeros(weight, rows);
  const auto checked = [&](const char* name, const Tensor& part) {
    if (!part.defined()) extend::fail("the state has no {}; give both h and c, or neither", name);
    if (part.shape() != shape) {
      extend::fail("this input needs a state {} of shape {}, not {}", name, shape, part.shape());
    }
    return part;
  };
  const Tensor h = checked("h", state.h);
  if (cell != Cell::lstm) return reshape(h, rows);
  // Named, because g++ 12 unwinds wrongly from a braced list within a conditional expression.
  const Tensor c = checked("c", state.c);
  return reshape(cat({h, c}, -1), rows);
}

nn::LSTMState detail::split_state(Cell cell, const Tensor& rows, const Shape& shape) {
  if (cell != Cell::lstm) return {reshape(rows, shape)};
  const std::vector<Tensor> parts = split(rows, shape[-1], 1);
  return {reshape(parts[0], shape), reshape(parts[1], shape)};
}

extend::Recurred detail::run_cell(Cell cell, const nn::CellWeights& weights, const Tensor& x,
                                  const Tensor& state, const Tensor& lengths, bool reverse) {
  require_floating("the input", x.dtype());
  return extend::recur(cell, extend::linear(x, weights.weight_ih, weights.bias_ih), state,
                       weights.weight_hh, {weights.bias_hh, lengths, reverse});
}

nn::LSTMState detach(const nn::LSTMState& state, Location where) {
  const auto cut = [&](const Tensor& part) { return part.defined() ? detach(part, where) : part; };
  return {cut(state.h), cut(state.c)};
}

namespace nn {

RecurrentCell::RecurrentCell(const char* name, Cell cell, Integer input_size, Integer hidden_size,
                             CellOptions options, Location where)
    : name_(name), cell_(cell) {
  const extend::Call call(name, where);
  CellWeights::operator=(detail::make_cell(
      cell, input_size.value, hidden_size.value, options,
      [&](const std::string & part, const Tensor & value) { return parameter(part, value); }));
}

LSTMState RecurrentCell::step(const Tensor& x, const LSTMState& state, Location where) const {
  return call(where, [&] {
    const extend::Call named(name_);
    const std::int64_t inputs = weight_ih.shape()[1];
    Shape shape = x.shape();
    if (shape.rank() < 1 || shape.rank() > 2 || shape[-1] != inputs) {
      extend::fail("expects an input [batch, {0}] or [{0}], but its shape is {1}", inputs, shape);
    }
    *(shape.end() - 1) = weight_hh.shape()[1];
    const Tensor before = detail::joined_state(cell_, state, shape, weight_hh);
    const Tensor one_step = reshape(x, {before.shape()[0], 1, inputs});
    return detail::split_state(cell_, detail::run_cell(cell_, *this, one_step, before).state,
                               shape);
  });
}

std::string RecurrentCell::describe() const {
  return fmt::format("{}({}, {})", name_, weight_ih.shape()[1], weight_hh.shape()[1]);
}

RNNCell::RNNCell(Integer input_size, Integer hidden_size, RNNCellOptions options, Location where)
    : RecurrentCell("RNNCell", detail::plain_cell("RNNCell", options.nonlinearity, where),
                    input_size, hidden_size, {options.bias, options.dtype}, where) {}

}  // namespace nn
}  // namespace gradus
