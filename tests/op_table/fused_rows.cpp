// The table's rows for the fused ops under the layers and losses, with their references.
#include <algorithm>
#include <cmath>
#include <gradus/fused.hpp>
#include <numbers>

#include "op_table/elements.hpp"
#include "op_table/rows.hpp"

namespace gradus::test {
namespace {

Array naive_standardize(const Arrays& x, const Integers& /*none*/) {
  const auto mean_of = [](const Array& a) { return naive::reduce(naive::mean, a, -1, true); };
  const Array centred =
      naive::pointwise([](Reals v) { return v[0] - v[1]; }, {x[0], mean_of(x[0])});
  const Array variance = mean_of(naive::pointwise([](Reals v) { return v[0] * v[0]; }, {centred}));
  return naive::pointwise([](Reals v) { return v[0] / std::sqrt(v[1] + 0.25); },
                          {centred, variance});
}

Array naive_layer_norm(const Arrays& x, const Integers& none) {
  return naive::pointwise([](Reals v) { return v[0] * v[1] + v[2]; },
                          {naive_standardize(x, none), x[1], x[2]});
}

std::int64_t channel_of(const Array& x, std::int64_t element) {
  return element / (std::ssize(x.values) / x.shape[0] / x.shape[1]) % x.shape[1];
}

Array naive_channel_moments(const Arrays& x, const Integers& /*none*/) {
  std::vector<std::vector<Real>> channels(x[0].shape[1]);
  for (std::int64_t i = 0; i < std::ssize(x[0].values); ++i) {
    channels[channel_of(x[0], i)].push_back(x[0].values[i]);
  }
  return naive::tabulate({2, x[0].shape[1]}, [&](const Integers& at) {
    const std::vector<Real>& values = channels[at[1]];
    const auto n = static_cast<Real>(values.size());
    return at[0] == 0 ? naive::mean(values) : naive::var(values) * (n - 1) / n;
  });
}

Array naive_rescale_channels(const Arrays& x, const Integers& /*none*/) {
  Array y = x[0];
  for (std::int64_t i = 0; i < std::ssize(y.values); ++i) {
    const std::int64_t c = channel_of(y, i);
    y.values[i] = (y.values[i] - x[1].values[c]) * x[2].values[c] + x[3].values[c];
  }
  return y;
}

Rows normalization_rows() {
  const std::vector<Integers> shapes{{5, 19}, {2, 3, 19}, {3, 2, 2, 3}, {131, 517}, {2, 61, 601}};
  std::vector<Arguments> alone, with_lines{{{{0, 2}, {2}, {2}, {2}}}};
  for (const Integers& shape : shapes) {
    alone.push_back({{Input(shape, ordinary)}});
    with_lines.push_back({{Input(shape, ordinary), {shape[1]}, {shape[1]}, {shape[1]}}});
  }
  return {listed("standardize", [](auto& x, auto&) { return extend::standardize(x[0], 0.25); },
                 naive_standardize, floats,
                 {{{{3}}}, {{{2, 5, 19}}}, {{{3, 1}}}, {{{0, 4}}}, {{{31, 601}}}}),
          listed("layer_norm",
                 [](auto& x, auto&) { return extend::layer_norm(x[0], x[1], x[2], 0.25); },
                 naive_layer_norm, floats,
                 {{{{3}, {3}, {3}}},
                  {{{2, 5, 19}, {19}, {19}}},
                  {{{0, 4}, {4}, {4}}},
                  {{{67, 301}, {301}, {301}}}}),
          listed(
              "channel_moments", [](auto& x, auto&) { return extend::channel_moments(x[0]); },
              naive_channel_moments, floats, alone),
          listed(
              "rescale_channels",
              [](auto& x, auto&) { return extend::rescale_channels(x[0], x[1], x[2], x[3]); },
              naive_rescale_channels, floats, with_lines),
          listed(
              "square_sum", [](auto& x, auto&) { return extend::square_sum(x[0]); },
              [](auto& x, auto&) {
                return naive::reduce([](Reals v) { return naive::norm(v) * naive::norm(v); }, x[0]);
              },
              {f32, Yields::widest, false}, {{{scalar}}, {{{0}}}, {{{5, 19}}}, {{{131, 517}}}})};
}

// These share their loops with the pointwise ops that are tried in full.
OpRow formula_row(const std::string& name, std::size_t arity, Tensor (*call)(const Tensors&),
                  Real (*value)(Reals)) {
  std::vector<Arguments> calls{{std::vector(arity, scalar)}, {std::vector(arity, Input{3, 19})}};
  if (arity > 1) {
    calls.push_back({std::vector(arity, Input{3, 1})});
    calls.back().inputs[0] = Input{19};
  }
  return listed(
      name, [=](auto& x, auto&) { return call(x); },
      [=](auto& x, auto&) { return naive::pointwise(value, x); }, floats, calls);
}

Rows formula_rows() {
  using X = const Tensors&;
  return {formula_row(
              "leaky_relu", 2, [](X x) { return extend::leaky_relu(x[0], x[1]); },
              [](Reals x) { return x[0] > 0 ? x[0] : x[1] * x[0]; }),
          formula_row(
              "elu", 1, [](X x) { return extend::elu(x[0], 0.5, 3); },
              [](Reals x) { return 3 * (x[0] > 0 ? x[0] : (std::exp(x[0]) - 1) / 2); }),
          formula_row(
              "hardtanh", 1, [](X x) { return extend::hardtanh(x[0], -1, 2); },
              [](Reals x) { return std::clamp<Real>(x[0], -1, 2); }),
          formula_row(
              "silu", 1, [](X x) { return extend::silu(x[0]); },
              [](Reals x) { return x[0] / (1 + std::exp(-x[0])); }),
          formula_row(
              "gelu", 1, [](X x) { return extend::gelu(x[0]); },
              [](Reals x) { return x[0] * (1 + std::erf(x[0] / std::sqrt(Real{2}))) / 2; }),
          formula_row(
              "tanh_gelu", 1, [](X x) { return extend::tanh_gelu(x[0]); },
              [](Reals x) {
                const Real inner = x[0] + 0.044715 * std::pow(x[0], 3);
                return x[0] * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * inner)) / 2;
              }),
          formula_row(
              "huber", 2, [](X x) { return extend::huber(x[0], x[1], 1.3); },
              [](Reals x) {
                const Real size = std::abs(x[0] - x[1]);
                return size < 1.3 ? size * size / 2 : 1.3 * (size - 0.65);
              }),
          formula_row(
              "logistic_loss", 3, [](X x) { return extend::logistic_loss(x[0], x[1], x[2]); },
              [](Reals x) {
                const Real p = naive::sigmoid(x[0]);
                return -x[1] * std::log(p) - (1 - x[2]) * std::log(1 - p);
              })};
}

// The integers are the number of heads, whether it is causal, and whether every third key is
// hidden.
Array naive_attention(const Arrays& x, const Integers& n) {
  const std::int64_t queries = x[0].shape[1], keys = x[1].shape[1], features = x[0].shape[2];
  const std::int64_t width = features / n[0];
  std::vector<Real> weights(keys);
  return naive::tabulate(x[0].shape, [&](const Integers& at) {
    const auto of_key = [&](int input, std::int64_t k, std::int64_t j) {
      return x[input].values[(at[0] * keys + k) * features + j];
    };
    for (std::int64_t k = 0; k < keys && at[2] % width == 0; ++k) {
      Real score = 0;
      for (std::int64_t j = at[2]; j < at[2] + width; ++j) {
        score += Real{x[0].values[(at[0] * queries + at[1]) * features + j]} * of_key(1, k, j);
      }
      score /= std::sqrt(static_cast<Real>(width));
      if (x.size() > 3) score += naive::at(x[3], {at[0], at[2] / width, at[1], k});
      const bool is_hidden = (n[1] != 0 && k > at[1]) || (n[2] != 0 && k % 3 == 0);
      weights[k] = is_hidden ? 0 : std::exp(score);
    }
    Real mixed = 0;
    for (std::int64_t k = 0; k < keys; ++k) mixed += weights[k] * of_key(2, k, at[2]);
    return mixed == 0 ? 0 : mixed / naive::sum(weights);
  });
}

Tensor call_attention(const Tensors& x, const Integers& n) {
  Tensor mask = x.size() > 3 ? x[3] : Tensor();
  if (n[2] != 0)
    mask = log(arange(x[1].shape()[1]) != 3 * floor(arange(x[1].shape()[1]) / 3)).to(x[1].device());
  return extend::attention(x[0], x[1], x[2], n[0], {mask, n[1] != 0});
}

// The next state of one row, from its input `a` and its product with the weight `b`.
std::vector<Real> naive_cell(extend::Cell cell, const double* a, Reals b, Reals state) {
  using enum extend::Cell;
  std::vector<Real> next(state.size());
  const std::size_t n = state.size() / state_count(cell);
  for (std::size_t j = 0; j < n; ++j) {
    const auto gate = [&](int i) { return a[i * n + j] + b[i * n + j]; };
    if (cell == tanh) next[j] = std::tanh(gate(0));
    if (cell == relu) next[j] = std::max(gate(0), Real{0});
    if (cell == gru) {
      const Real fresh = std::tanh(a[2 * n + j] + naive::sigmoid(gate(0)) * b[2 * n + j]);
      next[j] = naive::sigmoid(-gate(1)) * fresh + naive::sigmoid(gate(1)) * state[j];
    }
    if (cell != lstm) continue;
    next[n + j] =
        naive::sigmoid(gate(1)) * state[n + j] + naive::sigmoid(gate(0)) * std::tanh(gate(2));
    next[j] = naive::sigmoid(gate(3)) * std::tanh(next[n + j]);
  }
  return next;
}

// For each row, the outputs and then the last state. The arrays are the inputs, the state, the
// weight, the bias and perhaps the lengths; the integers the cell, and whether it runs in reverse.
Array naive_recur(const Arrays& x, const Integers& n) {
  const std::int64_t steps = x[0].shape[1], gates = x[0].shape[2];
  const std::int64_t states = x[1].shape[1], hidden = x[2].shape[1];
  Array result{{x[0].shape[0], steps * hidden + states}, {}};
  for (std::int64_t row = 0; row < x[0].shape[0]; ++row) {
    std::vector<Real> state(&x[1].values[row * states], &x[1].values[row * states] + states);
    std::vector<double> outputs(steps * hidden);
    for (std::int64_t done = 0; done < steps; ++done) {
      const std::int64_t time = n[1] != 0 ? steps - 1 - done : done;
      std::vector<Real> product(x[3].values.begin(), x[3].values.end());
      for (std::int64_t i = 0; i < gates * hidden; ++i) {
        product[i / hidden] += x[2].values[i] * state[i % hidden];
      }
      if (x.size() == 4 || static_cast<double>(time) < x[4].values[row]) {
        state = naive_cell(static_cast<extend::Cell>(n[0]),
                           &x[0].values[(row * steps + time) * gates], product, state);
      }
      std::copy_n(state.begin(), hidden, outputs.begin() + time * hidden);
    }
    result.values.insert(result.values.end(), outputs.begin(), outputs.end());
    result.values.insert(result.values.end(), state.begin(), state.end());
  }
  return result;
}

Tensor call_recur(const Tensors& x, const Integers& n) {
  const auto [outputs, state] = extend::recur(static_cast<extend::Cell>(n[0]), x[0], x[1], x[2],
                                              {x[3], x.size() > 4 ? x[4] : Tensor(), n[1] != 0});
  return cat({flatten(outputs, 1), state}, 1);
}

Arguments recur_call(extend::Cell cell, std::int64_t batch, std::int64_t steps, std::int64_t hidden,
                     bool reverse, bool is_ragged) {
  const std::int64_t gates = gate_count(cell) * hidden;
  Arguments call{{{batch, steps, gates},
                  {batch, state_count(cell) * hidden},
                  Input({gates, hidden}, {-0.3, 0.3}),
                  {gates}},
                 {static_cast<std::int64_t>(cell), reverse ? 1 : 0}};
  if (is_ragged) call.inputs.push_back(positions(batch, static_cast<double>(steps + 1)));
  return call;
}

}  // namespace

Rows fused_rows() {
  using enum extend::Cell;
  const Rows sequences{
      listed("attention", call_attention, naive_attention, floats,
             {{{{2, 5, 6}, {2, 7, 6}, {2, 7, 6}}, {2, 0, 0}},
              {{{1, 67, 2}, {1, 70, 2}, {1, 70, 2}}, {1, 1, 1}},
              {{{2, 4, 4}, {2, 3, 4}, {2, 3, 4}, {2, 1, 4, 3}}, {4, 1, 0}},
              {{{2, 3, 2}, {2, 0, 2}, {2, 0, 2}}, {1, 0, 0}},
              {{{21, 10, 48}, {21, 14, 48}, {21, 14, 48}}, {3, 0, 0}}}),
      listed("recur", call_recur, naive_recur, floats,
             {recur_call(tanh, 2, 3, 3, false, false), recur_call(relu, 3, 2, 2, true, true),
              recur_call(gru, 4, 3, 9, true, true), recur_call(lstm, 4, 3, 9, false, true),
              recur_call(lstm, 0, 2, 2, true, false), recur_call(lstm, 41, 4, 17, true, false)})};
  return joined({formula_rows(), normalization_rows(), sequences});
}

}  // namespace gradus::test
