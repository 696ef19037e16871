// Brings signals and images into one form, and checks the windows that slide over them.
#include "ops/sliding.hpp"

#include <gradus/rearrange.hpp>

#include "base/error.hpp"

namespace gradus::detail {

using kernels::Pair;

Images::Images(const Tensor& x, int spatial_axes)
    : given(x.shape()), axes(spatial_axes), tensor(x) {
  if (given.rank() != axes + 1 && given.rank() != axes + 2) {
    fail("needs an input [batch, channels, {0}] or [channels, {0}], not {1}",
         axes == 1 ? "length" : "height, width", given);
  }
  require_floating(x.dtype(), "the input");
  if (axes == 1) tensor = unsqueeze(tensor, -2);
  if (tensor.rank() == 3) tensor = unsqueeze(tensor, 0);
  size = {axes == 1 ? 1 : given[-2], given[-1]};
  if (size[0] == 0 || size[1] == 0) fail("the input {} has nothing to slide over", given);
}

Pair Images::setting(const char* name, const Integers& numbers, Index least) const {
  constexpr Index most = Index{1} << 20;  // so that no product of three overflows
  const Sizes values = numbers.values();
  if (values.size() != 1 && std::ssize(values) != axes) {
    fail("{} must be {}, but has {}", name, axes == 1 ? "one integer" : "one integer or two",
         values.size());
  }
  for (const Index value : values) {
    if (value < least || value > most) {
      fail("{} must be from {} to {}, but is {}", name, least, most, value);
    }
  }
  return {axes == 1 ? least : values.front(), values.back()};
}

Pair Images::windows(Pair kernel, Pair stride, Pair padding, Pair dilation, bool ceil_mode) const {
  Pair counts{};
  for (int axis = 0; axis < 2; ++axis) {
    const Index span = dilation[axis] * (kernel[axis] - 1) + 1;
    const Index padded = size[axis] + 2 * padding[axis];
    const Index room = padded - span + (ceil_mode ? stride[axis] - 1 : 0);
    if (room < 0) {
      fail("a window spans {} elements, but the {} of the input {} is {} with its padding", span,
           axes == 1   ? "length"
           : axis == 0 ? "height"
                       : "width",
           given, padded);
    }
    counts[axis] = room / stride[axis] + 1;
    if (ceil_mode && (counts[axis] - 1) * stride[axis] >= size[axis] + padding[axis])
      --counts[axis];
  }
  return counts;
}

Tensor Images::as_given(Tensor result) const {
  if (given.rank() == axes + 1) result = squeeze(result, 0);
  return axes == 1 ? squeeze(result, -2) : result;
}

}  // namespace gradus::detail
