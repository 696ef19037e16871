// Setting panels in rows and columns, with their frames in line.
#include <gradus/extend.hpp>
#include <gradus/plot.hpp>
#include <gradus/text_files.hpp>

#include "plot/panel_drawing.hpp"

namespace gradus::plot {
namespace {

constexpr double page_margin = 14, gutter = 32, heading_room = 40;

// A row or a column of panels: how far they reach on each side of their frames' common edge.
struct Band {
  double before = 0, after = 0;
  double edge = 0;

  void widen(double panel_before, double panel_after) {
    before = std::max(before, panel_before);
    after = std::max(after, panel_after);
  }
};

// Lays the bands one after another from 0, and returns where the last one ends.
double lay_out(std::vector<Band>& bands) {
  double next = 0;
  for (Band& band : bands) {
    band.edge = next + band.before;
    next = band.edge + band.after + gutter;
  }
  return next - gutter;
}

}  // namespace

std::string to_svg(const std::vector<Panel>& panels, const FigureOptions& options, Location where) {
  const extend::Call call("to_svg", where);
  if (panels.empty()) extend::fail("a figure needs at least one panel");
  if (options.columns < 1) extend::fail("columns must be at least 1, but is {}", options.columns);

  const std::size_t across = std::min<std::size_t>(options.columns, panels.size());
  std::vector<Band> columns(across), rows((panels.size() + across - 1) / across);
  std::vector<detail::PanelDrawing> drawings;
  for (std::size_t i = 0; i < panels.size(); ++i) {
    const auto reach = drawings.emplace_back(panels[i].content()).reach();
    columns[i % across].widen(reach.left, reach.right);
    rows[i / across].widen(reach.up, reach.down);
  }
  const double panels_width = lay_out(columns), panels_height = lay_out(rows);
  const double width =
      std::max(panels_width, detail::text_width(options.title, detail::heading_font)) +
      2 * page_margin;
  const double top = page_margin + (options.title.empty() ? 0 : heading_room);

  detail::Svg svg;
  svg.text({width / 2, page_margin + 12}, options.title, detail::heading_font);
  for (std::size_t i = 0; i < drawings.size(); ++i) {
    const double left = (width - panels_width) / 2;
    drawings[i].draw(svg, {left + columns[i % across].edge, top + rows[i / across].edge});
  }
  return svg.document({width, top + panels_height + page_margin},
                      options.title.empty() ? panels[0].content().options.title : options.title);
}

void write_svg(const std::vector<Panel>& panels, const std::filesystem::path& path,
               const FigureOptions& options, Location where) {
  const extend::Call call("write_svg", where);
  extend::write_file(path, to_svg(panels, options));
}

}  // namespace gradus::plot
