// The table's rows for the ops that follow positions, an order or a diagonal.
#include <gradus/segments.hpp>

#include "op_table/rows.hpp"

namespace gradus::test {
namespace {

Rows ordering_ops() {
  // The integers are the axis, whether the order descends, and for topk how many to take.
  const std::vector<Arguments> orders{{{{{19}, distinct}}, {0, 0, 19}},
                                      {{{{3, 7, 2}, distinct}}, {1, 1, 3}},
                                      {{{{2, 5}, distinct}}, {-1, 0, 0}},
                                      {{{0, 3}}, {0, 1, 0}}};
  const auto naive_topk = [](auto& x, auto& n) {
    return naive::slice({naive::sort(x, n)}, {n[0], 0, n[2], 1});
  };
  return {
      listed("cumsum", [](auto& x, auto& n) { return cumsum(x[0], n[0]); }, naive::cumsum, to_total,
             {{{{19}}, {0}}, {{{3, 4, 5}}, {-2}}, {{{3, 4}}, {1}}, {{{0, 3}}, {0}}}),
      listed(
          "argsort", [](auto& x, auto& n) { return argsort(x[0], n[0], n[1] != 0); },
          naive::argsort, to_position, orders),
      listed(
          "sort", [](auto& x, auto& n) { return sort(x[0], n[0], n[1] != 0).values; }, naive::sort,
          any_dtype, orders),
      listed(
          "topk", [](auto& x, auto& n) { return topk(x[0], n[2], n[0], n[1] != 0).values; },
          naive_topk, any_dtype, orders),
  };
}

Rows positional_ops() {
  const auto naive_select_scatter = [](auto& x, auto& n) {
    return naive::slice_scatter({x[0], naive::unsqueeze({x[1]}, {n[0]})},
                                {n[0], n[1], n[1] + 1, 1});
  };
  const auto naive_masked_fill = [](auto& x, auto&) {
    return naive::pointwise([](Reals each) { return each[1] != 0 ? each[2] : each[0]; }, x);
  };
  return {
      listed("gather", [](auto& x, auto& n) { return gather(x[0], n[0], x[1]); }, naive::gather,
             any_dtype,
             {{{{7}, positions(19, 7)}, {0}},
              {{{3, 5}, positions_in({3, 7}, 5)}, {-1}},
              {{{3, 4, 5}, positions_in({2, 6, 3}, 4)}, {1}},
              {{{2, 3, 70}, positions_in({2, 2, 70}, 3)}, {1}},
              {{{3, 4}, positions_in({0, 4}, 3)}, {0}}}),
      listed("scatter_add", [](auto& x, auto& n) { return scatter_add(x[0], n[0], x[1], x[2]); },
             naive::scatter_add, any_dtype,
             {{{{7}, positions(19, 7), {19}}, {0}},
              {{{3, 4, 5}, positions_in({2, 6, 3}, 4), {2, 7, 4}}, {-2}},
              {{{3, 4}, positions_in({0, 4}, 3), {0, 4}}, {0}}}),
      listed("index_add", [](auto& x, auto& n) { return index_add(x[0], n[0], x[1], x[2]); },
             naive::index_add, any_dtype,
             {{{{7}, positions(19, 7), {19}}, {0}},
              {{{3, 4, 2}, positions(6, 4), {3, 6, 2}}, {-2}},
              {{{3, 4}, positions(0, 4), {3, 0}}, {1}}}),
      listed("segment_max", [](auto& x, auto& n) { return extend::segment_max(x[0], x[1], n[0]); },
             naive::segment_max, {f32, Yields::same, false},
             {{{{19}, positions(19, 7)}, {8}},
              {{{300, 2}, positions(300, 4)}, {4}},
              {{{0, 3}, positions(0, 2)}, {2}}}),
      listed("slice_scatter",
             [](auto& x, auto& n) { return slice_scatter(x[0], x[1], n[0], n[1], n[2], n[3]); },
             naive::slice_scatter, any_dtype,
             {{{{3, 7}, {3, 2}}, {1, 1, -1, 3}},
              {{{5, 4}, {4}}, {0, 2, 99, 1}},
              {{{5}, scalar}, {0, 3, 3, 1}}}),
      listed("select_scatter",
             [](auto& x, auto& n) { return select_scatter(x[0], x[1], n[0], n[1]); },
             naive_select_scatter, any_dtype,
             {{{{5}, scalar}, {0, 3}}, {{{2, 3, 4}, {2, 4}}, {1, -2}}, {{{3, 3}, {3}}, {1, 0}}}),
      listed("masked_fill", [](auto& x, auto&) { return masked_fill(x[0], x[1], x[2]); },
             naive_masked_fill, any_dtype,
             {{{{3, 7}, {{7}, conditions}, scalar}}, {{{0, 2}, {{0, 2}, conditions}, scalar}}}),
      listed("one_hot", [](auto& x, auto& n) { return one_hot(x[0], n[0]); }, naive::one_hot,
             to_position,
             {{{positions_in({}, 3)}, {3}},
              {{positions_in({2, 5}, 4)}, {4}},
              {{positions(0, 2)}, {2}}}),
  };
}

Rows diagonal_ops() {
  const std::vector<Arguments> triangles{
      {{{4, 4}}, {0}}, {{{2, 3, 5}}, {1}}, {{{5, 3}}, {-2}}, {{{0, 3}}, {0}}};
  const auto naive_trace = [](auto& x, auto&) {
    return naive::reduce(naive::sum, naive::diag(x, {0}));
  };
  return {
      listed(
          "tril", [](auto& x, auto& n) { return tril(x[0], n[0]); }, naive::tril, any_dtype,
          triangles),
      listed(
          "triu", [](auto& x, auto& n) { return triu(x[0], n[0]); }, naive::triu, any_dtype,
          triangles),
      listed("diagonal", [](auto& x, auto& n) { return diagonal(x[0], n[0], n[1], n[2]); },
             naive::diagonal, any_dtype,
             {{{{5, 3}}, {-1, 0, 1}},
              {{{4, 2, 3}}, {1, -1, 0}},
              {{{2, 3}}, {7, 0, 1}},
              {{{0, 3}}, {0, 0, 1}}}),
      listed("diag", [](auto& x, auto& n) { return diag(x[0], n[0]); }, naive::diag, any_dtype,
             {{{{3}}, {0}}, {{{3}}, {-2}}, {{{0}}, {1}}, {{{3, 5}}, {1}}}),
      listed("trace", [](auto& x, auto&) { return trace(x[0]); }, naive_trace, to_total,
             {{{{3, 5}}}, {{{0, 0}}}}),
  };
}

}  // namespace

Rows indexing_rows() { return joined({ordering_ops(), positional_ops(), diagonal_ops()}); }

}  // namespace gradus::test
