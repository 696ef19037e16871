// For those who write pictures and pages of their own: text that stays text, and whole files.
#pragma once

#include <filesystem>
#include <functional>
#include <gradus/error.hpp>
#include <string>
#include <string_view>

namespace gradus::extend {

/// `text` with U+FFFD for bytes that are not UTF-8, and for control characters other than a newline
/// or a tab.
std::string printable(std::string_view text);

/// `printable(text)` as the content of an XML or HTML element or attribute.
std::string escape_markup(std::string_view text);

/// Writes `content` beside `path` and then renames it, so that a failure leaves the old file whole.
void write_file(const std::filesystem::path& path, std::string_view content,
                Location where = Location::current());

/// Adds bytes to the end of a file that is being written.
using Append = std::function<void(std::string_view bytes)>;

/// The same for content that comes in pieces. If `write` throws, the old file stays too.
void write_file(const std::filesystem::path& path, const std::function<void(const Append&)>& write,
                Location where = Location::current());

}  // namespace gradus::extend
