// Every formula. This text is included inside a namespace: once by formulas.hpp, and once for each
// SIMD target, because a template from outside a target's scope cannot inline its instructions.

// Each function names all of its operands, whether or not it uses them.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
// clang-format off
#include "formulas/arithmetic.inc"
#include "formulas/comparisons.inc"
#include "formulas/elementary.inc"
#include "formulas/trigonometry.inc"
#include "formulas/activations.inc"
#include "formulas/special.inc"
#include "formulas/steps.inc"
#include "formulas/gates.inc"
#include "formulas/losses.inc"
#include "formulas/gradient.inc"
#include "formulas/composites.inc"
// clang-format on
#pragma GCC diagnostic pop

using AllFormulas =
    FormulaList<Same, Add, Sub, Mul, Div, Neg, Square, ChainProduct, FlushSubnormals, Equal,
                NotEqual, Less, LessEqual, Greater, GreaterEqual, Where, Maximum, Minimum, Clamp,
                Abs, Exp, Log, Log1p, Sqrt, Pow, Sin, Cos, Tanh, Sigmoid, Relu, Softplus, Expm1,
                Log2, Log10, Reciprocal, Rsqrt, Hypot, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh,
                Erf, Erfc, Polygamma, Digamma, Lgamma, Gap, Logaddexp, Sign, Floor, Ceil, Round,
                IsNan, IsFinite, IsInf, LogicalNot, LogicalAnd, LogicalOr, LogicalXor, Ties,
                LeakyRelu, Elu, Hardtanh, Silu, Gelu, TanhGelu, Huber, LogisticLoss>;
