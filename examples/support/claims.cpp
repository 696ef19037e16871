// Runs a program that makes claims, and fails if one of them does not hold.
#include "support/claims.hpp"

#include <charconv>
#include <cstdio>

namespace {

int false_claims = 0;

bool parse(std::string_view text, std::uint64_t& number) {
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && stop == text.data() + text.size();
}

}  // namespace

void heading(std::string_view text) { fmt::print("\n== {} ==\n\n", text); }

void claim(bool holds, std::string_view statement) {
  fmt::print("{} {}\n", holds ? "[true] " : "[FALSE]", statement);
  if (!holds) ++false_claims;
}

std::filesystem::path picture(std::string_view file_name) {
  std::filesystem::create_directories("out");
  fmt::print("[see]   out/{}\n", file_name);
  return std::filesystem::path("out") / file_name;
}

int run_claims(const std::vector<std::string_view>& arguments, std::string_view usage,
               const std::function<void()>& program) try {
  std::uint64_t seed = 0;
  if (arguments.size() > 1 || (arguments.size() == 1 && !parse(arguments[0], seed))) {
    fmt::print(stderr, "usage: {}, where the seed is a whole number\n", usage);
    return 2;
  }
  manual_seed(seed);
  program();
  if (false_claims > 0) fmt::print(stderr, "\nClaims that did not hold: {}\n", false_claims);
  return false_claims == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
