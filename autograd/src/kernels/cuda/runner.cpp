// Runs a script as one CUDA graph, into which it writes whatever has changed since the last run.
#include <atomic>
#include <cstring>
#include <mutex>

#include "kernels/copy.hpp"
#include "kernels/cuda/script.hpp"

namespace gradus::detail::gpu {
namespace {

// Destroyed without a check, since at the end of the process CUDA may have gone first.
template <auto destroy>
struct Destroy {
  void operator()(auto* handle) const { destroy(handle); }
};

template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;

using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;
using Executable = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;

constexpr int pending = -1;

std::mutex capture_lock;

Executable instantiate(const Graph& graph) {
  cudaGraphExec_t made = nullptr;
  check(cudaGraphInstantiate(&made, graph.get(), 0), "building a graph");
  return Executable(made);
}

class GraphRunner final : public ScriptRunner {
 public:
  explicit GraphRunner(const PlannedScript& script)
      : script_(script),
        arena_(accelerator().allocate(script.arena_bytes + Index{sizeof(int)})),
        fault_(arena_.data + script.arena_bytes),
        words_(script.passes.size()),
        nodes_(script.passes.size()) {
    clear_fault();
    if (script.notes.checks.empty()) return;
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, script.notes.checks.size() * sizeof(int), cudaHostAllocMapped),
          "allocating");
    verdict_memory_.reset(memory);
    verdicts_ = {static_cast<int*>(memory), script.notes.checks.size()};
  }

  void run(std::span<std::byte* const> buffers, std::span<const std::uint64_t> keys,
           bool is_profiling) override {
    buffers_ = buffers;
    keys_ = keys;
    for (const Upload& upload : script_.notes.uploads) {
      const View from = upload.layout.at(address_of(upload.from));
      const Layout dense(from.dtype, from.dims(), cuda);
      accelerator().copy(from, dense.at(address_of({upload.to})));
    }
    if (script_.passes.empty()) return;
    refresh();
    std::ranges::fill(verdicts_, pending);
    is_profiling ? run_with_clocks()
                 : check(cudaGraphLaunch(executable_.get(), card().stream), "starting a graph");
    if (await_verdicts()) return;
    clear_fault();
    fail("an index or a label on cuda is out of range");
  }

 private:
  [[nodiscard]] std::byte* address_of(ScriptAddress place) const {
    const Index home = script_.homes[place.buffer];
    return (script_.notes.buffers[place.buffer].is_given ? buffers_[home] : arena_.data + home) +
           place.offset;
  }

  [[nodiscard]] std::uint64_t value_of(const Word& word) const {
    const auto bits = [](const void* pointer) { return std::bit_cast<std::uint64_t>(pointer); };
    const auto address = [&] {
      return address_of(
          ScriptAddress::of(std::bit_cast<std::byte*>(word.value)).value_or(ScriptAddress{}));
    };
    std::uint64_t number = 0;
    switch (word.kind) {
      case Word::address:
        return bits(address());
      case Word::number:
        std::memcpy(&number, address(), word.bytes);
        return number;
      case Word::key:
        return keys_[word.value];
      case Word::verdict:
        return bits(&verdicts_[word.value]);
      case Word::fault:
        return bits(fault_);
      case Word::bits:
        break;
    }
    return word.value;
  }

  [[nodiscard]] Launch launch_of(std::size_t pass) const {
    return {script_.passes[pass].kernel, script_.passes[pass].blocks, words_[pass]};
  }

  void refresh() {
    // If this fails half-way, the next run starts afresh.
    Executable executable = std::move(executable_);
    bool needs_capture = executable == nullptr;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      const Pass& pass = script_.passes[i];
      latest_.resize(pass.words.size());
      std::ranges::transform(pass.words, latest_.begin(),
                             [&](const Word& word) { return value_of(word); });
      if (latest_ == words_[i]) continue;
      words_[i] = latest_;
      needs_capture = needs_capture || pass.kernel == nullptr;
      if (!needs_capture) update(launch_of(i), executable.get(), nodes_[i]);
    }
    if (needs_capture) {
      const std::vector<cudaGraphNode_t> nodes = nodes_;
      Graph graph = capture({});
      cudaGraphExecUpdateResultInfo outcome{};
      if (executable != nullptr &&
          cudaGraphExecUpdate(executable.get(), graph.get(), &outcome) == cudaSuccess) {
        nodes_ = nodes;  // it still knows its nodes as those of the graph that it was made from
      } else {
        cudaGetLastError();
        executable = instantiate(graph);
        graph_ = std::move(graph);
      }
    }
    executable_ = std::move(executable);
  }

  // With `clocks`, one is recorded before each pass and one after the last.
  Graph capture(std::span<const Event> clocks) {
    const std::lock_guard guard(capture_lock);
    static cudaStream_t stream = new_stream();  // the libraries remember it, so it stays
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "building a graph");
    try {
      queue_passes(stream, clocks);
    } catch (const Error&) {
      cudaStreamEndCapture(stream, &graph);
      const Graph unfinished(graph);
      throw;
    }
    check(cudaStreamEndCapture(stream, &graph), "building a graph");
    return Graph(graph);
  }

  // Blocks that start early crowd onto the multiprocessors that are free, so there must be enough.
  [[nodiscard]] bool can_start_early(std::size_t i) const {
    return i > 0 && script_.passes[i - 1].kernel != nullptr &&
           script_.passes[i - 1].blocks + script_.passes[i].blocks <= card().multiprocessors;
  }

  void queue_passes(cudaStream_t stream, std::span<const Event> clocks) {
    const auto read_clock = [&](std::size_t i) {
      if (!clocks.empty())
        check(cudaEventRecordWithFlags(clocks[i].get(), stream, cudaEventRecordExternal),
              "profiling");
    };
    for (std::size_t i = 0; i < words_.size(); ++i) {
      read_clock(i);
      if (script_.passes[i].kernel == nullptr) {
        script_.passes[i].jobs.front()->library(words_[i], stream);
        continue;
      }
      launch(launch_of(i), stream, clocks.empty() && can_start_early(i));
      if (!clocks.empty()) continue;
      cudaStreamCaptureStatus status{};
      const cudaGraphNode_t* latest = nullptr;
      const cudaGraphEdgeData* edges = nullptr;
      std::size_t count = 0;
      check(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &latest, &edges, &count),
            "building a graph");
      nodes_[i] = *latest;
    }
    read_clock(words_.size());
  }

  void run_with_clocks() {
    std::vector<Event> clocks;
    while (clocks.size() <= words_.size()) {
      cudaEvent_t event = nullptr;
      check(cudaEventCreate(&event), "profiling");
      clocks.emplace_back(event);
    }
    const Executable timed = instantiate(capture(clocks));
    check(cudaGraphUpload(timed.get(), card().stream), "profiling");
    check(cudaGraphLaunch(timed.get(), card().stream), "profiling");
    wait_for_stream();
    for (std::size_t i = 0; i < words_.size(); ++i) {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, clocks[i].get(), clocks[i + 1].get()), "profiling");
      script_.passes[i].microseconds += 1e3 * milliseconds;
    }
    ++script_.profiled_runs;
  }

  // Checks come first in a graph as a rule, so the rest of it runs while the caller goes on.
  [[nodiscard]] bool await_verdicts() const {
    constexpr unsigned spins_per_query = 1U << 16;
    for (int& verdict : verdicts_) {
      for (unsigned spins = 1; std::atomic_ref(verdict).load() == pending; ++spins) {
        if (spins % spins_per_query != 0) continue;
        const cudaError_t status = cudaStreamQuery(card().stream);
        if (status != cudaErrorNotReady) check(status, "running earlier ops");
      }
    }
    return std::ranges::count(verdicts_, 0) == std::ssize(verdicts_);
  }

  void clear_fault() const {
    check(cudaMemsetAsync(fault_, 0, sizeof(int), card().stream), "clearing a flag");
  }

  const PlannedScript& script_;
  DeviceMemory arena_;
  std::byte* fault_;
  Owned<void*, cudaFreeHost> verdict_memory_;
  std::span<int> verdicts_;

  std::vector<std::vector<std::uint64_t>> words_;  // by pass, as the graph has them
  std::vector<std::uint64_t> latest_;
  std::vector<cudaGraphNode_t> nodes_;
  Graph graph_;
  Executable executable_;

  std::span<std::byte* const> buffers_;
  std::span<const std::uint64_t> keys_;
};

}  // namespace

std::unique_ptr<ScriptRunner> PlannedScript::runner() const {
  return std::make_unique<GraphRunner>(*this);
}

}  // namespace gradus::detail::gpu
