// A plan in words and as a picture.
#pragma once

#include <string>

#include "compile/plan.hpp"

namespace gradus::detail {

std::string plan_text(const Plan& plan, bool with_times);
std::string plan_dot(const Plan& plan);

}  // namespace gradus::detail
