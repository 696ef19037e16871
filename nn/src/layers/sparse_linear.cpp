// A linear layer with only the connections that it is given.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/indexing.hpp>
#include <gradus/memory.hpp>
#include <gradus/nn/sparse_linear.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/random.hpp>
#include <gradus/rearrange.hpp>

#include "checks.hpp"

namespace gradus::nn {
namespace {

void require_ends_below(const char* kind, const Tensor& ends, std::int64_t count) {
  std::int64_t connection = 0;
  for (const std::int64_t end : ends.to_vector<std::int64_t>()) {
    if (end < 0 || end >= count) {
      extend::fail("connection {} has the {} {}, but there are only {}", connection, kind, end,
                   count);
    }
    ++connection;
  }
}

}  // namespace

SparseLinear::SparseLinear(Integer in_features, Integer out_features, const Tensor& connections,
                           LinearOptions options, Location where)
    : in_features_(in_features.value), out_features_(out_features.value) {
  const extend::Call call("SparseLinear", where);
  detail::require_at_least("in_features", in_features_, 1);
  detail::require_at_least("out_features", out_features_, 1);
  detail::require_floating("dtype", options.dtype);
  if (connections.dtype() != i64 || connections.rank() != 2 || connections.shape()[0] != 2) {
    extend::fail("the connections must be i64 [2, n], of inputs and outputs, but are {} {}",
                 connections.dtype(), connections.shape());
  }
  const Tensor outputs = connections[1].to(cpu);
  require_ends_below("input", connections[0], in_features_);
  require_ends_below("output", outputs, out_features_);

  const Tensor fan_in = index_add(zeros({out_features}, options.dtype), 0, outputs,
                                  ones(outputs.shape(), options.dtype));
  const Tensor bound = rsqrt(maximum(fan_in, 1));
  const auto within = [](const Tensor& limit) { return limit * (2 * rand_like(limit) - 1); };
  weight = parameter("weight", within(index_select(bound, 0, outputs)));
  if (options.bias) bias = parameter("bias", within(bound));
  indices = buffer("indices", connections.to(cpu));
}

Tensor SparseLinear::forward(const Tensor& x) const {
  const extend::Call call("SparseLinear");
  detail::require_last_axis("the input", x, in_features_);
  // With the batch last, each connection moves one run of memory.
  const std::int64_t rows = x.numel() / in_features_;
  const Tensor features = contiguous(transpose(reshape(x, {rows, in_features_})));
  const Tensor terms = unsqueeze(weight, 1) * index_select(features, 0, indices[0]);
  const Tensor sums = index_add(new_zeros(terms, {out_features_, rows}), 0, indices[1], terms);

  Shape shape = x.shape();
  shape.end()[-1] = out_features_;
  const Tensor y = reshape(transpose(sums), shape);
  return bias.defined() ? y + bias : y;
}

std::string SparseLinear::describe() const {
  return fmt::format("SparseLinear({}, {}, {} connections)", in_features_, out_features_,
                     weight.numel());
}

}  // namespace gradus::nn
