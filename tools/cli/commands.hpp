// What each subcommand does, once its arguments are known. Each returns the exit status.
#pragma once

#include <string>
#include <vector>

namespace gradus::cli {

inline constexpr int status_ok = 0;
inline constexpr int status_not_passed = 1;
inline constexpr int status_mistake = 2;

struct Request {
  std::string expression;
  std::vector<std::string> values;  // each as name=value
  std::string file;                 // to write, or ""
  bool by_step = false;
};

int run_explain(const Request& request);
int run_check(const Request& request);
int run_graph(const Request& request);

// The part of --help that describes expressions.
std::string expression_help();

}  // namespace gradus::cli
