// The table's rows for convolution and pooling, with their references.
#include <algorithm>

#include "op_table/elements.hpp"
#include "op_table/rows.hpp"

namespace gradus::test {
namespace {

using naive::at;
using naive::tabulate;

// The integers of a convolution: {stride, stride, padding, padding, dilation, dilation, groups},
// and for its transpose two more, the output_padding.
Array naive_conv2d(const Arrays& x, const Integers& n) {
  const Integers& in = x[0].shape;
  const Integers& w = x[1].shape;
  const auto size = [&](int a) {
    return (in[2 + a] + 2 * n[2 + a] - n[4 + a] * (w[2 + a] - 1) - 1) / n[a] + 1;
  };
  return tabulate({in[0], w[0], size(0), size(1)}, [&](const Integers& y) {
    Real total = x.size() > 2 ? x[2].values[y[1]] : 0;
    for (std::int64_t tap = 0; tap < w[1] * w[2] * w[3]; ++tap) {
      const std::int64_t c = y[1] / (w[0] / n[6]) * w[1] + tap / (w[2] * w[3]);
      const std::int64_t u = y[2] * n[0] + tap / w[3] % w[2] * n[4] - n[2];
      const std::int64_t v = y[3] * n[1] + tap % w[3] * n[5] - n[3];
      if (u < 0 || u >= in[2] || v < 0 || v >= in[3]) continue;
      total += Real{x[0].values[((y[0] * in[1] + c) * in[2] + u) * in[3] + v]} *
               x[1].values[y[1] * w[1] * w[2] * w[3] + tap];
    }
    return total;
  });
}

Array naive_conv_transpose2d(const Arrays& x, const Integers& n) {
  const Integers& in = x[0].shape;
  const Integers& w = x[1].shape;
  const auto size = [&](int a) {
    return (in[2 + a] - 1) * n[a] - 2 * n[2 + a] + n[4 + a] * (w[2 + a] - 1) + n[7 + a] + 1;
  };
  return tabulate({in[0], w[1] * n[6], size(0), size(1)}, [&](const Integers& y) {
    Real total = x.size() > 2 ? x[2].values[y[1]] : 0;
    for (std::int64_t tap = 0; tap < w[0] / n[6] * w[2] * w[3]; ++tap) {
      const std::int64_t c = y[1] / w[1] * (w[0] / n[6]) + tap / (w[2] * w[3]);
      const std::int64_t p = tap / w[3] % w[2], q = tap % w[3];
      const std::int64_t u = y[2] + n[2] - p * n[4], v = y[3] + n[3] - q * n[5];
      if (u < 0 || u % n[0] != 0 || u / n[0] >= in[2]) continue;
      if (v < 0 || v % n[1] != 0 || v / n[1] >= in[3]) continue;
      total += at(x[0], {y[0], c, u / n[0], v / n[1]}) * at(x[1], {c, y[1] % w[1], p, q});
    }
    return total;
  });
}

// The integers of pooling: the size of the result, the kernel, the stride, the padding and the
// dilation, two of each, and then ceil_mode and count_include_pad.
Array naive_pool(const naive::Function& f, const Array& x, const Integers& n) {
  const auto is_inside = [&](int a, std::int64_t position, std::int64_t margin) {
    return position >= -margin && position < x.shape[2 + a] + margin;
  };
  return tabulate({x.shape[0], x.shape[1], n[0], n[1]}, [&](const Integers& y) {
    std::vector<Real> window;
    for (std::int64_t tap = 0; tap < n[2] * n[3]; ++tap) {
      const std::int64_t u = y[2] * n[4] + tap / n[3] * n[8] - n[6];
      const std::int64_t v = y[3] * n[5] + tap % n[3] * n[9] - n[7];
      if (is_inside(0, u, 0) && is_inside(1, v, 0)) {
        window.push_back(at(x, {y[0], y[1], u, v}));
      } else if (n[11] != 0 && is_inside(0, u, n[6]) && is_inside(1, v, n[7])) {
        window.push_back(0);
      }
    }
    return f(window);
  });
}

Array naive_adaptive_pool(const naive::Function& f, const Array& x, const Integers& n) {
  return tabulate({x.shape[0], x.shape[1], n[0], n[1]}, [&](const Integers& y) {
    const auto overlaps = [&](int a, std::int64_t position) {
      return (position + 1) * n[a] > y[2 + a] * x.shape[2 + a] &&
             position * n[a] < (y[2 + a] + 1) * x.shape[2 + a];
    };
    std::vector<Real> window;
    for (std::int64_t u = 0; u < x.shape[2]; ++u) {
      for (std::int64_t v = 0; v < x.shape[3]; ++v) {
        if (overlaps(0, u) && overlaps(1, v)) window.push_back(at(x, {y[0], y[1], u, v}));
      }
    }
    return f(window);
  });
}

using ImageReference = std::function<Array(const Arrays&, const Integers&)>;

// A signal is an image of height 1, whose integers are those of the image.
ImageReference on_signals(const ImageReference& reference) {
  return [=](Arrays x, const Integers& n) {
    for (Array& each : x) {
      if (each.shape.size() == 3) each.shape.insert(each.shape.begin() + 2, 1);
    }
    Array y = reference(x, n);
    y.shape.erase(y.shape.begin() + 2);
    return y;
  };
}

Tensor bias_among(const Tensors& x) { return x.size() > 2 ? x[2] : Tensor(); }

Rows convolution_rows() {
  const auto signals = [](auto& x, auto& n) {
    return conv1d(x[0], x[1], bias_among(x), {n[1], n[3], n[5], n[6]});
  };
  const auto images = [](auto& x, auto& n) {
    return conv2d(x[0], x[1], bias_among(x), {{n[0], n[1]}, {n[2], n[3]}, {n[4], n[5]}, n[6]});
  };
  const auto transposed = [](auto& x, auto& n) {
    return conv_transpose2d(x[0], x[1], bias_among(x),
                            {{n[0], n[1]}, {n[2], n[3]}, {n[7], n[8]}, n[6], {n[4], n[5]}});
  };
  return {listed("conv1d", signals, on_signals(naive_conv2d), floats,
                 {{{{2, 4, 19}, {6, 2, 3}, {6}}, {1, 2, 0, 3, 1, 2, 2}},
                  {{{1, 1, 1300}, {1, 1, 2}}, {1, 1, 0, 0, 1, 1, 1}}}),
          listed("conv2d", images, naive_conv2d, floats,
                 {{{{2, 2, 6, 18}, {7, 2, 3, 3}, {7}}, {1, 1, 1, 1, 1, 1, 1}},
                  {{{2, 10, 8, 9}, {4, 5, 2, 3}}, {2, 3, 1, 2, 3, 2, 2}},
                  {{{1, 1, 5, 41}, {5, 1, 3, 3}}, {2, 2, 1, 1, 1, 1, 1}},
                  {{{37, 2, 4, 4}, {2, 1, 3, 3}}, {1, 1, 1, 1, 1, 1, 2}},
                  {{{5, 1, 4, 5}, {2, 1, 3, 4}}, {2, 2, 1, 3, 1, 1, 1}},
                  {{{1, 3, 5, 6}, {3, 1, 1, 2}}, {3, 4, 0, 0, 1, 1, 3}},
                  {{{3, 4, 3, 3}, {3, 4, 3, 3}}, {9, 1, 0, 4, 1, 1, 1}},
                  {{{0, 2, 3, 3}, {3, 2, 2, 2}, {3}}, {1, 1, 0, 0, 1, 1, 1}},
                  {{{2, 0, 3, 3}, {3, 0, 2, 2}, {3}}, {1, 1, 0, 0, 1, 1, 1}},
                  {{{19, 3, 14, 13}, {8, 3, 3, 2}}, {1, 1, 0, 1, 1, 1, 1}}}),
          listed("conv_transpose2d", transposed, naive_conv_transpose2d, floats,
                 {{{{2, 3, 4, 5}, {3, 2, 3, 3}, {2}}, {2, 2, 1, 1, 1, 1, 1, 1, 0}},
                  {{{2, 4, 1, 3}, {4, 3, 2, 2}}, {3, 1, 0, 1, 1, 3, 2, 2, 2}}})};
}

Rows pooling_rows() {
  const auto by = [](auto pool, const naive::Function& f) {
    return [=](const Arrays& x, const Integers& n) { return pool(f, x[0], n); };
  };
  const auto largest = [](auto& x, auto& n) {
    return max_pool2d(x[0], {n[2], n[3]}, {{n[4], n[5]}, {n[6], n[7]}, {n[8], n[9]}, n[10] != 0});
  };
  const auto average = [](auto& x, auto& n) {
    return avg_pool2d(x[0], {n[2], n[3]}, {{n[4], n[5]}, {n[6], n[7]}, n[10] != 0, n[11] != 0});
  };
  const Input image({2, 2, 7, 6}, distinct);
  const Input signal({2, 3, 7}, distinct);
  const std::vector<Arguments> threes{
      {{signal}, {1, 2, 1, 3, 1, 3, 0, 0, 1, 1, 0, 0}},
      {{Input({1, 2, 41}, distinct)}, {1, 13, 1, 3, 1, 3, 0, 0, 1, 1, 0, 0}}};
  const std::vector<Arguments> sizes{{{image}, {1, 3}}, {{image}, {3, 4}}, {{image}, {2, 8}}};
  const std::vector<Arguments> lengths{{{signal}, {1, 3}}};
  return {
      listed("max_pool2d", largest, by(naive_pool, naive::max), floats,
             {{{image}, {3, 3, 2, 2, 2, 2, 0, 0, 1, 1, 0, 0}},
              {{Input({1, 2, 4, 38}, distinct)}, {2, 19, 2, 2, 2, 2, 0, 0, 1, 1, 0, 0}},
              {{Input({2, 1, 5, 37}, distinct)}, {3, 13, 3, 3, 2, 3, 1, 1, 1, 2, 1, 0}},
              {{image}, {4, 4, 3, 3, 2, 1, 1, 1, 1, 2, 0, 0}},
              {{image}, {4, 4, 2, 3, 2, 2, 1, 1, 1, 1, 1, 0}},
              {{Input({0, 2, 4, 4}, distinct)}, {2, 2, 2, 2, 2, 2, 0, 0, 1, 1, 0, 0}},
              {{Input({7, 5, 22, 24}, distinct)}, {11, 12, 2, 2, 2, 2, 0, 0, 1, 1, 0, 0}}}),
      listed("avg_pool2d", average, by(naive_pool, naive::mean), floats,
             {{{image}, {3, 3, 2, 2, 2, 2, 0, 0, 1, 1, 0, 1}},
              {{image}, {4, 4, 2, 3, 2, 2, 1, 1, 1, 1, 1, 1}},
              {{image}, {4, 4, 2, 3, 2, 2, 1, 1, 1, 1, 1, 0}}}),
      listed(
          "max_pool1d", [](auto& x, auto& n) { return max_pool1d(x[0], n[3]); },
          on_signals(by(naive_pool, naive::max)), floats, threes),
      listed(
          "avg_pool1d", [](auto& x, auto& n) { return avg_pool1d(x[0], n[3]); },
          on_signals(by(naive_pool, naive::mean)), floats, threes),
      listed(
          "adaptive_max_pool2d", [](auto& x, auto& n) { return adaptive_max_pool2d(x[0], n); },
          by(naive_adaptive_pool, naive::max), floats, sizes),
      listed(
          "adaptive_avg_pool2d", [](auto& x, auto& n) { return adaptive_avg_pool2d(x[0], n); },
          by(naive_adaptive_pool, naive::mean), floats, sizes),
      listed(
          "adaptive_max_pool1d", [](auto& x, auto& n) { return adaptive_max_pool1d(x[0], n[1]); },
          on_signals(by(naive_adaptive_pool, naive::max)), floats, lengths),
      listed(
          "adaptive_avg_pool1d", [](auto& x, auto& n) { return adaptive_avg_pool1d(x[0], n[1]); },
          on_signals(by(naive_adaptive_pool, naive::mean)), floats, lengths)};
}

}  // namespace

Rows window_rows() { return joined({convolution_rows(), pooling_rows()}); }

}  // namespace gradus::test
