// Adding, running and removing gradient hooks.
#include "engine/hooks.hpp"

#include <gradus/hooks.hpp>

#include "graph/interceptor.hpp"
#include "ops/gradient_sum.hpp"
#include "ops/identity.hpp"

namespace gradus {

void HookHandle::remove() const {
  if (const auto hook = hook_.lock()) hook->call = nullptr;
}

namespace detail {

HookHandle add_hook(const Tensor& t, std::function<Tensor(const Tensor&)> hook, Location where) {
  const Call call("register_hook", where);
  Node& node = stand_in(node_of(t));
  if (node.annex != nullptr && node.annex->all_rows.defined()) {
    fail("under vmap, {} stands for many rows, and cannot have a hook", describe(node));
  }
  if (!node.tracked) fail("{} is not tracked, so no gradient will reach it", describe(node));
  if (!hook) fail("the hook is empty");
  auto& hooks = node.make_annex().hooks;
  std::erase_if(hooks, [](const auto& earlier) { return !earlier->call; });
  return HookHandle(hooks.emplace_back(std::make_shared<Hook>(Hook{std::move(hook)})));
}

Tensor through_hooks(const Node& node, Tensor gradient) {
  // Copies, because a hook may add or remove hooks, itself included.
  for (const auto& hook : std::vector(node.annex->hooks)) {
    const Tensor changed = [&, function = hook->call] {
      const Callback callback;
      return function ? function(gradient) : Tensor();
    }();
    if (!changed.defined()) continue;
    if (!same_shape(view_of(changed), node.value)) {
      fail("a hook on {}, of shape {}, returned the shape {}", describe(node), node.value.shape(),
           changed.shape());
    }
    gradient = fitted_to(alias(changed), node.value);
  }
  return gradient;
}

}  // namespace detail
}  // namespace gradus
