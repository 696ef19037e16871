// Modules that hold other modules of any type.
#pragma once

#include <fmt/ranges.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <gradus/nn/module.hpp>
#include <type_traits>

namespace gradus::nn {

/// A list of modules, named "0", "1" and so on, for a `forward` of your own to call.
class ModuleList : public Module {
 public:
  /// Visits each module as a `const Module&`.
  struct Iterator {
    using value_type = Module;
    using difference_type = std::ptrdiff_t;

    const Module& operator*() const { return *entry->module; }
    Iterator& operator++() { return *this = {entry + 1}; }
    Iterator operator++(int) { return {entry++}; }
    bool operator==(const Iterator&) const = default;

    const NamedModule* entry = nullptr;
  };

  /// A list of the modules given. Given just a list of its own type, it is a copy of that handle.
  ModuleList() = default;
  template <std::derived_from<Module> Only>
  explicit ModuleList(const Only& only, Location where = Location::current()) {
    push_back({only, where});
  }
  template <std::derived_from<Module> Second, std::derived_from<Module>... Rest>
  ModuleList(const AnyModule& first, const Second& second, const Rest&... rest) {
    push_back(first);
    push_back({second, first.where});
    (push_back({rest, first.where}), ...);
  }

  /// Registers `module` at the end.
  void push_back(const AnyModule& module, ChildOptions options = {});

  /// The number of modules.
  [[nodiscard]] std::int64_t size() const;

  /// The module at `index`; -1 is the last.
  const Module& operator[](Subscript index) const;

  /// The same as its own type, as in `model.at<Linear>(0).weight`. Another type is an error.
  template <std::derived_from<Module> M>
  [[nodiscard]] const M& at(Subscript index) const {
    const auto* module = dynamic_cast<const M*>(&(*this)[index]);
    if (module == nullptr) refuse_type(index);
    return *module;
  }

  [[nodiscard]] Iterator begin() const { return {named_children().data()}; }
  [[nodiscard]] Iterator end() const { return {named_children().data() + size()}; }

 private:
  [[noreturn]] void refuse_type(Subscript index) const;
};

/// A list of modules that feeds each one's output to the next.
class Sequential : public ModuleList {
 public:
  using ModuleList::ModuleList;

  Tensor forward(const Tensor& x) const override;

  /// `nn::clone(*this)`, which `auto` can receive.
  [[nodiscard]] Sequential clone(Location where = Location::current()) const {
    return nn::clone(*this, where);
  }
};

/// x + body(x), or shortcut(x) + body(x) where the body changes the shape. The two terms must have
/// the same shape. The children are named "body" and "shortcut".
class Residual : public Module {
 public:
  explicit Residual(const AnyModule& body);
  Residual(const AnyModule& body, const AnyModule& shortcut);

  Tensor forward(const Tensor& x) const override;
};

}  // namespace gradus::nn

// A list prints as a module, not as a range.
template <std::derived_from<gradus::nn::ModuleList> List>
struct fmt::is_range<List, char> : std::false_type {};
