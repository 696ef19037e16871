// Ops that combine elements: all of them into a scalar, or along one axis, which `keepdim` keeps
// with size 1. An axis may be negative, counting from the end.
#pragma once

#include <gradus/tensor.hpp>

namespace gradus {

/// The sum. Booleans and bytes add up in i64.
Tensor sum(const Tensor& t, Location where = Location::current());
Tensor sum(const Tensor& t, Integer axis, bool keepdim = false,
           Location where = Location::current());

/// The mean. Integers and booleans give the default float type.
Tensor mean(const Tensor& t, Location where = Location::current());
Tensor mean(const Tensor& t, Integer axis, bool keepdim = false,
            Location where = Location::current());

/// The product. Booleans and bytes multiply in i64.
Tensor prod(const Tensor& t, Location where = Location::current());
Tensor prod(const Tensor& t, Integer axis, bool keepdim = false,
            Location where = Location::current());

/// The largest or smallest value, or NaN if there is one. Ties split the gradient evenly.
Tensor max(const Tensor& t, Location where = Location::current());
Tensor max(const Tensor& t, Integer axis, bool keepdim = false,
           Location where = Location::current());
Tensor min(const Tensor& t, Location where = Location::current());
Tensor min(const Tensor& t, Integer axis, bool keepdim = false,
           Location where = Location::current());

/// The i64 position of the first largest value or the first NaN; row-major without an axis.
Tensor argmax(const Tensor& t, Location where = Location::current());
Tensor argmax(const Tensor& t, Integer axis, bool keepdim = false,
              Location where = Location::current());

/// log(sum(exp(t))), without overflow.
Tensor logsumexp(const Tensor& t, Location where = Location::current());
Tensor logsumexp(const Tensor& t, Integer axis, bool keepdim = false,
                 Location where = Location::current());

/// The sample variance, which divides by n - 1, and its square root.
Tensor var(const Tensor& t, Location where = Location::current());
Tensor var(const Tensor& t, Integer axis, bool keepdim = false,
           Location where = Location::current());
Tensor stddev(const Tensor& t, Location where = Location::current());
Tensor stddev(const Tensor& t, Integer axis, bool keepdim = false,
              Location where = Location::current());

/// The Euclidean length, with gradient 0 at 0.
Tensor norm(const Tensor& t, Location where = Location::current());
Tensor norm(const Tensor& t, Integer axis, bool keepdim = false,
            Location where = Location::current());

/// exp(t), scaled to sum to 1 along `axis`, and its logarithm. A row that is all -inf has
/// probabilities of 0.
Tensor softmax(const Tensor& t, Integer axis, Location where = Location::current());
Tensor log_softmax(const Tensor& t, Integer axis, Location where = Location::current());

}  // namespace gradus
