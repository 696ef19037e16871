// The formulas that move in steps: rounding, tests and logic. formula.hpp explains their form.

struct Sign : Formula<1, Domain::numbers> {
  static constexpr auto name = "sign";
  static auto value(auto m, auto x) { return m(Greater{}, x, 0) - m(Less{}, x, 0); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return 0; }
};

struct Floor : Formula<1, Domain::numbers> {
  static constexpr auto name = "floor";
  static auto value(auto m, auto x) { return m.floor(x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return 0; }
};

struct Ceil : Formula<1, Domain::numbers> {
  static constexpr auto name = "ceil";
  static auto value(auto m, auto x) { return -m.floor(-x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return 0; }
};

struct Round : Formula<1, Domain::numbers> {
  static constexpr auto name = "round";
  static auto value(auto m, auto x) { return m.round(x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return 0; }
};

struct IsNan : Formula<1, Domain::comparison> {
  static constexpr auto name = "isnan";
  static auto value(auto m, auto x) { return m.where(m.is_nan(x), 1, 0); }
};

struct IsFinite : Formula<1, Domain::comparison> {
  static constexpr auto name = "isfinite";
  static auto value(auto m, auto x) { return m(Equal{}, x * 0, 0); }
};

struct IsInf : Formula<1, Domain::comparison> {
  static constexpr auto name = "isinf";
  static auto value(auto m, auto x) { return 1 - m(IsFinite{}, x) - m(IsNan{}, x); }
};

struct LogicalNot : Formula<1, Domain::comparison> {
  static constexpr auto name = "logical_not";
  static auto value(auto m, auto x) { return m(Equal{}, x, 0); }
};

struct LogicalAnd : Formula<2, Domain::comparison> {
  static constexpr auto name = "logical_and";
  static auto value(auto m, auto a, auto b) { return m.where(m.either(a == 0, b == 0), 0, 1); }
};

struct LogicalOr : Formula<2, Domain::comparison> {
  static constexpr auto name = "logical_or";
  static auto value(auto m, auto a, auto b) { return m.where(a == 0, m(NotEqual{}, b, 0), 1); }
};

struct LogicalXor : Formula<2, Domain::comparison> {
  static constexpr auto name = "logical_xor";
  static auto value(auto m, auto a, auto b) {
    return m(NotEqual{}, m(Equal{}, a, 0), m(Equal{}, b, 0));
  }
};
