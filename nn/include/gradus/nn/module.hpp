// Module: a function of tensors that owns parameters and other modules.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <gradus/print.hpp>
#include <gradus/tensor.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>
#include <vector>

namespace gradus::nn {
class Module;
}  // namespace gradus::nn

namespace gradus::detail {

// What it takes to copy a module whose type has been erased.
struct ModuleType {
  const std::type_info& id;
  std::shared_ptr<const nn::Module> (*copy)(const nn::Module&);
};

template <class M>
inline constexpr ModuleType module_type = {
    typeid(M), [](const nn::Module& module) -> std::shared_ptr<const nn::Module> {
      return std::make_shared<const M>(dynamic_cast<const M&>(module));
    }};

class OutputShapes;
class Cloner;
std::shared_ptr<const nn::Module> clone_as(const ModuleType& type, const nn::Module& module,
                                           Location where);

// The tensor that a summary shows for a module's result: the result, or its first part.
template <class Result>
Tensor main_output(const Result& result) {
  if constexpr (std::same_as<Result, Tensor>) {
    return result;
  } else if constexpr (requires { result.output; }) {
    return main_output(result.output);
  } else if constexpr (requires { std::get<0>(result); }) {
    return main_output(std::get<0>(result));
  } else {
    return {};
  }
}

}  // namespace gradus::detail

namespace gradus::nn {

/// A tensor and its path in a model, such as "encoder.0.weight".
struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// A module and the name under which its parent registered it.
struct NamedModule {
  std::string name;
  std::shared_ptr<const Module> module;
};

/// A module of any type as an argument, with the line on which it was written.
struct AnyModule {
  template <std::derived_from<Module> M>
  AnyModule(const M& value, Location location = Location::current())
      : module(std::make_shared<const M>(value)), type(&detail::module_type<M>), where(location) {}

  std::shared_ptr<const Module> module;
  const detail::ModuleType* type;
  Location where;
};

/// Options of `Module::child` and `ModuleList::push_back`.
struct ChildOptions {
  bool tied = false;  ///< The model may hold this module already: both places share its weights.
};

/// An independent copy of `module`, with new parameters and buffers of the same values and no
/// gradients. Ties, frozen parameters and modes carry over. A module's own type needs no code for
/// this, as long as it keeps what it registers by value, in members or in containers.
template <std::derived_from<Module> M>
M clone(const M& module, Location where = Location::current()) {
  return dynamic_cast<const M&>(*detail::clone_as(detail::module_type<M>, module, where));
}

/// What `Module::clone` returns: it becomes the clone once it is told the type.
struct PendingClone {
  template <std::derived_from<Module> M>
  operator M() const&& {
    return dynamic_cast<const M&>(*detail::clone_as(detail::module_type<M>, original, where));
  }

  const Module& original;
  Location where;
};

/// The base of every layer and model. It is a handle: copies share parameters, buffers and mode.
///
///     struct Residual : nn::Module {
///       nn::Linear inner = child("inner", nn::Linear(4, 4));
///       Tensor gain = parameter("gain", ones({4}));
///       Tensor forward(const Tensor& x) const override { return x + gain * tanh(inner(x)); }
///     };
class Module {
 public:
  virtual ~Module() = default;

  /// Runs `forward(x)`, and labels the new nodes with this module's path. Inside another module's
  /// `forward`, it is an error if this one could learn but is not registered there.
  Tensor operator()(const Tensor& x, Location where = Location::current()) const;

  /// The module's function. Override this, and call `operator()`.
  virtual Tensor forward(const Tensor& x) const;

  /// One line for printing: the name of the type, unless it is overridden.
  [[nodiscard]] virtual std::string describe() const;

  /// The parameters, frozen or not: the module's own, then each child's. A tied one comes once.
  [[nodiscard]] std::vector<Tensor> parameters() const;
  [[nodiscard]] std::vector<NamedTensor> named_parameters() const;

  /// The buffers, in the same order.
  [[nodiscard]] std::vector<NamedTensor> named_buffers() const;

  /// The parameters and then the buffers, a tied one under each of its names.
  [[nodiscard]] std::vector<NamedTensor> named_state() const;

  /// The direct children, in the order of their registration.
  [[nodiscard]] const std::vector<NamedModule>& named_children() const;

  /// The number of elements in `parameters()`.
  [[nodiscard]] std::int64_t parameter_count() const;

  /// Sets the mode of this module and its descendants. A new module is training.
  void train(bool training = true) const;
  void eval() const { train(false); }
  [[nodiscard]] bool is_training() const;

  /// Freezes every parameter, or thaws it.
  void requires_grad(bool wanted, Location where = Location::current()) const;

  /// `nn::clone(*this)`. A base class cannot know your type, so name it: `Net b = a.clone();`.
  [[nodiscard]] PendingClone clone(Location where = Location::current()) const {
    return {*this, where};
  }

  /// Converts the parameters and the floating-point buffers, in place, to f32 or f64.
  void to(DType dtype, Location where = Location::current()) const;

  /// Moves the parameters, their gradients and the buffers, in place.
  void to(Device device, Location where = Location::current()) const;

 protected:
  // Protected, so that no layer is cut down to a bare Module. A move copies, and so leaves a
  // handle that still works.
  Module();
  Module(const Module& other);
  Module& operator=(const Module&) = default;

  /// Registers a new variable with the value of `value`, and returns it. If `value` is a variable
  /// already it is registered itself, which ties it to its other uses.
  Tensor parameter(std::string_view name, const Tensor& value,
                   Location where = Location::current());

  /// The same for state that takes `assign` and gets no gradient, such as a running mean.
  Tensor buffer(std::string_view name, const Tensor& value, Location where = Location::current());

  /// Registers `module` and returns it. It is an error if this module or an ancestor holds it
  /// already, unless it is tied or has neither parameters nor buffers.
  template <std::derived_from<Module> M>
  M child(std::string_view name, const M& module, ChildOptions options = {},
          Location where = Location::current()) {
    add_member(name, AnyModule(module, where), options);
    return module;
  }

  /// `child`, for a container that does not know the type.
  void add_child(std::string_view name, const AnyModule& added, ChildOptions options = {});

  /// Returns `body()`, run as `operator()` runs `forward`. A module with other arguments or results
  /// wraps the body of its own `operator()` in this.
  template <std::invocable Body>
  auto call(Location where, const Body& body) const {
    std::optional<std::invoke_result_t<Body>> result;
    locate_and_run(where, [&] { return detail::main_output(result.emplace(body())); });
    return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): it ran, or threw
  }

  /// Calls one of `named_children()` from `forward`, with no search for its name.
  static Tensor call_child(const NamedModule& callee, const Tensor& x);

 private:
  struct State;
  friend class detail::Cloner;
  friend class detail::OutputShapes;

  void add_member(std::string_view name, const AnyModule& added, ChildOptions options);
  void locate_and_run(Location where, const std::function<Tensor()>& body) const;

  std::shared_ptr<State> state_;
};

/// The tree of modules, one to a line.
std::string to_string(const Module& module);

/// A table of the modules in `model`, each with its number of parameters and the shape of its
/// output for the input `x`. It runs the model in eval mode under `NoGrad`, and changes nothing.
std::string summary(const Module& model, const Tensor& x, Location where = Location::current());

/// The same for a model with other arguments, which `run` calls.
std::string summary(const Module& model, const std::function<void()>& run,
                    Location where = Location::current());

// Argument-dependent lookup for a module searches only this namespace.
using gradus::operator<<;

}  // namespace gradus::nn

namespace gradus::detail {
template <std::derived_from<nn::Module> M>
inline constexpr bool prints_as_text<M> = true;
}  // namespace gradus::detail
