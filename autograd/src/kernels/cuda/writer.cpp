// Turns views into expressions.
#include "kernels/cuda/writer.hpp"

#include <cstring>

namespace gradus::detail::gpu {
namespace {

// Leaves room for a position that has stepped past its end.
constexpr Index most_for_int = Index{1} << 30;

// The elements from a view's first to its last, along the axes from `first_axis` on.
Index extent_of(const View& view, int first_axis) {
  Index last = 0;
  for (int axis = first_axis; axis < view.rank; ++axis)
    last += (view.sizes[axis] - 1) * view.strides[axis];
  return view.count == 0 ? 0 : last + 1;
}

}  // namespace

const char* type_name(DType dtype) {
  static constexpr std::array names{"bool", "std::uint8_t", "std::int64_t", "float", "double"};
  return names.at(static_cast<std::size_t>(dtype));
}

std::string converted(std::string code, DType from, DType to) {
  return from == to ? std::move(code) : fmt::format("convert<{}>({})", type_name(to), code);
}

Writer::Writer(Sizes shape) : job{}, shape_(shape) {
  job.partition.rows = shape.empty() ? 1 : shape[0];
  job.partition.columns = shape.empty() ? 1 : checked_count(shape.subspan(1));
  job.count = number(job.partition.count());
}

std::string Writer::word(Word word) {
  job.words.push_back(word);
  return fmt::format("w[{}]", job.words.size() - 1);
}

std::string Writer::number(Index value) {
  job.is_huge = job.is_huge || value >= most_for_int;
  return fmt::format("I({})", is_recording()
                                  ? fmt::to_string(value)
                                  : word({Word::bits, static_cast<std::uint64_t>(value)}));
}

std::string Writer::offset(Sizes sizes, Sizes strides, std::string_view position) {
  const Index count = checked_count(sizes);
  std::string terms;
  Index inner = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0 && count > 0;) {
    if (sizes[axis] == 1) continue;
    // Neighbouring axes count as one wherever one stride describes both.
    const Index stride = strides[axis];
    Index size = sizes[axis];
    for (; axis > 0 && (sizes[axis - 1] == 1 || strides[axis - 1] == stride * size); --axis) {
      size *= sizes[axis - 1];
    }
    if (stride != 0) {
      terms += fmt::format("{}({})", terms.empty() ? "" : " + ", position);
      if (inner > 1) terms += " / " + number(inner);
      if (inner * size < count) terms += " % " + number(size);
      if (stride != 1) terms += " * " + number(stride);
    }
    inner *= size;
  }
  return terms.empty() ? "0" : terms;
}

std::string Writer::address(const View& view, Reach reach, bool writes) {
  const Index size = size_of(view.dtype);
  job.is_huge = job.is_huge || std::max(view.count, extent_of(view, 0)) >= most_for_int;
  const auto place = ScriptAddress::of(view.data);
  if (place) {
    Touch touch{place->buffer, place->offset, place->offset + extent_of(view, 0) * size, writes};
    const bool is_alike = view.dense && view.count == job.partition.count();
    if (reach == Reach::same_element && is_alike) touch.element = size;
    const bool has_rows = reach == Reach::same_row || view.rank == shape_.size();
    if (reach != Reach::anywhere && has_rows && view.rank > 0 &&
        view.sizes[0] == job.partition.rows) {
      const Index pitch = view.strides[0] * size;
      if (pitch > 0 && touch.begin % pitch + extent_of(view, 1) * size <= pitch)
        touch.pitch = pitch;
    }
    if (view.rank > 0 && view.sizes[0] > 1) {
      touch.row = extent_of(view, 1) * size;
      touch.row_pitch = view.strides[0] * size;
    }
    job.touches.push_back(touch);
  }
  return word({place ? Word::address : Word::bits, std::bit_cast<std::uint64_t>(view.data)});
}

std::string Writer::element_at(const View& view, std::string_view offset, Reach reach,
                               bool writes) {
  const char* type = type_name(view.dtype);
  if (view.device != cpu)
    return fmt::format("global<{}>({})[{}]", type, address(view, reach, writes), offset);
  Word number{Word::number, std::bit_cast<std::uint64_t>(view.data), size_of(view.dtype)};
  if (ScriptAddress::of(view.data)) return fmt::format("unpack<{}>({})", type, word(number));
  number = {Word::bits};
  std::memcpy(&number.value, view.data, size_of(view.dtype));
  return fmt::format("unpack<{}>({})", type,
                     is_recording() ? fmt::format("{:#x}", number.value) : word(number));
}

std::string Writer::element(const View& view, std::string_view position, Reach reach, bool writes) {
  return element_at(view, offset(view.dims(), {view.strides, view.rank}, position), reach, writes);
}

std::string Writer::at_i(const View& view, bool writes) {
  if (view.count == 1) return element_at(view, "0", Reach::same_element, writes);
  Layout layout(view);
  layout.broadcast_to(shape_);
  return element_at(view, offset(shape_, layout.strides, "i"), Reach::same_element, writes);
}

bool Writer::share_by_rows(Index cost, Index limit) {
  const Index span = rows_per_block(job.partition.rows) * job.partition.columns;
  const bool is_worth_it = is_recording() && span * cost <= limit;
  if (is_worth_it) job.partition.span = span;
  return is_worth_it;
}

void Writer::submit(const char* header, std::string code) {
  job.header = header;
  job.code = std::move(code);
  gpu::submit(std::move(job));
}

void Writer::call_library(Job job, std::initializer_list<const View*> inputs,
                          std::initializer_list<const View*> results) {
  Writer writer({});
  writer.job = std::move(job);
  for (const View* input : inputs) writer.address(*input, Reach::anywhere, false);
  for (const View* result : results) writer.address(*result, Reach::anywhere, true);
  gpu::submit(std::move(writer.job));
}

}  // namespace gradus::detail::gpu
