// Arrays as files store them, in more element types than a tensor has.
#pragma once

#include <bit>
#include <gradus/io/listing.hpp>
#include <gradus/text_files.hpp>

#include "io/input_file.hpp"

namespace gradus::detail {

struct ElementType {
  std::string_view name;
  std::size_t bytes;
  DType dtype;  // which holds its values

  // Converts elements, or returns false if one is out of range. Null if they need no converting.
  bool (*widen)(std::span<const std::byte> stored, std::byte* widened) = nullptr;
};

// The type with a name such as "i32" or "bf16", or null.
const ElementType* find_element_type(std::string_view name);

// What a header says about an array, whose elements lie in row-major order.
struct StoredArray {
  // Rejects `file` if no tensor can have such sizes.
  StoredArray(const InputFile& file, const ElementType& element,
              std::span<const std::uint64_t> sizes, std::endian byte_order);

  [[nodiscard]] std::uint64_t bytes() const { return shape.numel() * type->bytes; }
  [[nodiscard]] StoredTensor listed_as(std::string name) const;

  // The array from the next bytes of `file`, in no more memory than the result takes.
  [[nodiscard]] Tensor read(InputFile& file) const;

  const ElementType* type;
  Shape shape;
  std::endian order;
};

// Appends the elements of `t`, row-major and little-endian.
void write_elements(const Tensor& t, const extend::Append& append);

}  // namespace gradus::detail
