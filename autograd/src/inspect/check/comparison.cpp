// Chooses which slopes to measure, and moves the parameters to measure them.
#include "inspect/check/comparison.hpp"

#include <cmath>
#include <gradus/create.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/reduce.hpp>
#include <limits>

#include "base/random_bits.hpp"

namespace gradus::detail {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
constexpr Change undefined{std::numeric_limits<double>::quiet_NaN(), 0};

// Each element costs a dozen evaluations or more, so only this many get a slope of their own.
constexpr std::size_t most_elements = 500;
constexpr std::size_t always_by_element = 16;
constexpr int directions_per_group = 3;

// With more parameters than this, neighbours share their directions, so that the time stays linear.
constexpr std::size_t most_groups = 100;

}  // namespace

Comparison::Comparison(Sandbox& sandbox) : sandbox_(sandbox) {
  for (const Tensor& stand_in : sandbox.stand_ins())
    values_.push_back(stand_in.to_vector<double>());
  std::vector<Application> values;
  const Tensor result = sandbox.run(&values);
  outputs_ = result.to_vector<double>();
  for (const double output : outputs_) {
    // A lone output needs no weight, and its slopes then read as they are.
    weights_.push_back(!std::isfinite(output) ? 0 : outputs_.size() == 1 ? 1 : random_weight());
    has_nan_ = has_nan_ || std::isnan(output);
  }
  moved_.resize(outputs_.size());
  const auto note_size = [this](const Tensor& value, const Tensor& gradient) {
    const Tensor terms = abs(gradient * value);
    inner_size_ = std::max(inner_size_, sum(where(isfinite(terms), terms, 0)).item());
  };
  gradients_ = sandbox.gradients(result, from_span(weights_, result.shape()), note_size);
  is_repeatable_ =
      std::ranges::equal(outputs_, sandbox.run().to_vector<double>(),
                         [](double a, double b) { return a == b || std::isnan(a + b); });
}

bool Comparison::has_outputs() const {
  return std::ranges::any_of(weights_, [](double weight) { return weight != 0; });
}

// Between 1/2 and 3/2 in size, so that nothing is all but left out.
double Comparison::random_weight() {
  const std::uint64_t bits = random_bits(1, draws_++);
  const double size = 0.5 + static_cast<double>(bits >> 11U) * 0x1p-53;
  return (bits & 1U) != 0 ? size : -size;
}

Comparison::Group Comparison::group_of(std::size_t first, std::size_t count) const {
  Group group{first, count, {}, {}};
  for (std::size_t i = first; i < first + count; ++i) {
    group.values.insert(group.values.end(), values_[i].begin(), values_[i].end());
    group.gradients.insert(group.gradients.end(), gradients_[i].begin(), gradients_[i].end());
  }
  return group;
}

// `sensitivity` is how far the sum moves if the moved elements are each off by their own size.
Change Comparison::change_at(const Group& group, std::span<const double> values,
                             double sensitivity) {
  const auto stand_ins = std::span(sandbox_.stand_ins()).subspan(group.first, group.count);
  std::vector<Tensor> originals;
  for (const Tensor& stand_in : stand_ins) {
    originals.push_back(detach(stand_in));
    stand_in.assign(from_span(values.first(stand_in.numel()), stand_in.shape()));
    values = values.subspan(stand_in.numel());
  }
  std::vector<double> outputs;
  try {
    outputs = sandbox_.run().to_vector<double>();
  } catch (const Error&) {
    outputs.clear();  // the step left the function's domain
  }
  for (std::size_t i = 0; i < group.count; ++i) stand_ins[i].assign(originals[i]);
  if (outputs.size() != outputs_.size()) return undefined;

  // Outputs that did not move add no rounding error, however large they are.
  double amount = 0;
  double moved_size = 0;
  double largest = inner_size_;
  for (std::size_t j = 0; j < outputs.size(); ++j) {
    if (weights_[j] == 0) continue;
    largest = std::max(largest, std::abs(outputs_[j]));
    if (outputs[j] == outputs_[j]) continue;
    moved_[j] = true;
    amount += weights_[j] * (outputs[j] - outputs_[j]);
    moved_size += std::abs(outputs[j]) + std::abs(outputs_[j]);
  }
  if (!std::isfinite(sensitivity)) sensitivity = 0;
  return {amount, epsilon * ((moved_size > 0 ? moved_size : largest) + sensitivity)};
}

SlopeFinding Comparison::compare_element(std::size_t parameter, Index element) {
  const Group alone = group_of(parameter, 1);
  std::vector<double> values = alone.values;
  const double value = values[element];
  const double claimed = gradients_[parameter][element];
  // An infinite input, such as a masked logit, stays where it is under any step.
  if (std::isinf(value) && claimed == 0) return {parameter, element, value, {Slope::agrees}};
  const auto change = [&](double t) {
    values[element] = value + t;
    return change_at(alone, values, std::abs(claimed * value));
  };
  moved_.assign(moved_.size(), false);
  Slope slope = measure_slope(change, claimed, value);
  const auto moved = std::ranges::count(moved_, true);
  if (moved == 1) {
    // The slope of the one output that moved means more to a reader than a random multiple of it.
    const double weight = weights_[std::find(moved_.begin(), moved_.end(), true) - moved_.begin()];
    for (double* each : {&slope.claimed, &slope.measured, &slope.left, &slope.right})
      *each /= weight;
    slope.error /= std::abs(weight);
  }
  return {parameter, element, value, slope, moved > 1};
}

Change Comparison::change_along(const Group& group, const Direction& direction, double t) {
  std::vector<double> values = group.values;
  double squares = 0;  // the elements' rounding errors are independent
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (direction[i] == 0) continue;
    squares += std::pow(group.gradients[i] * values[i], 2);
    values[i] += t * direction[i];
  }
  return change_at(group, values, std::sqrt(squares));
}

double Comparison::claim_along(const Group& group, const Direction& direction) {
  long double total = 0;
  for (std::size_t i = 0; i < direction.size(); ++i) {
    if (direction[i] != 0) total += direction[i] * group.gradients[i];
  }
  return static_cast<double>(total);
}

// A relative direction moves each element by a share of itself, and so never across zero.
Comparison::Direction Comparison::random_direction(const Group& group, bool relative) {
  Direction direction;
  for (const std::vector<double>& values : std::span(values_).subspan(group.first, group.count)) {
    double typical = 0;
    for (const double value : values) {
      if (std::isfinite(value)) typical += std::abs(value) / static_cast<double>(values.size());
    }
    const double least = relative ? 0 : typical > 0 ? typical : 1;
    for (const double value : values) {
      direction.push_back(std::isfinite(value) ? random_weight() * std::max(std::abs(value), least)
                                               : 0);
    }
  }
  return direction;
}

// Halves the direction again and again, keeping the half that misses by more.
SlopeFinding Comparison::compare_worst(const Group& group, const Direction& direction,
                                       double step) {
  auto begin = direction.begin();
  auto end = direction.end();
  const auto miss = [&](auto from, auto to) {
    Direction part(direction.size());
    std::copy(from, to, part.begin() + (from - direction.begin()));
    const double rise =
        change_along(group, part, step).amount - change_along(group, part, -step).amount;
    const double distance = std::abs(rise / (2 * step) - claim_along(group, part));
    return std::isnan(distance) ? std::numeric_limits<double>::infinity() : distance;
  };
  while (end - begin > 1) {
    const auto middle = begin + (end - begin) / 2;
    (miss(begin, middle) >= miss(middle, end) ? end : begin) = middle;
  }
  std::size_t parameter = group.first;
  Index element = begin - direction.begin();
  while (element >= std::ssize(values_[parameter])) element -= std::ssize(values_[parameter++]);
  return compare_element(parameter, element);
}

void Comparison::compare_directions(const Group& group, std::vector<SlopeFinding>& findings) {
  const std::size_t before = findings.size();
  const auto note = [&](const Slope& slope) {
    findings.push_back(
        {group.first, SlopeFinding::random_direction, 0, slope, false, group.count - 1});
  };
  for (int count = 0; count < directions_per_group; ++count) {
    const Direction direction = random_direction(group, count == 1);
    if (std::ranges::count(direction, 0.0) == std::ssize(direction)) continue;
    const Slope slope = measure_slope([&](double t) { return change_along(group, direction, t); },
                                      claim_along(group, direction), 1);
    if (slope.kind == Slope::differs) {
      const SlopeFinding worst = compare_worst(group, direction, slope.step);
      if (worst.slope.kind != Slope::agrees) return findings.push_back(worst);
    }
    if (slope.kind != Slope::unknown) note(slope);
  }
  if (findings.size() == before) note({});
}

std::vector<SlopeFinding> Comparison::compare_all() {
  std::size_t total = 0;
  for (const auto& values : values_) total += values.size();
  const std::size_t together = (values_.size() + most_groups - 1) / most_groups;
  std::vector<SlopeFinding> findings;
  for (std::size_t first = 0; first < values_.size(); first += together) {
    const Group group = group_of(first, std::min(together, values_.size() - first));
    if (total > most_elements && group.values.size() > always_by_element) {
      compare_directions(group, findings);
      continue;
    }
    for (std::size_t parameter = first; parameter < first + group.count; ++parameter) {
      for (Index element = 0; element < std::ssize(values_[parameter]); ++element) {
        findings.push_back(compare_element(parameter, element));
      }
    }
  }
  return findings;
}

}  // namespace gradus::detail
