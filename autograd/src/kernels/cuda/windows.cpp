// The jobs that slide windows over images: convolutions and max pooling.
#include "kernels/cuda/fold.hpp"
#include "kernels/cuda/libraries.hpp"

namespace gradus::detail::gpu {
namespace {

// In multiply-adds. cuDNN's tiles are mostly empty on a convolution of so few channels.
constexpr Index largest_own_convolution = Index{1} << 26;

// Defines one name for each axis of `sizes`, as the parts of the row-major `position`.
std::string name_parts(Writer& writer, const char* position,
                       std::initializer_list<std::pair<const char*, Index>> axes) {
  std::string code;
  std::string rest = position;
  for (const auto* axis = axes.end(); axis-- != axes.begin();) {
    const std::string size = writer.number(axis->second);
    code += fmt::format("const I {} = {} % {};\n", axis->first, rest, size);
    rest += " / " + size;
  }
  return code;
}

// By the definition in kernels/convolution.hpp, where g is the group.
void sum_taps(const Convolution& settings, const View& x, const View& w, const View& y,
              Accelerator::Gives gives) {
  const std::pair n{"n", y.sizes[0]}, g{"g", settings.groups}, o{"o", w.sizes[0] / settings.groups},
      c{"c", w.sizes[1]};
  const std::pair p{"p", w.sizes[2]}, q{"q", w.sizes[3]}, a{"a", y.sizes[2]}, b{"b", y.sizes[3]};
  const std::pair u{"u", x.sizes[2]}, v{"v", x.sizes[3]};
  const View& out = *std::array{&x, &w, &y}.at(static_cast<std::size_t>(gives));

  const auto term = [&](Writer& writer, Reach /*reach*/) {
    const auto number = [&](Index value) { return writer.number(value); };
    std::string code;
    if (&out == &y)
      code = name_parts(writer, "i", {n, g, o, a, b}) + name_parts(writer, "k", {c, p, q});
    if (&out == &w)
      code = name_parts(writer, "i", {g, o, c, p, q}) + name_parts(writer, "k", {n, a, b});
    if (&out == &x)
      code = name_parts(writer, "i", {n, g, c, u, v}) + name_parts(writer, "k", {o, p, q});
    for (int axis = 0; axis < 2; ++axis) {
      const auto [place, tap, window] = axis == 0 ? std::array{u, p, a} : std::array{v, q, b};
      code += fmt::format(
          fmt::runtime(&out == &x ? "const I {2} = ({0} - {1} * {4} + {5}) / {3};\nif ({2} < 0 || "
                                    "{2} >= {7} || {0} != {2} * {3} + {1} * {4} - {5}) return 0;\n"
                                  : "const I {0} = {2} * {3} + {1} * {4} - {5};\nif ({0} < 0 || "
                                    "{0} >= {6}) return 0;\n"),
          place.first, tap.first, window.first, number(settings.stride[axis]),
          number(settings.dilation[axis]), number(settings.padding[axis]), number(place.second),
          number(window.second));
    }
    code += fmt::format("const I filter = g * {} + o, channel = g * {} + c;\nreturn 1",
                        number(o.second), number(c.second));
    const auto times = [&](const View& view, std::array<const char*, 4> names) {
      std::string offset = "0";
      for (int axis = 0; axis < 4; ++axis)
        offset += fmt::format(" + {} * {}", names[axis], number(view.strides[axis]));
      if (&view != &out) code += " * " + writer.element_at(view, offset, Reach::anywhere);
    };
    times(x, {"n", "channel", "u", "v"});
    times(w, {"filter", "c", "p", "q"});
    times(y, {"n", "filter", "a", "b"});
    return code + ";";
  };
  const Index length = &out == &w ? n.second * a.second * b.second
                                  : (&out == &y ? c : o).second * p.second * q.second;
  fold(Reducer::sum, out.dtype, {length, &out == &w}, term, out);
}

// Defines the `rows` and `columns` of windows, and `read` for a position in the image number
// `image`.
std::string describe_windows(Writer& writer, const Pooling& settings, const View& x,
                             Index image_size) {
  std::string code;
  for (int axis = 0; axis < 2; ++axis) {
    code += axis == 0 ? "const Windows rows{" : "const Windows columns{";
    for (const Index value :
         {settings.kernel[axis], settings.stride[axis], settings.padding[axis],
          settings.dilation[axis], settings.size[axis], x.sizes[x.rank - 2 + axis]}) {
      code += writer.number(value) + ", ";
    }
    code += "};\n";
  }
  code += fmt::format("const I image = i / {0}, own = i % {0};\n", writer.number(image_size));
  return code + fmt::format("const auto read = [&](I position) {{ return {}; }};\n",
                            writer.element(x, "image * rows.size * columns.size + position",
                                           Reach::anywhere));
}

}  // namespace

void Gpu::convolve(const Convolution& settings, const View& x, const View& w, const View& y,
                   Gives gives) {
  const bool is_small =
      is_recording() && y.count <= largest_own_convolution / (w.count / w.sizes[0]);
  if (is_small || !library_convolve(settings, x, w, y, gives)) sum_taps(settings, x, w, y, gives);
}

void Gpu::max_pool(const Pooling& settings, const View& x, const View& out) {
  Writer writer(out.dims());
  const std::string windows =
      describe_windows(writer, settings, x, settings.size[0] * settings.size[1]);
  writer.submit("pooling",
                fmt::format("for_each(tile, [&](I i) {{\n{}{} = winner_of<{}>(rows, columns, own / "
                            "columns.count, own % columns.count, read).{};\n}});",
                            windows, writer.output(out), type_name(x.dtype),
                            out.dtype == i64 ? "position" : "value"));
}

void Gpu::max_pool_gradient(const Pooling& settings, const View& x, const View& upstream,
                            const View& out) {
  Writer writer(out.dims());
  std::string body =
      describe_windows(writer, settings, x, x.sizes[x.rank - 2] * x.sizes[x.rank - 1]);
  body += fmt::format(
      "const auto upstream = [&](I window) {{ return {}; }};\n",
      writer.element(upstream, "image * rows.count * columns.count + window", Reach::anywhere));
  writer.submit("pooling", fmt::format("for_each(tile, [&](I i) {{\n{}{} = winnings_of<{}>(rows, "
                                       "columns, own, read, upstream);\n}});",
                                       body, writer.output(out), type_name(x.dtype)));
}

}  // namespace gradus::detail::gpu
