// The words in which the table's rows are written, and the parts of the table.
#pragma once

#include "op_table/families.hpp"

namespace gradus::test {

using Rows = std::vector<OpRow>;

inline constexpr Typing any_dtype;
inline constexpr Typing numbers{u8};
inline constexpr Typing floats{f32};
inline constexpr Typing to_float{boolean, Yields::floating};
inline constexpr Typing to_total{boolean, Yields::total};
inline constexpr Typing to_truth{boolean, Yields::truth, false};
inline constexpr Typing to_position{boolean, Yields::position, false};

inline constexpr Domain ordinary;
inline constexpr Domain positive{0.25, 2.9};
inline constexpr Domain nonzero{0.5, 2.9, Spread::either_sign};
inline constexpr Domain distinct{.spread = Spread::distinct};
inline constexpr Domain factors{0.5, 2, Spread::factors};
inline constexpr Domain conditions{.spread = Spread::conditions};

inline const Input scalar(Integers(), ordinary);

/// Positions below `limit`, in a vector or in any shape.
inline Input positions_in(const Integers& shape, double limit) {
  return {shape, {0, limit, Spread::positions}};
}
inline Input positions(std::int64_t count, double limit) { return positions_in({count}, limit); }

inline Rows joined(const std::vector<Rows>& parts) {
  Rows rows;
  for (const Rows& part : parts) rows.insert(rows.end(), part.begin(), part.end());
  return rows;
}

/// Most of these ops are composed of others, so they get a few small examples each.
Rows shape_rows();
Rows indexing_rows();
Rows algebra_rows();
Rows window_rows();
Rows fused_rows();

}  // namespace gradus::test
