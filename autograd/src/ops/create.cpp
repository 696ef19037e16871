// The factories.
#include <cmath>
#include <cstring>
#include <gradus/create.hpp>

#include "kernels/copy.hpp"
#include "ops/broadcast.hpp"
#include "ops/constant.hpp"
#include "ops/transfer.hpp"

namespace gradus {

using namespace detail;

void detail::store_number(const Number& number, const View& to, Index position) {
  with_element_type(to.dtype, [&]<class T>(T) {
    const bool is_real = number.kind == f64;
    const T element = is_real ? convert<T>(number.real) : convert<T>(number.integer);
    if constexpr (std::integral<T>) {
      const bool exact = is_real ? element == number.real && number.real < 0x1p63
                                 : static_cast<Index>(element) == number.integer;
      if (!exact) fail("{} cannot hold the number {}", to.dtype, number.real);
    }
    to.as<T>()[position] = element;
  });
}

namespace {

// The recursion is no deeper than the rank.
void store_literal(const Literal& literal, int axis, const View& to, Index& position) {
  if (literal.is_list != (axis < to.rank) ||
      (literal.is_list && std::ssize(literal.items) != to.sizes[axis])) {
    fail("the braces are ragged: the first entries give the shape {}, but at depth {} there is {}",
         to.shape(), axis,
         literal.is_list ? fmt::format("a list of {}", literal.items.size()) : "a lone number");
  }
  if (!literal.is_list) return store_number(literal.number, to, position++);
  for (const Literal& item : literal.items) store_literal(item, axis + 1, to, position);
}

// A vector whose element i is `at(i)`.
template <class At>
Tensor tabulate(Index count, DType dtype, At at) {
  Tensor result = make_tensor(Layout(dtype, std::array{count}));
  const View& out = view_of(result);
  for (Index i = 0; i < count; ++i) store_number(at(i), out, i);
  return result;
}

}  // namespace

Tensor tensor(const Literal& values, DType dtype, Location where) {
  const Call call("tensor", where);
  Shape shape;
  for (const Literal* list = &values; list->is_list; list = list->items.begin()) {
    shape.push_back(std::ssize(list->items));
    if (list->items.size() == 0) break;
  }
  Tensor result = make_tensor(Layout(dtype, shape));
  Index position = 0;
  store_literal(values, 0, view_of(result), position);
  return result;
}

Tensor detail::number_as_tensor(Number number) {
  Tensor result = constant(number, number.kind);
  node_of(result).is_number = true;
  return result;
}

Tensor detail::from_memory(const void* values, std::size_t count, DType dtype, const Shape& shape,
                           Location where) {
  const Call call("from_span", where);
  if (std::cmp_not_equal(shape.numel(), count)) {
    fail("the shape {} needs {} values, but there are {}", shape, shape.numel(), count);
  }
  Tensor result = make_tensor(Layout(dtype, shape));
  if (count > 0) std::memcpy(view_of(result).data, values, view_of(result).bytes());
  return result;
}

Tensor full(const Shape& shape, Number value, DType dtype, Location where) {
  const Call call("full", where);
  return copy_as(constant(value, dtype), dtype, shape);
}

Tensor zeros(const Shape& shape, DType dtype, Location where) {
  const Call call("zeros", where);
  return full(shape, 0, dtype);
}

Tensor ones(const Shape& shape, DType dtype, Location where) {
  const Call call("ones", where);
  return full(shape, 1, dtype);
}

Tensor full_like(const Tensor& t, Number value, Location where) {
  const Call call("full_like", where);
  return filled_like(view_of(t), value);
}

Tensor zeros_like(const Tensor& t, Location where) {
  const Call call("zeros_like", where);
  return full_like(t, 0);
}

Tensor ones_like(const Tensor& t, Location where) {
  const Call call("ones_like", where);
  return full_like(t, 1);
}

Tensor new_zeros(const Tensor& t, const Shape& shape, Location where) {
  const Call call("new_zeros", where);
  const Layout layout(t.dtype(), shape, t.device());
  return filled_like(layout.form(), 0);
}

Tensor arange(Number stop, std::optional<DType> dtype, Location where) {
  return arange(0, stop, 1, dtype, where);
}

Tensor arange(Number start, Number stop, std::optional<DType> dtype, Location where) {
  return arange(start, stop, 1, dtype, where);
}

Tensor arange(Number start, Number stop, Number step, std::optional<DType> dtype, Location where) {
  const Call call("arange", where);
  const bool exact = std::max({start.kind, stop.kind, step.kind}) != f64;
  // Integers subtract exactly where doubles would not, unless they are far enough apart to
  // overflow.
  Index difference = 0;
  const bool fits = exact && !__builtin_sub_overflow(stop.integer, start.integer, &difference);
  const double steps =
      (fits ? static_cast<double>(difference) : stop.real - start.real) / step.real;
  if (!std::isfinite(steps) || steps > max_elements) {
    fail("cannot go from {} to {} in steps of {}: the limit is 2^40 elements", start.real,
         stop.real, step.real);
  }
  const auto count = static_cast<Index>(std::max(0.0, std::ceil(steps)));
  return tabulate(count, dtype.value_or(exact ? i64 : default_dtype()), [&](Index i) {
    return exact ? Number(start.integer + i * step.integer)
                 : Number(start.real + static_cast<double>(i) * step.real);
  });
}

Tensor linspace(double start, double stop, Integer steps, DType dtype, Location where) {
  const Call call("linspace", where);
  const auto last = static_cast<double>(std::max<Index>(steps.value - 1, 1));
  return tabulate(steps.value, dtype, [&](Index i) {
    const double value = std::lerp(start, stop, static_cast<double>(i) / last);
    const double by_steps = start + static_cast<double>(i) * (stop - start) / last;
    return is_floating(dtype) ? value : std::trunc(by_steps);
  });
}

Tensor eye(Integer n, DType dtype, Location where) { return eye(n, n, dtype, where); }

Tensor eye(Integer rows, Integer columns, DType dtype, Location where) {
  const Call call("eye", where);
  Tensor result = make_tensor(Layout(dtype, Shape{rows, columns}));
  kernels::fill_with_zeros(view_of(result));
  for (Index i = 0; i < std::min(rows.value, columns.value); ++i) {
    store_number(1, view_of(result), i * columns.value + i);
  }
  return result;
}

}  // namespace gradus
