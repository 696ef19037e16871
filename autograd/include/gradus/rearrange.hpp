// Ops that move elements without changing them. An axis may be negative, counting from the end.
#pragma once

#include <gradus/tensor.hpp>
#include <vector>

namespace gradus {

/// The same elements, in row-major order, in another shape. One size may be -1 and is worked out.
/// It copies only where no strides can describe the result.
Tensor reshape(const Tensor& t, const Shape& shape, Location where = Location::current());

/// Swaps the last two axes, or axes `a` and `b`, without a copy.
Tensor transpose(const Tensor& t, Location where = Location::current());
Tensor transpose(const Tensor& t, Integer a, Integer b, Location where = Location::current());

/// The axes in the order given, without a copy.
Tensor permute(const Tensor& t, const Integers& axes, Location where = Location::current());

/// Moves one axis to another place, without a copy.
Tensor movedim(const Tensor& t, Integer from, Integer to, Location where = Location::current());

/// Leaves out every axis of size 1, or `axis` if it has size 1.
Tensor squeeze(const Tensor& t, Location where = Location::current());
Tensor squeeze(const Tensor& t, Integer axis, Location where = Location::current());

/// Adds an axis of size 1, which is `axis` of the result.
Tensor unsqueeze(const Tensor& t, Integer axis, Location where = Location::current());

/// Merges the axes from `first` to `last` into one.
Tensor flatten(const Tensor& t, Integer first = 0, Integer last = -1,
               Location where = Location::current());

/// Broadcasts to `shape`, without a copy. A size of -1 keeps that axis as it is.
Tensor expand(const Tensor& t, const Shape& shape, Location where = Location::current());

/// Tiles `t` the given number of times along each axis. More counts than axes add axes in front.
Tensor repeat(const Tensor& t, const Integers& counts, Location where = Location::current());

/// Every `step`th entry from `start` up to but not including `stop` along `axis`, without a copy.
/// As in Python, a negative bound counts from the end, and a bound beyond an end stops there.
Tensor slice(const Tensor& t, Integer axis, Integer start, Integer stop, Integer step = 1,
             Location where = Location::current());

/// Entry `index` along `axis`, without that axis and without a copy.
Tensor select(const Tensor& t, Integer axis, Integer index, Location where = Location::current());

/// Slices along `axis` of `size` entries each, the last perhaps shorter; or of the sizes given.
std::vector<Tensor> split(const Tensor& t, Integer size, Integer axis = 0,
                          Location where = Location::current());
std::vector<Tensor> split(const Tensor& t, const std::vector<std::int64_t>& sizes, Integer axis = 0,
                          Location where = Location::current());
inline std::vector<Tensor> split(const Tensor& t, std::initializer_list<std::int64_t> sizes,
                                 Integer axis = 0, Location where = Location::current()) {
  return split(t, std::vector(sizes), axis, where);
}

/// Reverses the entries along each of `axes`.
Tensor flip(const Tensor& t, const Integers& axes, Location where = Location::current());

/// Moves entries on by `shifts` along `axes`, round the end. With no axes, in row-major order.
Tensor roll(const Tensor& t, const Integers& shifts, const Integers& axes = {},
            Location where = Location::current());

/// What `pad` fills with: a constant, a mirror image, the edge, or the other end.
enum class PadMode : std::uint8_t { constant, reflect, replicate, circular };

/// Options of `pad`.
struct PadOptions {
  PadMode mode = PadMode::constant;
  Number value = 0;
};

/// Adds entries before and after the last axis, then the one before it, and so on: `amounts` is
/// {left, right, top, bottom, ...}. A negative amount cuts entries off.
Tensor pad(const Tensor& t, const Integers& amounts, PadOptions options = {},
           Location where = Location::current());

/// Joins tensors along an axis that they have; their other sizes must agree.
Tensor cat(const std::vector<Tensor>& tensors, Integer axis = 0,
           Location where = Location::current());

/// Joins tensors of one shape along a new axis.
Tensor stack(const std::vector<Tensor>& tensors, Integer axis = 0,
             Location where = Location::current());

}  // namespace gradus
