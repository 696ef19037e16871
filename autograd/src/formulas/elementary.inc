// The formulas of the elementary functions. formula.hpp explains their form.

struct Abs : Formula<1, Domain::numbers> {
  static constexpr auto name = "abs";
  static auto value(auto m, auto x) { return m.abs(x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) {
    return m(Greater{}, x, 0) - m(Less{}, x, 0);
  }
};

struct Exp : Formula<1> {
  static constexpr auto name = "exp";
  static auto value(auto m, auto x) { return m.exp(x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return y; }
};

struct Log : Formula<1> {
  static constexpr auto name = "log";
  static auto value(auto m, auto x) { return m.log(x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return 1 / x; }
};

struct Log1p : Formula<1> {
  static constexpr auto name = "log1p";
  static auto value(auto m, auto x) { return m.log1p(x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return 1 / (1 + x); }
};

struct Sqrt : Formula<1> {
  static constexpr auto name = "sqrt";
  static auto value(auto m, auto x) { return m.sqrt(x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return 0.5 / y; }
};

struct Pow : Formula<2> {
  static constexpr auto name = "pow";
  static auto value(auto m, auto x, auto p) { return m.pow(x, p); }
  // p x^(p-1), which is 0 for p = 0 even at x = 0.
  static constexpr auto partial(By<0>, auto m, auto x, auto p, auto y) {
    return m(ChainProduct{}, p, m(Pow{}, x, p - 1));
  }
  // y log x, taken as 0 at x = 0, where 0^p does not change with p.
  static constexpr auto partial(By<1>, auto m, auto x, auto p, auto y) {
    return m(ChainProduct{}, y, m(Log{}, x + m(Equal{}, x, 0)));
  }
};

struct Cos;

struct Sin : Formula<1> {
  static constexpr auto name = "sin";
  static auto value(auto m, auto x) { return m.sin(x); }
  template <class Cosine = Cos>
  static constexpr auto partial(By<0>, auto m, auto x, auto y) {
    return m(Cosine{}, x);
  }
};

struct Cos : Formula<1> {
  static constexpr auto name = "cos";
  static auto value(auto m, auto x) { return m.cos(x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return -m(Sin{}, x); }
};
