// Runs one op by its own kernel.
#include "compile/task.hpp"
#include "kernels/gemm.hpp"
#include "kernels/reduce_loops.hpp"
#include "ops/broadcast.hpp"
#include "ops/random.hpp"

namespace gradus::detail {
namespace {

// The operands and then the result, each cut down to `share`.
std::vector<Placed> shares_of(const Lowering& from, const Kernel& kernel, Share share) {
  const ValueId id = kernel.members.front();
  std::vector<Placed> all;
  const auto add = [&](Placed placed, int axis) {
    if (axis >= 0) placed.layout.narrow(axis, share.begin, share.end - share.begin);
    all.push_back(placed);
  };
  for (std::size_t i = 0; i < from.program.code[id].inputs.size(); ++i) {
    add(operand_of(from.program, from.placement, id, i),
        share.axis < 0 ? -1 : operand_axis(from.program, kernel, id, i, share.axis));
  }
  add(from.placement[id], share.axis);
  return all;
}

class OpTask final : public Task {
 public:
  OpTask(const Instruction& instruction, std::vector<Placed> operands)
      : op_(*instruction.op), attributes_(instruction.attributes), operands_(std::move(operands)) {
    if (op_.family == Family::bilinear) attributes_ = {0, 0};  // its factors are already turned
    for (const Placed& operand : operands_) {
      forms_.push_back(operand.view());
      addresses_.emplace_back(operand);
    }
    scratch_bytes =
        std::ssize(forms_) * Index{sizeof(View) + sizeof(void*)} + std::ssize(attributes_) * 8;
  }

  void run(const Workspace& workspace) const override {
    const std::size_t count = forms_.size();
    auto* views = reinterpret_cast<View*>(workspace.scratch);
    auto* inputs = reinterpret_cast<const View**>(views + count);
    for (std::size_t i = 0; i < count; ++i) {
      inputs[i] = new (views + i) View(forms_[i]);
      views[i].data = addresses_[i].in(workspace);
    }
    Sizes attributes = attributes_;
    if (op_.family == Family::source) {
      auto* with_key = reinterpret_cast<Index*>(inputs + count);
      std::ranges::copy(attributes_, with_key);
      with_key[draw_key] = static_cast<Index>(workspace.keys[attributes_[draw_key]]);
      attributes = {with_key, attributes_.size()};
    }
    op_.compute({{inputs, count - 1}, attributes}, views[count - 1]);
  }

 private:
  const Op& op_;
  std::vector<Index> attributes_;
  std::vector<Placed> operands_;
  std::vector<View> forms_;  // they point into operands_
  std::vector<Address> addresses_;
};

// A product of two matrices goes straight to its kernel, because there are many and most are small.
template <class T>
class ProductTask final : public Task {
 public:
  explicit ProductTask(const std::vector<Placed>& all) : a_(all[0]), b_(all[1]), c_(all.back()) {
    const Layout& a = all[0].layout;
    const Layout& b = all[1].layout;
    const Layout& c = all.back().layout;
    product_ = {c.sizes[0],
                c.sizes[1],
                a.sizes[1],
                {nullptr, a.strides[0], a.strides[1]},
                {nullptr, b.strides[0], b.strides[1]},
                {nullptr, 0, 1},
                {nullptr, c.strides[0], 1}};
    if (all.size() > 3) bias_.emplace(all[2]);
    routine_ = kernels::routine_for(product_);
  }

  void run(const Workspace& workspace) const override {
    kernels::Gemm<T> product = product_;
    product.a.data = reinterpret_cast<T*>(a_.in(workspace));
    product.b.data = reinterpret_cast<T*>(b_.in(workspace));
    product.c.data = reinterpret_cast<T*>(c_.in(workspace));
    if (bias_) product.start.data = reinterpret_cast<T*>(bias_->in(workspace));
    routine_(product);
  }

 private:
  Address a_, b_, c_;
  std::optional<Address> bias_;
  kernels::Gemm<T> product_;
  kernels::GemmRoutine<T> routine_;
};

// So does a sum that is already in the form of its kernel.
class SumTask final : public Task {
 public:
  SumTask(const Placed& in, kernels::Slabs slabs, const Placed& out)
      : in_(in),
        out_(out),
        slabs_(slabs),
        loop_(kernels::slab_loop(kernels::Reducer::sum, out.layout.dtype)) {}

  void run(const Workspace& workspace) const override {
    loop_(in_.in(workspace), slabs_, out_.in(workspace));
  }

 private:
  Address in_, out_;
  kernels::Slabs slabs_;
  kernels::SlabLoop loop_;
};

}  // namespace

std::unique_ptr<Task> op_task(const Lowering& from, const Kernel& kernel, Share share) {
  const Instruction& instruction = from.program.code[kernel.members.front()];
  std::vector<Placed> all = shares_of(from, kernel, share);
  const auto has_elements = [](const Placed& placed) { return placed.view().count > 0; };
  if (instruction.op->family == Family::bilinear && instruction.shape.rank() == 2 &&
      std::ranges::all_of(all, has_elements) && (all.size() == 3 || all[2].view().dense)) {
    if (instruction.dtype == f32) return std::make_unique<ProductTask<float>>(all);
    if (instruction.dtype == f64) return std::make_unique<ProductTask<double>>(all);
  }
  if (is_sum(*instruction.op) && is_floating(instruction.dtype) && has_elements(all[0]) &&
      all[0].view().dense) {
    Layout rest = all[0].layout;
    Axes axes = Reduction::from(instruction.attributes).axes;
    const kernels::Slabs slabs = kernels::take_last_group(rest, axes);
    if (axes == 0) return std::make_unique<SumTask>(all[0], slabs, all[1]);
  }
  return std::make_unique<OpTask>(instruction, std::move(all));
}

}  // namespace gradus::detail
