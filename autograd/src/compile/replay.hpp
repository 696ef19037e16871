// Running a plan.
#pragma once

#include <memory_resource>

#include "compile/pace.hpp"
#include "compile/plan.hpp"

namespace gradus::detail {

// The memory of one running call. It is used again, by one call after another.
class CallFrame {
 public:
  explicit CallFrame(const Plan& plan);

  // Writes nothing outside unless all of it succeeds. `leaves` are this call's. False, with nothing
  // done, if another thread has added or cleared a gradient since the guard looked.
  bool replay(std::span<const Tensor> arguments, std::span<Node* const> leaves,
              std::pmr::vector<Tensor>& results, bool is_profiling);

 private:
  void bind_entries(std::span<const Tensor> arguments, std::span<Node* const> leaves);
  void bind_outputs(std::span<Node* const> leaves);
  void run_tasks(const Phase& phase, int thread, bool is_profiling);
  void run_phases(bool is_profiling);
  void clear_spoilt_gradients(std::span<Node* const> leaves);
  void commit(std::span<Node* const> leaves, std::pmr::vector<Tensor>& results);

  // An output, as replay needs it.
  struct Exit {
    Output output;
    Layout layout;
    ValueId buffer;  // `no_value` clears a gradient
    bool is_in_arena, may_overwrite;
    Node* overwritten = nullptr;
    Tensor fresh = {};

    [[nodiscard]] Node& node() const {
      return overwritten != nullptr ? *overwritten : node_of(fresh);
    }
  };

  // A part of the arena, and the buffers that take turns in it.
  struct Block {
    Index bytes = 0;
    std::vector<ValueId> buffers;
    Storage storage;
  };

  const Plan& plan_;
  Index own_bytes_;  // of the arena; 0 if it is in `blocks_`
  Storage memory_;   // the arena, and then each thread's scratch
  std::unique_ptr<kernels::ScriptRunner> runner_;
  Pace pace_;
  std::vector<Block> blocks_;
  std::vector<std::byte*> buffers_;
  std::vector<std::uint64_t> keys_, lanes_;
  std::vector<Exit> exits_;
  std::vector<std::uint32_t> with_gradients_;  // the leaves whose gradients it reads or writes
  std::vector<std::mutex*> locks_;
  std::vector<Tensor> held_;  // dense copies of entries
};

}  // namespace gradus::detail
