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

// Defines the `rows` and `columns` of windows over the last two axes of x.
std::string describe_windows(Writer& writer, const Pooling& settings, const View& x) {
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
  return code;
}

// In image n and group g, filter o meets channel c.
void sum_taps(const Convolution& settings, const View& x, const View& w, const View& y,
              Accelerator::Gives gives) {
  const std::pair n{"n", y.sizes[0]}, g{"g", settings.groups}, o{"o", w.sizes[0] / settings.groups},
      c{"c", w.sizes[1]}, a{"a", y.sizes[2]};
  const View& out = *std::array{&x, &w, &y}.at(static_cast<std::size_t>(gives));
  const std::pair u{"u", out.sizes[2]}, v{"v", out.sizes[3]};
  const Pooling windows{{w.sizes[2], w.sizes[3]},
                        settings.stride,
                        settings.padding,
                        settings.dilation,
                        {y.sizes[2], y.sizes[3]}};

  const auto term = [&](Writer& writer, Reach /*reach*/) {
    std::string code = describe_windows(writer, windows, x);
    if (&out == &y) code += "const I c = k;\n" + name_parts(writer, "i", {n, g, o, u, v});
    if (&out == &x) code += "const I o = k;\n" + name_parts(writer, "i", {n, g, c, u, v});
    if (&out == &w)
      code += name_parts(writer, "k", {n, a}) + name_parts(writer, "i", {g, o, c, u, v});
    code += fmt::format("const I filter = g * {} + o, channel = g * {} + c;\n",
                        writer.number(o.second), writer.number(c.second));
    code += fmt::format("return {}<{}>(rows, columns, u, v{}",
                        &out == &y   ? "taps_of_window"
                        : &out == &x ? "taps_on_pixel"
                                     : "uses_of_tap",
                        type_name(out.dtype), &out == &w ? ", a" : "");
    const auto pass = [&](const View& view, const char* first, const char* second) {
      if (&view == &out) return;
      const auto stride = [&](int axis) { return writer.number(view.strides[axis]); };
      const std::string offset = fmt::format("{} * {} + {} * {} + row * {} + column * {}", first,
                                             stride(0), second, stride(1), stride(2), stride(3));
      code += fmt::format(",\n[&](I row, I column) {{ return {}; }}",
                          writer.element_at(view, offset, Reach::anywhere));
    };
    pass(x, "n", "channel");
    pass(w, "filter", "c");
    pass(y, "n", "filter");
    return code + ");";
  };
  const Index length = &out == &w ? n.second * a.second : (&out == &y ? c : o).second;
  const Index cost = &out == &w ? y.sizes[3] : w.sizes[2] * w.sizes[3];
  fold(Reducer::sum, out.dtype, {length, false, false, cost, "convolution"}, term, out);
}

// Also defines `read`, for a position in the image that holds element `own` of the result.
std::string describe_pooling(Writer& writer, const Pooling& settings, const View& x,
                             Index image_size) {
  std::string code = describe_windows(writer, settings, x);
  code += fmt::format("const I image = i / {0}, own = i % {0};\n", writer.number(image_size));
  return code + fmt::format("const auto read = [&](I position) {{ return {}; }};\n",
                            writer.element(x, "image * rows.size * columns.size + position",
                                           Reach::anywhere));
}

}  // namespace

void Gpu::convolve(const Convolution& settings, const View& x, const View& w, const View& y,
                   Gives gives) {
  const bool is_small = y.count <= largest_own_convolution / (w.count / w.sizes[0]);
  if (is_small || !library_convolve(settings, x, w, y, gives)) sum_taps(settings, x, w, y, gives);
}

void Gpu::max_pool(const Pooling& settings, const View& x, const View& out) {
  Writer writer(out.dims());
  const std::string windows =
      describe_pooling(writer, settings, x, settings.size[0] * settings.size[1]);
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
      describe_pooling(writer, settings, x, x.sizes[x.rank - 2] * x.sizes[x.rank - 1]);
  body += fmt::format(
      "const auto upstream = [&](I window) {{ return {}; }};\n",
      writer.element(upstream, "image * rows.count * columns.count + window", Reach::anywhere));
  writer.submit("pooling", fmt::format("for_each(tile, [&](I i) {{\n{}{} = winnings_of<{}>(rows, "
                                       "columns, own, read, upstream);\n}});",
                                       body, writer.output(out), type_name(x.dtype)));
}

}  // namespace gradus::detail::gpu
