// Escaping text, and writing files whole.
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <gradus/text_files.hpp>

#include "base/error.hpp"
#include "base/text.hpp"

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

bool write_and_close(std::FILE* file, std::string_view content, bool sync) {
  if (file == nullptr) return false;
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
                       std::fflush(file) == 0 && (!sync || fsync(fileno(file)) == 0);
  return std::fclose(file) == 0 && written;
}

}  // namespace

std::string detail::printable(std::string_view text) {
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
  for (const char letter : detail::printable(text)) {
    const std::size_t special = std::string_view("&<>\"'").find(letter);
    static constexpr std::array entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    special < entities.size() ? result += entities[special] : result += letter;
  }
  return result;
}

void extend::write_file(const std::filesystem::path& path, std::string_view content,
                        Location where) {
  namespace fs = std::filesystem;
  const Call call("write_file", where);
  const auto refuse = [&](int cause) {
    fail("cannot write \"{}\": {}", path.string(), std::generic_category().message(cause));
  };
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    // A pipe or a device is written to, never replaced.
    if (!write_and_close(std::fopen(path.c_str(), "wb"), content, false)) refuse(errno);
    return;
  }

  const fs::path target = fs::exists(status) ? fs::canonical(path, ignored) : path;
  static std::atomic<unsigned> drafts = 0;
  const fs::path draft = target.parent_path() / fmt::format(".gradus-{}-{}", getpid(), drafts++);
  bool done = write_and_close(std::fopen(draft.c_str(), "wbx"), content, true);
  if (done && fs::exists(status)) fs::permissions(draft, status.permissions(), ignored);
  done = done && std::rename(draft.c_str(), target.c_str()) == 0;
  if (done) return;
  const int cause = errno;
  fs::remove(draft, ignored);
  refuse(cause);
}

}  // namespace gradus
