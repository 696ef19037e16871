// The table's rows for the ops that give elements new places.
#include "op_table/rows.hpp"

namespace gradus::test {
namespace {

// The integers are a shift and its axis, again and again; or one shift alone.
Tensor roll_by_pairs(const Tensors& x, const Integers& n) {
  Integers shifts;
  Integers axes;
  for (std::size_t i = 0; i < n.size(); ++i) (i % 2 == 0 ? shifts : axes).push_back(n[i]);
  return roll(x[0], shifts, axes);
}

OpRow pad_row() {
  const auto call = [](auto& x, auto& n) {
    return pad(x[0], Integers(n.begin() + 2, n.end()), {static_cast<PadMode>(n[0]), n[1]});
  };
  // The integers are the mode, the value and the amounts.
  std::vector<Arguments> calls{{{{0, 3}}, {0, 0, 1, 0, 2, 0}}, {{{4}}, {0, 1, -4, 2}}};
  for (const PadMode mode :
       {PadMode::constant, PadMode::reflect, PadMode::replicate, PadMode::circular}) {
    calls.push_back({{{2, 3, 4}}, {static_cast<int>(mode), 1, 3, 1, 0, 2}});
    calls.push_back({{{7}}, {static_cast<int>(mode), 0, 2, -1}});
  }
  return listed("pad", call, naive::pad, any_dtype, calls);
}

}  // namespace

Rows shape_rows() {
  const Input box{2, 3, 4};
  const auto squeeze_any = [](auto& x, auto& n) {
    return n.empty() ? squeeze(x[0]) : squeeze(x[0], n[0]);
  };
  // The integers are the size of a part, the axis, and which part to take.
  const auto part = [](auto& x, auto& n) { return split(x[0], n[0], n[1]).at(n[2]); };
  const auto naive_part = [](auto& x, auto& n) {
    return naive::slice(x, {n[1], n[0] * n[2], n[0] * (n[2] + 1), 1});
  };
  return {
      listed("permute", [](auto& x, auto& n) { return permute(x[0], n); }, naive::permute,
             any_dtype,
             {{{scalar}}, {{box}, {2, 0, 1}}, {{{2, 3, 2, 5}}, {-1, 2, 0, 1}}, {{{0, 3}}, {1, 0}}}),
      listed("movedim", [](auto& x, auto& n) { return movedim(x[0], n[0], n[1]); }, naive::movedim,
             any_dtype, {{{box}, {0, -1}}, {{box}, {2, 0}}}),
      listed("squeeze", squeeze_any, naive::squeeze, any_dtype,
             {{{{1, 3, 1}}}, {{{1, 3, 1}}, {-1}}, {{{1, 3}}, {1}}}),
      listed("unsqueeze", [](auto& x, auto& n) { return unsqueeze(x[0], n[0]); }, naive::unsqueeze,
             any_dtype, {{{scalar}, {0}}, {{box}, {-2}}}),
      listed("flatten", [](auto& x, auto& n) { return flatten(x[0], n[0], n[1]); }, naive::flatten,
             any_dtype, {{{scalar}, {0, -1}}, {{box}, {1, 2}}, {{{2, 0, 3}}, {0, -2}}}),
      listed("expand", [](auto& x, auto& n) { return expand(x[0], n); }, naive::expand, any_dtype,
             {{{scalar}, {3}}, {{{3, 1}}, {2, -1, 4}}, {{{1, 2}}, {0, 2}}}),
      listed("repeat", [](auto& x, auto& n) { return repeat(x[0], n); }, naive::repeat, any_dtype,
             {{{scalar}, {3}}, {{{2, 3}}, {2, 3, 2}}, {{{2, 3}}, {0, 1}}}),
      listed("contiguous", [](auto& x, auto&) { return contiguous(x[0]); }, naive::identity,
             any_dtype, {{{box}}}),
      listed("select", [](auto& x, auto& n) { return select(x[0], n[0], n[1]); }, naive::select,
             any_dtype, {{{box}, {1, -1}}, {{{0, 3}}, {-1, 2}}}),
      listed("split", part, naive_part, any_dtype,
             {{{{7}}, {3, 0, 2}}, {{box}, {2, -1, 1}}, {{{0, 3}}, {2, 0, 0}}}),
      listed("flip", [](auto& x, auto& n) { return flip(x[0], n); }, naive::flip, any_dtype,
             {{{{7}}, {0}}, {{box}, {-1, 1}}, {{{0, 3}}, {0, 1}}}),
      listed("roll", roll_by_pairs, naive::roll, any_dtype,
             {{{box}, {5}}, {{box}, {-7, 1, 1, -1}}, {{{0, 3}}, {1, 0}}}),
      pad_row(),
  };
}

}  // namespace gradus::test
