// The one exception type, and the source location that its messages name.
#pragma once

#include <source_location>
#include <stdexcept>

namespace gradus {

/// A place in the user's source. Public functions take one as a defaulted last argument.
using Location = std::source_location;

/// Thrown by every failure. The message names the call, the cause and the user's source line.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gradus
