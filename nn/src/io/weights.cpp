// A model's parameters and buffers as a map of tensors, and as a file.
#include <gradus/extend.hpp>
#include <gradus/io/weights.hpp>

#include "io/checkpoint_format.hpp"
#include "io/restoration.hpp"

namespace gradus::nn {
namespace {

LoadResult restore_model(const Module& model, TensorMap values, LoadOptions options,
                         std::string_view source) {
  detail::Restoration restoration(std::move(values));
  restoration.match(model.named_state());
  return restoration.finish(fmt::format("{} does not fit the model", source), options);
}

}  // namespace

TensorMap state_dict(const Module& model) {
  TensorMap values;
  for (const auto& [name, leaf] : model.named_state()) values.emplace(name, detach(leaf));
  return values;
}

LoadResult load_state_dict(const Module& model, TensorMap values, LoadOptions options,
                           Location where) {
  const extend::Call call("load_state_dict", where);
  return restore_model(model, std::move(values), options, "the map");
}

void save(const Module& model, const std::filesystem::path& path, const Metadata& metadata,
          Location where) {
  const extend::Call call("save", where);
  save_safetensors(state_dict(model), path, metadata);
}

LoadResult load(const Module& model, const std::filesystem::path& path, LoadOptions options,
                Location where) {
  const extend::Call call("load", where);
  Metadata metadata;
  TensorMap values = load_safetensors(path, metadata);
  if (detail::take_checkpoint_mark(metadata, path)) {
    values = detail::Restoration(std::move(values)).take_all("model.");
  }
  LoadResult result =
      restore_model(model, std::move(values), options, fmt::format("\"{}\"", path.string()));
  result.metadata = std::move(metadata);
  return result;
}

}  // namespace gradus::nn
