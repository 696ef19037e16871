// vmap. The function runs once, on the first row. Each tensor in it that differs from row to row
// carries the whole batch along, and each op on such a tensor also runs by its batching rule.
// The function therefore sees one row's shapes, and can take derivatives of its own.
#include "transforms/vmap.hpp"

#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>
#include <gradus/transforms.hpp>

#include "base/scoped.hpp"
#include "graph/apply.hpp"
#include "ops/batch.hpp"
#include "ops/broadcast.hpp"
#include "ops/custom_op.hpp"

namespace gradus::detail {
namespace {

// The same custom op, on whole batches.
CustomRule batched_rule(const CustomRule& rule) {
  const auto on_rows = [](const ListFunction& f, const TensorList& batches) {
    return map_rows([&](const TensorList& row) { return call_user(f, row); }, batches);
  };
  const auto forward = [=](Tensors inputs) {
    return on_rows([rule](const TensorList& row) { return TensorList{rule.forward(row)}; },
                   {inputs.begin(), inputs.end()})
        .front();
  };
  const auto backward = [=](const Tensor& upstream, const Tensor& output, Tensors inputs) {
    TensorList all{upstream, output};
    all.insert(all.end(), inputs.begin(), inputs.end());
    return on_rows(
        [rule](const TensorList& row) {
          return rule.backward(row[0], row[1], Tensors(row).subspan(2));
        },
        all);
  };
  return {rule.name, forward, backward};
}

class Batcher final : public Interceptor {
 public:
  explicit Batcher(Index rows) : rows_(rows) {}

  // One row that stands for `batch`.
  [[nodiscard]] Tensor row_of(const Tensor& batch) const {
    const Scoped plain(modes.interceptor, nullptr);
    return carrying(rows_ > 0 ? batch[0] : cast(sum(batch, 0), batch.dtype()), batch);
  }

  [[nodiscard]] Tensor batch_of(const Tensor& row) const {
    const Scoped outside(modes.interceptor, outer_);
    const std::array operands{operand(node_of(row))};
    return Batch{rows_, operands, {}}.with_rows(0);
  }

  Tensor apply(const Op& op, Inputs inputs, Attributes attributes) override {
    const auto varies = [&](Input input) { return has_rows(*input.node); };
    if (op.family != Family::source && std::ranges::none_of(inputs, varies)) {
      return Interceptor::apply(op, inputs, attributes);
    }
    pool::Vector<Input> first_row;
    pool::Vector<Batch::Operand> operands;
    for (const Input input : inputs) {
      first_row.emplace_back(stand_in(*input.node));
      operands.push_back(operand(*input.node));
    }
    // The row goes first, so that a mistake is reported in the shapes that the function knows.
    const Scoped plain(modes.interceptor, nullptr);
    const Tensor row = detail::apply(op, Inputs(first_row), attributes);
    modes.interceptor = outer_;
    const Batch batch{rows_, operands, attributes};
    return carrying(row, op.wraps_value ? batch_custom(op, batch) : apply_batched(op, batch));
  }

  Node& stand_in(Node& node) override {
    return has_rows(node) ? node : Interceptor::stand_in(node);
  }

  Node& to_read(Node& node) override {
    if (has_rows(node)) refuse_read(node, "differs from row to row under vmap");
    return Interceptor::to_read(node);
  }

  Node& to_write(Node& leaf) override {
    fail("under vmap, {} cannot be written, nor its gradient; return the value, or use grad()",
         describe(leaf));
  }

  // A custom op's function that reads raw values is the one thing that runs row by row.
  TensorList call(const ListFunction& function, const TensorList& inputs) override {
    const auto varies = [&](const Tensor& t) { return t.defined() && has_rows(node_of(t)); };
    if (std::ranges::none_of(inputs, varies)) return Interceptor::call(function, inputs);
    try {
      return function(inputs);
    } catch (const RefusedRead&) {
      if (rows_ == 0) throw;
    }
    std::vector<TensorList> results;
    for (Index row = 0; row < rows_; ++row) {
      const TensorList each =
          Interceptor::call(function, map_tensors(inputs, [&](const Tensor& input) {
                              return varies(input) ? batch_of(input)[row] : input;
                            }));
      results.resize(each.size());
      for (std::size_t i = 0; i < each.size(); ++i) {
        // What the function draws at random has rows of its own.
        results[i].push_back(varies(each[i]) ? batch_of(each[i])[row] : each[i]);
      }
    }
    TensorList stacked;
    for (const TensorList& rows : results) {
      stacked.push_back(rows.front().defined() ? row_of(stack(rows)) : Tensor());
    }
    return stacked;
  }

 private:
  [[nodiscard]] bool has_rows(const Node& node) const {
    return node.annex != nullptr && node.annex->mark == mark_;
  }

  [[nodiscard]] Batch::Operand operand(Node& node) const {
    if (has_rows(node)) return {node.annex->all_rows, true};
    return {handle_to(node), false};
  }

  [[nodiscard]] Tensor carrying(Tensor row, const Tensor& batch) const {
    Annex& annex = node_of(row).make_annex();
    annex.all_rows = batch;
    annex.mark = mark_;
    return row;
  }

  static Tensor batch_custom(const Op& op, const Batch& batch) {
    TensorList inputs;
    for (std::size_t i = 1; i < batch.inputs.size(); ++i) inputs.push_back(batch.with_rows(i));
    return stand_for(make_custom_op(batched_rule(rule_of(op))), batch.with_rows(0), inputs);
  }

  Index rows_;
  std::uint64_t mark_ = new_mark();
};

}  // namespace

TensorList map_rows(const ListFunction& f, const TensorList& batches) {
  Batcher batcher(view_of(batches.front()).sizes[0]);
  const TensorList rows =
      map_tensors(batches, [&](const Tensor& each) { return batcher.row_of(each); });
  const TensorList results = [&] {
    const Scoped batching(modes.interceptor, &batcher);
    return f(rows);
  }();
  return map_tensors(
      results, [&](const Tensor& each) { return each.defined() ? batcher.batch_of(each) : each; });
}

TensorList vmap(const ListFunction& f, const TensorList& x, const std::vector<std::size_t>& counts,
                const VmapOptions& options, Location where) {
  const Call call("vmap", where);
  if (!options.in_dims.empty() && options.in_dims.size() != counts.size()) {
    fail("in_dims has {} entries, but there are {} arguments", options.in_dims.size(),
         counts.size());
  }
  TensorList batches;
  std::vector<std::size_t> positions;
  for (std::size_t argument = 0, i = 0; argument < counts.size(); i += counts[argument++]) {
    const std::optional<int> axis = options.in_dims.empty() ? 0 : options.in_dims[argument];
    for (std::size_t j = i; axis && j < i + counts[argument]; ++j) {
      batches.push_back(movedim(x[j], *axis, 0));
      positions.push_back(j);
      if (batches.back().shape()[0] == batches.front().shape()[0]) continue;
      fail(
          "the arguments of shapes {} and {} differ in their number of rows; capture one that is "
          "the same for all rows, or give it std::nullopt in in_dims",
          x[positions.front()].shape(), x[j].shape());
    }
  }
  if (batches.empty()) fail("there is no tensor argument to map over");

  const auto on_one_row = [&](const TensorList& row) {
    TensorList arguments = x;
    for (std::size_t i = 0; i < row.size(); ++i) arguments[positions[i]] = row[i];
    const Callback callback;
    return f(arguments);
  };
  return map_tensors(map_rows(on_one_row, batches),
                     [&](const Tensor& result) { return movedim(result, 0, options.out_dims); });
}

}  // namespace gradus::detail
