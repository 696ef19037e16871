// Brings a product into a form that cuBLAS takes, and calls it.
#include <cublas_v2.h>

#include <mutex>

#include "kernels/cuda/libraries.hpp"
#include "kernels/cuda/writer.hpp"

namespace gradus::detail::gpu {
namespace {

// What cuBLAS asks for on Hopper. With its own, it allocates nothing while a graph is captured.
constexpr Index blas_workspace_bytes = Index{32} << 20;

void check_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) fail("cuBLAS failed: {}", cublasGetStatusString(status));
}

struct Blas {
  Blas() { check_blas(cublasCreate(&handle)); }

  std::mutex lock;
  cublasHandle_t handle = nullptr;
  DeviceMemory workspace = accelerator().allocate(blas_workspace_bytes);
};

Blas& blas() {
  static auto& shared = *new Blas;
  return shared;
}

// How cuBLAS sees the transpose of each matrix, since it reads by columns.
struct Factor {
  cublasOperation_t operation;
  Index leading;
  Index batch_stride = 0;
};

std::optional<Factor> as_factor(const View& view, Sizes shape) {
  Layout layout(view);
  layout.broadcast_to(shape);
  const int last = layout.rank - 1;
  const auto lies_along = [&](int inner, int outer) {
    return (shape[inner] == 1 || layout.strides[inner] == 1) &&
           (shape[outer] == 1 || layout.strides[outer] >= shape[inner]);
  };
  const bool by_rows = lies_along(last, last - 1);
  if (!by_rows && !lies_along(last - 1, last)) return std::nullopt;
  const int outer = by_rows ? last - 1 : last;
  Factor factor{by_rows ? CUBLAS_OP_N : CUBLAS_OP_T,
                shape[outer] == 1 ? shape[2 * last - 1 - outer] : layout.strides[outer]};
  Index matrices = 1;
  for (int axis = last - 2; axis >= 0; matrices *= shape[axis--]) {
    if (shape[axis] == 1) continue;
    if (matrices == 1) factor.batch_stride = layout.strides[axis];
    if (layout.strides[axis] != factor.batch_stride * matrices) return std::nullopt;
  }
  return factor;
}

// A factor with the result's leading axes, copied if cuBLAS cannot read it where it lies.
struct Operand {
  Operand(const View& given, const View& out) : view(&given) {
    Shape shape(out.dims().first(out.rank - 2));
    for (const Index size : given.dims().last(2)) shape.push_back(size);
    std::optional<Factor> found = as_factor(given, shape);
    if (!found) {
      view = &copy.emplace(given.dtype, shape).view();
      accelerator().copy(given, *view);
      found = as_factor(*view, shape);
    }
    factor = found.value_or(Factor{});
  }

  const View* view;
  std::optional<Temporary> copy;
  Factor factor;
};

template <class T>
void multiply_matrices(const View& a, const View& b, const View& out, bool accumulate) {
  const Operand left(a, out);
  const Operand right(b, out);
  const Index m = out.sizes[out.rank - 2];
  const Index n = out.sizes[out.rank - 1];
  const Index k = a.sizes[a.rank - 1];
  const Index products = out.count / (m * n);
  constexpr cudaDataType type = std::same_as<T, float> ? CUDA_R_32F : CUDA_R_64F;
  const cublasComputeType_t precision = type == CUDA_R_64F  ? CUBLAS_COMPUTE_64F
                                        : is_tf32_allowed() ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                            : CUBLAS_COMPUTE_32F;
  // By columns, the result is b' a'.
  const auto call = [=, &library = blas(), first = right.factor, second = left.factor](
                        std::span<const std::uint64_t> words, cudaStream_t stream) {
    const T one = 1;
    const T kept = accumulate ? 1 : 0;
    const auto pointer = [&](int i) { return std::bit_cast<void*>(words[i]); };
    const std::lock_guard guard(library.lock);
    check_blas(cublasSetStream(library.handle, stream));
    check_blas(cublasSetWorkspace(library.handle, library.workspace.data, blas_workspace_bytes));
    check_blas(products == 1 ? cublasGemmEx_64(library.handle, first.operation, second.operation, n,
                                               m, k, &one, pointer(1), type, first.leading,
                                               pointer(0), type, second.leading, &kept, pointer(2),
                                               type, n, precision, CUBLAS_GEMM_DEFAULT)
                             : cublasGemmStridedBatchedEx_64(
                                   library.handle, first.operation, second.operation, n, m, k, &one,
                                   pointer(1), type, first.leading, first.batch_stride, pointer(0),
                                   type, second.leading, second.batch_stride, &kept, pointer(2),
                                   type, n, m * n, products, precision, CUBLAS_GEMM_DEFAULT));
  };
  Job job{};
  job.library = call;
  job.multiply_adds = out.count * k;
  Writer::call_library(std::move(job), {left.view, right.view}, {&out});
}

}  // namespace

void library_matmul(const View& a, const View& b, const View& out, bool accumulate) {
  (out.dtype == f32 ? multiply_matrices<float> : multiply_matrices<double>)(a, b, out, accumulate);
}

}  // namespace gradus::detail::gpu
