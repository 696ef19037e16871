// Running a user's function in f64, on stand-ins for its parameters, with no lasting effect.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "base/random_keys.hpp"
#include "graph/interceptor.hpp"

namespace gradus::detail {

// One op as it ran. Holding this keeps its values alive.
struct Application {
  std::vector<Tensor> inputs;
  Tensor result;
};

class Sandbox final : private Interceptor {
 public:
  Sandbox(std::function<Tensor()> function, const std::vector<Tensor>& parameters);

  // The f64 variables that the function reads in place of its parameters.
  [[nodiscard]] const std::vector<Tensor>& stand_ins() const { return stand_ins_; }

  // The function's result. Every run draws the same random numbers, and forgets its writes.
  Tensor run(std::vector<Application>* log = nullptr);

  using Visit = std::function<void(const Tensor& value, const Tensor& gradient)>;

  // The gradient of sum(result * upstream) by each stand-in. `visit` is shown each intermediate.
  std::vector<std::vector<double>> gradients(const Tensor& result, const Tensor& upstream,
                                             const Visit& visit);

 private:
  Tensor apply(const Op& op, Inputs inputs, Attributes attributes) override;
  Node& stand_in(Node& node) override;
  Node& to_read(Node& node) override { return stand_in(node); }
  Node& to_write(Node& leaf) override;

  struct Replacement {
    Tensor original;  // held, so that no other node takes its address
    Tensor copy;
  };

  std::function<Tensor()> function_;
  std::vector<Tensor> parameters_;
  std::vector<Tensor> stand_ins_;
  std::unordered_map<const Node*, Replacement> replacements_;
  KeyStream first_keys_ = current_key_stream();
  std::vector<Application>* log_ = nullptr;
};

}  // namespace gradus::detail
