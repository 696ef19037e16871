// Reading IDX: two zero bytes, a type code, the rank, each size in four bytes, then the elements
// in row-major order. Every number is big-endian.
#include <algorithm>
#include <array>
#include <gradus/extend.hpp>
#include <gradus/io/idx.hpp>

#include "io/headers.hpp"

namespace gradus {
namespace {

const detail::ElementType* idx_type(unsigned char code) {
  constexpr std::array from_code_8{"u8", "i8", "", "i16", "i32", "f32", "f64"};
  return code >= 8 && code < 15 ? detail::find_element_type(from_code_8[code - 8]) : nullptr;
}

}  // namespace

bool detail::starts_as_idx(std::string_view start) {
  return start.size() >= 4 && start[0] == 0 && start[1] == 0 && idx_type(start[2]) != nullptr;
}

detail::StoredArray detail::read_idx_header(InputFile& file) {
  const std::string magic = file.read_text(4);
  if (magic[0] != 0 || magic[1] != 0) file.reject_format("an IDX file", magic);
  const unsigned char code = magic[2], rank = magic[3];
  if (idx_type(code) == nullptr) {
    file.reject(fmt::format("is not an IDX file: no element type has the code {:#04x}", code));
  }
  std::vector<std::uint64_t> sizes(rank);
  for (std::uint64_t& size : sizes) {
    std::string digits = file.read_text(4);
    std::ranges::reverse(digits);
    size = from_little_endian(digits);
  }
  const StoredArray array(file, *idx_type(code), sizes, std::endian::big);
  file.require_remaining(array.bytes());
  return array;
}

Tensor load_idx(const std::filesystem::path& path, Location where) {
  const extend::Call call("load_idx", where);
  const auto file = detail::open_inflated(path);
  Tensor array = detail::read_idx_header(*file).read(*file);
  file->require_end();
  return array;
}

}  // namespace gradus
