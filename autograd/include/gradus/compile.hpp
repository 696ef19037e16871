// compile: a function of tensors as one fused, planned program.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <gradus/create.hpp>
#include <gradus/tree.hpp>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace gradus {

/// Options of `compile`.
struct CompileOptions {
  /// Every so many calls, record again to look for a captured value that has changed; 0 is never.
  /// By default: at calls 2, 4, 8 and so on, and then as often as costs about 2% of the time.
  std::optional<std::int64_t> recheck_every = {};
};

namespace detail {

// A function's results, and the nest that they came in.
struct Results {
  TensorList tensors;
  std::shared_ptr<const void> form;
};

// One call, with its types erased.
struct Invocation {
  std::span<const Tensor> tensors;
  std::span<const std::int64_t> settings;  // whatever else selects a plan
  Results (*run)(const void* context, const TensorList& tensors);
  const void* context;
};

class Compiler;
std::shared_ptr<Compiler> make_compiler(CompileOptions options, Location where);

// Fills `results` and returns their form; or returns null, for the caller to run the function.
std::shared_ptr<const void> call_compiled(Compiler& compiler, const Invocation& invocation,
                                          std::pmr::vector<Tensor>& results);

enum class PlanView : std::uint8_t { text, dot, profile };
std::string describe_plan(Compiler& compiler, PlanView view);
void set_profiling(Compiler& compiler, bool on);

// Which C++ numbers among the arguments become tensors: as many as the function accepts.
enum class Numbers : std::uint8_t { all, floats, none };

template <Numbers numbers, class T>
inline constexpr bool becomes_tensor =
    numbers == Numbers::all ? Arithmetic<T> && !std::same_as<T, bool>
                            : numbers == Numbers::floats && std::floating_point<T>;

template <Numbers numbers, class T>
using Passed = const std::conditional_t<becomes_tensor<numbers, T>, Tensor, T>&;

template <class F, class... Arguments>
constexpr Numbers numbers_for() {
  if constexpr (std::is_invocable_v<F&, Passed<Numbers::all, Arguments>...>) {
    return Numbers::all;
  } else if constexpr (std::is_invocable_v<F&, Passed<Numbers::floats, Arguments>...>) {
    return Numbers::floats;
  } else {
    return Numbers::none;
  }
}

// Lists a nest's tensors, and everything else about it as integers.
template <class T>
void take_apart(const T& nest, std::pmr::vector<Tensor>& tensors,
                std::pmr::vector<std::int64_t>& settings) {
  if constexpr (std::same_as<T, Tensor>) {
    tensors.push_back(nest);
  } else if constexpr (is_vector<T>) {
    settings.push_back(std::ssize(nest));
    for (const auto& each : nest) take_apart(each, tensors, settings);
  } else if constexpr (TupleLike<T>) {
    on_members([&](const auto&... each) { (take_apart(each, tensors, settings), ...); }, nest);
  } else if constexpr (std::floating_point<T>) {
    settings.push_back(std::bit_cast<std::int64_t>(static_cast<double>(nest)));
  } else {
    static_assert(std::integral<T> || std::is_enum_v<T>,
                  "a compiled function takes and returns tensors, numbers, enums and nests of "
                  "them; capture anything else");
    settings.push_back(static_cast<std::int64_t>(nest));
  }
}

template <class T>
constexpr bool has_only_tensors() {
  if constexpr (is_vector<T>) {
    return has_only_tensors<typename T::value_type>();
  } else if constexpr (TupleLike<T>) {
    return []<std::size_t... i>(std::index_sequence<i...>) {
      return (has_only_tensors<std::tuple_element_t<i, T>>() && ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else {
    return std::same_as<T, Tensor>;
  }
}

// Its address tells one list of argument types from another.
template <class... Arguments>
inline constexpr char signature = 0;

template <class F, class... Arguments>
auto run_compiled(Compiler& compiler, F& f, const Arguments&... arguments) {
  using Returned = std::decay_t<std::invoke_result_t<F&, const Arguments&...>>;
  using Y = std::conditional_t<std::is_void_v<Returned>, std::tuple<>, Returned>;
  static_assert(has_only_tensors<Y>(), "a compiled function returns tensors, or nothing");
  const auto record = [&](const TensorList& tensors) {
    Y y;
    const auto x = refill(std::tuple<Arguments...>(arguments...), tensors);
    if constexpr (std::is_void_v<Returned>) {
      std::apply(f, x);
    } else {
      y = std::apply(f, x);
    }
    const auto blank = [](const Tensor& /*t*/) { return Tensor(); };
    return Results{tensors_in(y), std::make_shared<const Y>(map_tensors(y, blank))};
  };

  std::array<std::byte, 512> memory;
  std::pmr::monotonic_buffer_resource stack(memory.data(), memory.size());
  std::pmr::vector<Tensor> tensors(&stack);
  std::pmr::vector<std::int64_t> settings({std::bit_cast<std::intptr_t>(&signature<Arguments...>)},
                                          &stack);
  tensors.reserve(sizeof...(arguments));
  (take_apart(arguments, tensors, settings), ...);
  const auto run = [](const void* context, const TensorList& all) {
    return (*static_cast<decltype(&record)>(context))(all);
  };
  std::pmr::vector<Tensor> results(&stack);
  const auto form = call_compiled(compiler, {tensors, settings, run, &record}, results);
  if (form == nullptr) return f(arguments...);
  if constexpr (!std::is_void_v<Returned>) {
    auto next = results.begin();
    return map_tensors(*static_cast<const Y*>(form.get()),
                       [&](const Tensor& /*blank*/) { return std::move(*next++); });
  }
}

}  // namespace detail

/// What `compile` returns. Copies share their plans, and threads may call it at the same time.
template <class F>
class Compiled {
 public:
  Compiled(F f, CompileOptions options, Location where)
      : f_(std::make_shared<F>(std::move(f))), compiler_(detail::make_compiler(options, where)) {}

  /// Does what the function would. A C++ number becomes a scalar tensor if the function takes one
  /// there, and like the number it takes the type of the tensors that it meets in arithmetic.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    constexpr auto numbers = detail::numbers_for<F, Arguments...>();
    [[maybe_unused]] const auto pass = [&]<class T>(const T& argument) -> decltype(auto) {
      if constexpr (detail::becomes_tensor<numbers, T>) {
        return detail::number_as_tensor(argument);
      } else {
        return argument;
      }
    };
    return detail::run_compiled(*compiler_, *f_, pass(arguments)...);
  }

  /// The plan of the latest call: its kernels, what each has fused, and the size of its arena.
  [[nodiscard]] std::string plan() const {
    return describe_plan(*compiler_, detail::PlanView::text);
  }

  /// The same in Graphviz's dot language.
  [[nodiscard]] std::string plan_dot() const {
    return describe_plan(*compiler_, detail::PlanView::dot);
  }

  /// Starts or stops timing each kernel. Starting forgets the times so far.
  void set_profiling(bool on) const { detail::set_profiling(*compiler_, on); }

  /// The plan of the latest call, with the mean time of each kernel while profiling was on.
  [[nodiscard]] std::string profile() const {
    return describe_plan(*compiler_, detail::PlanView::profile);
  }

 private:
  std::shared_ptr<F> f_;
  std::shared_ptr<detail::Compiler> compiler_;
};

/// A callable with the arguments and results of `f`, which may be a whole training step. It runs
/// `f` once to record its ops, and then replays them. Results are untracked, except that an `f`
/// which trains nothing and returns a tracked tensor is simply called, and so can be
/// differentiated.
///
/// C++ side effects happen only while recording, and reading a tensor's value then is an error. A
/// captured C++ value is a constant of the recording: pass what changes as an argument.
template <class F>
Compiled<F> compile(F f, CompileOptions options = {}, Location where = Location::current()) {
  return {std::move(f), options, where};
}

}  // namespace gradus
