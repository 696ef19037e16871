// Putting saved tensors back: first every check and conversion, and then all the writes, or none.
#pragma once

#include <functional>
#include <gradus/io/weights.hpp>
#include <gradus/nn/resumable.hpp>
#include <span>
#include <string>
#include <vector>

namespace gradus::detail {

class Restoration {
 public:
  explicit Restoration(TensorMap saved) : saved_(std::move(saved)) {}

  // Plans to give each variable or buffer the value of its name. A tied one needs one of its names.
  // With `may_widen`, an f32 leaf becomes f64 if its value is.
  void match(std::span<const nn::NamedTensor> leaves, bool may_widen = false);

  // Plans to give `state` the tensors whose names start with `prefix`.
  void match(const std::string& prefix, const nn::Resumable& state);

  // Removes and returns the tensors whose names start with `prefix`, under the rest of their names.
  TensorMap take_all(const std::string& prefix);

  // Makes the writes, or fails with `heading` and a list of what stands in their way.
  nn::LoadResult finish(std::string_view heading, nn::LoadOptions options = {});

 private:
  Tensor fitted(const std::string& name, const Tensor& value, const Tensor& leaf, bool may_widen);

  TensorMap saved_;  // those that nothing has claimed yet
  std::vector<std::string> missing_, misfits_;
  std::vector<std::function<void()>> writes_;
};

}  // namespace gradus::detail
