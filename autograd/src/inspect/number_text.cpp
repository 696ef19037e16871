// NumPy's way with numbers: the fewest digits that tell a value from its neighbours, up to eight
// after the point, in one notation for the whole array, and aligned at the point.
#include "inspect/number_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/dtype.hpp"
#include "base/error.hpp"

namespace gradus::detail {
namespace {

constexpr int most_decimals = 8;

struct Parts {
  std::string whole, decimals, exponent;
};

template <class T>
Parts split(T value, std::chars_format notation) {
  std::array<char, 64> buffer{};
  const auto cut = [&](const char* end) {
    const std::string_view text(buffer.data(), end);
    const std::size_t exponent = std::min(text.find('e'), text.size());
    const std::size_t point = std::min(text.find('.'), exponent);
    const auto decimals = text.substr(point, exponent - point);
    return Parts{std::string(text.substr(0, point)),
                 std::string(decimals.substr(0, decimals.find_last_not_of('0') + 1)),
                 std::string(text.substr(exponent))};
  };
  char* const end = buffer.data() + buffer.size();
  Parts parts = cut(std::to_chars(buffer.data(), end, value, notation).ptr);
  if (parts.decimals.size() > 1 + most_decimals) {
    parts = cut(std::to_chars(buffer.data(), end, value, notation, most_decimals).ptr);
  }
  if (parts.decimals.empty()) parts.decimals = ".";
  return parts;
}

template <class T>
bool needs_exponents(const std::vector<T>& values) {
  T least = std::numeric_limits<T>::infinity();
  T most = 0;
  for (const T value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  return most >= 1e8 || least < static_cast<T>(1e-4) || most / least > 1000;
}

template <class T>
std::string special(T value) {
  return std::isnan(value) ? "nan" : fmt::format("{}", value);
}

template <class T>
std::string lone_float(T value) {
  if (!std::isfinite(value)) return special(value);
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

template <class T>
std::vector<std::string> float_words(const std::vector<T>& values) {
  const bool scientific = needs_exponents(values);
  std::vector<Parts> all;
  std::size_t decimals = 0;
  std::size_t exponent = 0;
  for (const T value : values) {
    if (!std::isfinite(value)) continue;
    all.push_back(
        split(value, scientific ? std::chars_format::scientific : std::chars_format::fixed));
    decimals = std::max(decimals, all.back().decimals.size());
    exponent = std::max(exponent, all.back().exponent.size());
  }
  std::vector<std::string> words;
  auto parts = all.begin();
  for (const T value : values) {
    if (!std::isfinite(value)) {
      words.push_back(special(value));
      continue;
    }
    parts->decimals.resize(decimals, scientific ? '0' : ' ');
    if (scientific) parts->exponent.insert(2, exponent - parts->exponent.size(), '0');
    words.push_back(parts->whole + parts->decimals + parts->exponent);
    ++parts;
  }
  return words;
}

template <class T>
std::vector<std::string> words_of(const Tensor& t, std::string_view number_format) {
  const std::vector<T> values = t.to_vector<T>();
  if constexpr (std::floating_point<T>) {
    if (number_format.empty()) {
      return t.rank() == 0 ? std::vector{lone_float(values[0])} : float_words(values);
    }
  }
  const std::string format = fmt::format("{{:{}}}", number_format);
  const bool wants_floats = number_format.find_first_of(".aAeEfFgG") != std::string_view::npos;
  std::vector<std::string> words;
  for (const T value : values) {
    if (std::same_as<T, bool> && number_format.empty()) {
      words.emplace_back(value == 0 ? "False" : t.rank() == 0 ? "True" : " True");
    } else {
      words.push_back(wants_floats ? fmt::format(fmt::runtime(format), static_cast<double>(value))
                                   : fmt::format(fmt::runtime(format), +value));
    }
  }
  return words;
}

}  // namespace

std::vector<std::string> aligned_numbers(const Tensor& t, std::string_view number_format) {
  std::vector<std::string> words;
  try {
    words = with_element_type(t.dtype(), [&]<class T>(T) { return words_of<T>(t, number_format); });
  } catch (const fmt::format_error& error) {
    fail("cannot print {} in the format \"{}\": {}", t.dtype(), number_format, error.what());
  }
  std::size_t width = 0;
  for (const std::string& word : words) width = std::max(width, word.size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
  return words;
}

std::string subscripts(std::int64_t position, const Shape& shape) {
  if (shape.rank() == 0) return "";
  Shape indices = shape;
  for (std::int64_t* index = indices.end(); index-- != indices.begin();) {
    const std::int64_t size = std::exchange(*index, position % *index);
    position /= size;
  }
  return to_string(indices);
}

}  // namespace gradus::detail
