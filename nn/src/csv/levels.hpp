// Gives each different text of a column a number.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gradus::detail {

// A hash table of places in the list of levels, so that no text is stored twice.
class LevelIndex {
 public:
  // The place of `text` in `levels`, at whose end it is put if it is new.
  std::int32_t code_of(std::string_view text, std::vector<std::string>& levels) {
    if (4 * levels.size() >= 3 * slots_.size()) grow();
    const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
    Slot& slot = probe(hash, [&](std::int32_t code) { return levels[code] == text; });
    if (slot.code == vacant) {
      slot = {hash, static_cast<std::int32_t>(levels.size())};
      levels.emplace_back(text);
    }
    return slot.code;
  }

 private:
  static constexpr std::int32_t vacant = -1;

  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t code = vacant;
  };

  template <class Matches>
  Slot& probe(std::uint32_t hash, const Matches& matches) {
    for (std::size_t place = hash;; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];  // the size is a power of two
      if (slot.code == vacant || (slot.hash == hash && matches(slot.code))) return slot;
    }
  }

  void grow() {
    const std::size_t size = slots_.empty() ? 16 : 2 * slots_.size();
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
      if (slot.code != vacant) probe(slot.hash, [](std::int32_t /*code*/) { return false; }) = slot;
    }
  }

  std::vector<Slot> slots_;
};

}  // namespace gradus::detail
