// The shapes on which each family of ops is tried.
#include "op_table/families.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "op_table/trial.hpp"

namespace gradus::test {
namespace {

using Shapes = std::vector<Integers>;

const Integers rank_eight{2, 1, 3, 1, 2, 2, 1, 3};
const Integers large{401, 523};  // enough for threads, and no multiple of a vector

// Vectors hold 2 to 16 elements, and a loop may take four vectors at once.
const Shapes pointwise_shapes{{},   {0},     {1},       {2},        {3},  {4},  {5},
                              {7},  {8},     {9},       {15},       {16}, {17}, {33},
                              {67}, {7, 17}, {2, 0, 3}, rank_eight, large};

// Each operand in turn has the first shape, and the others the second.
const std::vector<std::pair<Integers, Integers>> broadcast_shapes{
    {{}, {19}},          {{1}, {}},        {{17}, {7, 17}}, {{7, 1}, {7, 17}},
    {{5, 1, 9}, {3, 1}}, {{1, 3}, {0, 3}}, {{}, {0}},       {{2, 1, 1, 4, 3}, rank_eight}};

// For the first, second and third operand, beside others that are large.
const Shapes large_broadcast_shapes{{401, 1}, {523}, {}};

const Shapes reduction_shapes{{},      {0},        {1},        {7},           {33},
                              {5, 17}, {3, 1, 9},  {2, 67, 3}, {0, 3},        rank_eight,
                              large,   {5, 40009}, {40009, 5}, {13, 127, 131}};

std::string label_of(const std::vector<Input>& inputs) {
  Shapes shapes;
  for (const Input& input : inputs) shapes.push_back(input.shape);
  return fmt::format("shapes {}", shapes);
}

// Operand `odd_one` has the shape `odd_shape`, and the others have `shape`.
Example on_tensors(const Formula& formula, Typing typing, const Integers& shape,
                   std::size_t odd_one, const Integers& odd_shape) {
  std::vector<Input> inputs;
  for (const Domain& domain : formula.domains) {
    inputs.emplace_back(inputs.size() == odd_one ? odd_shape : shape, domain);
  }
  return {label_of(inputs), inputs, typing,
          [call = formula.call](const Tensors& x) { return call({x.begin(), x.end()}); },
          [value = formula.value](const Arrays& x) { return naive::pointwise(value, x); }};
}

// Operand `position` is a C++ integer, which leaves the dtype to the tensors unless it is boolean.
Example with_number(const Formula& formula, Typing typing, const Integers& shape, int position) {
  const int number = static_cast<int>(formula.domains[position].high);
  typing.lowest = std::max(typing.lowest, u8);
  Example example = on_tensors(formula, typing, shape, position, {});
  example.label += fmt::format(", operand {} the number {}", position, number);
  example.inputs.erase(example.inputs.begin() + position);
  example.call = [=, call = formula.call](const Tensors& x) {
    std::vector<Operand> operands(x.begin(), x.end());
    operands.insert(operands.begin() + position, number);
    return call(operands);
  };
  example.reference = [=, reference = example.reference](Arrays x) {
    x.insert(x.begin() + position, {{}, {static_cast<double>(number)}});
    return reference(x);
  };
  return example;
}

// As in x * x, where both partial derivatives go to one destination.
Example with_one_tensor_twice(const Formula& formula, Typing typing, const Integers& shape,
                              Domain domain) {
  const Example pair = on_tensors(formula, typing, shape, 0, shape);
  return {pair.label + ", one tensor twice",
          {Input(shape, domain)},
          typing,
          [call = pair.call](const Tensors& x) { return call({x[0], x[0]}); },
          [reference = pair.reference](const Arrays& x) { return reference({x[0], x[0]}); }};
}

}  // namespace

OpRow pointwise(const std::string& name, Typing typing, const Formula& formula) {
  OpRow row{name, {}, formula};
  for (const Integers& shape : pointwise_shapes) {
    row.examples.push_back(on_tensors(formula, typing, shape, 0, shape));
  }
  const int arity = static_cast<int>(formula.domains.size());
  if (arity == 1) return row;

  for (int position = 0; position < arity; ++position) {
    for (const auto& [odd_shape, shape] : broadcast_shapes) {
      row.examples.push_back(on_tensors(formula, typing, shape, position, odd_shape));
    }
    row.examples.push_back(
        on_tensors(formula, typing, large, position, large_broadcast_shapes.at(position)));
    if (!formula.domains[position].is_free()) continue;
    for (const Integers& shape : Shapes{{}, {3, 7}}) {
      row.examples.push_back(with_number(formula, typing, shape, position));
    }
  }
  return row;
}

OpRow unary(const std::string& name, Tensor (*call)(const Tensor&, Location), Real (*value)(Real),
            Typing typing, Accuracy accuracy, Domain domain) {
  const auto on_operand = [call](const std::vector<Operand>& x) {
    return call(*x[0].tensor, x[0].where);
  };
  return pointwise(name, typing,
                   {on_operand, [value](Reals x) { return value(x[0]); }, {domain}, accuracy});
}

OpRow binary(const std::string& name, Tensor (*call)(const Operand&, const Operand&),
             const std::function<Real(Real, Real)>& value, Typing typing, Accuracy accuracy,
             Domain first, Domain second) {
  const Formula formula{[call](const std::vector<Operand>& x) { return call(x[0], x[1]); },
                        [value](Reals x) { return value(x[0], x[1]); },
                        {first, second},
                        accuracy};
  OpRow row = pointwise(name, typing, formula);
  const Domain both{std::max(first.low, second.low), std::min(first.high, second.high)};
  for (const Integers& shape : Shapes{{}, {3, 7}}) {
    row.examples.push_back(with_one_tensor_twice(formula, typing, shape, both));
  }
  return row;
}

OpRow briefly(OpRow row) {
  const auto is_short_vector = [](const Input& input) {
    return input.shape.size() == 1 && input.shape[0] > 0 && input.shape[0] < 64;
  };
  std::erase_if(row.examples, [&](const Example& example) {
    return is_large(example) || std::ranges::all_of(example.inputs, is_short_vector);
  });
  return row;
}

std::vector<Arguments> every_axis(int fewest, Domain domain) {
  std::vector<Arguments> calls;
  for (const Integers& shape : reduction_shapes) {
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (shape[axis] < fewest) continue;
      const bool from_the_end = calls.size() % 3 == 0;
      calls.push_back({{Input(shape, domain)}, {from_the_end ? axis - std::ssize(shape) : axis}});
    }
  }
  return calls;
}

OpRow reduction(const std::string& name, Tensor (*whole)(const Tensor&, Location),
                const Along& along, const naive::Function& value, Typing typing, int fewest,
                Domain domain) {
  std::vector<Arguments> calls = every_axis(fewest, domain);
  if (along.takes_several) {
    calls.push_back({{Input({3, 4, 5}, domain)}, {0, 2}});
    calls.push_back({{Input({2, 3, 2, 9}, domain)}, {-1, 1}});
    calls.push_back({{Input({2, 3, 2, 3}, domain)}, {2, 0, 1}});
  }
  // The last integer is keepdim.
  for (std::size_t i = 0; i < calls.size(); ++i) calls[i].integers.push_back(i % 2 == 0 ? 0 : 1);
  for (const Integers& shape : reduction_shapes) {
    // Without an axis, one large shape is much like another.
    const bool is_redundant = shape != large && naive::count(shape) > naive::count(large) / 2;
    if (naive::count(shape) >= fewest && !is_redundant) calls.push_back({{Input(shape, domain)}});
  }
  const auto call = [=](const Tensors& x, const Integers& n) {
    const Location here = Location::current();
    return n.empty() ? whole(x[0], here)
                     : along.call(x[0], {n.begin(), n.end() - 1}, n.back() != 0, here);
  };
  const auto reference = [=](const Arrays& x, const Integers& n) {
    if (n.size() > 2)
      return naive::reduce(value, x[0], Integers(n.begin(), n.end() - 1), n.back() != 0);
    return n.empty() ? naive::reduce(value, x[0]) : naive::reduce(value, x[0], n[0], n[1] != 0);
  };
  return listed(name, call, reference, typing, calls);
}

OpRow listed(const std::string& name,
             const std::function<Tensor(const Tensors&, const Integers&)>& call,
             const std::function<Array(const Arrays&, const Integers&)>& reference, Typing typing,
             const std::vector<Arguments>& calls) {
  OpRow row{name, {}};
  for (const Arguments& arguments : calls) {
    const Integers& integers = arguments.integers;
    row.examples.push_back({fmt::format("{}, integers {}", label_of(arguments.inputs), integers),
                            arguments.inputs, typing,
                            [=](const Tensors& x) { return call(x, integers); },
                            [=](const Arrays& x) { return reference(x, integers); }});
  }
  return row;
}

}  // namespace gradus::test
