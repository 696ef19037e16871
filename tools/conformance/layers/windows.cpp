// Convolution, pooling, normalisation and embedding.
#include "subject.hpp"

namespace conformance {
namespace {

template <class M>
M evaluating(const M& module) {
  module.eval();
  return module;
}

Subjects windows() {
  using namespace nn;
  return {
      {"Conv1d", layer(Conv1d(4, 3, 3))},
      {"Conv1d/options",
       layer(Conv1d(4, 6, 2, {.stride = 2, .padding = 3, .dilation = 3, .groups = 2}))},
      {"Conv1d/circular",
       layer(Conv1d(4, 3, 3, {.padding = 2, .padding_mode = PadMode::circular}))},
      {"Conv2d", layer(Conv2d(4, 7, 3))},
      {"Conv2d/options",
       layer(Conv2d(
           4, 6, {2, 3},
           {.stride = {2, 3}, .padding = {1, 2}, .dilation = {3, 1}, .groups = 2, .bias = false}))},
      {"Conv2d/depthwise", layer(Conv2d(4, 4, 3, {.padding = 1, .groups = 4}))},
      {"Conv2d/reflect",
       layer(Conv2d(4, 2, 3, {.padding = {1, 2}, .padding_mode = PadMode::reflect}))},
      {"Conv2d/unbatched", layer(Conv2d(4, 2, 2))},
      {"ConvTranspose2d", layer(ConvTranspose2d(4, 3, 3))},
      {"ConvTranspose2d/options", layer(ConvTranspose2d(4, 6, {3, 2},
                                                        {.stride = {2, 3},
                                                         .padding = 1,
                                                         .output_padding = {1, 2},
                                                         .groups = 2,
                                                         .dilation = 2}))},
      {"MaxPool1d", layer(MaxPool1d(2))},
      {"MaxPool2d", layer(MaxPool2d(2))},
      {"MaxPool2d/options",
       layer(
           MaxPool2d({3, 2}, {.stride = 2, .padding = 1, .dilation = {2, 1}, .ceil_mode = true}))},
      {"AvgPool1d", layer(AvgPool1d(3, {.padding = 1}))},
      {"AvgPool2d", layer(AvgPool2d(2))},
      {"AvgPool2d/ceil", layer(AvgPool2d(3, {.stride = {2, 3}, .padding = 1, .ceil_mode = true}))},
      {"AvgPool2d/unpadded",
       layer(AvgPool2d(
           3, {.stride = 2, .padding = 1, .ceil_mode = true, .count_include_pad = false}))},
      {"AdaptiveMaxPool1d", layer(AdaptiveMaxPool1d(4))},
      {"AdaptiveMaxPool2d", layer(AdaptiveMaxPool2d({3, 4}))},
      {"AdaptiveAvgPool1d", layer(AdaptiveAvgPool1d(4))},
      {"AdaptiveAvgPool2d", layer(AdaptiveAvgPool2d({3, 4}))},
      {"AdaptiveAvgPool2d/global", layer(AdaptiveAvgPool2d(1))},
      {"Flatten", layer(Flatten())},
      {"Flatten/middle", layer(Flatten(1, 2))},
      {"Dropout/eval", layer(evaluating(Dropout()))},
      {"BatchNorm1d", layer(BatchNorm1d(4))},
      {"BatchNorm1d/rows", layer(BatchNorm1d(4, {.eps = 0.1, .momentum = std::nullopt}))},
      {"BatchNorm2d", layer(BatchNorm2d(4))},
      {"BatchNorm2d/eval", layer(evaluating(BatchNorm2d(4)))},
      {"BatchNorm2d/bare",
       layer(evaluating(BatchNorm2d(4, {.affine = false, .track_running_stats = false})))},
      {"LayerNorm", layer(LayerNorm(9))},
      {"LayerNorm/axes", layer(LayerNorm({4, 9}, {.eps = 0.1, .bias = false}))},
      {"Embedding", layer(Embedding(5, 3))},
      {"Embedding/padding", layer(Embedding(5, 3, {.padding_idx = 1}))},
  };
}

const bool has_windows = register_subjects(windows);

}  // namespace
}  // namespace conformance
