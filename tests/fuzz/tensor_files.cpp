// Any bytes as a safetensors, .npy or IDX file: what loads is as it is listed.
#include <gradus/io.hpp>
#include <optional>

#include "fuzz.hpp"

namespace gradus::test {
namespace {

template <class Action>
auto unless_refused(const Action& action) -> std::optional<decltype(action())> {
  try {
    return action();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

void fuzz(std::string_view input) {
  const auto path = as_file(input);
  const auto listing = unless_refused([&] { return list_tensors(path); });
  const auto compare = [&](const char* format, const auto& load) {
    const std::optional<TensorMap> tensors = unless_refused(load);
    if (!tensors) return;
    insist(listing && listing->format == format, "a file that loads is listed in its format");
    insist(listing->tensors.size() == tensors->size(), "every tensor is listed");
    for (const StoredTensor& listed : listing->tensors) {
      const Tensor& t = tensors->at(listed.name);
      insist(t.dtype() == listed.dtype && t.shape() == listed.shape, "it loads as it is listed");
    }
  };
  compare("safetensors", [&] { return load_safetensors(path); });
  compare("npy", [&] { return TensorMap{{"", load_npy(path)}}; });
  compare("IDX", [&] { return TensorMap{{"", load_idx(path)}}; });
}

}  // namespace gradus::test
