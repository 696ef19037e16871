// Drawing one panel: its axes, what lies between them, its title and its legend.
#pragma once

#include <optional>
#include <vector>

#include "plot/frame.hpp"
#include "plot/heat_map.hpp"

namespace gradus::detail {

class PanelDrawing {
 public:
  // How far the drawing reaches from the top left corner of its frame.
  struct Reach {
    double left = 0, right = 0, up = 0, down = 0;
  };

  explicit PanelDrawing(const plot::Panel::Content& content);

  [[nodiscard]] Reach reach() const;

  // With the top left corner of the frame at `corner`.
  void draw(Svg& svg, Point corner) const;

 private:
  struct LegendRow {
    std::vector<const plot::Panel::Series*> entries;
    double width = 0;
  };

  [[nodiscard]] std::vector<LegendRow> legend_rows() const;
  [[nodiscard]] double axis_bottom() const;
  void draw_axes(Svg& svg) const;
  void draw_data(Svg& svg) const;
  void draw_legend(Svg& svg) const;

  const plot::Panel::Content& content_;
  std::optional<HeatMapDrawing> heat_map_;
  Frame frame_;
};

}  // namespace gradus::detail
