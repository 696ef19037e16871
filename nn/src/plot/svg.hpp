// Writing SVG. It uses no ids and no style sheet, so that many pictures can share an HTML page.
#pragma once

#include <fmt/format.h>

#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "plot/colors.hpp"

namespace gradus::detail {

// In pixels, from the top left.
struct Point {
  double x = 0, y = 0;
};

struct Font {
  double size = 16;
  std::string_view anchor = "middle";  // or "start" or "end"
  std::string_view color = colors::ink;
  bool bold = false;
  bool upward = false;
  bool backed = false;  // centred on a white patch, to be read on top of other marks
};

inline constexpr Font heading_font = {.size = 22, .bold = true};

// An estimate, since the font is the viewer's.
double text_width(std::string_view text, const Font& font);

// `number_format` of fmt, with a true minus sign.
std::string signed_text(double value, std::string_view number_format);

class Svg {
 public:
  // Appends a line of markup. A user's words go through `text` instead.
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> markup, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(body_), markup, std::forward<Arguments>(arguments)...);
    body_ += '\n';
  }

  // One line of text, with `at` halfway up its letters.
  void text(Point at, std::string_view words, const Font& font = {});

  void line(Point from, Point to, std::string_view color, double width = 1);
  void rectangle(Point corner, Point size, std::string_view fill, std::string_view stroke = "none");
  void circle(Point center, double radius, std::string_view fill, std::string_view stroke = "none");

  // Everything so far, on a white page. Screen readers announce `title`.
  [[nodiscard]] std::string document(Point size, std::string_view title) const;

 private:
  std::string body_;
};

}  // namespace gradus::detail
