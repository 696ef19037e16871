// The accelerator of a CUDA build. Each group of its functions has a file in this folder.
#pragma once

#include "kernels/accelerator.hpp"

namespace gradus::detail::gpu {

using namespace kernels;

class Gpu final : public Accelerator {
 public:
  DeviceMemory allocate(Index bytes) override;
  void synchronize() override;

  std::unique_ptr<Script> record(std::vector<Buffer> buffers,
                                 const std::function<void(ScriptLabel&)>& body) override;

  void copy(const View& from, const View& to) override;
  void evaluate(const Expression& expression) override;
  void fill(Distribution distribution, std::uint64_t key, const View& out) override;

  void reduce(Reducer reducer, const View& in, Axes axes, const View& out) override;
  void find_extreme(Reducer reducer, const View& in, Axes axes, const View& out) override;
  void cross_entropy(const View& logits, const View& labels, Index ignored, const View* upstream,
                     const View& out) override;
  void cumsum(const View& in, Index axis, bool from_back, const View& out) override;
  void argsort(const View& in, Index axis, bool descending, const View& out) override;

  std::optional<Stray> first_stray(const View& indices, Index limit,
                                   std::optional<Index> ignored) override;
  void gather(const View& in, Index axis, const View& indices, const View& out) override;
  void scatter(Reducer reducer, const View& in, Index axis, const View& indices,
               const View& out) override;
  void one_hot(const View& labels, const View& out) override;

  void matmul(const View& a, const View& b, const View* bias, const View& out,
              bool accumulate) override;

  void convolve(const Convolution& settings, const View& x, const View& w, const View& y,
                Gives gives) override;

  void max_pool(const Pooling& settings, const View& x, const View& out) override;
  void max_pool_gradient(const Pooling& settings, const View& x, const View& upstream,
                         const View& out) override;
};

}  // namespace gradus::detail::gpu
