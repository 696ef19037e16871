// Escaping text.
#include <algorithm>
#include <array>
#include <bit>
#include <gradus/text_files.hpp>

namespace gradus {
namespace {

// The length of the printable character at the start of `text`, or 0 if there is none.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? text[i] & 0xFFU : 0U; };
  if (byte(0) < 0x80) return byte(0) >= ' ' || byte(0) == '\n' || byte(0) == '\t' ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(static_cast<std::uint8_t>(text[0])));
  if (length < 2 || length > 4) return 0;
  unsigned code = byte(0) & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) return 0;
    code = code << 6U | (byte(i) & 0x3FU);
  }
  constexpr std::array<unsigned, 3> least{0x80, 0x800, 0x10000};
  const bool is_excluded = (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF;
  return code >= least[length - 2] && code <= 0x10FFFF && !is_excluded ? length : 0;
}

}  // namespace

std::string extend::printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    result += length > 0 ? text.substr(0, length) : "\uFFFD";
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string extend::escape_markup(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    const std::size_t special = std::string_view("&<>\"'").find(letter);
    static constexpr std::array entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    special < entities.size() ? result += entities[special] : result += letter;
  }
  return result;
}

}  // namespace gradus
