// Finds this call's memory, runs the tasks, and then hands the outputs to their owners.
#include "compile/replay.hpp"

#include <chrono>
#include <cstring>
#include <map>
#include <ranges>
#include <set>

#include "base/parallel.hpp"
#include "base/random_keys.hpp"
#include "graph/make_node.hpp"
#include "kernels/copy.hpp"
#include "ops/random.hpp"

namespace gradus::detail {
namespace {

// An arena this large is taken from the pool for each call, block by block. Eager code, recordings
// and other plans then use the same memory in between, and the peak is not the sum of theirs.
constexpr Index least_borrowed = Index{4} << 20;

// The node that an output replaces, if its elements can be written with nobody else seeing that.
Node* overwritable(Node& leaf, Output::Kind kind, const Layout& layout) {
  Node* node = kind == Output::leaf ? &leaf : Access::node(leaf.annex->gradient.peek());
  if (node == nullptr || node->value.dtype != layout.dtype || node->value.device != layout.device)
    return nullptr;
  if (kind == Output::leaf) return node->storage.is_shared() ? nullptr : node;
  const bool is_whole = !node->storage || node->storage.bytes() == node->value.bytes();
  return node->is_exclusive() && is_whole ? node : nullptr;
}

// In the order of their addresses, so that no two threads wait for each other.
class AllLocked {
 public:
  explicit AllLocked(std::vector<std::mutex*>& locks) : locks_(locks) {
    if (!std::ranges::is_sorted(locks)) std::ranges::sort(locks);
    for (std::mutex* lock : locks) lock->lock();
  }
  ~AllLocked() {
    for (std::mutex* lock : locks_) lock->unlock();
  }
  AllLocked(const AllLocked&) = delete;
  AllLocked& operator=(const AllLocked&) = delete;

 private:
  std::vector<std::mutex*>& locks_;
};

}  // namespace

CallFrame::CallFrame(const Plan& plan)
    : plan_(plan),
      own_bytes_(plan.memory.arena_bytes < least_borrowed ? plan.memory.arena_bytes : 0),
      memory_(own_bytes_ + plan.schedule.threads * plan.scratch_bytes),
      runner_(plan.script != nullptr ? plan.script->runner() : nullptr),
      buffers_(plan.program.code.size()),
      keys_(plan.program.draws),
      lanes_(plan.program.draws) {
  std::map<Index, Block> blocks;  // by their place in the arena
  for (ValueId id = 0; id < buffers_.size(); ++id) {
    const Instruction& instruction = plan.program.code[id];
    if (instruction.origin == Origin::constant)
      buffers_[id] = view_of(plan.program.constants[instruction.index]).data;
    if (instruction.op != nullptr && instruction.op->family == Family::source)
      lanes_[instruction.attributes[draw_key]] = instruction.attributes[draw_lane];
    if (plan.memory.offsets[id] == Memory::elsewhere) continue;
    if (own_bytes_ > 0) {
      buffers_[id] = memory_.data() + plan.memory.offsets[id];
    } else {
      Block& block = blocks[plan.memory.offsets[id]];
      block.bytes = std::max(block.bytes, plan.placement[id].view().bytes());
      block.buffers.push_back(id);
    }
  }
  for (auto& [offset, block] : blocks) blocks_.push_back(std::move(block));
  for (const Output& output : plan.program.outputs) {
    const bool clears = output.value == no_value;
    const ValueId buffer = clears ? no_value : plan.placement[output.value].buffer;
    const Layout layout = clears ? Layout(f32, {})
                                 : Layout(plan.program.code[output.value].dtype,
                                          plan.program.code[output.value].shape,
                                          plan.program.code[output.value].device);
    exits_.push_back({output, layout, buffer,
                      !clears && plan.memory.offsets[buffer] != Memory::elsewhere,
                      plan.memory.overwrites[exits_.size()] &&
                          (plan.script == nullptr || plan.script->may_overwrite(buffer))});
  }
  std::set<std::uint32_t> leaves;
  for (const ValueId id : plan.entries) {
    if (plan.program.code[id].origin == Origin::gradient)
      leaves.insert(plan.program.code[id].index);
  }
  for (const Output& output : plan.program.outputs) {
    if (output.kind == Output::gradient || output.kind == Output::row) leaves.insert(output.index);
  }
  with_gradients_.assign(leaves.begin(), leaves.end());
}

void CallFrame::bind_entries(std::span<const Tensor> arguments, std::span<Node* const> leaves) {
  for (const ValueId id : plan_.entries) {
    const Instruction& entry = plan_.program.code[id];
    const Node* node = entry.origin == Origin::argument ? Access::node(arguments[entry.index])
                       : entry.origin == Origin::leaf
                           ? leaves[entry.index]
                           : Access::node(leaves[entry.index]->annex->gradient.get());
    if (!node->value.dense || node->storage.is_borrowed()) {
      const View& dense =
          view_of(held_.emplace_back(make_tensor(Layout(entry.dtype, entry.shape, entry.device))));
      kernels::copy(node->value, dense);
      buffers_[id] = dense.data;
    } else {
      buffers_[id] = node->value.data;
    }
  }
}

void CallFrame::bind_outputs(std::span<Node* const> leaves) {
  for (Exit& exit : exits_) {
    if (exit.buffer == no_value) continue;
    const bool may = exit.output.replaces_tensor() && (exit.may_overwrite || exit.is_in_arena);
    exit.overwritten =
        may ? overwritable(*leaves[exit.output.index], exit.output.kind, exit.layout) : nullptr;
    if (exit.overwritten == nullptr) exit.fresh = make_tensor(exit.layout);
    if (!exit.is_in_arena) buffers_[exit.buffer] = exit.node().value.data;
  }
}

void CallFrame::run_tasks(const Phase& phase, int thread, bool is_profiling) {
  if (thread >= std::ssize(phase.tasks)) return;
  std::byte* scratch = memory_.data() + own_bytes_ + thread * plan_.scratch_bytes;
  const Workspace workspace{buffers_.data(), scratch, keys_.data()};
  for (const auto& task : phase.tasks[thread]) {
    if (!is_profiling) {
      task->run(workspace);
      continue;
    }
    const auto start = std::chrono::steady_clock::now();
    task->run(workspace);
    plan_.nanoseconds[task->kernel] +=
        std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  }
}

void CallFrame::run_phases(bool is_profiling) {
  const int threads = plan_.schedule.threads;
  for (auto phase = plan_.phases.begin(); phase != plan_.phases.end();
       phase += std::max(phase->team_stays, 1)) {
    const auto run = [=, this](int stage, int thread) {
      run_tasks(phase[stage], thread, is_profiling);
    };
    if (phase->team_stays > 0) {
      run_stages(phase->team_stays, threads, run);
    } else {
      for (int thread = 0; thread < threads; ++thread) run(0, thread);
    }
  }
  if (is_profiling) ++plan_.profiled_calls;
}

// Only gradients that the step discards unread can have been overwritten before a kernel failed.
void CallFrame::clear_spoilt_gradients(std::span<Node* const> leaves) {
  for (std::size_t i = 0; i < exits_.size(); ++i) {
    const Exit& exit = exits_[i];
    if (plan_.memory.is_discarded[i] && exit.overwritten != nullptr)
      leaves[exit.output.index]->annex->gradient.set({});
  }
}

void CallFrame::commit(std::span<Node* const> leaves, std::pmr::vector<Tensor>& results) {
  for (Exit& exit : exits_) {
    if (exit.is_in_arena) {
      const View& value = exit.node().value;
      std::memcpy(value.data, buffers_[exit.buffer], value.bytes());
    }
    if (exit.output.kind == Output::result) {
      results.push_back(std::move(exit.fresh));
      continue;
    }
    Node& leaf = *leaves[exit.output.index];
    if (exit.output.kind == Output::leaf) {
      if (exit.fresh.defined()) leaf.share(node_of(exit.fresh), view_of(exit.fresh));
      exit.fresh = {};
      stamp_write(leaf);
    } else if (exit.output.kind == Output::row) {
      leaf.annex->gradient.set_product(std::move((&exit - 1)->fresh), std::move(exit.fresh));
    } else if (exit.output.kind == Output::gradient && exit.overwritten == nullptr) {
      leaf.annex->gradient.set(std::move(exit.fresh));
    }
  }
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    const Leaf& leaf = plan_.program.leaves[i];
    if (leaf.tracked_after != leaf.tracked) leaves[i]->tracked = leaf.tracked_after;
  }
  for (const FlagUse& use : plan_.program.flags) {
    if (use.after != use.before) *use.flag = use.after;
  }
}

bool CallFrame::replay(std::span<const Tensor> arguments, std::span<Node* const> leaves,
                       std::pmr::vector<Tensor>& results, bool is_profiling) {
  locks_.clear();
  for (const std::uint32_t i : with_gradients_) locks_.push_back(&leaves[i]->annex->gradient.lock);
  const AllLocked guard(locks_);
  for (const std::uint32_t i : with_gradients_) {
    if (leaves[i]->annex->gradient.exists() != plan_.program.leaves[i].has_gradient) return false;
  }
  for (Block& block : blocks_) {
    block.storage = Storage(block.bytes);
    for (const ValueId id : block.buffers) buffers_[id] = block.storage.data();
  }
  bind_entries(arguments, leaves);
  bind_outputs(leaves);
  for (std::size_t i = 0; i < keys_.size(); ++i) keys_[i] = next_key() ^ lanes_[i];
  try {
    const auto run = [&] { run_phases(is_profiling); };
    plan_.schedule.threads > 1 ? pace_.run(run) : run();
  } catch (const pool::OutOfMemory&) {
    clear_spoilt_gradients(leaves);
    throw;
  }
  if (runner_ != nullptr) runner_->run(buffers_, keys_, is_profiling);
  commit(leaves, results);
  held_.clear();
  // In reverse, so that the next call gets each block in the same place.
  for (Block& block : std::views::reverse(blocks_)) block.storage = {};
  return true;
}

}  // namespace gradus::detail
