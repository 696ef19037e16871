// The values of a category, and which of them a cell means.
#pragma once

#include <cstdint>
#include <gradus/io/table.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace gradus::detail {

using Rows = std::span<const std::int64_t>;

class Vocabulary {
 public:
  static constexpr std::int32_t unknown = -1;

  Vocabulary() = default;
  explicit Vocabulary(std::vector<std::string> values);

  [[nodiscard]] const std::vector<std::string>& values() const { return values_; }
  [[nodiscard]] std::int64_t size() const { return std::ssize(values_); }

  // The value that looks like `text`, or else the first that differs from it only in letter case,
  // spacing, a full stop, or the spelling of a number. So "7" finds "007" if there is no "7", but
  // "007" never finds "7".
  [[nodiscard]] std::int32_t find(std::string_view text) const;

  // `find` for every cell. A missing one is the value "".
  [[nodiscard]] std::vector<std::int32_t> find_all(const Column& column) const;

 private:
  std::vector<std::string> values_;
  std::map<std::string, std::int32_t> exact_, loose_;
};

// A value and how often it occurs.
struct Tally {
  std::string value;
  std::int64_t count = 0;
  std::vector<std::string> other_spellings{};
};

// The different texts in some rows of a column, with "" for the missing cells.
std::vector<Tally> count_spellings(const Column& column, Rows rows);

// The same, the commonest first, with the other spellings of a value counted as its commonest one.
std::vector<Tally> tally(const Column& column, Rows rows);

}  // namespace gradus::detail
