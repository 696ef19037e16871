// No one step suits every function, so this walks down a ladder of steps. Each pair of rungs gives
// an extrapolated slope, and how far that moves on the next two rungs is the estimate of its error.
#include "inspect/check/difference.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace gradus::detail {
namespace {

// No power of two, so that the rounding errors of the rungs have nothing in common.
constexpr double ratio = 3.7;
constexpr double first_step = 1.0 / 32;
constexpr double last_step = 0x1p-46;
constexpr int most_rungs = 64;

constexpr double margin = 10;      // a mismatch is this many times the estimated error
constexpr double settled = 1e-8;   // an estimate this precise needs no finer step
constexpr double exact = 1e-11;    // what rounding may do to the claim itself
constexpr double credible = 1e-3;  // an estimate this precise overrules those of coarser steps

struct Rung {
  double step;
  double central;  // (right + left) / 2 = f' + O(h^2)
  double spread;   // right - left: O(h) where f is smooth, and the size of the kink where not
  double noise;
};

struct Estimate {
  double central, spread, error, step, noise;

  [[nodiscard]] double size() const { return std::abs(central) + std::abs(spread); }
  [[nodiscard]] bool is_kink() const { return std::abs(spread) > margin * error; }
};

// Richardson's extrapolation: cancels the leading error term between two rungs.
Estimate extrapolate(const Rung& coarse, const Rung& fine) {
  const double shrink = coarse.step / fine.step;
  return {fine.central + (fine.central - coarse.central) / (shrink * shrink - 1),
          fine.spread + (fine.spread - coarse.spread) / (shrink - 1), 0, fine.step, fine.noise};
}

Estimate estimate_from(const Rung* rungs) {
  Estimate estimate = extrapolate(rungs[0], rungs[1]);
  for (int next = 1; next <= 2; ++next) {
    const Estimate finer = extrapolate(rungs[next], rungs[next + 1]);
    estimate.error = std::max({estimate.error, std::abs(finer.central - estimate.central),
                               std::abs(finer.spread - estimate.spread) / 2});
  }
  estimate.error += estimate.noise;
  return estimate;
}

Slope judge(const Estimate& estimate, double claimed) {
  const double half = estimate.spread / 2;
  const double tolerance = margin * estimate.error + exact * estimate.size();
  const double miss = std::abs(claimed - estimate.central);
  const Slope::Kind kind =
      estimate.is_kink() ? (miss <= std::abs(half) + tolerance ? Slope::kink : Slope::odd_kink)
                         : (miss <= tolerance ? Slope::agrees : Slope::differs);
  return {kind,
          claimed,
          estimate.central,
          estimate.error,
          estimate.central - half,
          estimate.central + half,
          estimate.step};
}

bool replaces(const Estimate& finer, const Estimate& best) {
  if (finer.size() == 0 && best.size() > 0) {
    // Nothing moved. Either f is flat here, or the step is below its resolution.
    return best.error > 0.1 * best.size() || best.is_kink();
  }
  const double shift =
      std::abs(finer.central - best.central) + std::abs(finer.spread - best.spread);
  const bool contradicts = shift > margin * (finer.error + best.error);
  return finer.error < best.error || (contradicts && finer.error < credible * finer.size());
}

// Across a jump, the change in f stays the same however small the step.
bool is_jump(const std::vector<Rung>& rungs) {
  constexpr std::size_t span = 8;
  if (rungs.size() <= span) return false;
  const auto change = [](const Rung& rung) {
    return (std::abs(rung.central) + std::abs(rung.spread)) * rung.step;
  };
  const Rung& last = rungs.back();
  const double earlier = change(rungs[rungs.size() - 1 - span]);
  return std::abs(change(last) - earlier) < credible * earlier &&
         credible * change(last) > last.noise * last.step;
}

}  // namespace

Slope measure_slope(const std::function<Change(double)>& f, double claimed, double position) {
  const double size = std::abs(position);
  std::vector<Rung> rungs;
  std::optional<Estimate> best;
  double step = first_step * std::max(size, 1.0);
  for (int count = 0; count < most_rungs && step > last_step * size; ++count, step /= ratio) {
    // A tiny position may be what sets the scale, as in log(1e-200).
    if (count == most_rungs / 2 && size > 0 && step > size) {
      step = first_step * size;
      rungs.clear();
    }
    const Change up = f(step);
    const Change down = f(-step);
    const Rung rung{step, (up.amount - down.amount) / (2 * step), (up.amount + down.amount) / step,
                    (up.rounding + down.rounding) / step};
    if (!std::isfinite(rung.central + rung.spread + rung.noise)) {
      rungs.clear();
      continue;
    }
    rungs.push_back(rung);
    if (rungs.size() < 4) continue;

    const Estimate estimate = estimate_from(&rungs[rungs.size() - 4]);
    const Slope verdict = judge(estimate, claimed);
    const bool is_settled =
        estimate.error <= settled * estimate.size() || (estimate.size() == 0 && claimed == 0);
    if (verdict.kind == Slope::agrees && is_settled) return verdict;
    if (!best || replaces(estimate, *best)) best = estimate;
    // From here on rounding only grows.
    const bool is_sharp =
        best->error < credible * best->size() || best->error < margin * best->noise;
    if (is_sharp && estimate.noise > best->error && judge(*best, claimed).kind == Slope::agrees)
      break;
  }

  if (is_jump(rungs)) {
    const Rung& last = rungs.back();
    return {Slope::kink,
            claimed,
            last.central,
            0,
            last.central - last.spread / 2,
            last.central + last.spread / 2,
            last.step};
  }
  if (!best) return {.claimed = claimed};
  Slope slope = judge(*best, claimed);
  // An infinite slope cannot be measured, but a finite one can be told from it.
  if (std::isinf(claimed) && best->error > credible * best->size()) slope.kind = Slope::unknown;
  return slope;
}

}  // namespace gradus::detail
