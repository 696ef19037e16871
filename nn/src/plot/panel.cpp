// Checking and keeping what a panel is given.
#include <algorithm>
#include <cmath>
#include <gradus/extend.hpp>
#include <gradus/plot.hpp>
#include <numeric>
#include <utility>

#include "plot/colors.hpp"

namespace gradus::plot {
namespace {

void require_interval(std::string_view name, const std::optional<Range>& range, bool log = false) {
  if (!range) return;
  const auto [low, high] = *range;
  if (!std::isfinite(low) || !std::isfinite(high) || low >= high) {
    extend::fail("{} must be finite and rising, but is [{}, {}]", name, low, high);
  }
  if (log && low <= 0) extend::fail("{} is on a log axis, so it cannot start at {}", name, low);
}

}  // namespace

Values::Values(const Tensor& tensor, Location where) {
  const extend::Call call("plot", where);
  if (std::ranges::count_if(tensor.shape(), [](std::int64_t size) { return size > 1; }) > 1) {
    extend::fail("a series is one row or column of numbers, but this tensor has shape {}",
                 tensor.shape());
  }
  numbers = tensor.to_vector<double>();
}

Panel::Panel(PanelOptions options, Location where) : content_{std::move(options)} {
  const extend::Call call("Panel", where);
  require_interval("the range of x", content_.options.x.range, content_.options.x.log);
  require_interval("the range of y", content_.options.y.range, content_.options.y.log);
}

Panel& Panel::add_series(Values x, Values y, bool joined, Style style) {
  if (x.numbers.size() != y.numbers.size()) {
    extend::fail("x has {} values and y has {}", x.numbers.size(), y.numbers.size());
  }
  if (!style.color)
    style.color = static_cast<Color>(content_.series.size() % detail::colors::count);
  content_.series.push_back({std::move(x.numbers), std::move(y.numbers), joined, std::move(style)});
  return *this;
}

Panel& Panel::line(Values x, Values y, Style style, Location where) {
  const extend::Call call("line", where);
  return add_series(std::move(x), std::move(y), true, std::move(style));
}

Panel& Panel::line(Values y, Style style, Location where) {
  std::vector<double> x(y.numbers.size());
  std::iota(x.begin(), x.end(), 0.0);
  return line(x, std::move(y), std::move(style), where);
}

Panel& Panel::scatter(Values x, Values y, Style style, Location where) {
  const extend::Call call("scatter", where);
  return add_series(std::move(x), std::move(y), false, std::move(style));
}

Panel& Panel::note(double x, double y, std::string text) {
  content_.notes.push_back({x, y, std::move(text)});
  return *this;
}

Panel& Panel::heat_map(const Tensor& grid, HeatMapOptions options, Location where) {
  const extend::Call call("heat_map", where);
  const Shape shape = grid.shape();
  if (shape.rank() != 2) extend::fail("the grid must be [rows, columns], but is {}", shape);
  if (content_.heat_map) extend::fail("this panel has one already, which a second would hide");
  if (content_.options.x.log || content_.options.y.log) {
    extend::fail("its cells are evenly spaced, so it cannot go on a log axis");
  }
  if (options.levels < 2 || options.levels > 256) {
    extend::fail("levels must be from 2 to 256, but is {}", options.levels);
  }
  if (!std::isfinite(options.center.value_or(0))) extend::fail("center must be finite");
  require_interval("x", options.x);
  require_interval("y", options.y);
  require_interval("range", options.range);
  content_.heat_map = {grid.to_vector<double>(), shape[0], shape[1], std::move(options)};
  return *this;
}

}  // namespace gradus::plot
