// Arrangements of formulas that are common enough to get one loop. They hold no mathematics: the
// compiler looks for these trees, and what it finds has the same bits as the separate steps.

// A leaf of a tree: the next operand.
struct Any {
  static constexpr std::size_t arity = 1;
  static constexpr unsigned numbers = 0;  // one bit for each operand that is Steady

  template <std::size_t first>
  static auto on(auto m, const auto& operands) {
    return operands[first];
  }
};

// An operand that is usually one number for all elements, which then stays in a register.
struct Steady : Any {
  static constexpr unsigned numbers = 1;
};

template <class F, class Left, class Right = void>
struct Of {
  static constexpr std::size_t arity = Left::arity + Right::arity;
  static constexpr unsigned numbers = Left::numbers | Right::numbers << Left::arity;

  template <std::size_t first>
  static auto on(auto m, const auto& operands) {
    return m(F{}, Left::template on<first>(m, operands),
             Right::template on<first + Left::arity>(m, operands));
  }
};

template <class F, class Only>
struct Of<F, Only> {
  static constexpr std::size_t arity = Only::arity;
  static constexpr unsigned numbers = Only::numbers;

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
using Scaled = Of<Mul, Steady, Any>;
using Chained = Of<ChainProduct, Any, Any>;
using Damped = Of<Div, Any, Of<Add, Of<Sqrt, Any>, Steady>>;

using Plus = Of<Add, Any, Any>;

// The largest first, since the first that fits is taken. A sum or a product fits either way round.
using AllComposites = FormulaList<
    // optimizers
    Of<FlushSubnormals, Of<Add, Scaled, Of<Mul, Steady, Of<Square, Any>>>>,
    Of<FlushSubnormals, Of<Add, Scaled, Scaled>>, Of<FlushSubnormals, Of<Add, Scaled, Any>>,
    Of<Sub, Any, Of<Mul, Steady, Damped>>, Of<Sub, Any, Of<Mul, Steady, Scaled>>,
    // the chain rule
    Of<Add, Of<Add, Any, Chained>, Chained>, Of<Add, Chained, Chained>,
    Of<Add, Any, Of<ChainProduct, Chained, Any>>, Of<ChainProduct, Of<Add, Any, Chained>, Any>,
    Of<Add, Any, Chained>, Of<ChainProduct, Chained, Any>, Of<ChainProduct, Plus, Any>,
    Of<Add, Any, Of<Gradient<Tanh, 0>, Any, Any>>, Of<Add, Any, Of<Gradient<Sigmoid, 0>, Any, Any>>,
    // arithmetic
    Of<Add, Times, Times>, Of<Add, Times, Any>, Of<Add, Plus, Any>, Of<Mul, Of<Neg, Any>, Any>,
    Of<Sub, Any, Times>>;
