// The formulas that compare, giving 1 or 0, and those that choose by comparing.

struct Equal : Formula<2, Domain::comparison> {
  static constexpr auto name = "eq";
  static auto value(auto m, auto a, auto b) { return m.where(a == b, 1, 0); }
};

struct NotEqual : Formula<2, Domain::comparison> {
  static constexpr auto name = "ne";
  static auto value(auto m, auto a, auto b) { return m.where(a == b, 0, 1); }
};

struct Less : Formula<2, Domain::comparison> {
  static constexpr auto name = "lt";
  static auto value(auto m, auto a, auto b) { return m.where(a < b, 1, 0); }
};

struct LessEqual : Formula<2, Domain::comparison> {
  static constexpr auto name = "le";
  static auto value(auto m, auto a, auto b) { return m.where(a <= b, 1, 0); }
};

struct Greater : Formula<2, Domain::comparison> {
  static constexpr auto name = "gt";
  static auto value(auto m, auto a, auto b) { return m.where(b < a, 1, 0); }
};

struct GreaterEqual : Formula<2, Domain::comparison> {
  static constexpr auto name = "ge";
  static auto value(auto m, auto a, auto b) { return m.where(b <= a, 1, 0); }
};

struct Where : Formula<3, Domain::numbers> {
  static constexpr auto name = "where";
  static auto value(auto m, auto c, auto a, auto b) { return m.where(c == 0, b, a); }
  static constexpr auto partial(By<1>, auto m, auto c, auto a, auto b, auto y) { return c; }
  static constexpr auto partial(By<2>, auto m, auto c, auto a, auto b, auto y) { return 1 - c; }
};

// The share of the gradient that goes to `a` in maximum(a, b): all, half at a tie, or none.
constexpr auto share_of_larger(auto m, auto a, auto b) {
  return 1 - m(Less{}, a, b) - 0.5 * m(Equal{}, a, b);
}

struct Maximum : Formula<2, Domain::numbers> {
  static constexpr auto name = "maximum";
  static auto value(auto m, auto a, auto b) { return m.where(m.either(a < b, m.is_nan(b)), b, a); }
  static constexpr auto partial(By<0>, auto m, auto a, auto b, auto y) {
    return share_of_larger(m, a, b);
  }
  static constexpr auto partial(By<1>, auto m, auto a, auto b, auto y) {
    return share_of_larger(m, b, a);
  }
};

struct Minimum : Formula<2, Domain::numbers> {
  static constexpr auto name = "minimum";
  static auto value(auto m, auto a, auto b) { return m.where(m.either(b < a, m.is_nan(b)), b, a); }
  static constexpr auto partial(By<0>, auto m, auto a, auto b, auto y) {
    return share_of_larger(m, b, a);
  }
  static constexpr auto partial(By<1>, auto m, auto a, auto b, auto y) {
    return share_of_larger(m, a, b);
  }
};

// 1 where x can have given the maximum or minimum y: it equals that, or is a NaN, which always
// wins.
struct Ties : Formula<2, Domain::numbers> {
  static constexpr auto name = "ties";
  static auto value(auto m, auto x, auto y) { return m.where(m.either(x == y, m.is_nan(x)), 1, 0); }
};

struct Clamp : Formula<3, Domain::numbers> {
  static constexpr auto name = "clamp";
  static auto value(auto m, auto x, auto low, auto high) {
    return m(Minimum{}, m(Maximum{}, x, low), high);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto low, auto high, auto y) {
    return m(LessEqual{}, low, x) * m(LessEqual{}, x, high);
  }
  static constexpr auto partial(By<1>, auto m, auto x, auto low, auto high, auto y) {
    return m(Less{}, x, low) * m(LessEqual{}, low, high);
  }
  static constexpr auto partial(By<2>, auto m, auto x, auto low, auto high, auto y) {
    return m(Greater{}, m(Maximum{}, x, low), high);
  }
};
