// The formulas of arithmetic. formula.hpp explains their form.

// A conversion, as a step of a fused kernel.
struct Same : Formula<1> {
  static constexpr auto name = "copy";
  static auto value(auto m, auto x) { return x; }
};

struct Add : Formula<2, Domain::numbers> {
  static constexpr auto name = "add";
  static auto value(auto m, auto a, auto b) { return a + b; }
  static constexpr auto partial(By<0>, auto m, auto a, auto b, auto y) { return 1; }
  static constexpr auto partial(By<1>, auto m, auto a, auto b, auto y) { return 1; }
};

struct Sub : Formula<2, Domain::numbers> {
  static constexpr auto name = "sub";
  static auto value(auto m, auto a, auto b) { return a - b; }
  static constexpr auto partial(By<0>, auto m, auto a, auto b, auto y) { return 1; }
  static constexpr auto partial(By<1>, auto m, auto a, auto b, auto y) { return -1; }
};

struct Mul : Formula<2, Domain::numbers> {
  static constexpr auto name = "mul";
  static auto value(auto m, auto a, auto b) { return a * b; }
  static constexpr auto partial(By<0>, auto m, auto a, auto b, auto y) { return b; }
  static constexpr auto partial(By<1>, auto m, auto a, auto b, auto y) { return a; }
};

struct Div : Formula<2> {
  static constexpr auto name = "div";
  static auto value(auto m, auto a, auto b) { return a / b; }
  static constexpr auto partial(By<0>, auto m, auto a, auto b, auto y) { return 1 / b; }
  static constexpr auto partial(By<1>, auto m, auto a, auto b, auto y) { return -y / b; }
};

struct Neg : Formula<1, Domain::numbers> {
  static constexpr auto name = "neg";
  static auto value(auto m, auto x) { return -x; }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return -1; }
};

struct Square : Formula<1, Domain::numbers> {
  static constexpr auto name = "square";
  static auto value(auto m, auto x) { return x * x; }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return 2 * x; }
};

// The product of the chain rule. An exact zero wins against infinity and NaN, so a branch that was
// not taken cannot spoil a gradient. Its derivatives are those of a product.
struct ChainProduct : Mul {
  static constexpr auto name = "chain_product";
  static constexpr auto domain = Domain::reals;
  static auto value(auto m, auto a, auto b) { return m.where(m.either(a == 0, b == 0), 0, a * b); }
};

struct FlushSubnormals : Formula<1> {
  static constexpr auto name = "flush_subnormals";
  static auto value(auto m, auto x) { return m.where(m.abs(x) < m.smallest_normal, 0, x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return 1; }
};
