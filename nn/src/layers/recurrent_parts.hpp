// What the recurrent cells and their stacks share. These fail in the current Call.
#pragma once

#include <functional>
#include <gradus/nn/recurrent_cells.hpp>

namespace gradus::detail {

extend::Cell plain_cell(const char* layer, nn::init::Nonlinearity nonlinearity, Location where);

// `add(name, value)` registers a parameter.
nn::CellWeights make_cell(extend::Cell cell, std::int64_t inputs, std::int64_t hidden,
                          nn::CellOptions options,
                          const std::function<Tensor(const std::string&, const Tensor&)>& add);

// h and perhaps c, each of `shape`, side by side in the rows that extend::recur takes; and back.
Tensor joined_state(extend::Cell cell, const nn::LSTMState& state, const Shape& shape,
                    const Tensor& weight);
nn::LSTMState split_state(extend::Cell cell, const Tensor& rows, const Shape& shape);

// One cell along `x` [batch, steps, inputs].
extend::Recurred run_cell(extend::Cell cell, const nn::CellWeights& weights, const Tensor& x,
                          const Tensor& state, const Tensor& lengths = {}, bool reverse = false);

}  // namespace gradus::detail
