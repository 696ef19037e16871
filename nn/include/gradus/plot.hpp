// Plots as SVG: lines, scatters and heat maps, in panels side by side.
#pragma once

#include <cstdint>
#include <filesystem>
#include <gradus/tensor.hpp>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

namespace gradus::plot {

/// Numbers as an argument: braces, a vector, or a tensor with at most one axis longer than 1.
struct Values {
  Values(std::initializer_list<double> list) : numbers(list) {}
  template <detail::Arithmetic T>
  Values(const std::vector<T>& list) : numbers(list.begin(), list.end()) {}
  Values(const Tensor& tensor, Location where = Location::current());

  std::vector<double> numbers;
};

/// The finite interval from `low` up to `high`.
struct Range {
  double low = 0, high = 1;
};

/// One axis of a panel.
struct Axis {
  std::string label{};
  bool log = false;              ///< Equal ratios take equal lengths. Only positive values show.
  std::optional<Range> range{};  ///< What is outside is cut off. Without one, all data fits.
};

/// Options of `Panel`.
struct PanelOptions {
  std::string title{};
  Axis x{}, y{};
  bool square = false;  ///< As high as it is wide, so that equal ranges keep angles true.
};

/// Colours that stay apart under the common kinds of colour blindness.
enum class Color : std::uint8_t { blue, orange, green, pink, amber, sky, black, grey };

/// How a line or a scatter looks.
struct Style {
  std::string label{};           ///< Its entry in the legend, if it is to have one.
  std::optional<Color> color{};  ///< By default, the panel's nth series takes the nth colour.
  bool dashed = false;           ///< For a line.
};

/// Options of `Panel::heat_map`.
struct HeatMapOptions {
  std::string label{};             ///< Stands beside the colour bar.
  std::optional<Range> x{}, y{};   ///< The centres of the first and last column, and row.
  std::optional<Range> range{};    ///< The ends of the colour bar; by default, those of the values.
  std::optional<double> center{};  ///< Shades from orange below this, through white, to blue.
  int levels = 64;                 ///< The number of shades. A dozen look like a contour map.
};

/// A pair of axes and what is drawn on them. A point that is NaN or infinite is left out, and
/// breaks its line.
class Panel {
 public:
  /// A line through points, or a marker on each.
  struct Series {
    std::vector<double> x, y;
    bool joined = false;
    Style style;  ///< With its colour chosen.
  };

  /// Words beside a point.
  struct Note {
    double x = 0, y = 0;
    std::string text;
  };

  /// A matrix as shaded cells.
  struct HeatMap {
    std::vector<double> values;  ///< Row by row.
    std::int64_t rows = 0, columns = 0;
    HeatMapOptions options;
  };

  /// All that the panel has been given.
  struct Content {
    PanelOptions options;
    std::vector<Series> series{};
    std::vector<Note> notes{};
    std::optional<HeatMap> heat_map{};
  };

  explicit Panel(PanelOptions options = {}, Location where = Location::current());

  /// Joins the points (x[i], y[i]). Without `x`, it counts from 0.
  Panel& line(Values x, Values y, Style style = {}, Location where = Location::current());
  Panel& line(Values y, Style style = {}, Location where = Location::current());

  /// Marks the points (x[i], y[i]). The marker's shape goes with its colour.
  Panel& scatter(Values x, Values y, Style style = {}, Location where = Location::current());

  /// Writes `text` just above the point (x, y).
  Panel& note(double x, double y, std::string text);

  /// Shades `grid` [rows, columns] behind all else, and NaN grey. With `options.y` the rows rise
  /// along that range; without it they run down from 0, as a matrix is written.
  Panel& heat_map(const Tensor& grid, HeatMapOptions options = {},
                  Location where = Location::current());

  [[nodiscard]] const Content& content() const { return content_; }

 private:
  Panel& add_series(Values x, Values y, bool joined, Style style);

  Content content_;
};

/// Options of `to_svg` and `write_svg`.
struct FigureOptions {
  std::string title{};
  int columns = 3;  ///< The most panels in a row.
};

/// The panels as one `<svg>` element, which can be a file or stand inside an HTML page.
std::string to_svg(const std::vector<Panel>& panels, const FigureOptions& options = {},
                   Location where = Location::current());

/// Writes `to_svg(panels)` to a file.
void write_svg(const std::vector<Panel>& panels, const std::filesystem::path& path,
               const FigureOptions& options = {}, Location where = Location::current());

}  // namespace gradus::plot
