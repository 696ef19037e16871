// Reading and writing the elements of arrays, and widening those that no dtype matches.
#include "io/elements.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <gradus/bytes.hpp>
#include <gradus/extend.hpp>
#include <limits>
#include <utility>

namespace gradus::detail {
namespace {

// IEEE binary16: a sign, five bits of exponent and ten of fraction. Masks in place of branches let
// the compiler vectorise it.
float from_half(std::uint16_t bits) {
  const auto where = [](bool condition) { return -static_cast<std::uint32_t>(condition); };
  const std::uint32_t sign = (bits & 0x8000U) << 16U;
  const int size = bits & 0x7FFF;
  const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
  const std::uint32_t normal = (size << 13) + ((127 - 15) << 23);
  const std::uint32_t finite = (subnormal & where(size < 0x400)) | (normal & where(size >= 0x400));
  return std::bit_cast<float>(sign | finite | (0x7F800000U & where(size >= 0x7C00)));
}

// These two are the top halves of an f32 and of a binary16.
float from_bfloat(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }
float from_e5m2(std::uint8_t bits) { return from_half(bits << 8U); }

// Four bits of exponent and three of fraction, with one NaN and no infinity.
float from_e4m3(std::uint8_t bits) {
  if ((bits & 0x7FU) == 0x7F) return std::numeric_limits<float>::quiet_NaN();
  return 256 * from_half((bits & 0x80U) << 8U | (bits & 0x7FU) << 7U);
}

bool from_flag(std::uint8_t byte) { return byte != 0; }

template <class Stored, auto decode>
bool widen_each(std::span<const std::byte> stored, std::byte* widened) {
  bool fits = true;
  for (std::size_t i = 0; i < stored.size() / sizeof(Stored); ++i) {
    Stored element;
    std::memcpy(&element, &stored[i * sizeof element], sizeof element);
    if constexpr (std::same_as<Stored, std::uint64_t>) fits &= std::in_range<std::int64_t>(element);
    const auto value = decode(element);
    std::memcpy(widened + i * sizeof value, &value, sizeof value);
  }
  return fits;
}

template <class Stored>
StoredAs<Stored> from_number(Stored element) {
  return static_cast<StoredAs<Stored>>(element);
}

template <class Stored, auto decode = from_number<Stored>>
constexpr ElementType widened_type(std::string_view name) {
  return {name, sizeof(Stored), dtype_of<decltype(decode(Stored{}))>, widen_each<Stored, decode>};
}

constexpr std::array element_types{
    widened_type<std::uint8_t, from_flag>("bool"),
    ElementType{"u8", 1, u8},
    widened_type<std::uint16_t>("u16"),
    widened_type<std::uint32_t>("u32"),
    widened_type<std::uint64_t>("u64"),
    widened_type<std::int8_t>("i8"),
    widened_type<std::int16_t>("i16"),
    widened_type<std::int32_t>("i32"),
    ElementType{"i64", 8, i64},
    widened_type<std::uint8_t, from_e4m3>("f8_e4m3"),
    widened_type<std::uint8_t, from_e5m2>("f8_e5m2"),
    widened_type<std::uint16_t, from_half>("f16"),
    widened_type<std::uint16_t, from_bfloat>("bf16"),
    ElementType{"f32", 4, f32},
    ElementType{"f64", 8, f64},
    widened_type<long double>("long double"),
};

void reverse_each(std::span<std::byte> bytes, std::size_t size) {
  for (std::size_t at = 0; at < bytes.size(); at += size)
    std::ranges::reverse(bytes.subspan(at, size));
}

}  // namespace

const ElementType* find_element_type(std::string_view name) {
  const auto* found = std::ranges::find(element_types, name, &ElementType::name);
  return found == element_types.end() ? nullptr : found;
}

StoredArray::StoredArray(const InputFile& file, const ElementType& element,
                         std::span<const std::uint64_t> sizes, std::endian byte_order)
    : type(&element), order(byte_order) {
  if (sizes.size() > max_rank) {
    file.reject(fmt::format("has {} axes, but a tensor has at most {}", sizes.size(), max_rank));
  }
  try {
    for (const std::uint64_t size : sizes) shape.push_back(static_cast<std::int64_t>(size));
    static_cast<void>(shape.numel());
  } catch (const Error&) {
    file.reject(fmt::format("promises the shape [{}], which is too large for any tensor",
                            fmt::join(sizes, ", ")));
  }
}

StoredTensor StoredArray::listed_as(std::string name) const {
  return {std::move(name), std::string(type->name), type->dtype, shape,
          static_cast<std::int64_t>(bytes())};
}

Tensor StoredArray::read(InputFile& file) const {
  const auto read_into = [&](std::span<std::byte> stored) {
    file.read(stored);
    if (order != std::endian::native && type->bytes > 1) reverse_each(stored, type->bytes);
  };
  return extend::from_bytes(shape, type->dtype, [&](std::span<std::byte> result) {
    if (type->widen == nullptr) return read_into(result);
    constexpr std::size_t most_at_once = 1U << 14;
    const std::size_t count = shape.numel(), size = extend::element_size(type->dtype);
    std::vector<std::byte> stored;
    for (std::size_t done = 0; done < count; done += most_at_once) {
      stored.resize(std::min(most_at_once, count - done) * type->bytes);
      read_into(stored);
      if (!type->widen(stored, &result[done * size])) {
        file.reject(fmt::format("holds a {} that is too large for {}", type->name, type->dtype));
      }
    }
  });
}

void write_elements(const Tensor& t, const extend::Append& append) {
  if (std::endian::native != std::endian::little) extend::fail("needs a little-endian processor");
  extend::with_bytes(t, [&](std::span<const std::byte> bytes) {
    append({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  });
}

}  // namespace gradus::detail
