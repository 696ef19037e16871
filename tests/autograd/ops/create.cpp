// Making tensors: literals, copies of memory, factories and random draws.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "support/check.hpp"
#include "support/kernel_choice.hpp"

namespace gradus::test {
namespace {

TEST_CASE("the braces of a literal give its shape") {
  CHECK(tensor(0.0).shape() == Shape{});
  CHECK(tensor({0.0}).shape() == Shape{1});
  CHECK(tensor({}).shape() == Shape{0});
  CHECK(tensor({{0}, {1}}).shape() == Shape{2, 1});
  CHECK(tensor({{0, 1}}).shape() == Shape{1, 2});
  CHECK(tensor({{{{{{{{1, 2}}}}}}}}).shape() == Shape{1, 1, 1, 1, 1, 1, 1, 2});
  CHECK(equal(tensor({{1, 2.5}, {true, 4U}}), {1, 2.5, 1, 4}));
  CHECK(tensor({1, 2}).dtype() == f32);
  CHECK(equal(Tensor(0.1), tensor(0.1, f64)));
}

TEST_CASE("a literal keeps integers exact") {
  using Limits = std::numeric_limits<std::int64_t>;
  const std::vector<std::int64_t> ends{Limits::max(), Limits::min() + 1};
  CHECK(tensor({ends[0], ends[1]}, i64).to_vector<std::int64_t>() == ends);
  CHECK(full({1}, ends[0], i64).to_vector<std::int64_t>().front() == ends[0]);
}

TEST_CASE("from_span copies, and keeps the element type") {
  std::vector<double> values{1, 2, 3, 4, 5, 0.1};
  const Tensor copy = from_span(values, {2, 3});
  values[0] = 9;
  CHECK(equal(copy, tensor({{1, 2, 3}, {4, 5, 0.1}}, f64)));
  const std::array<float, 2> floats{1, 0.1F};
  CHECK(equal(from_span(std::span(floats), {2}), tensor({1, 0.1}, f32)));
  CHECK(equal(from_span(std::vector<std::uint8_t>{255}, {}), tensor(255, u8)));
  CHECK(equal(from_span(std::vector<int>{-3}, {1}), tensor({-3}, i64)));
  CHECK(equal(from_span(std::vector<bool>{true, false}, {2}), tensor({1, 0}, boolean)));
  CHECK(equal(from_span(std::vector<float>{}, {0, 2}), zeros({0, 2})));
}

TEST_CASE("to_vector converts to any number type") {
  const Tensor t = transpose(tensor({{0, 1.5}, {-2.5, 3}}));
  CHECK(t.to_vector<float>() == std::vector<float>{0, -2.5, 1.5, 3});
  CHECK(t.to_vector<int>() == std::vector{0, -2, 1, 3});
  CHECK(t.to_vector<bool>() == std::vector{false, true, true, true});
}

TEST_CASE("constant factories fill every dtype") {
  const DType dtype = GENERATE(boolean, u8, i64, f32, f64);
  CHECK(equal(zeros({1, 2}, dtype), tensor({{0, 0}}, dtype)));
  CHECK(equal(ones({}, dtype), tensor(1, dtype)));
  CHECK(equal(full({67}, 1, dtype), std::vector<double>(67, 1)));
  CHECK(equal(eye(2, dtype), tensor({{1, 0}, {0, 1}}, dtype)));
  CHECK(equal(eye(2, 3, dtype), tensor({{1, 0, 0}, {0, 1, 0}}, dtype)));
  CHECK(equal(eye(3, 1, dtype), tensor({{1}, {0}, {0}}, dtype)));
  CHECK(eye(0, dtype).shape() == Shape{0, 0});
}

TEST_CASE("arange stops before its end, and linspace on it") {
  CHECK(equal(arange(3), tensor({0, 1, 2}, i64)));
  CHECK(equal(arange(2.5), tensor({0, 1, 2}, f32)));
  CHECK(equal(arange(-1, 2, f64), tensor({-1, 0, 1}, f64)));
  CHECK(equal(arange(1, 8, 3), tensor({1, 4, 7}, i64)));
  CHECK(equal(arange(7, 1, -3), tensor({7, 4}, i64)));
  CHECK(equal(arange(0, 1, 0.25), tensor({0, 0.25, 0.5, 0.75}, f32)));
  CHECK(arange(0).shape() == Shape{0});
  constexpr std::int64_t big = std::int64_t{1} << 60;
  CHECK(arange(big, big + 2).to_vector<std::int64_t>() == std::vector{big, big + 1});

  CHECK(equal(linspace(1, -1, 5), tensor({1, 0.5, 0, -0.5, -1})));
  CHECK(equal(linspace(2, 5, 1), {2}));
  CHECK(linspace(2, 5, 0).shape() == Shape{0});
  CHECK(linspace(0.1, 0.9, 50, f64)[-1].item() == 0.9);
}

TEST_CASE("the default dtype reaches factories and the float results of integers") {
  set_default_dtype(f64);
  const std::vector<Tensor> made{tensor({1}), zeros({1}),    rand({1}),      eye(1),
                                 arange(1.5), arange(2) / 2, exp(arange(2)), mean(arange(2))};
  const DType kept = (ones({1}, f32) * 0.5).dtype();
  set_default_dtype(f32);
  for (const Tensor& t : made) CHECK(t.dtype() == f64);
  CHECK(kept == f32);
}

std::vector<Tensor> draws(std::uint64_t seed) {
  manual_seed(seed);
  constexpr int count = 250'007;
  return {rand({count}),       rand({count}, f64),     randn({count}),
          randn({count}, f64), randint(1000, {count}), randperm(count)};
}

TEST_CASE("a seed gives the same bits at any thread count, and another seed gives others") {
  const std::vector<Tensor> first = draws(7);
  const KernelChoice choice(simd_target(), GENERATE(1, 2, 5));
  const std::vector<Tensor> again = draws(7);
  const std::vector<Tensor> other = draws(8);
  for (std::size_t i = 0; i < first.size(); ++i) {
    CAPTURE(i);
    CHECK(equal(again[i], first[i]));
    CHECK(mean(other[i] == first[i]).item() < 0.01);
  }
}

// Whether the mean of independent samples is within five standard errors of `expected`.
Outcome averages(const Tensor& samples, double expected) {
  const Tensor x = samples.to(f64);
  const double standard_error = stddev(x).item() / std::sqrt(static_cast<double>(x.numel()));
  return near((mean(x) - expected) / standard_error, {0}, 5);
}

TEST_CASE("uniform and normal draws have the right moments, and are uncorrelated") {
  const DType dtype = GENERATE(f32, f64);
  manual_seed(0);
  const Tensor u = rand({200'001}, dtype);
  CHECK(u.dtype() == dtype);
  CHECK(min(u).item() >= 0);
  CHECK(max(u).item() < 1);
  CHECK(averages(u, 0.5));
  CHECK(averages(square(u), 1.0 / 3));
  CHECK(averages((u - 0.5) * (rand(u.shape(), dtype) - 0.5), 0));

  const Tensor z = randn({200'001}, dtype);
  CHECK(z.dtype() == dtype);
  CHECK(averages(z, 0));
  CHECK(averages(square(z), 1));
  CHECK(averages(pow(z, 4), 3));
  CHECK(averages(abs(z) > 3, std::erfc(3 / std::sqrt(2.0))));
  CHECK(averages(slice(z, 0, 0, -1) * slice(z, 0, 1, z.numel()), 0));
  CHECK(averages(z * randn(z.shape(), dtype), 0));
}

TEST_CASE("randint covers its range evenly") {
  manual_seed(0);
  const Tensor dice = randint(-2, 4, {60'000});
  CHECK(dice.dtype() == i64);
  CHECK(equal(stack({min(dice), max(dice)}), {-2, 3}));
  for (int face = -2; face < 4; ++face) CHECK(averages(dice == face, 1.0 / 6));
  CHECK(equal(randint(1, {3}), {0, 0, 0}));
  // A range of 3 * 2^62 does not fit in i64, and a plain remainder would favour its lowest third.
  constexpr std::int64_t quarter = std::int64_t{1} << 61;
  CHECK(averages(randint(-3 * quarter, 3 * quarter, {60'000}) < -quarter, 1.0 / 3));
}

TEST_CASE("randperm gives every order equally often") {
  manual_seed(0);
  std::vector<double> sorted = randperm(1000).to_vector<double>();
  std::ranges::sort(sorted);
  CHECK(equal(arange(1000), sorted));
  CHECK(equal(randperm(0), zeros({0}, i64)));

  std::vector<Tensor> codes(6000);
  for (Tensor& code : codes) code = sum(randperm(3) * tensor({100, 10, 1}, i64));
  for (const int order : {12, 21, 102, 120, 201, 210})
    CHECK(averages(stack(codes) == order, 1.0 / 6));
}

TEST_CASE("an unsigned number beyond i64 is refused, and does not wrap around") {
  CHECK_ERROR(from_span(std::vector<std::uint64_t>{1, ~0ULL}, {2}), "i64");
}

}  // namespace
}  // namespace gradus::test
