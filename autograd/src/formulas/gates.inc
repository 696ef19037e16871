// The formulas of the activations that are made of others. formula.hpp explains their form.
// Their products are those of the chain rule, so a gate that is shut gives 0 even at x = -inf.

struct LeakyRelu : Formula<2> {
  static constexpr auto name = "leaky_relu";
  static auto value(auto m, auto x, auto slope) {
    return m.where(x <= 0, m(ChainProduct{}, slope, x), x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto slope, auto y) {
    return m(Where{}, m(Greater{}, x, 0), 1, slope);
  }
  static constexpr auto partial(By<1>, auto m, auto x, auto slope, auto y) {
    return m(Where{}, m(Greater{}, x, 0), 0, x);
  }
};

struct Elu : Formula<3> {
  static constexpr auto name = "elu";
  static auto value(auto m, auto x, auto alpha, auto scale) {
    return scale * m.where(x <= 0, alpha * m.expm1(x), x);
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto alpha, auto scale, auto y) {
    return scale * m(Where{}, m(Greater{}, x, 0), 1, alpha * m(Exp{}, x));
  }
};

// Unlike Clamp, it passes no gradient at its bounds.
struct Hardtanh : Formula<3> {
  static constexpr auto name = "hardtanh";
  static auto value(auto m, auto x, auto low, auto high) {
    return m.where(x <= low, low, m.where(high <= x, high, x));
  }
  static constexpr auto partial(By<0>, auto m, auto x, auto low, auto high, auto y) {
    return m(Less{}, low, x) * m(Less{}, x, high);
  }
};

// x times a gate, which gives its own value and, from that, its slope.
template <class Gate>
struct Gated : Formula<1> {  // NOLINT(*-crtp-constructor-accessibility): it has no state
  static auto value(auto m, auto x) { return m(ChainProduct{}, x, Gate::gate(m, x)); }
  static constexpr auto partial(By<0>, auto m, auto x, auto y) {
    const auto gate = Gate::gate(m, x);
    return gate + m(ChainProduct{}, x, Gate::slope(m, x, gate));
  }
};

struct Silu : Gated<Silu> {
  static constexpr auto name = "silu";
  static constexpr auto gate(auto m, auto x) { return m(Sigmoid{}, x); }
  static constexpr auto slope(auto m, auto x, auto gate) {
    return Sigmoid::partial(By<0>{}, m, x, gate);
  }
};

// Unlike 1 + erf and 1 + tanh, the gates of these two do not cancel at a negative x.
inline constexpr double root_of_half = 0.707106781186547524;

struct Gelu : Gated<Gelu> {
  static constexpr auto name = "gelu";
  static constexpr auto inner(auto m, auto x) { return m(Mul{}, -root_of_half, x); }
  static constexpr auto gate(auto m, auto x) { return 0.5 * m(Erfc{}, inner(m, x)); }
  static constexpr auto slope(auto m, auto x, auto gate) {
    return 0.5 * inner(m, Erfc::partial(By<0>{}, m, inner(m, x), gate));
  }
};

struct TanhGelu : Gated<TanhGelu> {
  static constexpr auto name = "tanh_gelu";
  static constexpr double linear = 4 * root_of_half * std::numbers::inv_sqrtpi;
  static constexpr double cubic = 0.044715 * linear;
  static constexpr auto gate(auto m, auto x) {
    return m(Sigmoid{}, x * m(Add{}, linear, m(Mul{}, cubic, x * x)));
  }
  static constexpr auto slope(auto m, auto x, auto gate) {
    return m(ChainProduct{}, Silu::slope(m, x, gate), m(Add{}, linear, m(Mul{}, 3 * cubic, x * x)));
  }
};
