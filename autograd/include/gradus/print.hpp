// Printing with fmt and with <<.
#pragma once

#include <fmt/format.h>

#include <gradus/dtype.hpp>
#include <gradus/shape.hpp>
#include <gradus/tensor.hpp>
#include <iosfwd>
#include <string>
#include <string_view>

namespace gradus {

/// The values, laid out as NumPy prints them. `number_format` is fmt's specification for each
/// element, such as ".3f", which `fmt::format("{:.3f}", t)` passes on.
std::string to_string(const Tensor& t, std::string_view number_format = "");

std::ostream& operator<<(std::ostream& stream, const Tensor& t);

namespace detail {

// Set for each type whose `to_string` serves fmt and streams.
template <class T>
inline constexpr bool prints_as_text = false;
template <>
inline constexpr bool prints_as_text<DType> = true;
template <>
inline constexpr bool prints_as_text<Device> = true;

std::ostream& write_text(std::ostream& stream, std::string_view text);

template <class T>
struct TextFormatter {
  // Held and not inherited, so that <fmt/ranges.h> does not take T for a string and quote it.
  fmt::formatter<fmt::string_view> as_text;

  constexpr auto parse(fmt::format_parse_context& context) { return as_text.parse(context); }

  auto format(const T& value, fmt::format_context& context) const {
    const auto text = to_string(value);
    return as_text.format(fmt::string_view(text.data(), text.size()), context);
  }
};

}  // namespace detail

template <class T>
  requires detail::prints_as_text<T>
std::ostream& operator<<(std::ostream& stream, const T& value) {
  return detail::write_text(stream, to_string(value));
}

std::ostream& operator<<(std::ostream& stream, const Shape& shape);

}  // namespace gradus

template <class T>
  requires gradus::detail::prints_as_text<T>
struct fmt::formatter<T> : gradus::detail::TextFormatter<T> {};

// A Shape is a range, so only a full specialisation outranks the one in <fmt/ranges.h>.
template <>
struct fmt::formatter<gradus::Shape> : gradus::detail::TextFormatter<gradus::Shape> {};

template <>
struct fmt::formatter<gradus::Tensor> {
  constexpr auto parse(fmt::format_parse_context& context) {
    const auto* end = context.begin();
    while (end != context.end() && *end != '}') ++end;
    number_format = {context.begin(), end};
    return end;
  }

  auto format(const gradus::Tensor& t, fmt::format_context& context) const {
    return fmt::format_to(context.out(), "{}", gradus::to_string(t, number_format));
  }

  std::string_view number_format;
};
