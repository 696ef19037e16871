// Ops of your own, with a backward rule of your own.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <gradus/tensor.hpp>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace gradus {
namespace detail {

using Tensors = std::span<const Tensor>;

// A user's two functions, with the number of their arguments erased.
struct CustomRule {
  std::string name;
  std::function<Tensor(Tensors inputs)> forward;
  std::function<std::vector<Tensor>(const Tensor& upstream, const Tensor& output, Tensors inputs)>
      backward;
};

class Op;
std::shared_ptr<const Op> make_custom_op(CustomRule rule);
Tensor apply_custom_op(const std::shared_ptr<const Op>& op, Tensors inputs, Location where);

// The number of tensors that `f` takes, or 0 if it takes none of the numbers from 1 to 8.
template <class F, class... Taken>
constexpr std::size_t tensor_arity() {
  if constexpr (sizeof...(Taken) >= 8) {
    return 0;
  } else if constexpr (std::is_invocable_v<F, const Tensor&, Taken...>) {
    return sizeof...(Taken) + 1;
  } else {
    return tensor_arity<F, const Tensor&, Taken...>();
  }
}

// A backward rule may return a Tensor, or a vector, array, pair or tuple of them.
template <class Result>
std::vector<Tensor> as_tensors(Result result) {
  if constexpr (std::same_as<Result, Tensor>) {
    return {std::move(result)};
  } else if constexpr (std::same_as<Result, std::vector<Tensor>>) {
    return result;
  } else {
    return std::apply([](auto... each) { return std::vector<Tensor>{each...}; }, result);
  }
}

template <std::size_t>
using TensorArgument = const Tensor&;

template <class Positions>
class CustomOp;

template <std::size_t... i>
class CustomOp<std::index_sequence<i...>> {
 public:
  template <class Forward, class Backward>
  CustomOp(std::string name, Forward forward, Backward backward)
      : op_(make_custom_op({std::move(name),
                            [forward = std::move(forward)](Tensors inputs) -> Tensor {
                              return forward(inputs[i]...);
                            },
                            [backward = std::move(backward)](const Tensor& upstream,
                                                             const Tensor& output, Tensors inputs) {
                              return as_tensors(backward(upstream, output, inputs[i]...));
                            }})) {}

  Tensor operator()(TensorArgument<i>... inputs, Location where = Location::current()) const {
    return apply_custom_op(op_, std::array{inputs...}, where);
  }

 private:
  std::shared_ptr<const Op> op_;
};

}  // namespace detail

/// A callable op of one to eight tensors. `forward(inputs...)` gives its value and runs untracked.
/// `backward(upstream, output, inputs...)` returns the gradient of each input, in its shape: a
/// Tensor, or a vector or tuple of them in which `Tensor()` stands for zeros. A backward written in
/// Tensor ops can be differentiated again. If it reads raw values, doing so is an error.
template <class Forward, class Backward>
auto custom_op(std::string name, Forward forward, Backward backward) {
  constexpr std::size_t arity = detail::tensor_arity<const Forward&>();
  static_assert(arity > 0, "custom_op: forward must take from one to eight const Tensor&");
  return detail::CustomOp<std::make_index_sequence<arity>>(std::move(name), std::move(forward),
                                                           std::move(backward));
}

}  // namespace gradus
