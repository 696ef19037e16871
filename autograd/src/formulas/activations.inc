// The formulas of the activation functions. `value` computes y from x, and `partial(By<0>)` is
// dy/dx. `m` holds the mathematics of one kind of number, be that a double, a SIMD vector or a
// Tensor.

struct Tanh : Formula<1> {
  static constexpr auto name = "tanh";
  static auto value(auto m, auto x) { return m.tanh(x); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return 1 - y * y; }
};

struct Sigmoid : Formula<1> {
  static constexpr auto name = "sigmoid";
  // 1 / (1 + exp(-x)), arranged so that exp never overflows.
  static auto value(auto m, auto x) {
    const auto small = m.exp(-m.abs(x));
    return m.where(x < 0, small, 1) / (1 + small);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return y * (1 - y); }
};

struct Relu : Formula<1, Domain::numbers> {
  static constexpr auto name = "relu";
  static auto value(auto m, auto x) { return m.where(x <= 0, 0, x); }
  // Reading y, which the next layer keeps anyway, lets x be freed.
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return m(NotEqual{}, y, 0); }
};

struct Softplus : Formula<1> {
  static constexpr auto name = "softplus";
  // log(1 + exp(x)), arranged so that exp never overflows.
  static auto value(auto m, auto x) { return m(Relu{}, x) + m.log1p(m.exp(-m.abs(x))); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) { return m(Sigmoid{}, x); }
};
