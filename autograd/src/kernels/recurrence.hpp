// A recurrent cell run along whole sequences, forward and back.
#pragma once

#include <gradus/fused.hpp>

#include "base/view.hpp"

namespace gradus::detail::kernels {

using extend::Cell;

// What a step leaves, in blocks of the hidden size: its state, and then what its derivative reads.
// That is h for a plain cell; h, r, z, n and n's term from h for a GRU; h, c, i, f, g, o for an
// LSTM.
constexpr Index record_count(Cell cell) {
  return cell == Cell::lstm ? 6 : cell == Cell::gru ? 5 : 1;
}

// All arrays but the lengths have one dtype, f32 or f64.
struct Recurrence {
  Cell cell;
  bool reverse;
  const View& state;    // [batch, states hidden]
  const View& weight;   // [gates hidden, hidden]
  const View* lengths;  // i64 [batch], or null. Past a row's end, a record is its state and zeros.
};

// From `inputs` [batch, steps, gates hidden] to `records` [batch, steps, records hidden].
void recur(const Recurrence& problem, const View& inputs, const View& bias, const View& records);

// Where the results of the way back lie in one vector, with a row for each step of each sequence.
struct RecurrenceGradient {
  RecurrenceGradient(Cell cell, Index batch, Index steps, Index hidden)
      : of_products(cell == Cell::gru ? batch * steps * 3 * hidden : 0),
        before(of_products + batch * steps * gate_count(cell) * hidden),
        of_state(before + batch * steps * hidden),
        count(of_state + batch * state_count(cell) * hidden) {}

  // The gradient of the inputs comes first.
  Index of_products;  // the gradient of h weight' + bias, which only in a GRU is another
  Index before;       // h before each step
  Index of_state;     // the gradient of the first state
  Index count;
};

void recur_back(const Recurrence& problem, const View& records, const View& upstream,
                const View& out);

}  // namespace gradus::detail::kernels
