// The formulas of powers, exponentials and logarithms. formula.hpp explains their form.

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

struct Expm1 : Formula<1> {
  static constexpr auto name = "expm1";
  static auto value(auto m, auto x) { return m.expm1(x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return m(Exp{}, x); }
};

// A scaled natural logarithm would not be exact at the powers of 2 and of 10.
struct Log2 : Formula<1> {
  static constexpr auto name = "log2";
  static auto value(auto m, auto x) {
    return m.each([](auto v) { return std::log2(v); }, x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return std::numbers::log2e / x; }
};

struct Log10 : Formula<1> {
  static constexpr auto name = "log10";
  static auto value(auto m, auto x) {
    return m.each([](auto v) { return std::log10(v); }, x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return std::numbers::log10e / x; }
};

struct Reciprocal : Formula<1> {
  static constexpr auto name = "reciprocal";
  static auto value(auto m, auto x) { return 1 / x; }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return -(y * y); }
};

struct Rsqrt : Formula<1> {
  static constexpr auto name = "rsqrt";
  static auto value(auto m, auto x) { return 1 / m.sqrt(x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return -0.5 * y * y * y; }
};

struct Hypot : Formula<2> {
  static constexpr auto name = "hypot";
  static auto value(auto m, auto a, auto b) {
    return m.each([](auto p, auto q) { return std::hypot(p, q); }, a, b);
  }
  // a / y, taken as 0 at the origin, like the slope of abs.
  static constexpr auto partial(By<0>, auto m, auto a, auto b, auto y) {
    return a / (y + m(Equal{}, y, 0));
  }
  static constexpr auto partial(By<1>, auto m, auto a, auto b, auto y) {
    return partial(By<0>{}, m, b, a, y);
  }
};
