// The kernels of a device other than the CPU. A kernel whose result lies there hands its arguments
// to the function of the same name here, so that no op needs to know where it runs. Any input may
// also be one number on the CPU. Each function queues its work, and returns at once.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/storage.hpp"
#include "kernels/gather.hpp"
#include "kernels/pointwise.hpp"
#include "kernels/pooling.hpp"
#include "kernels/reduce.hpp"
#include "kernels/script.hpp"

namespace gradus::detail::kernels {

// Formulas, one after another, on arrays that broadcast to one shape.
struct Expression {
  struct Operand {
    const View* array;     // null for the result of an earlier step
    std::size_t step = 0;  // which one
  };
  struct Step {
    Function function;
    DType dtype;  // in which it computes
    DType result;
    std::vector<Operand> operands;
    const View* out;  // null if only later steps need it
  };

  Sizes shape;
  std::vector<Step> steps;
};

struct DeviceMemory {
  Storage storage;  // which keeps it allocated
  std::byte* data;
};

enum class Distribution : std::uint8_t { uniform, normal };

class Accelerator {
 public:
  virtual DeviceMemory allocate(Index bytes) = 0;
  virtual void synchronize() = 0;

  // Notes down the kernels that `body` calls on the addresses of `buffers`, and runs none of them.
  virtual std::unique_ptr<Script> record(std::vector<Buffer> buffers,
                                         const std::function<void(ScriptLabel&)>& body) = 0;

  virtual void copy(const View& from, const View& to) = 0;  // either may be on the CPU
  virtual void evaluate(const Expression& expression) = 0;
  virtual void fill(Distribution distribution, std::uint64_t key, const View& out) = 0;

  virtual void reduce(Reducer reducer, const View& in, Axes axes, const View& out) = 0;
  virtual void find_extreme(Reducer reducer, const View& in, Axes axes, const View& out) = 0;
  virtual void cross_entropy(const View& logits, const View& labels, Index ignored,
                             const View* upstream, const View& out) = 0;
  virtual void cumsum(const View& in, Index axis, bool from_back, const View& out) = 0;
  virtual void argsort(const View& in, Index axis, bool descending, const View& out) = 0;

  // This one waits for its answer. In a script it finds nothing, and the script checks instead.
  virtual std::optional<Stray> first_stray(const View& indices, Index limit,
                                           std::optional<Index> ignored) = 0;
  virtual void gather(const View& in, Index axis, const View& indices, const View& out) = 0;
  virtual void scatter(Reducer reducer, const View& in, Index axis, const View& indices,
                       const View& out) = 0;
  virtual void one_hot(const View& labels, const View& out) = 0;

  virtual void matmul(const View& a, const View& b, const View* bias, const View& out,
                      bool accumulate) = 0;

  enum class Gives : std::uint8_t { x, w, y };
  virtual void convolve(const Convolution& settings, const View& x, const View& w, const View& y,
                        Gives gives) = 0;

  // The winners' values, or their positions if `out` is i64.
  virtual void max_pool(const Pooling& settings, const View& x, const View& out) = 0;
  virtual void max_pool_gradient(const Pooling& settings, const View& x, const View& upstream,
                                 const View& out) = 0;

 protected:
  ~Accelerator() = default;
};

// The GPU. Fails, saying why, if this build or this machine has none.
Accelerator& accelerator();

}  // namespace gradus::detail::kernels
