// Scaled dot-product attention over several heads, without ever storing all of its weights.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

// All arrays have one dtype, f32 or f64.
struct Attention {
  const View& query;  // [batch, queries, features]
  const View& key;    // [batch, keys, features]
  const View& value;  // the same
  const View* mask;   // [batch, heads, queries, keys], or null
  Index heads;
  bool is_causal;
};

// Writes the result, in the shape of the query. With an `upstream`, it writes the gradients of the
// query, the key and the value instead, one after the other.
void attend(const Attention& problem, const View* upstream, const View& out);

}  // namespace gradus::detail::kernels
