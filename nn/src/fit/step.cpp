// The loss, its gradients, their mean over the ranks, and the optimizer's update.
#include "fit/step.hpp"

#include <cmath>
#include <gradus/extend.hpp>
#include <gradus/nn/lbfgs.hpp>
#include <gradus/nn/optimizers.hpp>
#include <gradus/nn/ranks.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>

#include "fit/record.hpp"

namespace gradus::detail {
namespace {

Tensor sweep_batch(const nn::Optimizer& optimizer, const nn::Objective& loss,
                   const nn::FitOptions& options, const nn::Batch& batch) {
  optimizer.zero_grad();
  const std::int64_t rows = batch.input.shape()[0];
  Tensor value = Tensor(0.0);
  if (rows > 0) {
    value = one_number(loss, batch.input, batch.target);
    value.backward();
  }
  if (options.world != nullptr && options.world->size() > 1) {
    options.world->average_gradients(optimizer.parameters(), rows);
    const Tensor own = reshape(value.to(cpu).to(f64), {}) * rows;
    const Tensor sums = options.world->sum(stack({own, Tensor(static_cast<double>(rows))}));
    value = (sums[0] / sums[1]).to(optimizer.parameters()[0].device());
  }
  if (options.max_grad_norm) nn::clip_grad_norm_(optimizer.parameters(), *options.max_grad_norm);
  return value;
}

// All that a step may write.
std::vector<nn::NamedTensor> written_by(const nn::Module& model, const nn::Optimizer& optimizer) {
  std::vector<nn::NamedTensor> leaves = model.named_buffers();
  std::ranges::copy(optimizer.state(), std::back_inserter(leaves));
  for (const Tensor& each : optimizer.parameters()) {
    if (each.requires_grad()) leaves.push_back({"", each});
  }
  return leaves;
}

}  // namespace

Tensor one_number(const nn::Objective& objective, const Tensor& input, const Tensor& target) {
  Tensor value = [&] {
    const extend::Callback callback;
    return objective(input, target);
  }();
  const extend::Call call("fit");
  if (value.numel() != 1) {
    extend::fail("a loss or a metric must be one number, but has the shape {}", value.shape());
  }
  return value;
}

nn::Objective training_step(const nn::Module& model, const nn::Optimizer& optimizer,
                            const nn::Objective& loss, const nn::FitOptions& options) {
  const nn::Objective sweep = [&](const Tensor& input, const Tensor& target) {
    return sweep_batch(optimizer, loss, options, {input, target});
  };
  const auto* lbfgs = dynamic_cast<const nn::LBFGS*>(&optimizer);
  if (options.compile && lbfgs == nullptr) {
    return compile([&, sweep](const Tensor& input, const Tensor& target) {
      const Snapshot before(written_by(model, optimizer));
      Tensor value = sweep(input, target);
      optimizer.step();
      before.restore_unless(reshape(abs(detach(value)) < HUGE_VAL, {}));
      return value;
    });
  }
  const nn::Objective closure = options.compile ? compile(sweep) : sweep;
  return [&, lbfgs, closure](const Tensor& input, const Tensor& target) {
    const Snapshot before(lbfgs != nullptr ? written_by(model, optimizer) : model.named_buffers());
    const auto evaluate = [&] { return closure(input, target); };
    Tensor value = lbfgs != nullptr ? lbfgs->step(evaluate) : evaluate();
    if (!std::isfinite(value.item())) {
      before.restore();
    } else if (lbfgs == nullptr) {
      optimizer.step();
    }
    return value;
  };
}

}  // namespace gradus::detail
