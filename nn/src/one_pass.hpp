// Runs an elementwise formula of several ops on a large tensor as one compiled kernel, and its
// gradient as another. Op by op, each would go through all that memory again.
#pragma once

#include <gradus/custom_op.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace gradus::detail {

class OnePass {
 public:
  using Formula = Tensor (*)(const std::vector<Tensor>&);

  OnePass(const char* name, Formula formula);

  // Below this size, the ops work in the cache, and a plan for each shape would not pay.
  static bool suits(const Tensor& x) {
    return x.numel() >= 1 << 17 && is_floating(x.dtype()) && x.device() == cpu;
  }

  Tensor operator()(const std::vector<Tensor>& inputs) const;

  static Tensor as_input(const Tensor& /*x*/, const Tensor& t) { return t; }
  static Tensor as_input(const Tensor& x, double number);

 private:
  Formula formula_;
  std::shared_ptr<const Op> op_;
};

// `formula(x, rest...)`, where the rest are numbers, or tensors that broadcast to `x`.
template <auto formula, class... Rest>
Tensor in_one_pass(const char* name, const Tensor& x, const Rest&... rest) {
  if (!OnePass::suits(x)) return formula(x, rest...);
  static const OnePass pass(name, [](const std::vector<Tensor>& all) {
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return formula(all[i]...);
    }(std::make_index_sequence<1 + sizeof...(Rest)>());
  });
  return pass({x, OnePass::as_input(x, rest)...});
}

}  // namespace gradus::detail
