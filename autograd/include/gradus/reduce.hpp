// Ops that combine elements: all of them into a scalar, or along one axis or several, as in
// `sum(t, {0, 2})`. `keepdim` keeps those with size 1. An axis may be negative, counting from the
// end.
#pragma once

#include <gradus/tensor.hpp>

namespace gradus {

/// The sum. Booleans and bytes add up in i64.
Tensor sum(const Tensor& t, Location where = Location::current());
Tensor sum(const Tensor& t, const Integers& axes, bool keepdim = false,
           Location where = Location::current());

/// The mean. Integers and booleans give the default float type.
Tensor mean(const Tensor& t, Location where = Location::current());
Tensor mean(const Tensor& t, const Integers& axes, bool keepdim = false,
            Location where = Location::current());

/// The product. Booleans and bytes multiply in i64.
Tensor prod(const Tensor& t, Location where = Location::current());
Tensor prod(const Tensor& t, const Integers& axes, bool keepdim = false,
            Location where = Location::current());

/// The largest or smallest value, or NaN if there is one. Ties split the gradient evenly.
Tensor max(const Tensor& t, Location where = Location::current());
Tensor max(const Tensor& t, const Integers& axes, bool keepdim = false,
           Location where = Location::current());
Tensor min(const Tensor& t, Location where = Location::current());
Tensor min(const Tensor& t, const Integers& axes, bool keepdim = false,
           Location where = Location::current());

/// The i64 position of the first largest or smallest value, or of the first NaN; row-major without
/// an axis.
Tensor argmax(const Tensor& t, Location where = Location::current());
Tensor argmax(const Tensor& t, Integer axis, bool keepdim = false,
              Location where = Location::current());
Tensor argmin(const Tensor& t, Location where = Location::current());
Tensor argmin(const Tensor& t, Integer axis, bool keepdim = false,
              Location where = Location::current());

/// Whether any element is non-zero, and whether all are.
Tensor any(const Tensor& t, Location where = Location::current());
Tensor any(const Tensor& t, const Integers& axes, bool keepdim = false,
           Location where = Location::current());
Tensor all(const Tensor& t, Location where = Location::current());
Tensor all(const Tensor& t, const Integers& axes, bool keepdim = false,
           Location where = Location::current());

/// log(sum(exp(t))), without overflow.
Tensor logsumexp(const Tensor& t, Location where = Location::current());
Tensor logsumexp(const Tensor& t, const Integers& axes, bool keepdim = false,
                 Location where = Location::current());

/// The sample variance, which divides by n - 1, and its square root.
Tensor var(const Tensor& t, Location where = Location::current());
Tensor var(const Tensor& t, const Integers& axes, bool keepdim = false,
           Location where = Location::current());
Tensor stddev(const Tensor& t, Location where = Location::current());
Tensor stddev(const Tensor& t, const Integers& axes, bool keepdim = false,
              Location where = Location::current());

/// The Euclidean length, with gradient 0 at 0.
Tensor norm(const Tensor& t, Location where = Location::current());
Tensor norm(const Tensor& t, const Integers& axes, bool keepdim = false,
            Location where = Location::current());

/// exp(t), scaled to sum to 1 along `axis`, and its logarithm. A row that is all -inf has
/// probabilities of 0.
Tensor softmax(const Tensor& t, Integer axis, Location where = Location::current());
Tensor log_softmax(const Tensor& t, Integer axis, Location where = Location::current());

/// The running sum along `axis`. Booleans and bytes add up in i64.
Tensor cumsum(const Tensor& t, Integer axis, Location where = Location::current());

/// What `sort` and `topk` return: the values, and the i64 positions that they came from.
struct Sorted {
  Tensor values;
  Tensor indices;
};

/// The entries along `axis` in order. Equal ones keep their order, and NaN counts as largest.
Sorted sort(const Tensor& t, Integer axis = -1, bool descending = false,
            Location where = Location::current());
Tensor argsort(const Tensor& t, Integer axis = -1, bool descending = false,
               Location where = Location::current());

/// The `k` largest entries along `axis`, largest first; or the `k` smallest, smallest first.
Sorted topk(const Tensor& t, Integer k, Integer axis = -1, bool largest = true,
            Location where = Location::current());

}  // namespace gradus
