// The jobs that work along axes: reductions, running sums and cross-entropy.
#include "kernels/cuda/fold.hpp"

namespace gradus::detail::gpu {
namespace {

// An array as lines along some axes. Line `i` is at one place of the others.
class Split {
 public:
  Split(const View& view, Axes axes) : view_(view), along_(view), across_(view) {
    for (int axis = view.rank - 1; axis >= 0; --axis)
      (has_axis(axes, axis) ? across_ : along_).erase_axis(axis);
    lines.length = checked_count(along_.dims());
    for (int axis = 0; axis < along_.rank; ++axis) {
      lines.is_adjacent =
          lines.is_adjacent || (along_.strides[axis] == 1 && along_.sizes[axis] > 1);
    }
    lines.is_by_rows = view.rank > 0 && !has_axis(axes, 0);
  }

  [[nodiscard]] Sizes places() const { return across_.dims(); }

  std::string element(Writer& writer, std::string_view k, bool writes = false) const {
    return element(writer, k, lines.is_by_rows ? Reach::same_row : Reach::anywhere, writes);
  }

  std::string element(Writer& writer, std::string_view k, Reach reach, bool writes) const {
    std::string offset = writer.offset(across_.dims(), across_.strides, "i") + " + ";
    offset += writer.offset(along_.dims(), along_.strides, k);
    return writer.element_at(view_, offset, reach, writes);
  }

  Lines lines{0, false};

 private:
  const View& view_;
  Layout along_, across_;
};

}  // namespace

void Gpu::reduce(Reducer reducer, const View& in, Axes axes, const View& out) {
  const Split split(in, axes);
  const auto term = [&](Writer& writer, Reach reach) {
    return fmt::format("return {};", split.element(writer, "k", reach, false));
  };
  fold(reducer, std::max(in.dtype, i64), split.lines, term, out);
}

void Gpu::find_extreme(Reducer reducer, const View& in, Axes axes, const View& out) {
  const Split split(in, axes);
  Writer writer(out.dims());
  const std::string length = writer.number(split.lines.length);
  std::string body =
      fmt::format("const I position = find_extreme<{}, {}>(team, {}, [&](I k) {{ return {}; }});\n",
                  reducer == Reducer::max, type_name(in.dtype), length, split.element(writer, "k"));
  body += fmt::format("if (team.leads()) {} = position;", writer.output(out));
  submit_teams(writer, split.lines, "lines", body);
}

void Gpu::cumsum(const View& in, Index axis, bool from_back, const View& out) {
  const Split terms(in, axis_bit(axis));
  const Split sums(out, axis_bit(axis));
  Writer writer(terms.places());
  const char* k = from_back ? "length - 1 - k" : "k";
  std::string body = fmt::format("const I length = {};\n", writer.number(terms.lines.length));
  body += fmt::format("running_sums<{}>(team, length, [&](I k) {{ return {}; }}, ",
                      type_name(is_floating(out.dtype) ? f64 : i64), terms.element(writer, k));
  body += fmt::format("[&](I k, auto total) {{ {} = total; }});", sums.element(writer, k, true));
  submit_teams(writer, terms.lines, "lines", body);
}

void Gpu::cross_entropy(const View& logits, const View& labels, Index ignored, const View* upstream,
                        const View& out) {
  const Split rows(logits, axis_bit(1));
  Writer writer(labels.dims());
  std::string body = fmt::format("const I classes = {};\n", writer.number(logits.sizes[1]));
  body += fmt::format("const auto logit = [&](I k) {{ return {}; }};\n", rows.element(writer, "k"));
  body += fmt::format("const auto label = {};\n", writer.input(labels));
  body += fmt::format(
      "const bool counts = label >= 0 && label < classes && label != std::int64_t({});\n",
      writer.word({Word::bits, static_cast<std::uint64_t>(ignored)}));
  if (upstream != nullptr) {
    body += fmt::format("const {} upstream = {};\n", type_name(out.dtype), writer.input(*upstream));
  }
  body += fmt::format("const Softmax<{}> softmax(team, classes, logit);\n", type_name(out.dtype));
  if (upstream == nullptr) {
    body += fmt::format("if (team.leads()) {} = counts ? softmax.loss(logit(label)) : 0;",
                        writer.output(out));
  } else {
    body += fmt::format(
        "for (I k = team.lane; team.has_work && k < classes; k += team.size) "
        "{} = counts ? softmax.gradient(logit(k), k == label, upstream) : 0;",
        Split(out, axis_bit(1)).element(writer, "k", true));
  }
  submit_teams(writer, rows.lines, "lines", body);
}

}  // namespace gradus::detail::gpu
