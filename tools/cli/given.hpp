// A variable from the command line: w=0.5, v=[1,2] or m=[[1,2],[3,4]].
#pragma once

#include <gradus/tensor.hpp>

#include "mistake.hpp"

namespace gradus::cli {

struct Given {
  Place name;
  Tensor variable;  // f64
};

// Throws a Mistake.
Given read_given(std::string_view argument);

}  // namespace gradus::cli
