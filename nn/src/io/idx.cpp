// Reading IDX: two zero bytes, a type code, the rank, each size in four bytes, then the elements
// in row-major order. Every number is big-endian.
#include <gradus/extend.hpp>
#include <gradus/io/idx.hpp>

#ifdef GRADUS_HAS_ZLIB

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <gradus/create.hpp>
#include <memory>
#include <new>
#include <span>

#include "io/input_file.hpp"

namespace gradus {
namespace {

using detail::InputFile;

template <class T>
void read_big_endian(InputFile& file, std::span<T> values) {
  file.read(std::as_writable_bytes(values));
  if constexpr (sizeof(T) > 1 && std::endian::native == std::endian::little) {
    for (T& value : values) std::ranges::reverse(std::as_writable_bytes(std::span(&value, 1)));
  }
}

Shape read_shape(InputFile& file, int rank) {
  if (rank > max_rank) {
    file.reject(fmt::format("has {} axes, but a tensor has at most {}", rank, max_rank));
  }
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) {
    std::uint32_t size = 0;
    read_big_endian(file, std::span(&size, 1));
    shape.push_back(size);
  }
  return shape;
}

std::size_t element_count(const InputFile& file, const Shape& shape) {
  try {
    return static_cast<std::size_t>(shape.numel());
  } catch (const Error&) {
    file.reject(fmt::format("promises the shape {}, which is too large for any tensor", shape));
  }
}

template <class T>
Tensor read_array(InputFile& file, int rank) {
  const Shape shape = read_shape(file, rank);
  const std::size_t count = element_count(file, shape);
  file.require_remaining(count * sizeof(T));
  try {
    // Left uninitialised, so that no memory is touched until data really arrives for it.
    const auto memory = std::make_unique_for_overwrite<T[]>(count);
    const std::span values(memory.get(), count);
    read_big_endian(file, values);
    file.require_end();
    return from_span(values, shape);
  } catch (const std::bad_alloc&) {
    file.reject(fmt::format("has the shape {}, which is too large for the memory", shape));
  }
}

Tensor read_idx(const std::filesystem::path& path) {
  InputFile file(path);
  std::array<std::uint8_t, 4> magic{};
  read_big_endian<std::uint8_t>(file, magic);
  const auto [first, second, type, rank] = magic;
  if (first != 0 || second != 0)
    file.reject("is not an IDX file, which starts with two zero bytes");
  switch (type) {
    case 0x08:
      return read_array<std::uint8_t>(file, rank);
    case 0x09:
      return read_array<std::int8_t>(file, rank);
    case 0x0B:
      return read_array<std::int16_t>(file, rank);
    case 0x0C:
      return read_array<std::int32_t>(file, rank);
    case 0x0D:
      return read_array<float>(file, rank);
    case 0x0E:
      return read_array<double>(file, rank);
    default:
      file.reject(fmt::format("is not an IDX file: no element type has the code {:#04x}", type));
  }
}

}  // namespace
}  // namespace gradus

#endif

gradus::Tensor gradus::load_idx(const std::filesystem::path& path, Location where) {
  const extend::Call call("load_idx", where);
#ifdef GRADUS_HAS_ZLIB
  return read_idx(path);
#else
  extend::fail("reading \"{}\" needs zlib: install it (zlib1g-dev on Debian) and rebuild Gradus",
               path.string());
#endif
}
