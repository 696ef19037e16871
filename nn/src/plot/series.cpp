// Drawing lines and scatters, and their samples in a legend.
#include "plot/series.hpp"

#include <array>

namespace gradus::detail {
namespace {

plot::Color color_of(const plot::Style& style) { return style.color.value_or(plot::Color::blue); }

void draw_line(Svg& svg, const std::vector<Point>& points, const plot::Style& style) {
  std::string path;
  const Point* pen = nullptr;
  for (const Point& point : points) {
    if (!is_placed(point)) {
      pen = nullptr;
    } else if (pen == nullptr) {
      // A segment of no length shows as a dot, so that a point between two gaps is not lost.
      path += fmt::format("M{0:.1f} {1:.1f}L{0:.1f} {1:.1f}", point.x, point.y);
      pen = &point;
    } else if (std::hypot(point.x - pen->x, point.y - pen->y) > 0.5) {
      path += fmt::format(" {:.1f} {:.1f}", point.x, point.y);
      pen = &point;
    }
  }
  if (path.empty()) return;
  svg.add(R"(<path d="{}" fill="none" stroke="{}" stroke-width="2.5" stroke-linecap="round"{}/>)",
          path, colors::of(color_of(style)), style.dashed ? R"( stroke-dasharray="5 6")" : "");
}

// A circle, a square, a triangle or a diamond, as a path that starts from its centre.
std::string marker_outline(plot::Color color, double radius) {
  constexpr std::array outlines = {
      "m-{0:.1f} 0a{0:.1f} {0:.1f} 0 0 0 {1:.1f} 0a{0:.1f} {0:.1f} 0 0 0-{1:.1f} 0z",
      "m-{0:.1f}-{0:.1f}h{1:.1f}v{1:.1f}h-{1:.1f}z", "m0-{0:.1f}l{0:.1f} {1:.1f}h-{1:.1f}z",
      "m0-{0:.1f}l{0:.1f} {0:.1f}-{0:.1f} {0:.1f}-{0:.1f}-{0:.1f}z"};
  constexpr std::array scales = {1.0, 0.9, 1.1, 1.25};  // so that they look equally large
  const std::size_t shape = static_cast<std::size_t>(color) % outlines.size();
  const double half = std::round(10 * radius * scales[shape]) / 10;
  return fmt::format(fmt::runtime(outlines[shape]), half, 2 * half);
}

void draw_markers(Svg& svg, const std::vector<Point>& points, const plot::Style& style) {
  // The more there are, the smaller they get.
  const double radius = std::clamp(12 / std::pow(points.size() + 1, 0.25), 2.5, 7.5);
  const std::string outline = marker_outline(color_of(style), radius);
  svg.add(R"(<g fill="{}" stroke="white" stroke-width="{:.1f}">)", colors::of(color_of(style)),
          radius / 5);
  for (const Point& point : points) {
    if (is_placed(point)) svg.add(R"(<path d="M{:.1f} {:.1f}{}"/>)", point.x, point.y, outline);
  }
  svg.add("</g>");
}

}  // namespace

bool draw_series(Svg& svg, const Frame& frame, const plot::Panel::Series& series) {
  std::vector<Point> points;
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    points.push_back(frame.place(series.x[i], series.y[i]));
  }
  (series.joined ? draw_line : draw_markers)(svg, points, series.style);
  return std::ranges::any_of(points, is_placed);
}

void draw_sample(Svg& svg, Point left, const plot::Panel::Series& series) {
  if (series.joined) {
    draw_line(svg, {left, {left.x + sample_width, left.y}}, series.style);
  } else {
    draw_markers(svg, {{left.x + sample_width - 8, left.y}}, series.style);
  }
}

}  // namespace gradus::detail
