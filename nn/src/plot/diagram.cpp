// Drawing layers of neurons, and the weights between them.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <gradus/extend.hpp>
#include <gradus/nn/diagram.hpp>
#include <gradus/text_files.hpp>

#include "plot/neuron_layers.hpp"
#include "plot/svg.hpp"

namespace gradus::nn {
namespace {

using detail::Font, detail::NeuronLayer, detail::Point, detail::Svg;
namespace colors = detail::colors;

constexpr double side_room = 110, top_room = 84, caption_room = 78, key_room = 44;
constexpr double least_width = 600;
constexpr std::int64_t widest_with_numbers = 4;
constexpr Font caption_font = {.size = 15, .color = colors::faint_ink};

// Such as "1 input" and "235,146 parameters".
std::string counted(std::int64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (auto end = std::ssize(digits) - 3; end > 0; end -= 3) digits.insert(end, 1, ',');
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string weight_text(double weight) {
  // Two decimals, with no zeros at the end, unless that would hide a weight altogether.
  const double size = std::abs(weight);
  return detail::signed_text(weight, size < 0.1 ? "{:.1g}" : size < 1 ? "{:.2g}" : "{:.3g}");
}

class Diagram {
 public:
  Diagram(const Module& model, const DiagramOptions& options);

  [[nodiscard]] std::string draw() const;

 private:
  struct Neuron {
    std::int64_t index;
    Point center;
  };

  struct Edge {
    Point from, to;
    double weight;
    double label_at;  // how far along it the number goes
  };

  [[nodiscard]] double column_x(std::size_t layer) const;
  [[nodiscard]] std::vector<Neuron> shown_neurons(std::size_t layer) const;
  [[nodiscard]] std::vector<Edge> shown_edges() const;
  void draw_heading(Svg& svg) const;
  void draw_weights(Svg& svg) const;
  void draw_neurons(Svg& svg, std::size_t layer) const;
  void draw_caption(Svg& svg, std::size_t layer) const;

  std::vector<NeuronLayer> layers_;
  std::int64_t parameter_count_, max_neurons_;
  std::string title_;
  bool with_numbers_ = false;
  double radius_ = 0;
  Point pitch_;        // from one neuron to the next, across and down
  double bottom_ = 0;  // of the tallest column
  Point size_;
};

Diagram::Diagram(const Module& model, const DiagramOptions& options)
    : layers_(detail::neuron_layers(model)),
      parameter_count_(model.parameter_count()),
      max_neurons_(options.max_neurons),
      title_(options.title) {
  std::vector<std::int64_t> widths;
  for (const NeuronLayer& layer : layers_) widths.push_back(layer.width);
  if (title_.empty()) title_ = fmt::format("{} network", fmt::join(widths, "-"));

  const std::int64_t tallest = std::min(std::ranges::max(widths), max_neurons_);
  with_numbers_ = std::ranges::max(widths) <= std::min(widest_with_numbers, max_neurons_);
  radius_ = with_numbers_ ? 27 : 14;
  pitch_ = !with_numbers_                  ? Point{240, 42}
           : tallest < widest_with_numbers ? Point{300, 110}
                                           : Point{380, 140};
  bottom_ = top_room + pitch_.y * static_cast<double>(tallest);
  size_ = {std::max({2 * side_room + pitch_.x * static_cast<double>(layers_.size() - 1),
                     least_width, detail::text_width(title_, detail::heading_font) + 40}),
           bottom_ + caption_room + key_room};
}

double Diagram::column_x(std::size_t layer) const {
  const double middle = static_cast<double>(layers_.size() - 1) / 2;
  return size_.x / 2 + pitch_.x * (static_cast<double>(layer) - middle);
}

std::vector<Diagram::Neuron> Diagram::shown_neurons(std::size_t layer) const {
  const std::int64_t width = layers_[layer].width;
  const bool elided = width > max_neurons_;
  // An odd number of places leaves the middle one for the dots.
  const std::int64_t places = elided ? (max_neurons_ - 1) | 1 : width;
  std::vector<Neuron> neurons;
  for (std::int64_t place = 0; place < places; ++place) {
    if (elided && place == places / 2) continue;
    const double below_middle = static_cast<double>(2 * place + 1 - places) / 2;
    neurons.push_back({place < places / 2 ? place : width - (places - place),
                       {column_x(layer), (top_room + bottom_) / 2 + pitch_.y * below_middle}});
  }
  return neurons;
}

std::vector<Diagram::Edge> Diagram::shown_edges() const {
  std::vector<Edge> edges;
  for (std::size_t layer = 1; layer < layers_.size(); ++layer) {
    // At 1 / (n + 1) of the way to n neurons, no two edges have crossed yet.
    const double label_at =
        1 / static_cast<double>(std::max<std::int64_t>(layers_[layer].width, 2) + 1);
    const std::vector<Neuron> sources = shown_neurons(layer - 1);
    for (const Neuron& to : shown_neurons(layer)) {
      const double* weights = layers_[layer].weights.data() + to.index * layers_[layer - 1].width;
      for (const Neuron& from : sources) {
        edges.push_back({from.center, to.center, weights[from.index], label_at});
      }
    }
  }
  return edges;
}

void Diagram::draw_heading(Svg& svg) const {
  std::int64_t neurons = 0;
  for (std::size_t layer = 1; layer < layers_.size(); ++layer) neurons += layers_[layer].width;
  svg.text({size_.x / 2, 28}, title_, detail::heading_font);
  svg.text({size_.x / 2, 58},
           fmt::format("{}, {}, {}", counted(layers_[0].width, "input"), counted(neurons, "neuron"),
                       counted(parameter_count_, "parameter")),
           {.size = 17});
}

void Diagram::draw_weights(Svg& svg) const {
  const std::vector<Edge> edges = shown_edges();
  double largest = 0;
  for (const Edge& edge : edges) {
    if (std::isfinite(edge.weight)) largest = std::max(largest, std::abs(edge.weight));
  }
  const auto draw_edge = [&](Point from, Point to, double weight) {
    if (!std::isfinite(weight)) return svg.line(from, to, colors::ink, 4);
    if (weight == 0) return svg.line(from, to, colors::grid);
    const double strength = std::abs(weight) / largest;
    svg.line(from, to, colors::shade(std::copysign(0.3 + 0.7 * strength, weight)),
             0.7 + (with_numbers_ ? 3.3 : 1.8) * strength);
  };
  for (const Edge& edge : edges) draw_edge(edge.from, edge.to, edge.weight);
  if (with_numbers_) {
    for (const auto& [from, to, weight, along] : edges) {
      svg.text({std::lerp(from.x, to.x, along), std::lerp(from.y, to.y, along)},
               weight_text(weight), {.size = 14, .backed = true});
    }
  }

  // The key: an edge at each end of the scale.
  Font font = caption_font;
  font.anchor = "start";
  const double y = size_.y - key_room / 2;
  double x = size_.x / 2 - (with_numbers_ ? 245 : 150);
  for (const double weight : {-largest, largest}) {
    draw_edge({x, y}, {x + 30, y}, weight);
    svg.text({x + 38, y}, "weight " + detail::signed_text(weight, "{:+.3g}"), font);
    x += 160;
  }
  if (with_numbers_) svg.text({x, y}, "biases inside the neurons", font);
}

void Diagram::draw_neurons(Svg& svg, std::size_t layer) const {
  const std::vector<double>& biases = layers_[layer].biases;
  for (const auto& [index, center] : shown_neurons(layer)) {
    svg.circle(center, radius_, layer == 0 ? colors::grid : "white", colors::ink);
    if (!with_numbers_) continue;
    constexpr std::array<const char*, widest_with_numbers> inputs = {"x₁", "x₂", "x₃", "x₄"};
    if (layer == 0) svg.text(center, inputs.at(index), {.size = 18});
    if (!biases.empty()) svg.text(center, weight_text(biases[index]), {.size = 14});
  }
  if (layers_[layer].width <= max_neurons_) return;
  for (const double offset : {-10, 0, 10}) {
    svg.circle({column_x(layer), (top_room + bottom_) / 2 + offset}, 2.5, colors::ink);
  }
}

void Diagram::draw_caption(Svg& svg, std::size_t layer) const {
  const auto& [width, weights, biases, activation] = layers_[layer];
  const double x = column_x(layer);
  std::string role = layer == 0 ? "input" : layer + 1 == layers_.size() ? "output" : "hidden";
  if (!activation.empty()) role += ": " + activation;
  svg.text({x, bottom_ + 18}, role, {.size = 17, .bold = true});
  svg.text({x, bottom_ + 42}, counted(width, layer == 0 ? "value" : "neuron"));
  if (layer == 0) return;
  svg.text({x, bottom_ + 64},
           counted(std::ssize(weights), "weight") + " + " + counted(std::ssize(biases), "bias"),
           caption_font);
}

std::string Diagram::draw() const {
  Svg svg;
  draw_heading(svg);
  draw_weights(svg);
  for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
    draw_neurons(svg, layer);
    draw_caption(svg, layer);
  }
  return svg.document(size_, title_);
}

}  // namespace

std::string to_svg(const Module& model, const DiagramOptions& options, Location where) {
  const extend::Call call("to_svg", where);
  if (options.max_neurons < 3) {
    extend::fail("max_neurons must be at least 3, but is {}", options.max_neurons);
  }
  return Diagram(model, options).draw();
}

void write_svg(const Module& model, const std::filesystem::path& path,
               const DiagramOptions& options, Location where) {
  const extend::Call call("write_svg", where);
  extend::write_file(path, to_svg(model, options));
}

}  // namespace gradus::nn
