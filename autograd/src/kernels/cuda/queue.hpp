// Where jobs go: to the GPU at once, or into the script that this thread is recording.
#pragma once

#include <optional>
#include <set>

#include "kernels/cuda/gpu.hpp"
#include "kernels/cuda/job.hpp"

namespace gradus::detail::gpu {

// Elements that go from the CPU into a buffer before each run.
struct Upload {
  Layout layout;
  ScriptAddress from;
  std::size_t to;
};

struct Notes {
  std::vector<Buffer> buffers = {};
  std::vector<Job> jobs = {};
  std::vector<Upload> uploads = {};
  std::set<std::vector<Index>> checks = {};  // enough of each to know it again
  std::vector<std::size_t> kept_apart = {};  // precious buffers that need new memory
  ScriptLabel label = {};

  std::size_t add(Buffer buffer);
};

extern constinit thread_local Notes* notes;

inline bool is_recording() { return notes != nullptr; }

void submit(Job job);

// A dense array for jobs to work in.
class Temporary {
 public:
  Temporary(DType dtype, Sizes dims);
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;

  [[nodiscard]] const View& view() const { return view_; }

 private:
  Layout layout_;
  Storage storage_;
  View view_;
};

// The elements of `view`, broadcast to `dims` and dense on the GPU: in place if they are so.
class Packed {
 public:
  Packed(const View& view, DType dtype, Sizes dims);
  explicit Packed(const View& view) : Packed(view, view.dtype, view.dims()) {}

  [[nodiscard]] const View& view() const { return copy_ ? copy_->view() : original_; }

 private:
  const View& original_;
  std::optional<Temporary> copy_;
};

}  // namespace gradus::detail::gpu
