// Places in a test's source, as an error message names them: "errors.cpp:42".
#pragma once

#include <gradus/autograd.hpp>
#include <string>
#include <string_view>

namespace gradus::test {

inline std::string this_line(unsigned lines_up = 0, Location where = Location::current()) {
  const std::string_view path = where.file_name();
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), where.line() - lines_up);
}

inline std::string line_above(Location where = Location::current()) { return this_line(1, where); }

}  // namespace gradus::test
