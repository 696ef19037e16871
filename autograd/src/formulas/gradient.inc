// The chain rule for input i of F, in the form of a formula, so that it runs as one pass.
template <class F, std::size_t i>
struct Gradient {
  static constexpr unsigned reads = partial_traits<F, i>.reads;
  static constexpr std::size_t arity = 1 + std::popcount(reads);
  static constexpr Domain domain = Domain::reals;

  template <class M, std::size_t... j>
  static auto partial(M m, const auto& operands, std::index_sequence<j...> /*all*/) {
    // An operand that the partial does not read is absent, and any other can stand in for it.
    return F::partial(By<i>{}, m, operands[std::popcount(reads & ((2U << j) - 1))]...);
  }

  template <class M>
  static auto value(M m, auto upstream, auto... read) {
    const std::array<typename M::Value, arity> operands{upstream, read...};
    return m(ChainProduct{}, upstream,
             partial(m, operands, std::make_index_sequence<F::arity + 1>()));
  }
};
