// The sizes of a tensor's axes.
#pragma once

#include <array>
#include <cstdint>
#include <gradus/error.hpp>
#include <gradus/number.hpp>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

namespace gradus {

/// The most axes that a tensor can have.
inline constexpr int max_rank = 8;

/// Up to `max_rank` sizes, as in `Shape{2, 3}`. `Shape{}` is the shape of a scalar.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<Integer> sizes, Location where = Location::current());
  Shape(const std::vector<std::int64_t>& sizes, Location where = Location::current());
  explicit Shape(std::span<const std::int64_t> sizes, Location where = Location::current());

  /// The number of axes.
  [[nodiscard]] int rank() const { return rank_; }

  /// The product of the sizes. A negative size or more than 2^40 elements is an error.
  [[nodiscard]] std::int64_t numel(Location where = Location::current()) const;

  /// The size of one axis; -1 is the last.
  std::int64_t operator[](Subscript axis) const;

  /// Adds an axis at the end.
  void push_back(std::int64_t size, Location where = Location::current());

  [[nodiscard]] const std::int64_t* begin() const { return sizes_.data(); }
  [[nodiscard]] const std::int64_t* end() const { return sizes_.data() + rank_; }
  std::int64_t* begin() { return sizes_.data(); }
  std::int64_t* end() { return sizes_.data() + rank_; }

  bool operator==(const Shape&) const = default;

 private:
  std::array<std::int64_t, max_rank> sizes_{};
  int rank_ = 0;
};

/// The sizes in brackets, such as "[2, 3]".
std::string to_string(const Shape& shape);

}  // namespace gradus
