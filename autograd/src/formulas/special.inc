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

struct Polygamma : Formula<2> {
  static constexpr auto name = "polygamma";
  static auto value(auto m, auto n, auto x) {
    return m.each([](auto order, auto v) { return special::polygamma(order, v); }, n, x);
  }
  static constexpr auto partial(By<1>, auto m, auto n, auto x, auto y) {
    return m(Polygamma{}, n + 1, x);
  }
};

struct Digamma : Formula<1> {
  static constexpr auto name = "digamma";
  static auto value(auto m, auto x) { return m(Polygamma{}, 0, x); }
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
