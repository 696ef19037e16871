// What the shape and indexing ops and einsum do where the op table does not go: ties and mistakes.
#include "support/check.hpp"
#include "support/kernel_choice.hpp"

namespace gradus::test {
namespace {

TEST_CASE("sorting keeps ties in their order, and counts NaN as largest") {
  const DType dtype = GENERATE(f32, f64);
  const Tensor x =
      tensor({2.0, not_a_number, 0.0, 2.0, infinity, -0.0, -not_a_number, -1.0}, dtype);
  CHECK(equal(sort(x).indices, {7, 2, 5, 0, 3, 4, 1, 6}));
  CHECK(equal(sort(x).values, {-1, 0, 0, 2, 2, infinity, not_a_number, not_a_number}));
  CHECK(equal(argsort(x, 0, true), {1, 6, 4, 0, 3, 2, 5, 7}));
  CHECK(equal(topk(x, 4).indices, {1, 6, 4, 0}));
  CHECK(equal(topk(x, 2, 0, false).indices, {7, 2}));
  CHECK(equal(argmin(x), {1}));
}

TEST_CASE("a few of many are the start of the whole order, ties and NaN included") {
  manual_seed(1);
  const Tensor values = randint(9, {70, 90}).to(f32);
  const Tensor x = where(rand({70, 90}) < 0.02, not_a_number, values);
  for (const int axis : {0, 1}) {
    for (const bool largest : {false, true})
      CHECK(equal(topk(x, 4, axis, largest).indices, slice(argsort(x, axis, largest), axis, 0, 4)));
  }
}

TEST_CASE("of tied entries, only those that topk takes get a gradient") {
  const auto best_two = [](const Tensor& x) { return sum(topk(x, 2).values); };
  CHECK(equal(grad(best_two)(tensor({7, 1, 7, 7})), {1, 0, 1, 0}));
}

TEST_CASE("sorting tells apart integers that a double cannot") {
  const std::int64_t large = std::int64_t{1} << 60;
  CHECK(equal(argsort(from_span(std::vector{large + 1, large, -large}, {3})), {2, 1, 0}));
}

TEST_CASE("a long f32 cumsum does not drift") {
  CHECK(near(cumsum(full({1 << 20}, 0.1, f32), 0)[-1], {104857.6}, 1e-6));
}

TEST_CASE("what is masked or replaced leaves no NaN behind") {
  const Tensor x = variable(tensor({{1.0, not_a_number}, {2.0, 3.0}}));
  const Tensor kept = tensor({{1, 0}, {2, 3}});
  for (const Tensor& y : {tril(x), masked_fill(x, isnan(x), 0),
                          select_scatter(x, cat({slice(x[0], 0, 0, 1), zeros({1})}), 0, 0)}) {
    CHECK(equal(y, kept));
    CHECK(equal(grad(sum(square(y)), x), 2 * kept));
  }
}

TEST_CASE("split takes a list of sizes") {
  const std::vector<Tensor> parts = split(arange(5), {2, 0, 3});
  REQUIRE(parts.size() == 3);
  CHECK(equal(parts[0], {0, 1}));
  CHECK(parts[1].numel() == 0);
  CHECK(equal(parts[2], {2, 3, 4}));
}

TEST_CASE("a position out of range is an error that names it") {
  const Tensor x = ones({2, 3});
  for (const int bad : {3, -1}) {
    const Tensor indices = tensor({0, bad}, i64);
    const std::string number = std::to_string(bad);
    CHECK_ERROR(gather(x, 1, unsqueeze(indices, 0)), "gather", number);
    CHECK_ERROR(scatter_add(x, 1, unsqueeze(indices, 0), x), "scatter_add", number);
    CHECK_ERROR(index_add(x, 1, indices, ones({2, 2})), "index_add", number);
    CHECK_ERROR(one_hot(indices, 3), "one_hot", number);
  }
  CHECK_ERROR(select_scatter(x, 0, 1, 3), "select_scatter", "3");
  CHECK_ERROR(topk(x, 4), "topk", "4", "[2, 3]");
  CHECK_ERROR(sort(x, 2), "sort", "2", "[2, 3]");
}

TEST_CASE("indices, masks and sources that do not fit are named") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(gather(x, 1, x), "gather", "i64", "f32");
  CHECK_ERROR(gather(x, 1, zeros({3, 1}, i64)), "gather", "[3, 1]", "[2, 3]");
  CHECK_ERROR(gather(x, 1, zeros({2}, i64)), "gather", "[2]", "[2, 3]");
  CHECK_ERROR(scatter_add(x, 1, zeros({2, 2}, i64), ones({2, 1})), "scatter_add", "[2, 1]");
  CHECK_ERROR(index_add(x, 0, zeros({1}, i64), x), "index_add", "[1, 3]", "[2, 3]");
  CHECK_ERROR(slice_scatter(x, x, 0, 0, 1), "slice_scatter", "[2, 3]", "[1, 3]");
  CHECK_ERROR(masked_fill(x[0], x > 0, 1), "masked_fill", "[2, 3]", "[3]");
  CHECK_ERROR(masked_fill(x, x, 1), "masked_fill", "boolean");
  CHECK_ERROR(one_hot(x, 3), "one_hot", "i64");
  CHECK_ERROR(tril(x[0]), "tril", "needs a matrix");
  CHECK_ERROR(diagonal(x, 0, 1, -1), "diagonal", "twice");
  CHECK_ERROR(x & x, "&", "boolean");
}

TEST_CASE("impossible shapes and pads are named") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(pad(x, {1}), "pad", "two amounts");
  CHECK_ERROR(pad(x, {1, 1, 1, 1, 1, 1}), "pad", "[2, 3]");
  CHECK_ERROR(pad(x, {-2, -2}), "pad", "-2 and -2");
  CHECK_ERROR(pad(x, {3, 0}, {PadMode::reflect}), "pad", "too few entries");
  CHECK_ERROR(pad(x, {0, 4}, {PadMode::circular}), "pad", "too few entries");
  CHECK_ERROR(pad(ones({0}), {1, 0}, {PadMode::replicate}), "pad", "too few entries");
  CHECK_ERROR(permute(x, {0, 0}), "permute", "twice");
  CHECK_ERROR(permute(x, {0}), "permute", "2 axes");
  CHECK_ERROR(sum(x, {1, -1}), "sum", "twice");
  CHECK_ERROR(flatten(x, 1, 0), "flatten", "comes after");
  CHECK_ERROR(expand(x, {4, 3}), "expand", "[2, 3]", "[4, 3]");
  CHECK_ERROR(repeat(x, {2}), "repeat", "each axis");
  CHECK_ERROR(repeat(x, {2, -1}), "repeat", "-1");
  CHECK_ERROR(split(x, {1, 1}, 1), "split", "do not add up");
  CHECK_ERROR(split(x, 0), "split", "at least 1");
  CHECK_ERROR(roll(x, {1, 2}, {0}), "roll", "one shift for each axis");
  CHECK_ERROR(slice(x, 0, 0, 2, 0), "slice", "step");
}

TEST_CASE("a wrong equation is an error that says what is wrong") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(einsum("ij,jk", {x}), "einsum", "2 operands", "1 were given");
  CHECK_ERROR(einsum("", {}), "einsum", "0 were given");
  CHECK_ERROR(einsum("ijk", {x}), "\"ijk\"", "[2, 3]");
  CHECK_ERROR(einsum("i1", {x}), "letters", "i1");
  CHECK_ERROR(einsum("...i...", {x}), "one \"...\"");
  CHECK_ERROR(einsum("ij->i->j", {x}), "letters");
  CHECK_ERROR(einsum("ij->k", {x}), "subscript k");
  CHECK_ERROR(einsum("ij->ii", {x}), "subscript i", "once");
  CHECK_ERROR(einsum("ii", {x}), "subscript i", "two different sizes");
  CHECK_ERROR(einsum("ij,jk", {x, x}), "subscript j", "two different sizes");
  CHECK_ERROR(einsum("...,...", {x, ones({2})}), "ellipsis");
  CHECK_ERROR(dot(x, x), "dot", "matmul");
  CHECK_ERROR(outer(x, x[0]), "outer", "vectors");
}

TEST_CASE("einsum multiplies the cheapest pair first") {
  // From the left, the first product alone would have 2^40 elements.
  const Tensor v = expand(tensor(1, f64), {1 << 20});
  CHECK(equal(einsum("i,j,i,j->", {v, v, v, v}), {0x1p40}));
}

TEST_CASE("threads share out the rows of a join", "[threads]") {
  const KernelChoice choice(simd_target(), 3);
  const Tensor x = reshape(arange(301 * 400), {301, 400});
  CHECK(equal(cat({slice(x, 1, 0, 3), slice(x, 1, 3, 400)}, 1), x));
  CHECK(equal(stack({x, -x}, 1), reshape(cat({x, -x}, 1), {301, 2, 400})));
  CHECK(equal(select(stack({x, -x}, 2), 2, 1), -x));
}

}  // namespace
}  // namespace gradus::test
