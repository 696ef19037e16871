// The formulas of the circular and hyperbolic functions. formula.hpp explains their form.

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

struct Tan : Formula<1> {
  static constexpr auto name = "tan";
  static auto value(auto m, auto x) {
    return m.each([](auto v) { return std::tan(v); }, x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return 1 + y * y; }
};

struct Asin : Formula<1> {
  static constexpr auto name = "asin";
  static auto value(auto m, auto x) {
    return m.each([](auto v) { return std::asin(v); }, x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) {
    return m(Rsqrt{}, (1 - x) * (1 + x));
  }
};

struct Acos : Formula<1> {
  static constexpr auto name = "acos";
  static auto value(auto m, auto x) {
    return m.each([](auto v) { return std::acos(v); }, x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) {
    return -m(Rsqrt{}, (1 - x) * (1 + x));
  }
};

struct Atan : Formula<1> {
  static constexpr auto name = "atan";
  static auto value(auto m, auto x) {
    return m.each([](auto v) { return std::atan(v); }, x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return 1 / (1 + x * x); }
};

struct Atan2 : Formula<2> {
  static constexpr auto name = "atan2";
  static auto value(auto m, auto a, auto b) {
    return m.each([](auto p, auto q) { return std::atan2(p, q); }, a, b);
  }
  // b / (a² + b²), arranged so that the squares cannot overflow, and taken as 0 at the origin.
  static constexpr auto partial(By<0>, auto m, auto a, auto b, auto y) {
    const auto radius = m(Hypot{}, a, b);
    const auto divisor = radius + m(Equal{}, radius, 0);
    return b / divisor / divisor;
  }
  static constexpr auto partial(By<1>, auto m, auto a, auto b, auto y) {
    return -partial(By<0>{}, m, b, a, y);
  }
};

struct Cosh;

struct Sinh : Formula<1> {
  static constexpr auto name = "sinh";
  static auto value(auto m, auto x) {
    return m.each([](auto v) { return std::sinh(v); }, x);
  }
  template <class Cosine = Cosh>
  static constexpr auto partial(By<0>, auto m, auto x, auto y) {
    return m(Cosine{}, x);
  }
};

struct Cosh : Formula<1> {
  static constexpr auto name = "cosh";
  static auto value(auto m, auto x) {
    return m.each([](auto v) { return std::cosh(v); }, x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return m(Sinh{}, x); }
};
