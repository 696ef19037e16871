// The formulas of the losses that take several steps. formula.hpp explains their form.

struct Huber : Formula<3> {
  static constexpr auto name = "huber";
  static auto value(auto m, auto x, auto target, auto delta) {
    const auto size = m.abs(x - target);
    const auto inside = m.where(size < delta, size, delta);
    return inside * (size - m(Mul{}, 0.5, inside));
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto target, auto delta, auto y) {
    return m(Clamp{}, x - target, -delta, delta);
  }
  static constexpr auto partial(By<1>, auto m, auto x, auto target, auto delta, auto y) {
    return partial(By<0>{}, m, target, x, delta, y);
  }
};

// yes softplus(-x) + (1 - target) softplus(x). The shorter softplus(x) - x target cancels to 0 at a
// large x.
struct LogisticLoss : Formula<3> {
  static constexpr auto name = "logistic_loss";
  static auto value(auto m, auto x, auto yes, auto target) {
    const auto lesser = m(Softplus{}, -m.abs(x));
    return m(ChainProduct{}, yes, m(Relu{}, -x) + lesser) +
           m(ChainProduct{}, 1 - target, m(Relu{}, x) + lesser);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto yes, auto target, auto y) {
    return m(ChainProduct{}, 1 - target, m(Sigmoid{}, x)) -
           m(ChainProduct{}, yes, m(Sigmoid{}, -x));
  }
  static constexpr auto partial(By<1>, auto m, auto x, auto yes, auto target, auto y) {
    return m(Softplus{}, -x);
  }
  static constexpr auto partial(By<2>, auto m, auto x, auto yes, auto target, auto y) {
    return -m(Softplus{}, x);
  }
};
