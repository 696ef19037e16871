// Drawing one panel: its axes, what lies between them, its title and its legend.
#include "plot/panel_drawing.hpp"

#include "plot/series.hpp"

namespace gradus::detail {
namespace {

using Content = plot::Panel::Content;

constexpr Point wide_frame = {380, 280}, square_frame = {280, 280};
constexpr Font panel_title_font = {.size = 18, .bold = true};
constexpr Font legend_font = {.size = 15, .anchor = "start"};
constexpr double text_row = 24;  // the room for a line of text
constexpr double tick_gap = 7;

// The scale of one axis. `cells` are the edges of the heat map, if there is one, and `counted`
// says that it has no coordinates along this axis but the numbers of its cells.
Scale fit_axis(const plot::Axis& axis, std::vector<double> values,
               const std::optional<plot::Range>& cells, bool counted, bool reversed) {
  const auto is_whole = [](double value) { return !(std::abs(value - std::round(value)) > 0); };
  const bool whole = cells ? counted : !values.empty() && std::ranges::all_of(values, is_whole);
  if (cells) values.insert(values.end(), {cells->low, cells->high});
  if (axis.range) values = {axis.range->low, axis.range->high};
  return {values,
          {.log = axis.log,
           .reversed = reversed,
           .whole_ticks = whole && (cells || !axis.range),
           .margin = axis.range || cells ? 0 : 0.05}};
}

Frame fit_frame(const Content& content, const std::optional<HeatMapDrawing>& map) {
  std::vector<double> xs, ys;
  for (const auto& series : content.series) {
    xs.insert(xs.end(), series.x.begin(), series.x.end());
    ys.insert(ys.end(), series.y.begin(), series.y.end());
  }
  for (const auto& note : content.notes) {
    xs.push_back(note.x);
    ys.push_back(note.y);
  }
  const bool counts_columns = content.heat_map && !content.heat_map->options.x;
  const bool counts_rows = content.heat_map && !content.heat_map->options.y;
  const plot::PanelOptions& options = content.options;
  return {fit_axis(options.x, std::move(xs), map ? std::optional(map->x_edges()) : std::nullopt,
                   counts_columns, false),
          fit_axis(options.y, std::move(ys), map ? std::optional(map->y_edges()) : std::nullopt,
                   counts_rows, counts_rows),
          options.square ? square_frame : wide_frame};
}

double entry_width(const plot::Panel::Series& series) {
  return sample_width + 8 + text_width(series.style.label, legend_font) + 18;
}

}  // namespace

PanelDrawing::PanelDrawing(const Content& content)
    : content_(content), heat_map_(content.heat_map), frame_(fit_frame(content, heat_map_)) {}

// The legend goes under the axis, where it can cover no data.
std::vector<PanelDrawing::LegendRow> PanelDrawing::legend_rows() const {
  std::vector<LegendRow> rows;
  for (const auto& series : content_.series) {
    if (series.style.label.empty()) continue;
    if (rows.empty() || rows.back().width + entry_width(series) > frame_.size.x + 60) {
      rows.emplace_back();
    }
    rows.back().entries.push_back(&series);
    rows.back().width += entry_width(series);
  }
  return rows;
}

double PanelDrawing::axis_bottom() const {
  return frame_.size.y + 4 + text_row * (content_.options.x.label.empty() ? 1 : 2);
}

PanelDrawing::Reach PanelDrawing::reach() const {
  const plot::PanelOptions& options = content_.options;
  const std::vector<LegendRow> legend = legend_rows();
  double widest =
      std::max(text_width(options.title, panel_title_font), text_width(options.x.label, {}));
  for (const LegendRow& row : legend) widest = std::max(widest, row.width);
  const double overhang = (widest - frame_.size.x) / 2;

  const double y_axis = tick_gap + labels_width(frame_.y) + (options.y.label.empty() ? 0 : 30);
  return {.left = std::max(y_axis, overhang),
          .right = frame_.size.x + std::max(heat_map_ ? heat_map_->bar_room() : 10, overhang),
          .up = options.title.empty() ? 6 : text_row + 6,
          .down = axis_bottom() + text_row * static_cast<double>(legend.size())};
}

void PanelDrawing::draw_axes(Svg& svg) const {
  const auto [width, height] = frame_.size;
  double free_from = -width;  // a label that would touch the one before it is left out
  for (const auto& [fraction, label] : frame_.x.ticks()) {
    const double x = width * fraction, half = text_width(label, tick_font) / 2;
    svg.line({x, 0}, {x, height}, colors::grid);
    svg.line({x, height}, {x, height + 4}, colors::frame);
    if (x - half < free_from) continue;
    svg.text({x, height + 16}, label, tick_font);
    free_from = x + half + 8;
  }
  Font beside = tick_font;
  beside.anchor = "end";
  for (const auto& [fraction, label] : frame_.y.ticks()) {
    const double y = height * (1 - fraction);
    svg.line({0, y}, {width, y}, colors::grid);
    svg.line({-4, y}, {0, y}, colors::frame);
    svg.text({-tick_gap, y}, label, beside);
  }
  svg.text({width / 2, height + 16 + text_row}, content_.options.x.label);
  svg.text({-tick_gap - labels_width(frame_.y) - 18, height / 2}, content_.options.y.label,
           {.upward = true});
}

void PanelDrawing::draw_data(Svg& svg) const {
  // An inner <svg> cuts off what lies outside it.
  svg.add(R"(<svg width="{}" height="{}">)", frame_.size.x, frame_.size.y);
  if (heat_map_) heat_map_->draw_cells(svg, frame_);
  bool has_data = content_.heat_map && !content_.heat_map->values.empty();
  for (const auto& series : content_.series) has_data |= draw_series(svg, frame_, series);
  svg.add("</svg>");

  for (const auto& [x, y, text] : content_.notes) {
    const Point at = frame_.place(x, y);
    if (at.x >= 0 && at.x <= frame_.size.x && at.y >= 0 && at.y <= frame_.size.y) {
      svg.text({at.x, at.y - 20}, text, {.size = 15, .backed = true});
    }
  }
  if (!has_data && content_.notes.empty()) {
    svg.text({frame_.size.x / 2, frame_.size.y / 2}, "no data", {.backed = true});
  }
}

void PanelDrawing::draw_legend(Svg& svg) const {
  double y = axis_bottom() + text_row / 2 + 2;
  for (const auto& [entries, width] : legend_rows()) {
    double x = (frame_.size.x - width) / 2;
    for (const auto* series : entries) {
      draw_sample(svg, {x, y}, *series);
      svg.text({x + sample_width + 8, y}, series->style.label, legend_font);
      x += entry_width(*series);
    }
    y += text_row;
  }
}

void PanelDrawing::draw(Svg& svg, Point corner) const {
  svg.add(R"svg(<g transform="translate({:.0f} {:.0f})">)svg", corner.x, corner.y);
  svg.text({frame_.size.x / 2, -18}, content_.options.title, panel_title_font);
  draw_axes(svg);
  draw_data(svg);
  svg.rectangle({}, frame_.size, "none", colors::frame);
  if (heat_map_) heat_map_->draw_bar(svg, frame_);
  draw_legend(svg);
  svg.add("</g>");
}

}  // namespace gradus::detail
