// Finds the op that first made a NaN or an infinity.
#include <fmt/ranges.h>

#include <cmath>
#include <gradus/explain.hpp>

#include "inspect/number_text.hpp"
#include "inspect/snapshot.hpp"
#include "inspect/summary.hpp"
#include "ops/broadcast.hpp"

namespace gradus {

using namespace detail;

namespace {

enum class Health : std::uint8_t { finite, infinite, nan };

Health health_of(const Tensor& t) {
  if (!t.defined()) return Health::finite;
  const Summary summary(t);
  return summary.nans > 0         ? Health::nan
         : summary.infinities > 0 ? Health::infinite
                                  : Health::finite;
}

// `made` is the op's result, or the gradient that its backward rule gave.
NanOrigin report(const GraphSnapshot& snapshot, const Item& item, const Tensor& made,
                 bool in_backward) {
  const Node& node = *item.node;
  NanOrigin origin{op_name(item), node.where.file_name(), node.where.line(), in_backward, {}, ""};
  const std::vector<double> values = made.to_vector<double>();
  const bool has_nan = health_of(made) == Health::nan;
  const Index element =
      std::ranges::find_if(
          values, [&](double value) { return has_nan ? std::isnan(value) : std::isinf(value); }) -
      values.begin();

  // A pointwise op's element has operands of its own. Other ops' inputs are shown whole.
  const bool by_element = !item.inputs.empty() && node.op->family == Family::pointwise &&
                          same_shape(view_of(made), node.value);
  std::vector<std::string> operands;
  for (const Id id : item.inputs) {
    const Item& input = snapshot.items[id];
    origin.inputs.push_back(input.value);
    const std::string text =
        !input.value.defined() ? input.absence()
        : by_element
            ? short_number(
                  copy_as(input.value, f64, node.value.dims()).to_vector<double>()[element])
            : Summary(input.value).text;
    operands.push_back(input.label.empty() ? text : input.label + " = " + text);
  }
  const std::string place = subscripts(element, made.shape());
  origin.message =
      fmt::format("{}{}{} at {} {} {}{}{}", in_backward ? "the backward rule of " : "", origin.op,
                  item.label.empty() ? "" : " \"" + item.label + '"', describe(node.where),
                  node.op == nullptr ? "came in with" : "made", short_number(values[element]),
                  place.empty() ? "" : " at " + place,
                  operands.empty() ? "" : fmt::format(", from ({})", fmt::join(operands, "; ")));
  return origin;
}

std::optional<NanOrigin> in_forward(const GraphSnapshot& snapshot) {
  const std::vector<Item>& items = snapshot.items;
  std::vector<Health> health;
  for (const Item& item : items) health.push_back(health_of(item.value));

  // If the result itself is spoilt, only what spoilt it counts.
  const bool is_spoilt = health.back() != Health::finite;
  std::vector<bool> counts(items.size(), !is_spoilt);
  counts.back() = true;
  for (std::size_t id = items.size(); id-- > 0;) {
    if (!counts[id] || (health[id] == Health::finite && items[id].value.defined())) continue;
    for (const Id input : items[id].inputs) counts[input] = true;
  }

  // An infinity that was written down, as in a mask, is meant, unless nothing else is to blame.
  const Item* written_down = nullptr;
  for (std::size_t id = 0; id < items.size(); ++id) {
    const Item& item = items[id];
    const auto is_healthier = [&](Id input) { return health[input] < health[id]; };
    if (!counts[id] || health[id] == Health::finite ||
        !std::ranges::all_of(item.inputs, is_healthier))
      continue;
    const bool is_literal = item.node->op == nullptr || is_conversion(*item.node->op);
    if (!item.inputs.empty() || !is_literal || health[id] == Health::nan) {
      return report(snapshot, item, item.value, false);
    }
    if (written_down == nullptr) written_down = &item;
  }
  if (!is_spoilt || written_down == nullptr) return std::nullopt;
  return report(snapshot, *written_down, written_down->value, false);
}

std::optional<NanOrigin> in_backward(const GraphSnapshot& snapshot) {
  // A sum that is not finite stays so. Only if there is one is the sweep heard term by term.
  const auto is_sound = [](const Item& item) { return health_of(item.gradient) == Health::finite; };
  if (snapshot.obstacle.empty() && std::ranges::all_of(snapshot.items, is_sound)) return {};
  Id culprit = 0;
  Tensor spoilt;
  const GraphSnapshot heard(snapshot.result, GraphSnapshot::Sweeping::always,
                            [&](const Arrival& arrival) {
                              if (spoilt.defined() || health_of(arrival.total) == Health::finite)
                                return;
                              culprit = arrival.step;
                              spoilt = arrival.total;
                            });
  if (!spoilt.defined()) return {};
  return report(heard, heard.items[culprit], spoilt, true);
}

}  // namespace

std::optional<NanOrigin> nan_origin(const Tensor& y, Location where) {
  const Call call("nan_origin", where);
  const GraphSnapshot snapshot(y, GraphSnapshot::Sweeping::always);
  if (auto origin = in_forward(snapshot)) return origin;
  if (auto origin = in_backward(snapshot)) return origin;
  if (!snapshot.obstacle.empty()) {
    fail(
        "found nothing, but could not look everywhere: {}. Call it before backward() and before "
        "the optimizer's step",
        snapshot.obstacle);
  }
  return std::nullopt;
}

std::string to_string(const NanOrigin& origin) { return origin.message; }

}  // namespace gradus
