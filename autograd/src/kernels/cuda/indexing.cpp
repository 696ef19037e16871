// The jobs that follow, check and sort indices. A kernel stays inside its arrays whatever the
// indices are, because in a script it may run before their check has been heard.
#include "kernels/copy.hpp"
#include "kernels/cuda/fold.hpp"

namespace gradus::detail::gpu {
namespace {

// Up to this many entries are compared each with each, and not sorted.
constexpr Index short_run = 128;

// The code that splits `i`, a position in `dims`, into `outer`, `k` along `axis`, and `inner`. It
// also defines `length` and `step`, the size and the stride of that axis.
std::string split_position(Writer& writer, Sizes dims, Index axis) {
  std::string code = fmt::format("const I length = {}, ", writer.number(dims[axis]));
  return code + fmt::format(
                    "step = {};\nconst I outer = i / step / length, k = i / step % length, inner = "
                    "i % step;\n",
                    writer.number(checked_count(dims.subspan(axis + 1))));
}

void submit_each(Writer& writer, const std::string& body) {
  writer.submit("lines", fmt::format("for_each(tile, [&](I i) {{\n{}\n}});", body));
}

// Writes the positions along `axis` in sorted order to `out`, which has the shape of `in`.
void sort_positions(const View& in, Index axis, bool descending, const View& out) {
  const Temporary spare(i64, in.dims());
  const int merges = std::bit_width(static_cast<std::uint64_t>((in.sizes[axis] - 1) / short_run));
  for (int pass = 0; pass <= merges; ++pass) {
    const bool ends_here = (merges - pass) % 2 == 0;
    Writer writer(in.dims());
    std::string body = split_position(writer, in.dims(), axis);
    body += "const auto at = [&](I j) { return (outer * length + j) * step + inner; };\n";
    body += fmt::format(
        "const auto entry = [&](I j) {{\nconst I position = {};\n",
        pass == 0 ? "j" : writer.element(ends_here ? spare.view() : out, "at(j)", Reach::anywhere));
    body += fmt::format("return Entry<{}>{{{}, position}};\n}};\n", type_name(in.dtype),
                        writer.element(in, "at(position)", Reach::anywhere));
    body += fmt::format("const I place = place_in_{}<{}>(k, length, {}, entry);\n",
                        pass == 0 ? "run" : "merge", descending,
                        writer.number(short_run << std::max(pass - 1, 0)));
    body += writer.element(ends_here ? out : spare.view(), "at(place)", Reach::anywhere, true) +
            " = entry(k).position;";
    submit_each(writer, body);
  }
}

// Tells the CPU whether `first` is a position among `count`, and if so stops the guarded jobs.
void report(const View& first, Index count) {
  Writer writer({});
  writer.job.is_check = true;
  std::string body = fmt::format("const bool is_stray = {} < {};\n", writer.input(first), count);
  body += fmt::format("if (is_stray) *global<int>({}) = 1;\n", writer.word({Word::fault}));
  body += fmt::format("*global<volatile int>({}) = is_stray;",
                      writer.word({Word::verdict, notes->checks.size() - 1}));
  submit_each(writer, body);
}

bool is_new_check(const View& indices, Index limit, std::optional<Index> ignored) {
  std::vector<Index> check{std::bit_cast<Index>(indices.data), limit, ignored.value_or(0),
                           Index{ignored.has_value()}};
  check.insert(check.end(), indices.sizes, indices.sizes + indices.rank);
  check.insert(check.end(), indices.strides, indices.strides + indices.rank);
  return notes->checks.insert(std::move(check)).second;
}

template <class T>
T fetch(Accelerator& from, const View& element) {
  T value{};
  const Layout scalar(element.dtype, {});
  from.copy(element, scalar.at(reinterpret_cast<std::byte*>(&value)));
  return value;
}

}  // namespace

std::optional<Stray> Gpu::first_stray(const View& indices, Index limit,
                                      std::optional<Index> ignored) {
  if (indices.count == 0 || (is_recording() && !is_new_check(indices, limit, ignored)))
    return std::nullopt;
  const auto term = [&](Writer& writer, Reach /*reach*/) {
    std::string code =
        fmt::format("const auto index = {};\n", writer.element(indices, "k", Reach::anywhere));
    code += fmt::format("if (index >= 0 && index < {}) ", writer.number(limit));
    const std::string none = fmt::format("return {};\n", writer.number(indices.count));
    code += none;
    if (ignored) {
      code += fmt::format("if (index == std::int64_t({})) {}",
                          writer.word({Word::bits, static_cast<std::uint64_t>(*ignored)}), none);
    }
    return code + "return k;";
  };
  const Temporary first(i64, {});
  fold(Reducer::min, i64, {indices.count, true}, term, first.view());
  if (is_recording()) return report(first.view(), indices.count), std::nullopt;

  const auto position = fetch<Index>(*this, first.view());
  if (position == indices.count) return std::nullopt;
  View stray = first.view();
  stray.data = indices.data + Sequence(indices, indices.dims()).offset(position);
  return Stray{position, fetch<Index>(*this, stray)};
}

void Gpu::gather(const View& in, Index axis, const View& indices, const View& out) {
  Writer writer(out.dims());
  std::string body = split_position(writer, out.dims(), axis);
  body += fmt::format("const I size = {};\n", writer.number(in.sizes[axis]));
  body += fmt::format("const auto index = {};\n",
                      writer.element(indices, indices.rank > 1 ? "i" : "k", Reach::anywhere));
  body +=
      "const I from = (outer * size + I(index >= 0 && index < size ? index : 0)) * step + inner;\n";
  body += writer.output(out) + " = ";
  body += writer.element(in, "from", Reach::anywhere) + ";";
  submit_each(writer, body);
}

// Atomic additions would give other bits from run to run. Instead each element of the result finds
// its own terms among the sorted indices, and adds them in order.
void Gpu::scatter(Reducer reducer, const View& in, Index axis, const View& indices,
                  const View& out) {
  if (in.count == 0) return;
  const bool by_element = indices.rank > 1;
  const bool is_sorted = in.sizes[axis] > short_run;
  std::optional<Temporary> order;
  if (is_sorted)
    sort_positions(indices, by_element ? axis : 0, false,
                   order.emplace(i64, indices.dims()).view());

  Writer writer(out.dims());
  std::string body = split_position(writer, out.dims(), axis);
  body += fmt::format("const I terms = {};\n", writer.number(in.sizes[axis]));
  body += "const auto at = [&](I j) { return (outer * terms + j) * step + inner; };\n";
  const char* place = by_element ? "at(j)" : "j";
  body += fmt::format("const auto index = [&](I j) {{ return {}; }};\n",
                      writer.element(indices, place, Reach::anywhere));
  body += fmt::format("const auto term = [&](I j) {{ return {}; }};\n",
                      writer.element(in, "at(j)", Reach::anywhere));
  body += fmt::format("auto total = {};\n", writer.input(out));
  body += fmt::format("const Apply<formulas::{}, {}> combine;\n", formula_of(reducer),
                      type_name(out.dtype));
  if (is_sorted) {
    body += fmt::format("const auto sorted = [&](I j) {{ return I({}); }};\n",
                        writer.element(order->view(), place, Reach::anywhere));
    body +=
        "const I first = partition_point(0, terms, [&](I j) { return index(sorted(j)) < k; });\n"
        "const I end = partition_point(first, terms, [&](I j) { return index(sorted(j)) == k; });\n"
        "#pragma unroll 4\nfor (I j = first; j < end; ++j) total = combine(total, "
        "term(sorted(j)));\n";
  } else {
    body += "for (I j = 0; j < terms; ++j) if (index(j) == k) total = combine(total, term(j));\n";
  }
  submit_each(writer, body + writer.output(out) + " = total;");
}

void Gpu::one_hot(const View& labels, const View& out) {
  Writer writer(out.dims());
  std::string body = split_position(writer, out.dims(), out.rank - 1);
  body += writer.output(out) + " = k == ";
  submit_each(writer, body + writer.element(labels, "outer", Reach::anywhere) + ";");
}

void Gpu::argsort(const View& in, Index axis, bool descending, const View& out) {
  const Temporary all(i64, in.dims());
  sort_positions(in, axis, descending, all.view());
  Layout first(all.view());
  first.narrow(axis, 0, out.sizes[axis]);
  copy(first.at(all.view().data), out);
}

}  // namespace gradus::detail::gpu
