// `gradus inspect`: what a file holds.
#include <fmt/format.h>

#include <algorithm>
#include <gradus/io/listing.hpp>
#include <gradus/text_files.hpp>

#include "commands.hpp"
#include "functions.hpp"
#include "table_commands.hpp"

namespace gradus::cli {
namespace {

// A file's own words, on one line of a sensible length.
std::string on_one_line(std::string_view text) {
  constexpr std::size_t longest = 200;
  std::string line = extend::printable(text.substr(0, longest));
  std::ranges::replace(line, '\n', ' ');
  return text.size() > longest ? line + "..." : line;
}

void print_tensors(const Listing& listing) {
  std::int64_t elements = 0, bytes = 0;
  std::size_t width = 0;
  for (const StoredTensor& stored : listing.tensors) {
    elements += stored.shape.numel();
    bytes += stored.bytes;
    width = std::max(width, std::min<std::size_t>(stored.name.size(), 60));
  }
  fmt::print("{}: {} tensor{}, with {} elements in {} bytes\n", listing.format,
             listing.tensors.size(), listing.tensors.size() == 1 ? "" : "s", elements, bytes);
  for (const StoredTensor& stored : listing.tensors) {
    const std::string name =
        width == 0 ? "" : fmt::format("{:{}}  ", on_one_line(stored.name), width);
    fmt::print("{}{:4}  {}\n", name, stored.type, stored.shape);
  }
}

}  // namespace

int run_inspect(const TableRequest& request) {
  const std::filesystem::path path = request.table;
  if (!is_regular_file(path) || !is_tensor_file(path, nowhere)) {
    const Table table = read_csv(path, request.csv, nowhere);
    fmt::print("CSV: {}\n", table);
    return status_ok;
  }
  const Listing listing = list_tensors(path, nowhere);
  print_tensors(listing);

  for (const auto& [key, value] : listing.metadata) {
    if (!key.starts_with("gradus.table."))
      fmt::print("{} = {}\n", on_one_line(key), on_one_line(value));
  }
  if (nn::is_table_model(listing.metadata)) fmt::print("{}\n", nn::TableModel::load(path, nowhere));
  return status_ok;
}

}  // namespace gradus::cli
