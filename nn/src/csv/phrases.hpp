// Phrases for messages about tables.
#pragma once

#include <fmt/format.h>

#include <gradus/extend.hpp>
#include <gradus/io/table.hpp>
#include <span>

#include "io/input_file.hpp"

namespace gradus::detail {

// Such as `"a", "b" and 3 more`.
inline std::string quoted_list(std::span<const std::string> texts, std::size_t most) {
  std::string list;
  for (const std::string& text : texts.first(std::min(most, texts.size()))) {
    list += (list.empty() ? "" : ", ") + excerpt(text);
  }
  return texts.size() > most ? fmt::format("{} and {} more", list, texts.size() - most) : list;
}

// Such as "1 row" or "2 rows".
inline std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// The entry of that name. Any other name is an error that lists those there are.
template <class T>
T choose_by_name(const std::map<std::string, T>& known, const char* what, const std::string& name) {
  if (const auto found = known.find(name); found != known.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& entry : known) names.push_back(entry.first);
  extend::fail("there is no {} {}. Choose from {}", what, excerpt(name),
               quoted_list(names, names.size()));
}

inline std::string title_of(const Table& table) {
  return table.source().file.empty() ? "the table" : fmt::format("\"{}\"", table.source().file);
}

}  // namespace gradus::detail
