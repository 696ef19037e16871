// Nests of tensors, which transforms take and return: a Tensor, or a vector, array, pair or tuple
// of nests.
#pragma once

#include <cstddef>
#include <functional>
#include <gradus/tensor.hpp>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace gradus::detail {

using TensorList = std::vector<Tensor>;
using ListFunction = std::function<TensorList(const TensorList&)>;

template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<std::vector<T>> = true;

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

// std::apply, for a struct with a `get` of its own too.
template <class F, TupleLike T>
decltype(auto) on_members(const F& f, const T& nest) {
  return [&]<std::size_t... i>(std::index_sequence<i...>) -> decltype(auto) {
    using std::get;
    return f(get<i>(nest)...);
  }(std::make_index_sequence<std::tuple_size_v<T>>());
}

template <class T>
constexpr bool holds_tensors() {
  if constexpr (is_vector<T>) {
    return holds_tensors<typename T::value_type>();
  } else if constexpr (TupleLike<T>) {
    return []<std::size_t... i>(std::index_sequence<i...>) {
      return (holds_tensors<std::remove_cvref_t<std::tuple_element_t<i, T>>>() || ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else {
    return std::same_as<T, Tensor>;
  }
}

// The same nest with `f(t)` in place of each tensor, from left to right. Anything else is copied.
template <class T, class F>
auto map_tensors(const T& nest, const F& f) {
  if constexpr (!holds_tensors<T>()) {
    return nest;
  } else if constexpr (is_vector<T>) {
    std::vector<decltype(map_tensors(nest[0], f))> mapped;
    mapped.reserve(nest.size());
    for (const auto& each : nest) mapped.push_back(map_tensors(each, f));
    return mapped;
  } else if constexpr (TupleLike<T>) {
    return on_members(
        [&](const auto&... each) {
          using Mapped = std::tuple<decltype(map_tensors(each, f))...>;
          constexpr bool keeps_type =
              std::same_as<Mapped, std::tuple<std::decay_t<decltype(each)>...>>;
          return std::conditional_t<keeps_type, T, Mapped>{map_tensors(each, f)...};
        },
        nest);
  } else {
    return f(nest);
  }
}

template <class T>
TensorList tensors_in(const T& nest) {
  TensorList list;
  map_tensors(nest, [&](const Tensor& t) { return list.emplace_back(t); });
  return list;
}

// A nest like `pattern`, filled from `list` at `next`, which moves on.
template <class T>
T refill(const T& pattern, const TensorList& list, std::size_t& next) {
  return map_tensors(pattern, [&](const Tensor& /*old*/) { return list.at(next++); });
}

template <class T>
T refill(const T& pattern, const TensorList& list) {
  std::size_t next = 0;
  return refill(pattern, list, next);
}

// A number where a tensor is expected is an f64 scalar.
template <class T>
auto as_nest(const T& value) {
  if constexpr (Arithmetic<T>) {
    return Tensor(static_cast<double>(value));
  } else {
    static_assert(holds_tensors<T>(), "expected a Tensor, or a vector, pair or tuple of them");
    return value;
  }
}

template <class F, class X, class... Rest>
concept Spreads = TupleLike<X> && !std::is_invocable_v<F&, const X&, const Rest&...>;

// f(x, rest...), spreading x over several arguments if it is a tuple that f does not take whole.
template <class F, class X, class... Rest>
auto call_with(F& f, const X& x, const Rest&... rest) {
  if constexpr (!Spreads<F, X, Rest...>) {
    return as_nest(f(x, rest...));
  } else {
    return on_members([&](const auto&... each) { return as_nest(f(each..., rest...)); }, x);
  }
}

// A function of nests as a function of lists. It notes the form of its result in `result`.
template <class F, class X, class Y, class... Rest>
ListFunction on_lists(F& f, const X& x, Y& result, const Rest&... rest) {
  return [&](const TensorList& inputs) {
    result = call_with(f, refill(x, inputs), rest...);
    return tensors_in(result);
  };
}

template <class F, class X, class... Rest>
using ResultOf =
    decltype(call_with(std::declval<F&>(), std::declval<X>(), std::declval<Rest>()...));

}  // namespace gradus::detail
