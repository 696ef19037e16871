// Answers each line of the standard input, which names a subject, with what ten steps do to it.
//
// A question is a name, a dtype, 1 to compile or 0, a list of names and one of tensors for the
// parameters and buffers, the list of inputs, and a list that has a 1 for each tracked input. An
// answer is "error" and a message, or "ok" and four lists of tensors: the first outputs, the first
// gradients, the ten losses, and the parameters, buffers and inputs at the end.
#include <cmath>

#include "subject.hpp"
#include "wire.hpp"

namespace conformance {
namespace {

// Assigns the values by name, and returns the tensors that took them.
Tensors load(const nn::Module& module, const std::vector<std::string>& names,
             const Tensors& values) {
  std::map<std::string, Tensor> ours;
  for (const auto& members : {module.named_parameters(), module.named_buffers()}) {
    for (const auto& [name, tensor] : members) ours[name] = tensor;
  }
  Tensors state;
  for (const std::string& name : names) {
    const auto entry = ours.extract(name);
    if (entry.empty()) throw Error("only PyTorch has " + name);
    const Tensor& value = values[state.size()];
    if (entry.mapped().shape() != value.shape()) throw Error(name + " has another shape");
    state.emplace_back(entry.mapped()).assign(value);
  }
  if (!ours.empty()) throw Error("only Gradus has " + ours.begin()->first);
  return state;
}

// A scalar output is a loss already. Of any other, this takes a function that is bounded, so that
// ten steps cannot run away, and that weighs each element differently.
Tensor objective(const Tensors& outputs) {
  Tensor total = tensor(0);
  for (const Tensor& y : outputs) {
    const Tensor phases = arange(y.numel(), y.dtype());
    total += y.rank() == 0 ? y : sum(sin(flatten(y) + phases)) / std::sqrt(y.numel());
  }
  return total;
}

std::string answer(const Subject& subject, bool compiled, Tensors state, const Tensors& inputs) {
  state.insert(state.end(), inputs.begin(), inputs.end());
  Tensors leaves = state;
  std::erase_if(leaves, [](const Tensor& each) { return !each.requires_grad(); });
  const auto sweep = [&] {
    for (const Tensor& leaf : leaves) leaf.zero_grad();
    const Tensors outputs = subject.run(inputs);
    const Tensor loss = objective(outputs);
    loss.backward();
    return std::pair(outputs, loss);
  };
  const Tensors outputs = (compiled ? compile(sweep)() : sweep()).first;
  Tensors gradients;
  for (const Tensor& leaf : leaves) gradients.push_back(leaf.grad());
  const std::string start = written(outputs) + ' ' + written(gradients);

  const Stepper stepper = subject.trainer(leaves);
  Closure closure = [&] { return sweep().second; };
  Closure step = [&] { return stepper(closure); };
  if (Closure& part = subject.step_compiles ? step : closure; compiled) part = compile(part);
  Tensors losses;
  for (int count = 0; count < 10; ++count) losses.push_back(detach(step()));
  return fmt::format("ok {} {} {}", start, written({stack(losses)}), written(state));
}

}  // namespace

}  // namespace conformance

int main() try {
  using namespace conformance;
  for (std::string name; std::cin >> name;) {
    set_default_dtype(static_cast<DType>(read_integer()));
    const bool compiled = read_integer() != 0;
    const std::vector<std::string> names = read_list(read_word);
    const Tensors values = read_list(read_tensor);
    Tensors inputs = read_list(read_tensor);
    const std::vector<std::int64_t> tracked = read_list(read_integer);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (tracked.at(i) == 0) inputs[i] = detach(inputs[i]);
    }
    try {
      const Subject subject = make_subject(name);
      const Tensors state = load(*subject.module.module, names, values);
      fmt::print("{}\n", answer(subject, compiled, state, inputs));
    } catch (const Error& error) {
      fmt::print("error {}\n", error.what());
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "cannot answer: " << error.what() << '\n';
  return 1;
}
