// Limited-memory BFGS, on all the parameters as one f64 vector.
#include <algorithm>
#include <cmath>
#include <deque>
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/lbfgs.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "checks.hpp"
#include "optim/line_search.hpp"
#include "saved_values.hpp"

namespace gradus::nn {
namespace {

double inner_product(const Tensor& a, const Tensor& b) { return sum(a * b).item(); }
double largest_size(const Tensor& t) { return t.numel() == 0 ? 0 : max(abs(t)).item(); }

// The loss as a function of one vector.
struct FlatObjective {
  template <class Part>
  [[nodiscard]] Tensor joined(const Part& part) const {
    std::vector<Tensor> parts;
    for (const Tensor& each : parameters) parts.push_back(flatten(detach(part(each))).to(f64));
    return cat(parts);
  }

  [[nodiscard]] Tensor position() const {
    return joined([](const Tensor& each) { return each; });
  }

  void move_to(const Tensor& position) const {
    std::int64_t start = 0;
    for (const Tensor& each : parameters) {
      const Tensor part = slice(position, 0, start, start + each.numel());
      if (each.requires_grad()) each.assign(reshape(part, each.shape()));
      start += each.numel();
    }
  }

  // The loss and the gradient where the parameters are now.
  detail::LinePoint evaluate() {
    ++evaluations;
    const Tensor loss = [&] {
      const extend::Callback callback;
      return closure();
    }();
    if (std::ranges::none_of(parameters, [](const Tensor& each) { return each.has_grad(); })) {
      extend::fail("the closure left no gradient: it must call backward() on the loss");
    }
    if (!first_loss.defined()) first_loss = detach(loss);
    return {.loss = loss.item(), .gradient = joined([](const Tensor& each) {
                                   return each.requires_grad() ? each.grad() : zeros_like(each);
                                 })};
  }

  const std::vector<Tensor>& parameters;
  const std::function<Tensor()>& closure;
  std::int64_t evaluations = 0;
  Tensor first_loss{};
};

}  // namespace

struct LBFGS::Memory {
  // A move, the change of gradient that it brought, and their inner product.
  struct Secant {
    Tensor move, change;
    double curvature;
  };

  void learn_from_last_move(const Tensor& gradient, std::int64_t history_size) {
    const Tensor change = gradient - last_gradient;
    const double curvature = inner_product(last_move, change);
    // Only a positive curvature keeps every direction one of descent.
    if (curvature > 1e-10) secants.push_back({last_move, change, curvature});
    if (std::ssize(secants) > history_size) secants.pop_front();
  }

  // Minus the estimated inverse Hessian times the gradient, by the two-loop recursion.
  [[nodiscard]] Tensor newton_direction(const Tensor& gradient) const {
    Tensor direction = -gradient;
    if (secants.empty()) return direction;
    std::vector<double> shares(secants.size());
    for (std::size_t i = secants.size(); i-- > 0;) {
      shares[i] = inner_product(secants[i].move, direction) / secants[i].curvature;
      direction -= shares[i] * secants[i].change;
    }
    const Secant& latest = secants.back();
    direction *= latest.curvature / inner_product(latest.change, latest.change);
    for (std::size_t i = 0; i < secants.size(); ++i) {
      const double taken = inner_product(secants[i].change, direction) / secants[i].curvature;
      direction += (shares[i] - taken) * secants[i].move;
    }
    return direction;
  }

  void descend(FlatObjective& objective, double lr, const LBFGSOptions& options) {
    const std::int64_t budget = options.max_eval.value_or(options.max_iter + options.max_iter / 4);
    detail::LinePoint here = objective.evaluate();
    for (std::int64_t moves = 1; largest_size(here.gradient) > options.tolerance_grad; ++moves) {
      const bool is_first = !last_move.defined();
      if (!is_first) learn_from_last_move(here.gradient, options.history_size);
      const Tensor direction = newton_direction(here.gradient), origin = objective.position();
      // With no curvature to go by, the first move is kept short.
      double t = is_first ? lr * std::min(1.0, 1 / sum(abs(here.gradient)).item()) : lr;
      last_gradient = here.gradient;
      last_move = t * direction;
      here.t = 0;
      here.slope = inner_product(here.gradient, direction);
      if (here.slope > -options.tolerance_change) return;

      const auto evaluate_at = [&](double distance) {
        objective.move_to(origin + distance * direction);
        detail::LinePoint point = objective.evaluate();
        point.t = distance;
        point.slope = inner_product(point.gradient, direction);
        return point;
      };
      detail::LinePoint next{.t = t, .gradient = {}};
      if (options.line_search_fn == LineSearch::strong_wolfe) {
        next = detail::strong_wolfe(evaluate_at, here, t, budget - objective.evaluations,
                                    options.tolerance_change / largest_size(direction));
      } else if (moves < options.max_iter) {
        next = evaluate_at(t);
      }
      last_move = next.t * direction;
      objective.move_to(origin + last_move);

      if (moves == options.max_iter || objective.evaluations >= budget ||
          largest_size(last_move) <= options.tolerance_change ||
          std::abs(next.loss - here.loss) < options.tolerance_change) {
        return;
      }
      here = next;
    }
  }

  // Rows of `size` numbers: one for each secant, and one for the last move if there has been any.
  [[nodiscard]] TensorMap saved(std::int64_t size) const {
    std::vector<Tensor> moves, gradients;
    std::vector<double> curvatures;
    for (const Secant& each : secants) {
      moves.push_back(each.move);
      gradients.push_back(each.change);
      curvatures.push_back(each.curvature);
    }
    const auto rows = [&](const std::vector<Tensor>& list) {
      return list.empty() || !list[0].defined() ? zeros({0, size}, f64) : stack(list);
    };
    return {{"moves", rows(moves)},
            {"gradient_changes", rows(gradients)},
            {"curvatures", from_span(curvatures, {curvatures.size()})},
            {"last_move", rows({last_move})},
            {"last_gradient", rows({last_gradient})}};
  }

  static Memory loaded(const TensorMap& saved, std::int64_t size, Device device,
                       std::int64_t history_size) {
    const auto rows = [&](const char* name, std::int64_t count) {
      return detail::saved_tensor(saved, name, f64, {count, size}).to(device);
    };
    const auto curvatures =
        detail::saved_tensor(saved, "curvatures", f64, {detail::any_size}).to_vector<double>();
    const std::int64_t count = std::ssize(curvatures);
    const Tensor moves = rows("moves", count), changes = rows("gradient_changes", count);
    Memory memory;
    for (std::int64_t i = std::max<std::int64_t>(count - history_size, 0); i < count; ++i) {
      memory.secants.push_back({moves[i], changes[i], curvatures[i]});
    }
    if (rows("last_move", detail::any_size).shape()[0] == 0) return memory;
    memory.last_move = rows("last_move", 1)[0];
    memory.last_gradient = rows("last_gradient", 1)[0];
    return memory;
  }

  std::deque<Secant> secants;
  Tensor last_move, last_gradient;
};

LBFGS::LBFGS(const std::vector<Tensor>& parameters, LBFGSOptions options, Location where)
    : Optimizer("LBFGS", parameters, options.lr, where),
      options_(options),
      memory_(std::make_shared<Memory>()) {
  const extend::Call call("LBFGS", where);
  detail::require_at_least("max_iter", options.max_iter, 1);
  detail::require_at_least("max_eval", options.max_eval.value_or(1), 1);
  detail::require_non_negative("tolerance_grad", options.tolerance_grad);
  detail::require_non_negative("tolerance_change", options.tolerance_change);
  detail::require_at_least("history_size", options.history_size, 1);
}

Tensor LBFGS::step(const std::function<Tensor()>& closure, Location where) const {
  const extend::Call call("LBFGS", where);
  FlatObjective objective{parameters(), closure};
  const double rate = lr();
  const Tensor start = objective.position();
  Memory memory = *memory_;
  try {
    memory.descend(objective, rate, options_);
  } catch (...) {
    objective.move_to(start);
    throw;
  }
  *memory_ = std::move(memory);
  return objective.first_loss;
}

std::optional<Resumable> LBFGS::history() const {
  std::int64_t size = 0;
  for (const Tensor& each : parameters()) size += each.numel();
  const auto prepare = [*this, size](const TensorMap& saved) -> Resumable::Commit {
    const Memory loaded =
        Memory::loaded(saved, size, parameters()[0].device(), options_.history_size);
    return [memory = memory_, loaded] { *memory = loaded; };
  };
  return Resumable{[memory = memory_, size] { return memory->saved(size); }, prepare};
}

std::vector<double> LBFGS::hyperparameters() const {
  return {static_cast<double>(options_.max_iter),
          static_cast<double>(options_.max_eval.value_or(0)),
          options_.tolerance_grad,
          options_.tolerance_change,
          static_cast<double>(options_.history_size),
          static_cast<double>(options_.line_search_fn)};
}

void LBFGS::update(std::size_t /*index*/, const Tensor& /*parameter*/, const Tensor& /*lr*/) const {
  extend::fail("it evaluates the loss several times in a step, so call step(closure)");
}

}  // namespace gradus::nn
