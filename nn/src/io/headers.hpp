// The header of each format. Reading one checks it against the length of the file, and stops at the
// first element.
#pragma once

#include <string>
#include <vector>

#include "io/elements.hpp"

namespace gradus::detail {

// Whether the first bytes of a file are those of the format. It takes this many to tell.
inline constexpr std::size_t signature_bytes = 9;
bool starts_as_idx(std::string_view start);
bool starts_as_npy(std::string_view start);
bool starts_as_safetensors(std::string_view start);

StoredArray read_idx_header(InputFile& file);

struct NpyHeader {
  StoredArray array;               // as it lies in the file
  std::vector<std::int64_t> axes;  // the order of its axes that the array is meant to have
};
NpyHeader read_npy_header(InputFile& file);

struct SafetensorsHeader {
  struct Entry {
    std::string name;
    StoredArray array;
    std::uint64_t begin, end;  // counted from the end of the header
  };

  std::vector<Entry> entries;  // in the order of the data
  Metadata metadata;
};
SafetensorsHeader read_safetensors_header(InputFile& file);

}  // namespace gradus::detail
