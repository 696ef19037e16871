// The loss, its gradients, their mean over the ranks, and the optimizer's update.
#include "fit/step.hpp"

#include <cmath>
#include <cstring>
#include <gradus/exchange.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/lbfgs.hpp>
#include <gradus/nn/optimizers.hpp>
#include <gradus/nn/ranks.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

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

// The loss in f64 if every gradient is finite, and otherwise a number that is not. A sum is the
// cheapest look at every element.
Tensor loss_if_sound(const Tensor& loss, const nn::Optimizer& optimizer) {
  const NoGrad no_grad;
  Tensor total = tensor(0, f64);
  for (const Tensor& each : optimizer.parameters()) {
    if (each.requires_grad() && each.has_grad()) total = total + sum(each.grad()).to(f64);
  }
  const Tensor value = reshape(loss, {}).to(f64);
  return where(isfinite(value) & ~isfinite(total), total, value);
}

struct NotFinite {
  double value;
};

// As an exchange, this check runs in every replay, and before its first write.
Tensor throw_unless_finite(const Tensor& number, const Tensor& turn) {
  return extend::exchange(number, turn, [](auto bytes, auto result) {
    double value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    if (!std::isfinite(value)) throw NotFinite{value};
    std::ranges::copy(bytes, result.begin());
  });
}

nn::Objective throwing_step(const nn::Module& model, const nn::Optimizer& optimizer,
                            const nn::Objective& loss, const nn::FitOptions& options) {
  const auto maybe_compiled = [&](const nn::Objective& f) {
    return options.compile ? compile(f) : f;
  };
  const auto sweep = [&](const Tensor& input, const Tensor& target) {
    return sweep_batch(optimizer, loss, options, {input, target});
  };
  const Tensor turn = extend::buffer(Tensor(0.0));
  if (const auto* lbfgs = dynamic_cast<const nn::LBFGS*>(&optimizer)) {
    return [=, closure = maybe_compiled(sweep)](const Tensor& input, const Tensor& target) {
      bool is_first = true;  // a line search may meet NaN, and back off
      return lbfgs->step([&] {
        Tensor value = closure(input, target);
        if (std::exchange(is_first, false)) throw_unless_finite(loss_if_sound(value, *lbfgs), turn);
        return value;
      });
    };
  }
  // A plan cannot wait for a GPU half-way, so there the step is taken, and undone if need be.
  if (options.compile && optimizer.parameters()[0].device() != cpu) {
    return compile([&, sweep](const Tensor& input, const Tensor& target) {
      const Snapshot before(written_by(model, optimizer));
      Tensor value = loss_if_sound(sweep(input, target), optimizer);
      optimizer.step();
      before.restore_unless(abs(value) < HUGE_VAL);
      return value;
    });
  }
  return maybe_compiled([&optimizer, sweep, turn](const Tensor& input, const Tensor& target) {
    Tensor value = sweep(input, target);
    const Tensor zero = 0 * throw_unless_finite(loss_if_sound(value, optimizer), turn).to(cpu);
    // An update that waits for the check may go over the old weights, and not into new memory.
    for (const auto& rate : optimizer.rates()) rate.current.assign(rate.current + zero);
    optimizer.step();
    return value;
  });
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
  return [buffers = model.named_buffers(), step = throwing_step(model, optimizer, loss, options)](
             const Tensor& input, const Tensor& target) {
    const Snapshot before(buffers);  // which an eager forward pass writes before there is a loss
    try {
      return step(input, target);
    } catch (const NotFinite& failure) {
      before.restore();
      return Tensor(failure.value);
    }
  };
}

}  // namespace gradus::detail
