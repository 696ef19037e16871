// Widens, squares and adds in one pass, block by block.
#include "kernels/square_sum.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "kernels/copy.hpp"

namespace gradus::detail::kernels {
namespace {

template <class T>
double square_sum_of(const T* x, Index count) {
  constexpr Index ways = 16;  // sums that do not wait for each other
  std::array<double, ways> sums{};
  Index i = 0;
  for (; i + ways <= count; i += ways) {
    for (Index k = 0; k < ways; ++k) sums[k] += double{x[i + k]} * x[i + k];
  }
  double total = std::accumulate(sums.begin(), sums.end(), 0.0);
  for (; i < count; ++i) total += double{x[i]} * x[i];
  return total;
}

}  // namespace

double square_sum(const View& x) {
  constexpr Index block = 4096;
  const Dense values(x);
  pool::Vector<double> sums(divide_up(x.count, block));
  parallel_for(x.count, block, x.count, [&](Index begin, Index end) {
    for (Index i = begin; i < end; i += block) {
      const Index count = std::min(block, end - i);
      sums[i / block] = x.dtype == f32 ? square_sum_of(values.data<float>() + i, count)
                                       : square_sum_of(values.data<double>() + i, count);
    }
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace gradus::detail::kernels
