// Unicode's normal forms, from utf8proc.
#include "csv/unicode.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "csv/rows.hpp"

#ifdef GRADUS_HAS_CSV
#include <utf8proc.h>
#endif

namespace gradus::detail {
namespace {

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte > 0 && byte < 0x80; });
}

// NFC, or with `folds` NFKC_Casefold. Empty if `text` is not UTF-8.
std::string normal_form([[maybe_unused]] std::string_view text, [[maybe_unused]] bool folds) {
#ifdef GRADUS_HAS_CSV
  const int folding = folds ? UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE : 0;
  utf8proc_uint8_t* bytes = nullptr;
  const auto length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | folding));
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  if (length == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  return length < 0 ? std::string() : std::string(bytes, bytes + length);
#else
  lack_csv();
#endif
}

// Sorting a run of accents takes quadratic time, and so long a text is no name or category anyway.
constexpr std::size_t longest_normalised = 1024;

}  // namespace

bool is_text(std::string_view text) {
  if (is_plain_ascii(text)) return true;
#ifdef GRADUS_HAS_CSV
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    const auto length = utf8proc_iterate(bytes, std::ssize(text), &code);
    if (code <= 0) return false;
    text.remove_prefix(length);
  }
  return true;
#else
  lack_csv();
#endif
}

std::string composed(std::string_view text) {
  text = trimmed(text);
  if (text.size() > longest_normalised || is_plain_ascii(text)) return std::string(text);
  return normal_form(text, false);
}

std::string folded(std::string_view text) {
  const bool is_simple = text.size() > longest_normalised || is_plain_ascii(text);
  std::string result;
  for (const char byte : is_simple ? std::string(text) : normal_form(text, true)) {
    if (static_cast<unsigned char>(byte) > ' ') {
      result += byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
    } else if (!result.ends_with(' ')) {
      result += ' ';
    }
  }
  return std::string(trimmed(result));
}

std::string loose_name(std::string_view name) {
  constexpr std::string_view joints = " _-.:/()[]";
  std::string result = folded(name);
  std::erase_if(result, [&](char byte) { return joints.find(byte) != std::string_view::npos; });
  return result;
}

}  // namespace gradus::detail
