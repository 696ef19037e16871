// A plan in words and as a picture.
#pragma once

#include <string>

#include "compile/plan.hpp"

namespace gradus::detail {

// One line: the result's form, the ops, `remark`, and the user's line.
std::string kernel_text(const Program& program, std::span<const ValueId> members,
                        std::string_view remark = "");

std::string plan_text(const Plan& plan, bool with_times);
std::string plan_dot(const Plan& plan);

}  // namespace gradus::detail
