// The formulas of the special functions. formula.hpp explains their form.

struct Erf : Formula<1> {
  static constexpr auto name = "erf";
  static auto value(auto m, auto x) {
    return m.each([](auto v) { return std::erf(v); }, x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) {
    return 2 * std::numbers::inv_sqrtpi * m(Exp{}, -(x * x));
  }
};

struct Erfc : Formula<1> {
  static constexpr auto name = "erfc";
  static auto value(auto m, auto x) {
    return m.each([](auto v) { return std::erfc(v); }, x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) {
    return -Erf::partial(By<0>{}, m, x, y);
  }
};

// The digamma function and its slope have a form for x > 0 in which nothing cancels, and which so
// needs no wider type. It takes this many steps of their recurrence, and as many terms of their
// asymptotic series.
template <class M>
constexpr int gamma_steps = sizeof(typename M::Element) == 4 ? 4 : 8;

struct Polygamma : Formula<2> {
  static constexpr auto name = "polygamma";
  template <class M, class X>
  static auto value(M m, X n, X x) {
    constexpr int steps = gamma_steps<M>;
    const X r = 1 / (x + steps);
    X total = 0;
    for (int k = steps; k > 0; --k) total = (total + X(special::bernoulli(k))) * r * r;
    total = r + r * (r / 2 + total);
    for (int k = steps - 1; k >= 0; --k) total = total + 1 / (x + k) / (x + k);
    const auto any = [](auto order, auto v) { return special::polygamma(order, v); };
    return m.each_where(m.either(x <= 0, m.either(n < 1, X(1) < n)), total, any, n, x);
  }
  static constexpr auto partial(By<1>, auto m, auto n, auto x, auto y) {
    return m(Polygamma{}, n + 1, x);
  }
};

struct Digamma : Formula<1> {
  static constexpr auto name = "digamma";
  // ψ(x) - ψ(z), where z is the zero of ψ, with the factor x - z taken out of each term.
  template <class M, class X>
  static auto value(M m, X x) {
    constexpr int steps = gamma_steps<M>;
    constexpr double z = 1.4616321449683622;
    constexpr double rounded_z = static_cast<typename M::Element>(z);
    constexpr double b = z + steps;
    const X d = x - X(rounded_z) - X(z - rounded_z + 9.549995429965697e-17);
    const X r = 1 / (x + steps);
    double coefficient = 0;
    X series = 0;
    for (int k = steps; k > 0; --k) {
      coefficient = coefficient / (b * b) + special::bernoulli(k) / (2 * k);
      series = series * r * r + X(coefficient);
    }
    X total = d * r * (X(0.5 / b) + series * (1 + X(b) * r) * X(1 / (b * b)));
    for (int k = steps - 1; k >= 0; --k) total = total + d * X(1 / (z + k)) / (x + k);
    const auto any = [](auto v) { return special::polygamma(decltype(v){0}, v); };
    return m.each_where(m.either(x <= 0, X(1e30) < x), total + m.log1p(d / X(b)), any, x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return m(Polygamma{}, 1, x); }
};

struct Lgamma : Formula<1> {
  static constexpr auto name = "lgamma";
  static auto value(auto m, auto x) {
    return m.each([](auto v) { return special::log_gamma(v); }, x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return m(Digamma{}, x); }
};

// a - b, but 0 between equal infinities.
struct Gap : Sub {
  static constexpr auto name = "gap";
  static constexpr auto domain = Domain::reals;
  static auto value(auto m, auto a, auto b) { return m.where(a == b, 0, a - b); }
};

struct Logaddexp : Formula<2> {
  static constexpr auto name = "logaddexp";
  static auto value(auto m, auto a, auto b) {
    return m(Maximum{}, a, b) + m.log1p(m.exp(-m.abs(m(Gap{}, a, b))));
  }
  static constexpr auto partial(By<0>, auto m, auto a, auto b, auto y) {
    return m(Sigmoid{}, m(Gap{}, a, b));
  }
  static constexpr auto partial(By<1>, auto m, auto a, auto b, auto y) {
    return m(Sigmoid{}, m(Gap{}, b, a));
  }
};
