// For those who write pictures and pages of their own: text that stays text, and whole files.
#pragma once

#include <filesystem>
#include <gradus/error.hpp>
#include <string>
#include <string_view>

namespace gradus::extend {

/// `text` as the content of an XML or HTML element or attribute. Bytes that are not UTF-8, and
/// control characters other than a newline or a tab, become U+FFFD.
std::string escape_markup(std::string_view text);

/// Writes `content` beside `path` and then renames it, so that a failure leaves the old file whole.
void write_file(const std::filesystem::path& path, std::string_view content,
                Location where = Location::current());

}  // namespace gradus::extend
