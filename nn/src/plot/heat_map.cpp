// Drawing a matrix as shaded cells, and the colour bar that explains them.
#include "plot/heat_map.hpp"

namespace gradus::detail {
namespace {

constexpr double bar_gap = 12, bar_width = 14, bar_label_room = 24;

// Short of full colour, so that a line or a marker of that colour still shows on top.
constexpr double deepest_shade = 0.66;

Scale shade_scale(const plot::Panel::HeatMap& map) {
  const auto& [label, x, y, range, center, levels] = map.options;
  if (range) return {{range->low, range->high}, {}};
  std::vector<double> values = map.values;
  if (center) {
    for (const double value : map.values) values.push_back(*center + (*center - value));
  }
  return {values, {}};
}

plot::Range cell_edges(const std::optional<plot::Range>& centers, std::int64_t count) {
  const auto cells = static_cast<double>(std::max<std::int64_t>(count, 1));
  if (!centers) return {-0.5, cells - 0.5};
  const double half = cells > 1 ? (centers->high / 2 - centers->low / 2) / (cells - 1) : 0;
  return {centers->low - half, centers->high + half};
}

}  // namespace

HeatMapDrawing::HeatMapDrawing(const plot::Panel::HeatMap& map)
    : map_(map), shades_(shade_scale(map)) {}

plot::Range HeatMapDrawing::x_edges() const { return cell_edges(map_.options.x, map_.columns); }
plot::Range HeatMapDrawing::y_edges() const { return cell_edges(map_.options.y, map_.rows); }

int HeatMapDrawing::level_of(double value) const {
  const int levels = map_.options.levels;
  if (std::isnan(value)) return levels;
  const double along = std::isinf(value) ? value : shades_.fraction(value);
  return static_cast<int>(std::clamp(along * levels, 0.0, levels - 1.0));
}

std::string HeatMapDrawing::level_color(int level) const {
  const auto& options = map_.options;
  if (level == options.levels) return std::string(colors::missing);
  const double along = (level + 0.5) / options.levels;
  const double white = options.center ? std::clamp(shades_.fraction(*options.center), 0.0, 1.0) : 0;
  return colors::shade(deepest_shade * (along - white) / std::max(white, 1 - white));
}

void HeatMapDrawing::draw_cells(Svg& svg, const Frame& frame) const {
  const Point first = frame.place(x_edges().low, y_edges().low);
  const Point last = frame.place(x_edges().high, y_edges().high);
  if (map_.values.empty() || !is_placed(first) || !is_placed(last)) return;

  // One path for each shade, in which a run of equal cells is one stroke, a cell thick.
  std::vector<std::string> paths(map_.options.levels + 1);
  for (std::int64_t row = 0; row < map_.rows; ++row) {
    const double* cells = map_.values.data() + row * map_.columns;
    for (std::int64_t start = 0, stop = 0; start < map_.columns; start = stop) {
      const int level = level_of(cells[start]);
      while (stop < map_.columns && level_of(cells[stop]) == level) ++stop;
      paths[level] += fmt::format("M{} {}h{}", start, row, stop - start);
    }
  }
  svg.add(R"svg(<g transform="translate({:.1f} {:.1f}) scale({:g} {:g}) translate(0 0.5)" )svg"
          R"(shape-rendering="crispEdges">)",
          first.x, first.y, (last.x - first.x) / static_cast<double>(map_.columns),
          (last.y - first.y) / static_cast<double>(map_.rows));
  for (int level = 0; level < std::ssize(paths); ++level) {
    if (paths[level].empty()) continue;
    svg.add(R"(<path stroke="{}" d="{}"/>)", level_color(level), paths[level]);
  }
  svg.add("</g>");
}

double HeatMapDrawing::bar_room() const {
  return bar_gap + bar_width + 6 + labels_width(shades_) +
         (map_.options.label.empty() ? 0 : bar_label_room);
}

void HeatMapDrawing::draw_bar(Svg& svg, const Frame& frame) const {
  const double left = frame.size.x + bar_gap, height = frame.size.y;
  // Each shade reaches to the top and the next covers it, which leaves no seams.
  const int levels = map_.options.levels;
  for (int level = 0; level < levels; ++level) {
    svg.rectangle({left, 0}, {bar_width, height * (levels - level) / levels}, level_color(level));
  }
  svg.rectangle({left, 0}, {bar_width, height}, "none", colors::frame);

  Font font = tick_font;
  font.anchor = "start";
  for (const auto& [fraction, label] : shades_.ticks()) {
    svg.text({left + bar_width + 6, height * (1 - fraction)}, label, font);
  }
  svg.text({frame.size.x + bar_room() - 8, height / 2}, map_.options.label, {.upward = true});
}

}  // namespace gradus::detail
