// Runs elementwise ops of one shape together, a tile at a time, so that their intermediates never
// leave the L1 cache. Each step is the same inner loop that the op runs by itself.
#include <unordered_map>
#include <unordered_set>

#include "base/parallel.hpp"
#include "compile/peephole.hpp"
#include "kernels/tiles.hpp"

namespace gradus::detail {
namespace {

using kernels::Sequence;
using kernels::Stream;
using kernels::tile_bytes;

class TileTask final : public Task {
 public:
  TileTask(const Lowering& from, const Kernel& source, Share share)
      : shape_(from.program.code[source.members[0]].shape),
        dtype_(from.fusion.forms[source.members[0]].dtype),
        size_(size_of(dtype_)),
        total_(checked_count(shape_)),
        end_(total_) {
    if (share.axis >= 0) {
      begin_ = total_ / shape_[share.axis] * share.begin;
      end_ = total_ / shape_[share.axis] * share.end;
    }
    tile_stride_ = std::min(tile_bytes, round_up(total_ * size_, kernels::widest_vector));
    add_steps(from, source);
    // A lone step between buffers needs no tile, as long as it can write whole vectors.
    const auto is_even = [&](const Port& port) { return port.sequence.run_length() % lanes_ == 0; };
    const bool is_one_step = steps_.size() == 1 && copied_.empty() && steps_[0].dtype == dtype_;
    const bool is_lone = is_one_step && begin_ % lanes_ == 0 && end_ % lanes_ == 0 &&
                         std::ranges::all_of(runs_, is_even);
    most_ = is_lone ? total_ : tile_bytes / size_;
    if (!runs_.empty()) cut_at_runs();
    if (is_one_step && runs_.empty() && share.axis < 0) list_direct_operands();
    streams_at_ = tiles_ * tile_stride_;
    scratch_bytes = streams_at_ + Index{streams_} * Index{sizeof(void*)};
  }

  // Small tensors are common, and for them the walk over tiles would cost more than the loops.
  void run(const Workspace& workspace) const override {
    if (direct_.empty()) return run_tiles(workspace);
    std::array<Stream, kernels::max_operands> operands;
    std::array<kernels::Spare, kernels::max_operands> spares;
    for (std::size_t i = 0; i < direct_.size(); ++i) {
      const std::byte* first = direct_[i].address.in(workspace);
      operands[i] = direct_[i].moves ? Stream{first, 1} : spares[i].repeat(first, size_);
    }
    steps_[0].loop(operands.data(), workspace.buffers[steps_[0].buffer], padded_total_, false);
  }

 private:
  [[gnu::noinline]] void run_tiles(const Workspace& workspace) const {
    auto* addresses = reinterpret_cast<const std::byte**>(workspace.scratch + streams_at_);
    for (const Port& port : constants_)
      addresses[port.stream] = repeated(port, workspace, port.address.in(workspace));
    const Index* cut = cuts_.data();
    for (Index start = begin_, count = 0; start < end_; start += count) {
      count = runs_.empty() ? std::min(end_ - start, most_) : *cut++;
      for (const Port& port : runs_) {
        std::byte* first = port.address.in(workspace) + *cut++;
        addresses[port.stream] =
            port.sequence.run_stride() == 0 ? repeated(port, workspace, first) : first;
      }
      point_at(start, count, workspace, addresses);

      // The loops take whole vectors. Past the end of a buffer there is room for that, but not in
      // the middle, where the next elements may be in use.
      const Index padded = (count + lanes_ - 1) & -lanes_;
      const bool has_room = padded == count || start + count == total_;
      for (const Step& step : steps_) {
        std::array<Stream, kernels::max_operands> operands;
        for (std::size_t i = 0; i < step.arity; ++i) {
          operands[i] = {addresses[step.operands[i]], step.moves[i] ? 1 : 0};
        }
        const bool is_stored = step.buffer != no_value;
        const bool is_direct = is_stored && has_room && step.dtype == dtype_;
        std::byte* out = is_direct ? workspace.buffers[step.buffer] + start * size_
                                   : workspace.scratch + step.tile;
        step.loop(operands.data(), out, padded, false);
        addresses[step.stream] = out;
        if (is_stored && !is_direct) store(step, workspace, start, count, out);
      }
    }
  }

  // An operand from outside the kernel.
  struct Port {
    Address address;
    Sequence sequence;
    std::uint32_t stream;
    Index tile;  // its place in the scratch memory
  };

  struct Direct {
    Address address;
    bool moves;
  };

  struct Step {
    kernels::Loop loop;
    std::uint32_t arity, stream;
    std::array<std::uint32_t, kernels::max_operands> operands;
    Index tile;
    ValueId buffer;  // where it is stored, if it is
    DType dtype;
    std::array<bool, kernels::max_operands> moves = {};  // false for an operand that repeats
  };

  [[nodiscard]] const std::byte* repeated(const Port& port, const Workspace& workspace,
                                          const std::byte* element) const {
    return reinterpret_cast<kernels::Spare*>(workspace.scratch + port.tile)
        ->repeat(element, size_)
        .data;
  }

  void point_at(Index start, Index count, const Workspace& workspace,
                const std::byte** addresses) const {
    for (const Port& port : plain_)
      addresses[port.stream] = port.address.in(workspace) + start * size_;
    for (const Port& port : copied_) {
      port.sequence.at(port.address.in(workspace))
          .read(start, count, workspace.scratch + port.tile, dtype_);
      addresses[port.stream] = workspace.scratch + port.tile;
    }
  }

  void list_direct_operands() {
    padded_total_ = round_up(total_, lanes_);
    for (std::size_t i = 0; i < steps_[0].arity; ++i) {
      const bool moves = steps_[0].moves[i];
      const auto& ports = moves ? plain_ : constants_;
      direct_.push_back(
          {std::ranges::find(ports, steps_[0].operands[i], &Port::stream)->address, moves});
    }
  }

  void cut_at_runs() {
    for (Index start = begin_, count = 0; start < end_; start += count) {
      count = std::min(end_ - start, most_);
      for (const Port& port : runs_)
        count = std::min(count, port.sequence.run_length() - start % port.sequence.run_length());
      cuts_.push_back(count);
      for (const Port& port : runs_) cuts_.push_back(port.sequence.offset(start));
    }
  }

  void store(const Step& step, const Workspace& workspace, Index start, Index count,
             const std::byte* from) const {
    const Layout whole(step.dtype, std::array{total_});
    Sequence(whole.at(workspace.buffers[step.buffer]), whole.dims())
        .write(start, count, from, dtype_);
  }

  std::uint32_t add_port(const Lowering& from, const Placed& placed) {
    const Port port{Address(placed), Sequence(placed.view(), shape_), streams_++,
                    tiles_ * tile_stride_};
    // The user's own memory has no room to read past its end.
    const Instruction& origin = from.program.code[placed.buffer];
    const bool is_borrowed = origin.origin == Origin::constant &&
                             node_of(from.program.constants[origin.index]).storage.is_borrowed();
    const bool is_one_run = port.sequence.run_length() == total_;
    auto& list = is_borrowed || !kernels::is_read_in_place(port.sequence, dtype_, total_) ? copied_
                 : !is_one_run                                                            ? runs_
                 : port.sequence.run_stride() == 0 ? constants_
                                                   : plain_;
    list.push_back(port);
    if (&list != &plain_) ++tiles_;
    if (&list != &copied_ && port.sequence.run_stride() == 0) repeating_.insert(port.stream);
    return port.stream;
  }

  void add_steps(const Lowering& from, const Kernel& source) {
    const std::vector<TileStep> all = tile_steps(from, source);
    const auto value_of = [&](TileStep::Operand operand) {
      return from.program.code[operand.member].inputs[operand.input];
    };
    std::unordered_map<ValueId, ValueId> last_user;
    for (const TileStep& each : all) {
      for (const TileStep::Operand operand : each.operands)
        last_user[value_of(operand)] = each.result;
    }
    std::unordered_map<ValueId, std::uint32_t> stream_of;
    std::unordered_map<ValueId, Index> tile_of;
    std::vector<Index> free_tiles;
    for (const auto& [member, loops, operands] : all) {
      lanes_ = loops->vector_bytes / size_;
      Step step{loops->by_dtype[dtype_ == f32 ? 1 : 2],
                0,
                0,
                {},
                0,
                from.fusion.is_stored[member] ? member : no_value,
                from.program.code[member].dtype};
      for (const TileStep::Operand operand : operands) {
        const ValueId input = value_of(operand);
        const auto port = [&] {
          return add_port(from,
                          operand_of(from.program, from.placement, operand.member, operand.input));
        };
        const bool may_be_turned = from.program.code[operand.member].op->family == Family::bilinear;
        if (!may_be_turned && !stream_of.contains(input)) stream_of[input] = port();
        step.operands[step.arity] = may_be_turned ? port() : stream_of[input];
        step.moves[step.arity] = !repeating_.contains(step.operands[step.arity]);
        ++step.arity;
        if (last_user[input] == member && tile_of.contains(input))
          free_tiles.push_back(tile_of.extract(input).mapped());
      }
      if (free_tiles.empty()) free_tiles.push_back(tiles_++ * tile_stride_);
      step.tile = free_tiles.back();
      if (last_user.contains(member)) {
        tile_of[member] = step.tile;
        free_tiles.pop_back();
      }
      step.stream = stream_of[member] = streams_++;
      steps_.push_back(step);
    }
  }

  Shape shape_;
  DType dtype_;
  Index size_, total_, begin_ = 0, end_;
  Index most_ = 0;  // elements at a time
  Index lanes_ = 1, tile_stride_ = 0, tiles_ = 0, streams_at_ = 0;
  std::uint32_t streams_ = 0;
  std::vector<Port> constants_, plain_, runs_, copied_;
  std::vector<Index> cuts_;  // for each tile, its length and then where each of `runs_` starts
  std::vector<Step> steps_;
  std::vector<Direct> direct_;  // the operands, if one call of one loop does it all
  Index padded_total_ = 0;
  std::unordered_set<std::uint32_t> repeating_;  // streams
};

}  // namespace

std::unique_ptr<Task> tile_task(const Lowering& from, const Kernel& kernel, Share share) {
  return std::make_unique<TileTask>(from, kernel, share);
}

}  // namespace gradus::detail
