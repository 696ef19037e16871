// A recurrent cell along whole sequences, a fused op. Its result is a record of every step, of
// which the caller gets the states.
#include "kernels/recurrence.hpp"

#include <gradus/create.hpp>
#include <gradus/matmul.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/tree.hpp>

#include "graph/apply.hpp"
#include "ops/batch.hpp"
#include "ops/broadcast.hpp"

namespace gradus {

using namespace detail;
using extend::Cell;

namespace {

// One step's record, from the blocks of its input, of h weight' + bias, and of the state before.
TensorList cell_step(Cell cell, const TensorList& x, const TensorList& p,
                     const TensorList& before) {
  if (cell == Cell::tanh) return {tanh(x[0] + p[0])};
  if (cell == Cell::relu) return {relu(x[0] + p[0])};
  if (cell == Cell::gru) {
    const Tensor reset = sigmoid(x[0] + p[0]);
    const Tensor update = sigmoid(x[1] + p[1]);
    const Tensor fresh = tanh(x[2] + reset * p[2]);
    return {fresh + update * (before[0] - fresh), reset, update, fresh, p[2]};
  }
  const Tensor input = sigmoid(x[0] + p[0]);
  const Tensor forget = sigmoid(x[1] + p[1]);
  const Tensor fresh = tanh(x[2] + p[2]);
  const Tensor output = sigmoid(x[3] + p[3]);
  const Tensor memory = forget * before[1] + input * fresh;
  return {output * tanh(memory), memory, input, forget, fresh, output};
}

// Inputs: two of the op's own, then the state, the weight and perhaps the lengths. Attributes: the
// cell, and whether it runs in reverse.
kernels::Recurrence recurrence_in(const Arguments& in) {
  return {static_cast<Cell>(in.attributes[0]), in.attributes[1] != 0, in[2], in[3],
          in.inputs.size() > 4 ? &in[4] : nullptr};
}

kernels::RecurrenceGradient gradient_parts(Sizes attributes, Sizes records, Sizes weight) {
  return {static_cast<Cell>(attributes[0]), records[0], records[1], weight[1]};
}

// Its own inputs are the records and their gradient.
constexpr struct RecurGradient final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype,
            std::array{gradient_parts(in.attributes, in[0].dims(), in[3].dims()).count}};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::recur_back(recurrence_in(in), in[0], in[1], out);
  }
  [[nodiscard]] Tensor batch(const Batch& batch) const override {
    return batch_row_by_row(*this, batch);
  }
} recur_gradient_op("recur_gradient", {.differentiable = false});

// Its own inputs are the steps' inputs and the bias.
constexpr struct Recur final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    const Index record = kernels::record_count(recurrence_in(in).cell) * in[3].sizes[1];
    return {in[0].dtype, std::array{in[0].sizes[0], in[0].sizes[1], record}};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::recur(recurrence_in(in), in[0], in[1], out);
  }

  void backward(const Step& step, Sink& sink) const override {
    pool::Vector<Input> inputs{step.node, step.upstream};
    for (std::size_t i = 2; i < step.node.input_count; ++i) inputs.emplace_back(step.input_node(i));
    const Tensor all = apply(recur_gradient_op, Inputs(inputs), step.attributes());
    const auto part = [&](Index start, const Shape& shape) {
      return reshape(slice(all, 0, start, start + shape.numel()), shape);
    };
    const Sizes x = step.input_shape(0);
    const auto parts = gradient_parts(step.attributes(), x, step.input_shape(3));
    // Shaped in two steps, as the inputs' gradient will be, so that compile sums both biases once.
    const Tensor of_products = reshape(part(parts.of_products, Shape(x)), {x[0] * x[1], x[2]});
    if (sink.wants(0)) sink.add(0, part(0, Shape(x)));
    if (sink.wants(1)) sink.add(1, of_products);
    if (sink.wants(2)) sink.add(2, part(parts.of_state, Shape(step.input_shape(2))));
    if (!sink.wants(3)) return;
    const Tensor before = part(parts.before, {x[0] * x[1], step.input_shape(3)[1]});
    sink.add(3, matmul(transpose(of_products), before));
  }

  [[nodiscard]] Tensor batch(const Batch& batch) const override {
    return batch_row_by_row(*this, batch);
  }

  [[nodiscard]] Tensor compose(std::span<const Tensor> inputs, Sizes attributes) const override {
    const auto cell = static_cast<Cell>(attributes[0]);
    const Index steps = inputs[0].shape()[1];
    const auto blocks = [&](const Tensor& t) { return split(t, inputs[3].shape()[1], 1); };
    TensorList state = blocks(inputs[2]);
    TensorList records(steps);
    for (Index done = 0; done < steps; ++done) {
      const Index time = attributes[1] != 0 ? steps - 1 - done : done;
      TensorList record = cell_step(cell, blocks(select(inputs[0], 1, time)),
                                    blocks(extend::linear(state[0], inputs[3], inputs[1])), state);
      if (inputs.size() > 4) {
        const Tensor is_running = unsqueeze(inputs[4] > time, 1);
        for (std::size_t i = 0; i < record.size(); ++i) {
          record[i] = i < state.size() ? where(is_running, record[i], state[i])
                                       : where(is_running, record[i], 0);
        }
      }
      std::copy_n(record.begin(), state.size(), state.begin());
      records[time] = cat(record, 1);
    }
    return stack(records, 1);
  }
} recur_op("recur", {.family = Family::fused,
                     .reads = {reads_everything, reads_everything, reads_everything},
                     .checks_values = true});

}  // namespace

extend::Recurred extend::recur(Cell cell, const Tensor& inputs, const Tensor& state,
                               const Tensor& weight, const RecurOptions& options, Location where) {
  const Call call("recur", where);
  const Shape x = inputs.shape();
  const Shape w = weight.shape();
  if (w.rank() != 2 || w[1] == 0 || w[0] != gate_count(cell) * w[1]) {
    fail("this cell needs a weight [{} hidden, hidden], not {}", gate_count(cell), w);
  }
  if (x.rank() != 3 || x[1] == 0 || x[2] != w[0]) {
    fail("needs inputs [batch, steps, {}] with at least one step, not {}", w[0], x);
  }
  const Shape states{x[0], state_count(cell) * w[1]};
  if (state.shape() != states) fail("needs a state {}, not {}", states, state.shape());
  const Tensor bias = options.bias.defined() ? options.bias : new_zeros(weight, {w[0]});
  if (bias.shape() != Shape{w[0]}) fail("needs a bias [{}], not {}", w[0], bias.shape());
  const DType dtype = std::max({inputs.dtype(), bias.dtype(), state.dtype(), weight.dtype()});
  require_floating(dtype, "the weight");

  pool::Vector<Tensor> operands{cast(inputs, dtype), cast(bias, dtype), cast(state, dtype),
                                cast(weight, dtype)};
  if (const Tensor& lengths = options.lengths; lengths.defined()) {
    if (lengths.dtype() != i64 || lengths.shape() != Shape{x[0]}) {
      fail("the lengths must be i64 [{}], not {} {}", x[0], lengths.dtype(), lengths.shape());
    }
    operands.push_back(lengths.to(inputs.device()));
  }
  const Tensor records =
      apply_to(recur_op, operands, {static_cast<Index>(cell), Index{options.reverse}});
  return {slice(records, 2, 0, w[1]),
          slice(select(records, 1, options.reverse ? 0 : -1), 1, 0, states[1])};
}

}  // namespace gradus
