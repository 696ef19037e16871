// Adding, running and removing gradient hooks.
#include <gradus/hooks.hpp>

#include "engine/sweep.hpp"
#include "graph/interceptor.hpp"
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

// Keeps the gradient of an intermediate if that was asked for, and shows it to the hooks.
void Sweep::watch(Place place) {
  const Node& node = ancestry_.node(place);
  if (options_.keeps_all || (options_.keeps_named && node.is_named())) {
    kept_.push_back(place);
    sums_[place].keep();
  }
  run_hooks(place);
}

void Sweep::run_hooks(Place place) {
  const Node& node = ancestry_.node(place);
  if (!node.has_hooks() || !sums_[place].has_arrived()) return;
  Tensor gradient = sums_[place].peek(node.value);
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
  sums_[place].replace(std::move(gradient));
}

}  // namespace detail
}  // namespace gradus
