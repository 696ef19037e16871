// Arrangements of formulas that are common enough to get one loop. They hold no mathematics: the
// compiler looks for these trees, and what it finds has the same bits as the separate steps.

// A leaf of a tree: the next operand.
struct Any {
  static constexpr std::size_t arity = 1;

  template <std::size_t first>
  static auto on(auto m, const auto& operands) {
    return operands[first];
  }
};

template <class F, class Left, class Right = void>
struct Of {
  static constexpr std::size_t arity = Left::arity + Right::arity;

  template <std::size_t first>
  static auto on(auto m, const auto& operands) {
    return m(F{}, Left::template on<first>(m, operands),
             Right::template on<first + Left::arity>(m, operands));
  }
};

template <class F, class Only>
struct Of<F, Only> {
  static constexpr std::size_t arity = Only::arity;

  template <std::size_t first>
  static auto on(auto m, const auto& operands) {
    return m(F{}, Only::template on<first>(m, operands));
  }
};

template <class Tree>
struct Composite : Formula<Tree::arity> {
  static auto value(auto m, auto... x) { return Tree::template on<0>(m, std::array{x...}); }
};

using Times = Of<Mul, Any, Any>;
using Chained = Of<ChainProduct, Any, Any>;
using Damped = Of<Div, Any, Of<Add, Of<Sqrt, Any>, Any>>;

// The largest first, since the first that fits is taken.
using AllComposites =
    FormulaList<Of<FlushSubnormals, Of<Add, Times, Of<Mul, Any, Of<Square, Any>>>>,
                Of<FlushSubnormals, Of<Add, Times, Times>>,
                Of<FlushSubnormals, Of<Add, Times, Any>>, Of<Sub, Any, Of<Mul, Any, Damped>>,
                Of<Add, Times, Times>, Of<Add, Chained, Chained>, Of<Add, Any, Chained>,
                Of<Add, Chained, Any>, Of<ChainProduct, Chained, Any>, Of<Add, Times, Any>,
                Of<Add, Any, Times>, Of<Sub, Any, Times>>;
