// Gives each op of the table a section of its own, so that one failure hides no other op's.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "op_table/table.hpp"
#include "support/check.hpp"
#include "support/device.hpp"

namespace gradus::test {

inline void for_each_op(const std::function<void(const OpRow&)>& check) {
  std::set<std::string> names;  // `-` has two rows, and Catch2 would skip a repeated section
  for (const OpRow& row : op_table()) names.insert(row.name);
  for (std::uint64_t number = 0; const std::string& name : names) {
    if (!is_own_case(number++)) continue;
    DYNAMIC_SECTION(name) {
      for (const OpRow& row : op_table()) {
        if (row.name == name) check(row);
      }
    }
  }
}

}  // namespace gradus::test
