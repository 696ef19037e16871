// Telling a file's format from its first bytes, and listing its tensors.
#include <algorithm>
#include <gradus/extend.hpp>
#include <gradus/io/listing.hpp>

#include "io/headers.hpp"

namespace gradus {

using namespace detail;

namespace {

Listing list_safetensors(InputFile& file) {
  auto [entries, metadata] = read_safetensors_header(file);
  Listing listing{"safetensors", {}, std::move(metadata)};
  for (auto& entry : entries)
    listing.tensors.push_back(entry.array.listed_as(std::move(entry.name)));
  std::ranges::sort(listing.tensors, {}, &StoredTensor::name);
  return listing;
}

Listing list_npy(InputFile& file) {
  const auto [array, axes] = read_npy_header(file);
  StoredTensor listed = array.listed_as("");
  std::ranges::transform(axes, listed.shape.begin(),
                         [&shape = array.shape](auto axis) { return shape[axis]; });
  return {"npy", {listed}};
}

}  // namespace

bool is_tensor_file(const std::filesystem::path& path, Location where) {
  const extend::Call call("is_tensor_file", where);
  const std::string start = InputFile(path).read_up_to(signature_bytes);
  return starts_as_safetensors(start) || starts_as_npy(start) ||
         starts_as_idx(open_inflated(path)->read_up_to(signature_bytes));
}

Listing list_tensors(const std::filesystem::path& path, Location where) {
  const extend::Call call("list_tensors", where);
  const std::string start = InputFile(path).read_up_to(signature_bytes);
  InputFile file(path);
  if (!is_tensor_file(path)) file.reject_format("a safetensors, .npy or IDX file", start);
  if (starts_as_npy(start)) return list_npy(file);
  // An IDX scalar or empty array can start as safetensors do, but is far shorter than that header.
  const bool is_tiny_idx = starts_as_idx(start) && file.remaining() <= 4 + 4 * max_rank;
  if (starts_as_safetensors(start) && !is_tiny_idx) return list_safetensors(file);
  return {"IDX", {read_idx_header(*open_inflated(path)).listed_as("")}};
}

}  // namespace gradus
