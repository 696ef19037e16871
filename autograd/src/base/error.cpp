// Builds the message of every Error.
#include "base/error.hpp"

namespace gradus::detail {

constinit thread_local CallSite call_site;

std::string describe(Location where) {
  if (where.line() == 0) return "an unknown line";
  return fmt::format("{}:{}", where.file_name(), where.line());
}

std::string with_call_site(std::string message) {
  if (call_site.name != nullptr) message = fmt::format("{}: {}", call_site.name, message);
  if (call_site.where.line() != 0) message += fmt::format(" (at {})", describe(call_site.where));
  return message;
}

void throw_error(std::string message) { throw Error(with_call_site(std::move(message))); }

}  // namespace gradus::detail
