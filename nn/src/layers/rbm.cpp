// The restricted Boltzmann machine and the deep belief network.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/matmul.hpp>
#include <gradus/nn/fit.hpp>
#include <gradus/nn/optimizers.hpp>
#include <gradus/nn/rbm.hpp>
#include <gradus/random.hpp>

#include "checks.hpp"
#include "layers/sampling.hpp"

namespace gradus::nn {
namespace {

Tensor unit_mean(Units units, const Tensor& input) {
  if (units == Units::binary) return sigmoid(input);
  return units == Units::gaussian ? input : relu(input);
}

// The log of the sum over a unit's states, less a constant. Its slope is the unit's mean.
Tensor unit_log_partition(Units units, const Tensor& input) {
  return units == Units::binary ? softplus(input) : 0.5 * square(unit_mean(units, input));
}

Tensor unit_draw(Units units, const Tensor& input) {
  if (units == Units::binary) return detail::flip_coins(sigmoid(input));
  const Tensor noise = randn_like(input);
  return units == Units::gaussian ? input + noise : relu(input + sqrt(sigmoid(input)) * noise);
}

}  // namespace

RBM::RBM(Integer visible, Integer hidden, RBMOptions options, Location where) : options_(options) {
  const extend::Call call("RBM", where);
  detail::require_at_least("visible", visible.value, 1);
  detail::require_at_least("hidden", hidden.value, 1);
  weight = parameter("weight", 0.01 * randn({hidden, visible}));
  visible_bias = parameter("visible_bias", zeros({visible}));
  hidden_bias = parameter("hidden_bias", zeros({hidden}));
}

Tensor RBM::hidden_input(const Tensor& visible) const {
  detail::require_last_axis("the visible units", visible, visible_bias.numel());
  return extend::linear(is_floating(visible.dtype()) ? visible : visible.to(weight.dtype()), weight,
                        hidden_bias);
}

Tensor RBM::visible_input(const Tensor& hidden) const {
  detail::require_last_axis("the hidden units", hidden, hidden_bias.numel());
  return matmul(hidden, weight) + visible_bias;
}

Tensor RBM::forward(const Tensor& visible) const {
  const extend::Call call("RBM");
  return unit_mean(options_.hidden, hidden_input(visible));
}

Tensor RBM::decode(const Tensor& hidden, Location where) const {
  return call(where, [&] {
    const extend::Call inside("RBM");
    return unit_mean(options_.visible, visible_input(hidden));
  });
}

Tensor RBM::sample_hidden(const Tensor& visible, Location where) const {
  const extend::Call call("RBM", where);
  const NoGrad no_grad;
  return unit_draw(options_.hidden, hidden_input(visible));
}

Tensor RBM::sample_visible(const Tensor& hidden, Location where) const {
  const extend::Call call("RBM", where);
  const NoGrad no_grad;
  return unit_draw(options_.visible, visible_input(hidden));
}

Tensor RBM::gibbs(const Tensor& visible, Integer steps, Location where) const {
  const extend::Call call("RBM", where);
  detail::require_at_least("steps", steps.value, 1);
  Tensor v = visible;
  for (std::int64_t step = 0; step < steps.value; ++step) v = sample_visible(sample_hidden(v));
  return v;
}

Tensor RBM::free_energy(const Tensor& visible, Location where) const {
  return call(where, [&] {
    const extend::Call inside("RBM");
    const Tensor hidden = sum(unit_log_partition(options_.hidden, hidden_input(visible)), -1);
    if (options_.visible == Units::binary) return -matmul(visible, visible_bias) - hidden;
    return 0.5 * sum(square(visible - visible_bias), -1) - hidden;
  });
}

Tensor RBM::contrastive_divergence(const Tensor& visible, Integer steps, const Tensor& chains,
                                   Location where) const {
  const extend::Call call("RBM", where);
  return detail::energy_gap([&](const Tensor& v) { return free_energy(v, where); },
                            [&](const Tensor& v) { return gibbs(v, steps); }, visible, chains);
}

std::string RBM::describe() const {
  return fmt::format("RBM({}, {})", visible_bias.numel(), hidden_bias.numel());
}

DeepBeliefNetwork::DeepBeliefNetwork(const std::vector<std::int64_t>& widths, RBMOptions options,
                                     Location where) {
  const extend::Call call("DeepBeliefNetwork", where);
  if (widths.size() < 2)
    extend::fail("the widths {} must include a visible and a hidden layer", widths);
  for (std::size_t layer = 1; layer < widths.size(); ++layer) {
    push_back(RBM(widths[layer - 1], widths[layer],
                  {.visible = layer == 1 ? options.visible : Units::binary,
                   .hidden = layer + 1 == widths.size() ? options.hidden : Units::binary}));
  }
}

void DeepBeliefNetwork::pretrain(const Tensor& data, PretrainOptions options,
                                 Location where) const {
  const extend::Call call("DeepBeliefNetwork", where);
  const std::int64_t width = at<RBM>(0).visible_bias.numel();
  if (data.rank() != 2 || data.shape()[1] != width) {
    extend::fail("the data must have the shape [n, {}], but has {}", width, data.shape());
  }
  std::vector<RBM> machines;  // all are known to be RBMs before any is trained
  for (std::int64_t layer = 0; layer < size(); ++layer) machines.push_back(at<RBM>(layer));

  Tensor features = detach(data);
  for (const RBM& machine : machines) {
    const auto loss = [&](const Tensor& v, const Tensor& /*target*/) {
      return machine.contrastive_divergence(v, options.steps, {}, where);
    };
    if (machine.weight.requires_grad()) {
      fit(machine, Adam(machine.parameters(), {.lr = options.lr}), loss, {features, features},
          {.epochs = options.epochs, .batch_size = options.batch_size, .progress = false}, where);
    }
    const NoGrad no_grad;
    features = machine(features, where);
  }
}

Tensor DeepBeliefNetwork::decode(const Tensor& top, Location where) const {
  return call(where, [&] {
    Tensor below = top;
    for (std::int64_t layer = size(); layer-- > 0;)
      below = at<RBM>({layer, where}).decode(below, where);
    return below;
  });
}

Tensor DeepBeliefNetwork::sample(Integer count, Integer steps, Location where) const {
  const extend::Call call("DeepBeliefNetwork", where);
  detail::require_at_least("count", count.value, 0);
  const RBM& top = at<RBM>(-1);
  const Tensor blank = new_zeros(top.weight, {count, top.visible_bias.numel()});
  Tensor below = top.gibbs(rand_like(blank), steps);
  for (std::int64_t layer = size() - 1; layer-- > 0;) below = at<RBM>(layer).sample_visible(below);
  return below;
}

}  // namespace gradus::nn
