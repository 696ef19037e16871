// Watching or changing a gradient on its way back.
#pragma once

#include <functional>
#include <gradus/tensor.hpp>
#include <memory>

namespace gradus {

namespace detail {
struct Hook;
}  // namespace detail

/// Takes a hook off again. Dropping the handle leaves the hook in place.
class HookHandle {
 public:
  explicit HookHandle(const std::shared_ptr<detail::Hook>& hook) : hook_(hook) {}
  void remove() const;

 private:
  std::weak_ptr<detail::Hook> hook_;
};

namespace detail {
HookHandle add_hook(const Tensor& t, std::function<Tensor(const Tensor&)> hook, Location where);
}  // namespace detail

/// Has every later backward sweep call `hook(gradient)` once the gradient of the tracked `t` is
/// complete. If it returns a tensor, that takes the gradient's place. Hooks run in the order in
/// which they were added. A hook that captures `t` by value keeps it alive until it is removed.
template <std::invocable<const Tensor&> F>
HookHandle register_hook(const Tensor& t, F hook, Location where = Location::current()) {
  if constexpr (std::is_void_v<std::invoke_result_t<F&, const Tensor&>>) {
    const auto watch = [hook](const Tensor& gradient) {
      hook(gradient);
      return Tensor();
    };
    return detail::add_hook(t, watch, where);
  } else {
    return detail::add_hook(t, std::move(hook), where);
  }
}

}  // namespace gradus
