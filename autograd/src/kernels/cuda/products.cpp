// Chooses how to multiply matrices. cuBLAS takes them, except that in a script a small product is a
// job like any other: starting a kernel for it would cost more than its arithmetic.
#include "kernels/copy.hpp"
#include "kernels/cuda/fold.hpp"
#include "kernels/cuda/libraries.hpp"
#include "kernels/functions.hpp"

namespace gradus::detail::gpu {
namespace {

// In multiply-adds.
constexpr Index largest_own_product = Index{1} << 26;
constexpr Index most_for_a_block = Index{1} << 19;
constexpr Index little_for_a_block = Index{1} << 14;

// A block that takes whole rows reads all of the right factor.
constexpr Index most_bytes_for_rows = Index{1} << 17;

constexpr Index partial_sum_bytes = Index{32} << 10;
constexpr Index enough_blocks = 96;

Index power_above(Index n) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(n)));
}

struct Block {
  Index height, width;
};

Block block_for(const View& a, const View& b, const View& out) {
  const Index m = out.sizes[0];
  const Index n = out.sizes[1];
  const Index k = a.sizes[1];
  const bool has_own_rows = m == 1 || k == 1 || a.strides[1] < a.strides[0];
  const Block rows{rows_per_block(m), n};
  if (has_own_rows && b.bytes() <= most_bytes_for_rows &&
      rows.height * b.count <= 8 * little_for_a_block &&
      power_above(rows.height) * power_above(n) <= 4 * block_threads) {
    return rows;
  }
  Block block{std::min<Index>(power_above(m), 32), std::min<Index>(power_above(n), 32)};
  while (divide_up(m, block.height) * divide_up(n, block.width) < enough_blocks &&
         block.height * block.width * k > little_for_a_block && block.height * block.width > 32) {
    (block.height >= block.width ? block.height : block.width) /= 2;
  }
  return block;
}

// How a block's threads share its work, as a function of device/product.cuh.
struct Method {
  std::string function;
  Index scratch_bytes;
};

Method staged_method(Block block, Index k, DType dtype) {
  const Index size = size_of(dtype);
  const Index depth = std::min(
      power_above(k), partial_sum_bytes / size / (2 * std::max(block.height, block.width)));
  return {fmt::format("staged_product<{}, {}, {}, {}, {}>", type_name(dtype), block.height,
                      block.width, k, depth),
          size * std::max(round_up(block.height * depth, block_threads) +
                              round_up(block.width * depth, block_threads),
                          17 * block_threads)};
}

// The threads go first to the terms, as far as shared memory allows, and then to the result.
Method direct_method(Block block, Index k, DType dtype, bool along_terms) {
  const Index height = power_above(block.height);
  const Index width = power_above(block.width);
  const Index slices = std::min(
      {partial_sum_bytes / size_of(dtype) / (height * width), power_above(k),
       along_terms && height * width > 4 ? 32 : block_threads / std::min<Index>(width, 32)});
  const Index places = block_threads / slices;
  Index down = 1;
  // As square as can be, which needs the fewest loads.
  while (down < height && places / down > (along_terms ? 1 : 8) &&
         height / down * 2 > width * down / places)
    down *= 2;
  return {fmt::format("product<{}, {}, {}, {}, {}, {}, {}>", type_name(dtype), block.height,
                      block.width, k, down, places / down, along_terms),
          slices * (block.height * block.width + 1) * size_of(dtype)};
}

bool try_own_product(const View& a, const View& b, const View* bias, const View& out) {
  const Index k = a.sizes[a.rank - 1];
  if (out.rank != 2 || out.count > largest_own_product / std::max<Index>(k, 16)) return false;
  const Block block = block_for(a, b, out);
  if (block.height * block.width * k > most_for_a_block) return false;
  const bool along_terms = b.strides[0] == 1 && k > 1 && (b.sizes[1] > 1 || a.strides[1] == 1);
  const auto suits_stages = [](Index side) {
    return side >= 4 && side <= 32 && side == power_above(side);
  };
  const bool is_staged =
      !along_terms && a.strides[0] == 1 && suits_stages(block.height) && suits_stages(block.width);
  const Method method = is_staged ? staged_method(block, k, out.dtype)
                                  : direct_method(block, k, out.dtype, along_terms);

  Writer writer(out.dims());
  Job& job = writer.job;
  job.partition.span = block.height * block.width;
  job.partition.width = block.width == out.sizes[1] ? 0 : block.width;
  job.scratch_bytes = method.scratch_bytes;
  std::string code = fmt::format("{}(Rectangle(block, {}, {}, {}, {}), scratch,\n", method.function,
                                 out.sizes[0], out.sizes[1], block.height, block.width);
  const auto stride = [](const View& matrix, int axis) {
    return matrix.sizes[axis] > 1 ? matrix.strides[axis] : 0;
  };
  const auto entry = [&](const View& matrix, Reach reach) {
    return fmt::format("Matrix<{}, {}, {}>{{&{}}},\n", type_name(matrix.dtype), stride(matrix, 0),
                       stride(matrix, 1), writer.element_at(matrix, "0", reach));
  };
  code += entry(a, Reach::same_row);
  code += entry(b, Reach::anywhere);
  code += fmt::format("[&](I i) {{ return {}; }},\n", bias != nullptr ? writer.input(*bias) : "0");
  writer.submit("product",
                code + fmt::format("[&](I i, auto total) {{ {} = total; }});", writer.output(out)));
  return true;
}

// For integers, by the definition.
void sum_products(const View& a, const View& b, const View& out) {
  const Index length = a.sizes[a.rank - 1];
  Shape space = out.shape();
  Layout left(a);
  Layout right(b);
  right.swap_axes(b.rank - 2, b.rank - 1);
  const auto term = [&](Writer& writer, Reach /*reach*/) {
    const auto factor = [&](const View& view, Layout layout, int other_axis) {
      const Index stride = layout.strides[layout.rank - 1];
      layout.erase_axis(layout.rank - 1);
      layout.insert_axis(layout.rank - other_axis);
      layout.broadcast_to(space);
      std::string offset = writer.offset(space, layout.strides, "i");
      offset += " + k * " + writer.number(stride);
      return writer.element_at(view, offset, Reach::anywhere);
    };
    const std::string first = factor(a, left, 0);
    return fmt::format("return {} * {};", first, factor(b, right, 1));
  };
  fold(Reducer::sum, i64, {length, false}, term, out);
}

void add_to(const View& out, const View& term) {
  accelerator().evaluate(
      {out.dims(), {{function_of<formulas::Add>, out.dtype, out.dtype, {{&out}, {&term}}, &out}}});
}

}  // namespace

void Gpu::matmul(const View& a, const View& b, const View* bias, const View& out, bool accumulate) {
  if (a.count == 0) {
    if (!accumulate) fill_with_zeros(out);
  } else if (!is_floating(out.dtype)) {
    sum_products(a, b, out);  // integers have no gradients to accumulate
  } else if (is_recording() && !accumulate && try_own_product(a, b, bias, out)) {
    return;
  } else {
    library_matmul(a, b, out, accumulate);
  }
  if (bias != nullptr) add_to(out, *bias);
}

}  // namespace gradus::detail::gpu
