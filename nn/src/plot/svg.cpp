// Writing SVG.
#include "plot/svg.hpp"

#include <gradus/text_files.hpp>

namespace gradus::detail {

namespace {

// Roughly as in Helvetica, in units of the font's size.
double byte_width(char c) {
  const auto among = [c](std::string_view set) { return set.find(c) != std::string_view::npos; };
  if ((c & 0xc0) == 0x80) return 0;  // in UTF-8, it only continues a character
  if (among(" !'(),-./:;I[]fijlrt|")) return 0.3;
  if (among("MWmw%@")) return 0.85;
  return c >= 'A' && c <= 'Z' ? 0.7 : 0.56;
}

}  // namespace

double text_width(std::string_view text, const Font& font) {
  double width = 0;
  for (const char c : text) width += byte_width(c);
  return width * font.size * (font.bold ? 1.08 : 1);
}

std::string signed_text(double value, std::string_view number_format) {
  const std::string text = fmt::format(fmt::runtime(number_format), value == 0 ? 0.0 : value);
  return text.starts_with('-') ? "−" + text.substr(1) : text;
}

void Svg::text(Point at, std::string_view words, const Font& font) {
  if (words.empty()) return;
  std::string attributes = fmt::format(R"(x="{:.1f}" y="{:.1f}" font-size="{}" text-anchor="{}")",
                                       at.x, at.y + 0.35 * font.size, font.size, font.anchor);
  if (font.bold) attributes += R"( font-weight="bold")";
  if (font.upward) {
    attributes += fmt::format(R"svg( transform="rotate(-90 {:.1f} {:.1f})")svg", at.x, at.y);
  }
  if (font.backed) {
    const Point size = {text_width(words, font) + 6, font.size + 3};
    rectangle({at.x - size.x / 2, at.y - size.y / 2}, size, "white");
  }
  add(R"(<text {} fill="{}">{}</text>)", attributes, font.color, extend::escape_markup(words));
}

void Svg::line(Point from, Point to, std::string_view color, double width) {
  add(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" stroke="{}" stroke-width="{:.2g}"/>)",
      from.x, from.y, to.x, to.y, color, width);
}

void Svg::rectangle(Point corner, Point size, std::string_view fill, std::string_view stroke) {
  add(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" stroke="{}"/>)",
      corner.x, corner.y, size.x, size.y, fill, stroke);
}

void Svg::circle(Point center, double radius, std::string_view fill, std::string_view stroke) {
  add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}" stroke="{}" stroke-width="1.5"/>)",
      center.x, center.y, radius, fill, stroke);
}

std::string Svg::document(Point size, std::string_view title) const {
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
                     R"(viewBox="0 0 {0:.0f} {1:.0f}" font-family="Helvetica, Arial, sans-serif" )"
                     R"(stroke-linejoin="round" role="img" aria-label="{2}">)"
                     "\n"
                     R"(<rect width="100%" height="100%" fill="white"/>)"
                     "\n{3}</svg>\n",
                     size.x, size.y, extend::escape_markup(title), body_);
}

}  // namespace gradus::detail
