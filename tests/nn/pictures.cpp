// Plots, networks drawn as neurons, and modules in the picture of a graph.
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <gradus/nn.hpp>
#include <gradus/plot.hpp>
#include <iterator>
#include <limits>
#include <string>
#include <vector>

#include "support/check.hpp"

using namespace gradus;
using namespace gradus::test;

namespace {

using Texts = std::vector<std::string>;

// What stands between each `opening` and the next `closing`.
Texts between(std::string_view text, std::string_view opening, std::string_view closing) {
  Texts found;
  for (auto at = text.find(opening); at != std::string_view::npos; at = text.find(opening, at)) {
    at += opening.size();
    found.emplace_back(text.substr(at, text.find(closing, at) - at));
  }
  return found;
}

// The words in a picture, in the order of their drawing, with a bar on each side of each.
std::string words_in(std::string_view svg) {
  std::string words = "|";
  for (const std::string& element : between(svg, "<text ", "</text>")) {
    words += element.substr(element.find('>') + 1) + '|';
  }
  return words;
}

Texts paths_in(const plot::Panel& panel) { return between(plot::to_svg({panel}), " d=\"", "\""); }

bool has_only_finite_numbers(const std::string& svg) {
  return !contains(svg, {"nan"}) && !contains(svg, {"inf"});
}

// The frame is 380 by 280 pixels, so that a unit is 38 across and 28 up.
plot::Panel ten_by_ten() {
  return plot::Panel({.x = {.range = {{0, 10}}}, .y = {.range = {{0, 10}}}});
}

struct Scaled : nn::Module {
  nn::Sequential encoder = child("encoder", nn::Sequential(nn::Linear(2, 3), nn::Tanh{}));
  nn::Linear head = child("head", nn::Linear(3, 1));

  Tensor forward(const Tensor& x) const override { return 2 * head(encoder(x)); }
};

}  // namespace

TEST_CASE("a plot puts each point where its axes say") {
  CHECK(paths_in(ten_by_ten().line({0, 5, 10}, {0, 10, 5})) ==
        Texts{"M0.0 280.0L0.0 280.0 190.0 0.0 380.0 140.0"});
  const Texts markers = paths_in(ten_by_ten().scatter({1, 2}, {1, 9}));
  REQUIRE(markers.size() == 2);
  CHECK(markers[0].starts_with("M38.0 252.0m"));
  CHECK(markers[1].starts_with("M76.0 28.0m"));

  plot::Panel logarithmic(
      {.x = {.log = true, .range = {{1, 1e4}}}, .y = {.log = true, .range = {{1e-4, 1}}}});
  logarithmic.line({10, 100}, {1e-3, 1e-2});
  CHECK(paths_in(logarithmic) == Texts{"M95.0 210.0L95.0 210.0 190.0 140.0"});
  CHECK(contains(words_in(plot::to_svg({logarithmic})), {"|10⁰|10¹|10²|10³|10⁴|10⁻⁴|10⁻³|"}));
}

TEST_CASE("a plot takes tensors, vectors and braces alike") {
  const Texts want = paths_in(ten_by_ten().line({0, 1, 2}, {3, 1, 4}));
  CHECK(paths_in(ten_by_ten().line(arange(3), variable(tensor({{3}, {1}, {4}})))) == want);
  CHECK(paths_in(ten_by_ten().line(std::vector{0.F, 1.F, 2.F}, std::vector{3, 1, 4})) == want);
  CHECK(paths_in(ten_by_ten().line({3, 1, 4})) == want);
}

TEST_CASE("an axis fits the data, and is marked at round numbers") {
  const auto words = [](const plot::Values& y, bool log = false) {
    return words_in(plot::to_svg({plot::Panel({.y = {.log = log}}).line(y)}));
  };
  CHECK(words({-0.31, 0.29}) == "|0|1|−0.3|−0.2|−0.1|0.0|0.1|0.2|0.3|");
  CHECK(contains(words({1000.001, 1000.004}), {"|1000.0010|1000.0015|"}));
  CHECK(contains(words({0, 3e-9}), {"|0|5e-10|1e-09|1.5e-09|"}));
  CHECK(contains(words({0.09, 1.1}, true), {"|0.1|0.2|0.5|1|"}));
  CHECK(contains(words({5, 5}), {"|5|"}));
}

TEST_CASE("a point that an axis cannot show breaks its line") {
  const Texts broken = {"M0.0 252.0L0.0 252.0M76.0 224.0L76.0 224.0 114.0 196.0"};
  CHECK(paths_in(ten_by_ten().line({1, not_a_number, 2, 3})) == broken);
  CHECK(paths_in(ten_by_ten().line({1, -infinity, 2, 3})) == broken);
  CHECK(paths_in(ten_by_ten().scatter({1, not_a_number, 3}, {1, 2, infinity})).size() == 1);
  CHECK(paths_in(plot::Panel({.y = {.log = true}}).scatter({1, 2, 3}, {0, -1, 5})).size() == 1);
}

TEST_CASE("empty, constant and extreme data still give a picture") {
  constexpr double most = std::numeric_limits<double>::max();
  constexpr double least = std::numeric_limits<double>::denorm_min();
  const std::vector<std::vector<double>> cases = {{},
                                                  {not_a_number, infinity},
                                                  {0},
                                                  {7, 7},
                                                  {1, std::nextafter(1.0, 2.0)},
                                                  {-most, most},
                                                  {most},
                                                  {least, 2 * least},
                                                  {least, most},
                                                  {1e15, 1e15 + 2000}};
  for (const std::vector<double>& values : cases) {
    const Tensor grid = from_span(values, {1, values.size()});
    const std::string svg =
        plot::to_svg({plot::Panel().line(values, values),
                      plot::Panel({.x = {.log = true}}).scatter(values, values),
                      plot::Panel().heat_map(grid), plot::Panel().heat_map(grid, {.center = 1})});
    INFO(to_string(grid));
    CHECK(has_only_finite_numbers(svg));
    CHECK(bool(contains(svg, {"no data"})) ==
          (values.empty() || !(values.back() > 0) || std::isnan(values[0])));
  }
}

TEST_CASE("a long line is thinned to what the eye can see") {
  const Tensor x = linspace(0, 1, 100000);
  CHECK(plot::to_svg({plot::Panel().line(x, square(x))}).size() < 20000);
}

TEST_CASE("a heat map shades equal cells alike, and NaN grey") {
  plot::Panel panel;
  panel.heat_map(tensor({{0, 0, 1}, {not_a_number, 1, infinity}}), {.levels = 2});
  CHECK(paths_in(panel) == Texts{"M0 0h2", "M2 0h1M1 1h2", "M0 1h1"});
  CHECK(contains(plot::to_svg({panel}), {R"(stroke="#9aa1ab" d="M0 1h1")"}));

  // A matrix runs down from the top, and a function of the plane up from the bottom.
  CHECK(contains(plot::to_svg({plot::Panel().heat_map(eye(2))}), {"(0.0 0.0) scale(190 140)"}));
  CHECK(contains(plot::to_svg({plot::Panel().heat_map(eye(2), {.y = {{0, 1}}})}),
                 {"(0.0 280.0) scale(190 -140)"}));

  const std::string centred =
      plot::to_svg({plot::Panel().heat_map(tensor({{-1, 4}}), {.center = 0})});
  CHECK(contains(words_in(centred), {"|−4|−3|−2|−1|0|1|2|3|4|"}));
}

TEST_CASE("the legend lists the series with labels, each in its own colour") {
  plot::Panel panel = ten_by_ten();
  panel.line({1, 2}, {.label = "first"}).line({2, 3}).line({3, 4}, {.label = "third"});
  const std::string svg = plot::to_svg({panel});
  CHECK(words_in(svg).ends_with("|10|first|third|"));
  for (const auto& [color, uses] : {std::pair("#0072b2", 2U), {"#d55e00", 1U}, {"#009e73", 2U}}) {
    CHECK(between(svg, color, "\"").size() == uses);
  }
}

TEST_CASE("panels fill rows of the length asked for") {
  const auto corners = [](int columns) {
    const std::string svg = plot::to_svg(std::vector(3, ten_by_ten()), {.columns = columns});
    std::vector<std::pair<int, int>> found;
    for (const std::string& corner : between(svg, "translate(", ")")) {
      found.emplace_back(std::stoi(corner), std::stoi(corner.substr(corner.find(' '))));
    }
    return found;
  };
  const auto row = corners(3), grid = corners(2);
  CHECK(row[2].first > row[1].first + 380);
  CHECK(row[2].second == row[0].second);
  CHECK(grid[2].first == grid[0].first);
  CHECK(grid[2].second > grid[0].second + 280);
}

TEST_CASE("a user's words stay text in a picture") {
  const std::string words = "</svg><script>\"{}&", escaped = "&lt;/svg&gt;&lt;script&gt;";
  plot::Panel panel({.title = words, .x = {words}, .y = {words}});
  panel.heat_map(eye(2), {.label = words}).line({0, 1}, {.label = words}).note(0, 1, words);
  const std::string figure = plot::to_svg({panel}, {.title = words});
  CHECK(between(words_in(figure), escaped, "|").size() == 7);
  for (const std::string& svg : {figure, nn::to_svg(nn::Linear(1, 1), {.title = words})}) {
    CHECK_FALSE(contains(svg, {"<script"}));
    CHECK_FALSE(contains(svg, {"\"{}&"}));
  }
}

TEST_CASE("a plot refuses what it cannot draw") {
  plot::Panel panel;
  CHECK_ERROR(panel.line({1, 2}, {1, 2, 3}), "line", "x has 2", "y has 3", "pictures.cpp");
  CHECK_ERROR(panel.scatter(eye(2), ones({4})), "[2, 2]", "pictures.cpp");
  CHECK_ERROR(panel.heat_map(ones({4})), "heat_map", "[4]");
  CHECK_ERROR(panel.heat_map(eye(2), {.levels = 1}), "levels");
  CHECK_ERROR(panel.heat_map(eye(2), {.center = not_a_number}), "center");
  CHECK_ERROR(panel.heat_map(eye(2)).heat_map(eye(2)), "already");
  CHECK_ERROR(plot::Panel({.y = {.log = true}}).heat_map(eye(2)), "log axis");
  CHECK_ERROR(plot::Panel({.x = {.range = {{2, 1}}}}), "range of x", "[2, 1]");
  CHECK_ERROR(plot::Panel({.y = {.log = true, .range = {{0, 1}}}}), "range of y", "log axis");
  CHECK_ERROR(plot::to_svg({}), "at least one panel");
  CHECK_ERROR(plot::to_svg({panel}, {.columns = 0}), "columns");
}

TEST_CASE("write_svg writes what to_svg returns") {
  const auto path = std::filesystem::temp_directory_path() / fmt::format("gradus-{}.svg", getpid());
  const auto written = [&] {
    std::ifstream file(path);
    return std::string(std::istreambuf_iterator<char>(file), {});
  };
  const plot::Panel panel = ten_by_ten().line({1, 2});
  plot::write_svg({panel}, path);
  CHECK(written() == plot::to_svg({panel}));
  const nn::MLP model({2, 2, 2});
  nn::write_svg(model, path);
  CHECK(written() == nn::to_svg(model));
  CHECK_ERROR(plot::write_svg({panel}, path / "inside.svg"), "write_svg", "inside.svg");
  std::filesystem::remove(path);
}

TEST_CASE("a network's picture has its neurons, its weights and their counts") {
  const std::string svg = nn::to_svg(nn::MLP({3, 4, 2}, nn::Tanh{}));
  CHECK(contains(words_in(svg), {"|3-4-2 network|3 inputs, 6 neurons, 26 parameters|",
                                 "|hidden: Tanh|4 neurons|12 weights + 4 biases|",
                                 "|output|2 neurons|8 weights + 2 biases|"}));
  CHECK(between(svg, "<circle", ">").size() == 3 + 4 + 2);
  CHECK(between(svg, "<line", ">").size() == 12 + 8 + 2);  // the key has two
}

TEST_CASE("an edge's colour gives its weight's sign, and its width the size") {
  const nn::Linear layer(4, 1);
  layer.weight.assign(tensor({{2, -2, 0.5, not_a_number}}));
  layer.bias.assign(-0.25);
  const std::string svg = nn::to_svg(layer);
  const Texts edges = between(svg, "<line", ">");
  CHECK(contains(edges[0], {"#0072b2", "width=\"4\""}));
  CHECK(contains(edges[1], {"#d55e00", "width=\"4\""}));
  CHECK(contains(edges[2], {"width=\"1.5\""}));
  CHECK(contains(edges[3], {"#1c2430"}));
  CHECK(contains(words_in(svg), {"|2|−2|0.5|nan|", "|−0.25|", "4 weights + 1 bias|"}));

  layer.weight.assign(0);
  CHECK(has_only_finite_numbers(nn::to_svg(layer)));
}

TEST_CASE("a wide layer shows its first and last neurons, and its true size") {
  const std::string svg = nn::to_svg(nn::MLP({784, 256, 128, 10}));
  CHECK(contains(words_in(svg), {"784 inputs, 394 neurons, 235,146 parameters", "|256 neurons|",
                                 "|200,704 weights + 256 biases|"}));
  CHECK(between(svg, "<line", ">").size() == 8 * 8 + 8 * 8 + 8 * 10 + 2);
  CHECK(between(svg, "r=\"2.5\"", ">").size() == 9);  // three dots in each of three layers

  const nn::Linear layer(100, 1);
  layer.weight.assign(reshape(arange(100) - 50, {1, 100}));
  const std::string ends = nn::to_svg(layer, {.max_neurons = 3});
  CHECK(between(ends, "<line", ">").size() == 2 + 2);
  CHECK(contains(between(ends, "<line", ">")[0], {"#d55e00"}));
  CHECK(contains(words_in(ends), {"weight +50"}));
}

TEST_CASE("any Sequential of Linear layers and activations is drawn, and nothing else") {
  const nn::Sequential nested(nn::MLP({2, 5, 3}), nn::Linear(3, 1, {.bias = false}), nn::Sigmoid{});
  CHECK(contains(words_in(nn::to_svg(nested)),
                 {"2-5-3-1 network", "|output: Sigmoid|1 neuron|3 weights + 0 biases|"}));

  CHECK_ERROR(nn::to_svg(Scaled()), "the model is Scaled", "render", "pictures.cpp");
  CHECK_ERROR(nn::to_svg(nn::Sequential(nn::ReLU{}, nn::Sequential(nn::Tanh{}, Scaled()))),
              "module 1.1 is Scaled");
  CHECK_ERROR(nn::to_svg(nn::Sequential(nn::Linear(2, 3), nn::Linear(4, 1))), "Linear(4, 1)",
              "3 neurons");
  CHECK_ERROR(nn::to_svg(nn::Sequential(nn::ReLU{})), "no Linear");
  CHECK_ERROR(nn::to_svg(nested, {.max_neurons = 2}), "max_neurons");
}

TEST_CASE("modules are clusters in the picture of a graph") {
  const Scaled model;
  const std::string dot = to_dot(nn::mse_loss(model(ones({4, 2})), zeros({4, 1})));
  // The clusters nest as the modules do, and each holds its own parameters and ops.
  const Texts clusters = between(dot, "subgraph cluster", "}");
  REQUIRE(clusters.size() == 4);
  CHECK(contains(clusters[0], {">encoder ", "subgraph cluster"}));
  CHECK(contains(clusters[1], {">encoder.0 ", "encoder.0.weight", "encoder.0.bias", "linear"}));
  CHECK(contains(clusters[2], {">encoder.1 ", "tanh"}));
  CHECK(contains(clusters[3], {">head ", "head.weight", "linear"}));
  CHECK(contains(dot, {"square"}));
  for (const std::string& cluster : clusters) CHECK_FALSE(contains(cluster, {"square"}));
}
