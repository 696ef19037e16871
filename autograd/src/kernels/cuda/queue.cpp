// Runs a job, or notes it down.
#include "kernels/cuda/queue.hpp"

#include "kernels/cuda/modules.hpp"
#include "kernels/cuda/wave.hpp"

namespace gradus::detail::gpu {

constinit thread_local Notes* notes = nullptr;

std::size_t Notes::add(Buffer buffer) {
  if (buffers.size() >= ScriptAddress::most_buffers) {
    fail("the function is too long to compile for cuda: the limit is 2^20 values");
  }
  buffers.push_back(buffer);
  return buffers.size() - 1;
}

void submit(Job job) {
  if (job.partition.count() == 0) return;
  if (is_recording()) {
    job.label = notes->label;
    return notes->jobs.push_back(std::move(job));
  }
  std::vector<std::uint64_t> words(job.words.size() + 1);
  std::ranges::transform(job.words, words.begin(), &Word::value);
  if (job.library) return job.library(words, card().stream);
  const Wave wave{{{&job}}};
  launch({kernel_of(wave.source()), wave.blocks(), words}, card().stream, false);
}

Temporary::Temporary(DType dtype, Sizes dims) : layout_(dtype, dims, cuda), view_(layout_.form()) {
  if (is_recording()) {
    view_.data = ScriptAddress{notes->add({dtype, view_.count})}.pointer();
  } else {
    DeviceMemory memory = accelerator().allocate(view_.bytes());
    storage_ = std::move(memory.storage);
    view_.data = memory.data;
  }
}

Packed::Packed(const View& view, DType dtype, Sizes dims) : original_(view) {
  if (view.dense && view.dtype == dtype && view.count == checked_count(dims)) return;
  accelerator().copy(view, copy_.emplace(dtype, dims).view());
}

}  // namespace gradus::detail::gpu
