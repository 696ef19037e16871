// Chooses how many threads work on each line, and cuts lines that are too long for one block.
#include "kernels/cuda/fold.hpp"

namespace gradus::detail::gpu {
namespace {

constexpr Index busy_threads = Index{1} << 16;  // enough to fill a card
constexpr Index warp = 32;

// A lane adds no more terms than this one after another, which bounds the rounding error.
constexpr Index longest_stretch = 256;

// A few widths only, since each is a kernel to compile.
Index lanes_for(Index count, Lines lines) {
  Index lanes =
      lines.is_adjacent && lines.length >= (count * warp < busy_threads ? 4 : warp) ? warp : 1;
  // Teams side by side must be enough to read whole sectors of memory.
  const Index most = lines.is_adjacent || count < 8 ? block_threads : warp;
  for (const Index wider : {Index{8}, warp, block_threads}) {
    if (wider <= most && count * lanes < busy_threads && lines.length > lanes &&
        lines.length * lines.cost > 16 * lanes)
      lanes = std::max(lanes, wider);
  }
  return lanes;
}

}  // namespace

const char* formula_of(Reducer reducer) {
  static constexpr std::array names{"Add", "Mul", "Maximum", "Minimum"};
  return names.at(static_cast<std::size_t>(reducer));
}

void submit_teams(Writer& writer, Lines lines, const char* header, const std::string& body) {
  const Index lanes = lanes_for(writer.job.partition.count(), lines);
  if (!lines.is_by_rows || !writer.share_by_rows(lines.length, 32 * block_threads)) {
    writer.job.partition.span = block_threads / lanes;
  }
  writer.job.scratch_bytes = lanes > 1 ? 16 * block_threads : 0;
  writer.submit(
      header,
      fmt::format("for_each_team<{}, {}>(tile, scratch, [&](const auto& team, I i) {{\n{}\n}});",
                  lanes, lines.is_adjacent, body));
}

void fold(Reducer reducer, DType dtype, Lines lines, const Term& term, const View& out) {
  if (out.count == 0) return;
  const auto total = [&](const std::string& length, const std::string& statements) {
    return fmt::format(
        "const auto total = reduce<formulas::{0}, {1}, {4}>(team, {2}, [&](I k) -> {1} "
        "{{\n{3}\n}});\n",
        formula_of(reducer), type_name(dtype), length, statements, lines.cost > 1 ? 1 : 8);
  };
  const Index lanes = lanes_for(out.count, lines);
  const Index stretch =
      out.count * lanes < busy_threads ? std::max<Index>(64 / lines.cost, 2) : longest_stretch;
  if (lines.length <= lanes * stretch) {
    Writer writer(out.dims());
    std::string body = total(writer.number(lines.length),
                             term(writer, lines.is_by_rows ? Reach::same_row : Reach::anywhere));
    body += fmt::format("if (team.leads()) {} = {};", writer.output(out),
                        converted("total", dtype, out.dtype));
    return submit_teams(writer, lines, lines.header, body);
  }

  const Index piece = lanes * stretch;
  const Temporary pieces(dtype, std::array{divide_up(lines.length, piece), out.count});
  Writer writer(pieces.view().dims());
  const std::string count = writer.number(out.count);
  const std::string size = writer.number(piece);
  std::string body = fmt::format("const I first = i / {0} * {1}, own = i % {0};\n", count, size);
  body += total(fmt::format("least({}, {} - first)", size, writer.number(lines.length)),
                "const I i = own;\nk += first;\n" + term(writer, Reach::anywhere));
  body += fmt::format("if (team.leads()) {} = total;", writer.output(pieces.view()));
  submit_teams(writer, {piece, lines.is_adjacent, false, lines.cost}, lines.header, body);
  accelerator().reduce(reducer, pieces.view(), axis_bit(0), out);
}

}  // namespace gradus::detail::gpu
