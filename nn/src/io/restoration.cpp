// Matching saved tensors to the variables and buffers that they belong in.
#include "io/restoration.hpp"

#include <fmt/ranges.h>

#include <gradus/extend.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/reduce.hpp>
#include <unordered_map>

#include "io/input_file.hpp"

namespace gradus::detail {

void Restoration::match(std::span<const nn::NamedTensor> leaves, bool may_widen) {
  std::unordered_map<const void*, nn::NamedTensor> found;  // by leaf
  for (const auto& [name, leaf] : leaves) {
    const auto entry = saved_.extract(name);
    if (!entry) continue;
    const Tensor value = fitted(name, entry.mapped(), leaf, may_widen);
    const auto [first, is_new] = found.insert({extend::identity(leaf), {name, value}});
    const Tensor& earlier = first->second.tensor;
    if (!value.defined() || !earlier.defined()) continue;
    if (is_new) {
      writes_.emplace_back([target = leaf, value] {
        extend::convert_in_place(target, value.dtype());
        target.assign(value);
      });
    } else if (!all((value == earlier) | (isnan(value) & isnan(earlier)))) {
      misfits_.push_back(fmt::format("{} is tied to {}, but their saved values differ",
                                     excerpt(name), excerpt(first->second.name)));
    }
  }
  for (const auto& [name, leaf] : leaves) {
    if (!found.contains(extend::identity(leaf))) missing_.push_back(name);
  }
}

void Restoration::match(const std::string& prefix, const nn::Resumable& state) {
  const TensorMap saved = take_all(prefix);
  if (saved.empty()) {
    for (const auto& entry : state.save()) missing_.push_back(prefix + entry.first);
    return;
  }
  try {
    // The cause becomes a line of a longer message, which names the call and its place.
    const extend::Callback callback;
    const std::string part = prefix.substr(0, prefix.size() - 1);
    const extend::Call call(part.c_str(), Location());
    writes_.push_back(state.prepare(saved));
  } catch (const Error& error) {
    misfits_.emplace_back(error.what());
  }
}

// `value` in the dtype and on the device of `leaf`, or no tensor if it is a misfit.
Tensor Restoration::fitted(const std::string& name, const Tensor& value, const Tensor& leaf,
                           bool may_widen) {
  // Integers in the place of floats are quantised weights, which mean nothing without their scales.
  const bool converts =
      is_floating(leaf.dtype()) ? is_floating(value.dtype()) : value.dtype() <= leaf.dtype();
  if (converts && value.shape() == leaf.shape()) {
    return detach(value)
        .to(may_widen ? std::max(leaf.dtype(), value.dtype()) : leaf.dtype())
        .to(leaf.device());
  }
  misfits_.push_back(fmt::format("{} was saved as {} {}, but is {} {} here", excerpt(name),
                                 value.dtype(), value.shape(), leaf.dtype(), leaf.shape()));
  return {};
}

TensorMap Restoration::take_all(const std::string& prefix) {
  TensorMap taken;
  auto entry = saved_.lower_bound(prefix);
  for (; entry != saved_.end() && entry->first.starts_with(prefix); entry = saved_.erase(entry)) {
    taken.emplace(entry->first.substr(prefix.size()), entry->second);
  }
  return taken;
}

nn::LoadResult Restoration::finish(std::string_view heading, nn::LoadOptions options) {
  nn::LoadResult result{.missing_keys = missing_};
  for (const auto& entry : saved_) result.unexpected_keys.push_back(entry.first);
  if (options.strict) {
    for (const std::string& name : missing_) misfits_.push_back(excerpt(name) + " was not saved");
    for (const std::string& name : result.unexpected_keys) {
      misfits_.push_back(excerpt(name) + " was saved, but has no place here");
    }
  }
  if (!misfits_.empty()) {
    extend::fail("{}, so nothing was changed:\n  {}\n", heading, fmt::join(misfits_, "\n  "));
  }
  for (const auto& write : writes_) write();
  return result;
}

}  // namespace gradus::detail
