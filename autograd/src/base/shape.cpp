// The public Shape.
#include <fmt/ranges.h>

#include <gradus/shape.hpp>

#include "base/error.hpp"
#include "base/view.hpp"

namespace gradus {
namespace {

void check_rank(std::size_t rank, Location where) {
  if (rank <= max_rank) return;
  const detail::Call call("Shape", where);
  detail::fail("rank {} is too many axes: the limit is {}", rank, max_rank);
}

}  // namespace

Shape::Shape(std::initializer_list<Integer> sizes, Location where) {
  check_rank(sizes.size(), where);
  for (const Integer size : sizes) sizes_[rank_++] = size.value;
}

Shape::Shape(const std::vector<std::int64_t>& sizes, Location where)
    : Shape(std::span(sizes), where) {}

Shape::Shape(std::span<const std::int64_t> sizes, Location where) {
  check_rank(sizes.size(), where);
  for (const std::int64_t size : sizes) sizes_[rank_++] = size;
}

std::int64_t Shape::numel(Location where) const {
  const detail::Call call("Shape", where);
  return detail::checked_count(*this);
}

std::int64_t Shape::operator[](Subscript axis) const {
  const detail::Call call("Shape", axis.where);
  return sizes_[detail::checked_axis(axis.value, *this)];
}

void Shape::push_back(std::int64_t size, Location where) {
  check_rank(rank_ + 1, where);
  sizes_[rank_++] = size;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

}  // namespace gradus
