// Drawing a matrix as shaded cells, and the colour bar that explains them.
#pragma once

#include "plot/frame.hpp"

namespace gradus::detail {

class HeatMapDrawing {
 public:
  explicit HeatMapDrawing(const plot::Panel::HeatMap& map);

  // The outer edges of the first and the last column, and row.
  [[nodiscard]] plot::Range x_edges() const;
  [[nodiscard]] plot::Range y_edges() const;

  void draw_cells(Svg& svg, const Frame& frame) const;

  // The bar stands to the right of the frame, and takes `bar_room()` with its labels.
  void draw_bar(Svg& svg, const Frame& frame) const;
  [[nodiscard]] double bar_room() const;

 private:
  // From 0 up to but not including `levels`, which itself stands for NaN.
  [[nodiscard]] int level_of(double value) const;
  [[nodiscard]] std::string level_color(int level) const;

  const plot::Panel::HeatMap& map_;
  Scale shades_;
};

}  // namespace gradus::detail
