// A program with OpenMP regions of its own, in which steps that would use threads must still run.
#include <omp.h>

#include <gradus/autograd.hpp>

using namespace gradus;

int main() {
  constexpr int rows = 4001;
  constexpr int calls = 12;
  set_num_threads(3);
  const Tensor w = variable(ones({33, 17}));
  const Tensor x = ones({rows, 33});
  const auto eager = [&] { sum(relu(matmul(x, w))).backward(); };
  const auto compiled = compile(eager);
  const int own_threads = omp_get_max_threads();

  for (const int levels : {1, 2}) {
    omp_set_max_active_levels(levels);
    w.zero_grad();
#pragma omp parallel for num_threads(4)
    for (int call = 0; call < calls; ++call) call % 2 == 0 ? eager() : compiled();
    // The other threads are busy elsewhere, so a step that waited for them would never end.
#pragma omp parallel num_threads(2)
#pragma omp single
    compiled();
    compiled();
    if (!all(w.grad() == (calls + 2) * rows)) {
      fmt::print("with {} levels of regions, the gradient is {}\n", levels, w.grad());
      return 1;
    }
  }
  return omp_get_max_threads() == own_threads ? 0 : 1;  // the program's own setting is untouched
}
