// Describes a convolution to cuDNN once, and then calls it.
#include <cudnn.h>

#include <map>
#include <mutex>

#include "kernels/cuda/libraries.hpp"
#include "kernels/cuda/writer.hpp"

namespace gradus::detail::gpu {
namespace {

using Gives = Accelerator::Gives;

constexpr std::size_t most_dnn_workspace = std::size_t{1} << 30;

void check_dnn(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) fail("cuDNN failed: {}", cudnnGetErrorString(status));
}

struct Recipe {
  cudnnTensorDescriptor_t x, y;
  cudnnFilterDescriptor_t w;
  cudnnConvolutionDescriptor_t convolution;
  int algorithm = -1;  // if none will do
  std::size_t workspace_bytes = 0;
};

struct Dnn {
  Dnn() { check_dnn(cudnnCreate(&handle)); }

  std::mutex lock;
  cudnnHandle_t handle = nullptr;
  std::map<std::vector<Index>, Recipe> recipes;
};

Dnn& dnn() {
  static auto& shared = *new Dnn;
  return shared;
}

// cuDNN's first choice that gives the same bits at every run, and is a plain sum of products. Those
// through a Fourier or Winograd transform round worse, and spread one NaN over their neighbours.
template <class Choice, class List, class Size>
void choose(Recipe& recipe, int first_transform, List list, Size size) {
  std::array<Choice, 16> choices{};
  int count = 0;
  if (list(choices.size(), &count, choices.data()) != CUDNN_STATUS_SUCCESS) return;
  for (const Choice& choice : std::span(choices).first(count)) {
    if (choice.status == CUDNN_STATUS_SUCCESS && choice.determinism == CUDNN_DETERMINISTIC &&
        choice.algo < first_transform &&
        size(choice.algo, &recipe.workspace_bytes) == CUDNN_STATUS_SUCCESS &&
        recipe.workspace_bytes <= most_dnn_workspace) {
      recipe.algorithm = choice.algo;
      return;
    }
  }
}

Recipe make_recipe(const Convolution& settings, const View& x, const View& w, const View& y,
                   Gives gives) {
  const cudnnDataType_t type = x.dtype == f32 ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE;
  const auto narrow = [](Index n) { return static_cast<int>(n); };
  const auto describe = [&](auto set, auto descriptor, auto first, auto second, const View& view) {
    check_dnn(set(descriptor, first, second, narrow(view.sizes[0]), narrow(view.sizes[1]),
                  narrow(view.sizes[2]), narrow(view.sizes[3])));
  };
  Recipe r{};
  check_dnn(cudnnCreateTensorDescriptor(&r.x));
  check_dnn(cudnnCreateTensorDescriptor(&r.y));
  check_dnn(cudnnCreateFilterDescriptor(&r.w));
  check_dnn(cudnnCreateConvolutionDescriptor(&r.convolution));
  describe(cudnnSetTensor4dDescriptor, r.x, CUDNN_TENSOR_NCHW, type, x);
  describe(cudnnSetTensor4dDescriptor, r.y, CUDNN_TENSOR_NCHW, type, y);
  describe(cudnnSetFilter4dDescriptor, r.w, type, CUDNN_TENSOR_NCHW, w);
  check_dnn(cudnnSetConvolution2dDescriptor(
      r.convolution, narrow(settings.padding[0]), narrow(settings.padding[1]),
      narrow(settings.stride[0]), narrow(settings.stride[1]), narrow(settings.dilation[0]),
      narrow(settings.dilation[1]), CUDNN_CROSS_CORRELATION, type));
  check_dnn(cudnnSetConvolutionGroupCount(r.convolution, narrow(settings.groups)));
  check_dnn(cudnnSetConvolutionMathType(r.convolution,
                                        is_tf32_allowed() ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH));

  cudnnHandle_t handle = dnn().handle;
  check_dnn(cudnnSetStream(handle, card().stream));
  const auto on = [&](auto function, auto a, auto b, auto result) {
    return std::bind_front(function, handle, a, b, r.convolution, result);
  };
  if (gives == Gives::y) {
    choose<cudnnConvolutionFwdAlgoPerf_t>(
        r, CUDNN_CONVOLUTION_FWD_ALGO_FFT,
        on(cudnnGetConvolutionForwardAlgorithm_v7, r.x, r.w, r.y),
        on(cudnnGetConvolutionForwardWorkspaceSize, r.x, r.w, r.y));
  } else if (gives == Gives::x) {
    choose<cudnnConvolutionBwdDataAlgoPerf_t>(
        r, CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT,
        on(cudnnGetConvolutionBackwardDataAlgorithm_v7, r.w, r.y, r.x),
        on(cudnnGetConvolutionBackwardDataWorkspaceSize, r.w, r.y, r.x));
  } else {
    choose<cudnnConvolutionBwdFilterAlgoPerf_t>(
        r, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT,
        on(cudnnGetConvolutionBackwardFilterAlgorithm_v7, r.x, r.y, r.w),
        on(cudnnGetConvolutionBackwardFilterWorkspaceSize, r.x, r.y, r.w));
  }
  return r;
}

Recipe recipe_for(const Convolution& settings, const View& x, const View& w, const View& y,
                  Gives gives) {
  std::vector<Index> key{static_cast<Index>(gives), static_cast<Index>(x.dtype),
                         Index{is_tf32_allowed()}};
  std::ranges::copy(settings.attributes(), std::back_inserter(key));
  for (const View* view : {&x, &w, &y}) std::ranges::copy(view->dims(), std::back_inserter(key));
  const std::lock_guard guard(dnn().lock);
  auto& recipes = dnn().recipes;
  if (!recipes.contains(key)) recipes.emplace(key, make_recipe(settings, x, w, y, gives));
  return recipes.at(key);
}

// The words are the two inputs, the result and the workspace.
template <class T>
void run_recipe(const Recipe& r, Gives gives, std::span<const std::uint64_t> words,
                cudaStream_t stream) {
  const T one = 1;
  const T zero = 0;
  const auto pointer = [&](int i) { return std::bit_cast<void*>(words[i]); };
  const auto call = [&]<class Algorithm>(auto function, auto a, auto b, auto result,
                                         Algorithm /*kind*/) {
    check_dnn(function(dnn().handle, &one, a, pointer(0), b, pointer(1), r.convolution,
                       static_cast<Algorithm>(r.algorithm), pointer(3), r.workspace_bytes, &zero,
                       result, pointer(2)));
  };
  const std::lock_guard guard(dnn().lock);
  check_dnn(cudnnSetStream(dnn().handle, stream));
  if (gives == Gives::y) call(cudnnConvolutionForward, r.x, r.w, r.y, cudnnConvolutionFwdAlgo_t{});
  if (gives == Gives::x)
    call(cudnnConvolutionBackwardData, r.w, r.y, r.x, cudnnConvolutionBwdDataAlgo_t{});
  if (gives == Gives::w)
    call(cudnnConvolutionBackwardFilter, r.x, r.y, r.w, cudnnConvolutionBwdFilterAlgo_t{});
}

}  // namespace

bool library_convolve(const Convolution& settings, const View& x, const View& w, const View& y,
                      Gives gives) {
  if (std::max({x.count, w.count, y.count}) > std::numeric_limits<int>::max()) return false;
  const Recipe recipe = recipe_for(settings, x, w, y, gives);
  if (recipe.algorithm < 0) return false;
  // cuDNN's kernels read whole vectors, and so need the alignment that a slice may lack.
  const auto aligned = [](const View& view, std::optional<Temporary>& copy) {
    if (view.dense && std::bit_cast<std::uintptr_t>(view.data) % 16 == 0) return &view;
    accelerator().copy(view, copy.emplace(view.dtype, view.dims()).view());
    return &copy->view();
  };
  std::array<std::optional<Temporary>, 2> copies;
  const View* first = aligned(gives == Gives::x ? w : x, copies[0]);
  const View* second = aligned(gives == Gives::y ? w : y, copies[1]);
  const View& out = gives == Gives::x ? x : gives == Gives::w ? w : y;
  const Temporary workspace(u8, std::array{static_cast<Index>(recipe.workspace_bytes) + 1});
  Job job{};
  job.library =
      std::bind_front(out.dtype == f32 ? run_recipe<float> : run_recipe<double>, recipe, gives);
  job.multiply_adds = y.count * (w.count / w.sizes[0]);
  job.needs_alignment = true;
  Writer::call_library(std::move(job), {first, second}, {&out, &workspace.view()});
  return true;
}

}  // namespace gradus::detail::gpu
