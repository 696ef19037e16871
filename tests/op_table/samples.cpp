// Draws inputs on which finite differences meet no kink.
#include "op_table/samples.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>

#include "support/device.hpp"

namespace gradus::test {
namespace {

// Values lie on a grid of this pitch, shifted by a fraction of it that differs for each input. So
// none is within pitch / 7 of zero, of an integer or of a value of another input.
constexpr double pitch = 1.0 / 256;

// How many of an input's `factors` are not ±1.
constexpr std::size_t interesting_factors = 24;

void raise_diagonals(const Integers& shape, std::vector<double>& values) {
  const std::int64_t rows = shape.end()[-2];
  const std::int64_t columns = shape.back();
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const std::int64_t row = i / columns % rows;
    if (row == i % columns) values[i] += static_cast<double>(rows + 3 * row);
  }
}

std::vector<double> draw(const Input& input, std::size_t position, std::mt19937_64& bits) {
  const Domain& domain = input.domain;
  const auto below = [&](double limit) {
    return static_cast<double>(bits() % static_cast<std::uint64_t>(limit));
  };
  const double shift = static_cast<double>(position % 6 + 1) / 7;
  const auto between = [&] {
    return domain.low + (below((domain.high - domain.low) / pitch) + shift) * pitch;
  };
  const auto sign = [&] { return 2 * below(2) - 1; };
  const auto element = [&](std::size_t i) {
    switch (domain.spread) {
      case Spread::between:
      case Spread::dominant:
        return between();
      case Spread::either_sign:
        return sign() * between();
      case Spread::distinct:
        return domain.low + static_cast<double>(i) * 3 * pitch;
      case Spread::factors:
        return sign() * (i < interesting_factors ? between() : 1);
      case Spread::positions:
        return below(domain.high);
      case Spread::conditions:
        break;
    }
    return below(2);
  };
  std::vector<double> values(naive::count(input.shape));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = element(i);
  std::ranges::shuffle(values, bits);
  if (domain.spread == Spread::dominant) raise_diagonals(input.shape, values);
  return values;
}

double held_by(DType dtype, double value) {
  if (is_floating(dtype)) return static_cast<float>(value);
  if (dtype == boolean) return value > 0 ? 1 : 0;
  const std::int64_t integer = std::llround(value);
  return static_cast<double>(dtype == u8 ? std::abs(integer) % 256 : integer);
}

DType input_dtype(const Input& input, DType dtype) {
  if (input.domain.is_free()) return dtype;
  return input.domain.spread == Spread::positions ? i64 : boolean;
}

// Elements that spoil the result of any kernel that reads them.
Tensor unrelated(const Shape& shape, DType dtype) {
  if (is_floating(dtype)) return full(shape, std::numeric_limits<double>::quiet_NaN(), dtype);
  return full(shape, dtype == boolean ? 1 : 99, dtype);
}

}  // namespace

Arrays sample(const std::vector<Input>& inputs, DType dtype, std::uint64_t seed) {
  std::mt19937_64 bits(seed);
  Arrays arrays;
  for (const Input& input : inputs) {
    std::vector<double> values = draw(input, arrays.size(), bits);
    for (double& value : values) value = held_by(input_dtype(input, dtype), value);
    arrays.push_back({input.shape, std::move(values)});
  }
  return arrays;
}

Tensor to_tensor(const Array& array, DType dtype) {
  return from_span(array.values, array.shape).to(dtype).to(test_device());
}

Array to_array(const Tensor& t) {
  const Shape shape = t.shape();
  return {{shape.begin(), shape.end()}, t.to_vector<double>()};
}

Tensors to_tensors(const std::vector<Input>& inputs, const Arrays& arrays, DType dtype) {
  Tensors tensors;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    tensors.push_back(to_tensor(arrays[i], input_dtype(inputs[i], dtype)));
  }
  return tensors;
}

DType result_dtype(Yields yields, DType dtype) {
  switch (yields) {
    case Yields::floating:
      return is_floating(dtype) ? dtype : default_dtype();
    case Yields::total:
      return std::max(dtype, i64);
    case Yields::truth:
      return boolean;
    case Yields::position:
      return i64;
    case Yields::widest:
      return f64;
    case Yields::same:
      break;
  }
  return dtype;
}

std::string_view to_string(Layout layout) {
  constexpr std::array names{"contiguous", "transposed", "sliced", "strided"};
  return names.at(static_cast<std::size_t>(layout));
}

Tensor lay_out(const Tensor& t, Layout layout) {
  if (layout == Layout::transposed && t.rank() >= 2) {
    const Tensor swapped = transpose(t);
    return transpose(reshape(reshape(swapped, {t.numel()}), swapped.shape()));
  }
  if (layout == Layout::sliced && t.rank() >= 1) {
    Shape margin_shape = t.shape();
    *(margin_shape.end() - 1) = 1;
    const Tensor margin = unrelated(margin_shape, t.dtype()).to(t.device());
    return slice(cat({margin, t, margin}, -1), -1, 1, -1);
  }
  if (layout == Layout::strided) {
    const Tensor flat = reshape(t, {t.numel()});
    const Tensor pairs = stack({unrelated(flat.shape(), t.dtype()).to(t.device()), flat}, 1);
    return reshape(transpose(pairs)[1], t.shape());
  }
  return t;
}

}  // namespace gradus::test
