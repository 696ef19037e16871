// Feeds a formula's inner loop, which takes only whole vectors of one dtype, from arrays of any
// layout, dtype and length.
#include "kernels/pointwise.hpp"

#include <cstring>
#include <optional>

#include "base/parallel.hpp"
#include "kernels/accelerator.hpp"
#include "kernels/functions.hpp"
#include "kernels/memory_order.hpp"
#include "kernels/tiles.hpp"

namespace gradus::detail::kernels {
namespace {

using Streams = std::array<Stream, max_operands>;

struct Job {
  Loop loop;
  Index vector_bytes;
  DType dtype;
  std::span<const View* const> operands;
  const View& out;
  bool accumulate;

  // The last few elements go through a padded vector, so that they get the same bits as the rest.
  void run(Streams& streams, std::byte* to, Index count) const {
    const Index size = size_of(dtype);
    const Index rest = count * size & (vector_bytes - 1);
    const Index whole = count * size - rest;
    const int shift = dtype == f32 ? 2 : 3;
    if (whole != 0) loop(streams.data(), to, whole >> shift, accumulate);
    if (rest == 0) return;

    std::array<Spare, max_operands + 1> spares;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (streams[i].step != 0) streams[i].data = spares[i].pad(streams[i].data + whole, rest);
    }
    std::byte* last = accumulate ? spares.back().pad(to + whole, rest) : spares.back().bytes.data();
    loop(streams.data(), last, vector_bytes >> shift, accumulate);
    std::memcpy(to + whole, last, rest);
  }

  [[nodiscard]] bool is_plain(const View& view) const {
    return view.dtype == dtype && (view.count == 1 || (view.dense && view.count == out.count));
  }

  void run_plain(Index begin, Index end) const {
    const Index size = size_of(dtype);
    Streams streams;
    std::array<Spare, max_operands> spares;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const View& operand = *operands[i];
      streams[i] = operand.count == 1 ? spares[i].repeat(operand.data, size)
                                      : Stream{operand.data + begin * size, 1};
    }
    run(streams, out.data + begin * size, end - begin);
  }

  [[nodiscard]] bool is_read_in_place(const Sequence& sequence) const {
    return kernels::is_read_in_place(sequence, dtype, out.count);
  }

  void run_tiled(Index begin, Index end) const {
    const Index size = size_of(dtype);
    const std::size_t last = operands.size();
    std::array<Sequence, max_operands + 1> sequences;
    for (std::size_t i = 0; i <= last; ++i) {
      sequences[i] = Sequence(i == last ? out : *operands[i], out.dims());
    }
    // A transposed operand is read several rows at a time, or most of each cache line would be
    // lost.
    Index tile = kernels::tile;
    for (const Sequence& sequence : std::span(sequences).first(last)) {
      if (sequence.run_stride() > 1)
        tile = std::clamp(16 * sequence.run_length(), tile, 16 * kernels::tile);
    }
    const Storage buffers(static_cast<Index>(last + 1) * tile * size);
    std::array<Spare, max_operands + 1> spares;

    for (Index start = begin, count = 0; start < end; start += count) {
      count = end - start;
      for (const Sequence& sequence : std::span(sequences).first(last + 1)) {
        const Index length = sequence.run_length();
        count = std::min(count, is_read_in_place(sequence) ? length - start % length : tile);
      }
      const auto buffer = [&](std::size_t i) { return buffers.data() + i * tile * size; };

      Streams streams;
      for (std::size_t i = 0; i < last; ++i) {
        if (!is_read_in_place(sequences[i])) {
          sequences[i].read(start, count, buffer(i), dtype);
          streams[i] = {buffer(i), 1};
        } else if (sequences[i].run_stride() == 0) {
          streams[i] = spares[i].repeat(sequences[i].address(start), size);
        } else {
          streams[i] = {sequences[i].address(start), 1};
        }
      }

      const Sequence& result = sequences[last];
      if (is_read_in_place(result)) {
        run(streams, result.address(start), count);
      } else {
        if (accumulate) result.read(start, count, buffer(last), dtype);
        run(streams, buffer(last), count);
        result.write(start, count, buffer(last), dtype);
      }
    }
  }
};

[[gnu::noinline]] void map_on_device(Function function, DType dtype,
                                     std::span<const View* const> operands, const View& out,
                                     bool accumulate) {
  Expression expression{out.dims(),
                        {{function, dtype, out.dtype, {}, accumulate ? nullptr : &out}}};
  for (const View* operand : operands) expression.steps[0].operands.push_back({operand});
  if (accumulate) {
    expression.steps.push_back(
        {function_of<formulas::Add>, dtype, dtype, {{&out}, {nullptr, 0}}, &out});
  }
  accelerator().evaluate(expression);
}

[[gnu::noinline]] void map_in_order(const MemoryOrder& order, Function function, DType dtype,
                                    std::span<const View* const> operands, const View& out,
                                    bool accumulate, Index cost) {
  std::array<std::optional<Layout>, max_operands> layouts;
  std::array<View, max_operands> views;
  std::array<const View*, max_operands> ordered;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const View& given = *operands[i];
    views[i] = given.count == 1 ? given : layouts[i].emplace(order.of(given)).at(given.data);
    ordered[i] = &views[i];
  }
  const Layout result = order.of(out);
  map(function, dtype, std::span(ordered).first(operands.size()), result.at(out.data), accumulate,
      cost);
}

}  // namespace

void map(Function function, DType dtype, std::span<const View* const> operands, const View& out,
         bool accumulate, Index cost) {
  if (out.count == 0) return;
  if (out.device != cpu) return map_on_device(function, dtype, operands, out, accumulate);
  if (!out.dense && !MemoryOrder(out).is_row_major())
    return map_in_order(MemoryOrder(out), function, dtype, operands, out, accumulate, cost);
  const Loops& loops = loops_of(function);
  const Loop loop = loops.by_dtype[static_cast<int>(dtype) - static_cast<int>(i64)];
  const Job job{loop, dtype == i64 ? 8 : loops.vector_bytes, dtype, operands, out, accumulate};
  bool plain = job.is_plain(out);
  for (const View* operand : operands) plain = plain && job.is_plain(*operand);
  parallel_for(out.count, widest_vector, out.count * cost, [&](Index begin, Index end) {
    plain ? job.run_plain(begin, end) : job.run_tiled(begin, end);
  });
}

}  // namespace gradus::detail::kernels
