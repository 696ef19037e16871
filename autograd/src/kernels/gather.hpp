// Picking elements along an axis by position, and the transposes of that. Each fails on an index
// that is out of range, and each `out` is dense.
#pragma once

#include <optional>

#include "kernels/reduce.hpp"

namespace gradus::detail::kernels {

struct Stray {
  Index position, value;
};

// The first of the i64 `indices` that is neither from 0 up to `limit`, nor `ignored`.
std::optional<Stray> first_stray(const View& indices, Index limit,
                                 std::optional<Index> ignored = std::nullopt);

// A vector of indices picks whole entries: out[..., i, ...] = in[..., indices[i], ...].
// Indices in the shape of `out` pick single elements: out[..., i, ...] = in[..., indices[..., i,
// ...], ...].
void gather(const View& in, Index axis, const View& indices, const View& out);

// The transpose: adds each element of `in` to the one that `gather` would have taken it from. With
// the reducer max, it keeps the larger of the two instead.
void scatter(Reducer reducer, const View& in, Index axis, const View& indices, const View& out);

// Zeros, with in[sources[i]] added to out[targets[i]] for each i. It takes floats on the CPU.
void gather_scatter(const View& in, const View& sources, const View& targets, const View& out);

// out[..., c] = whether labels[...] is c.
void one_hot(const View& labels, const View& out);

}  // namespace gradus::detail::kernels
