// The jobs in which a team of threads works through a line of terms for each element of the result.
#pragma once

#include "kernels/cuda/writer.hpp"

namespace gradus::detail::gpu {

struct Lines {
  Index length;
  bool is_adjacent;             // a line's terms are neighbours in memory
  bool is_by_rows = false;      // each row of the result reads only that row of the inputs
  Index cost = 1;               // how many products each term adds up
  const char* header = "team";  // in device/, with all that a term needs
};

// Its name in the namespace `formulas`.
const char* formula_of(Reducer reducer);

// Submits a job that runs `body` with a `team` for each element `i`.
void submit_teams(Writer& writer, Lines lines, const char* header, const std::string& body);

// The statements that return term `k` of element `i`.
using Term = std::function<std::string(Writer&, Reach)>;

// Combines the terms of each element of `out`, in `dtype`.
void fold(Reducer reducer, DType dtype, Lines lines, const Term& term, const View& out);

}  // namespace gradus::detail::gpu
