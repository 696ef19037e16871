// One pricing formula, run on double for the price and on Tensor for its sensitivities.
#include <fmt/core.h>

#include <cmath>
#include <gradus/autograd.hpp>
#include <numbers>

using namespace gradus;

namespace {

// An unqualified call finds <cmath> for a double, and Gradus for a Tensor.
using std::erfc, std::exp, std::log, std::sqrt;

template <class T>
T normal_cdf(const T& x) {
  return erfc(-x / std::numbers::sqrt2) / 2;
}

// The price of the right to buy at `strike`, in `years` years.
template <class T>
T call_price(const T& spot, const T& volatility, double strike, double rate, double years) {
  const double present_strike = strike * exp(-rate * years);
  const T spread = volatility * sqrt(years);
  const T d1 = log(spot / present_strike) / spread + spread / 2;
  return spot * normal_cdf(d1) - present_strike * normal_cdf(d1 - spread);
}

}  // namespace

int main() {
  constexpr double spot = 100, volatility = 0.2, strike = 105, rate = 0.03, years = 0.5;
  const Tensor s = variable(spot), sigma = variable(volatility);
  const Tensor price = call_price(s, sigma, strike, rate, years);

  // The sensitivities as they are worked out by hand.
  const double spread = volatility * sqrt(years);
  const double d1 = (log(spot / strike) + rate * years) / spread + spread / 2;
  const double density = exp(-d1 * d1 / 2) / sqrt(2 * std::numbers::pi);

  bool all_agree = true;
  const auto compare = [&](const char* name, const Tensor& got, double want) {
    fmt::print("{:5}  on Tensor {:13.10f}  on double {:13.10f}\n", name, got.item(), want);
    all_agree = all_agree && std::abs(got.item() - want) < 1e-12 * want;
  };
  compare("price", price, call_price(spot, volatility, strike, rate, years));
  compare("delta", grad(price, s), normal_cdf(d1));
  compare("gamma", grad(grad(price, s), s), density / (spot * spread));
  compare("vega", grad(price, sigma), spot * density * sqrt(years));
  return all_agree ? 0 : 1;
}
