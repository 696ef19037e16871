// What few nodes have, and the others so need no room for.
#pragma once

#include <algorithm>
#include <functional>
#include <gradus/tensor.hpp>
#include <memory>
#include <string>
#include <vector>

#include "graph/stored_gradient.hpp"

namespace gradus::detail {

class Op;

struct Hook {
  std::function<Tensor(const Tensor&)> call;  // empty once it is removed
};

struct Annex {
  [[nodiscard]] bool has_hooks() const {
    return std::ranges::any_of(hooks, [](const auto& hook) { return hook->call != nullptr; });
  }

  std::string name;
  StoredGradient gradient;
  Location last_write;
  bool was_written = false;
  std::shared_ptr<const Op> custom_op;
  std::vector<std::shared_ptr<Hook>> hooks;

  std::uint64_t mark = 0;      // the vmap or the recording to which the fields below belong
  Tensor all_rows;             // under vmap, the batch that this one row stands for
  std::uint32_t position = 0;  // in a recording, the instruction that gave its value
};

}  // namespace gradus::detail
