// Writes a wave's kernel, and launches it.
#include "kernels/cuda/wave.hpp"

#include <set>

namespace gradus::detail::gpu {
namespace {

std::string tile_code(const Job& job) {
  const Partition& part = job.partition;
  if (part.width == 0) return fmt::format("Range tile{{block, {}, {}}}", part.span, job.count);
  return fmt::format("Rectangle tile(block, {}, {}, {}, {})", part.rows, part.columns,
                     part.span / part.width, part.width);
}

dim3 grid_of(const Launch& wave) { return {static_cast<unsigned>(wave.blocks)}; }

}  // namespace

Index Wave::blocks() const {
  Index total = 0;
  for (const auto& chain : chains) total += chain.front()->partition.blocks();
  return total;
}

std::vector<Word> Wave::words() const {
  std::vector<Word> all;
  for (const auto& chain : chains) {
    for (const Job* job : chain) all.insert(all.end(), job->words.begin(), job->words.end());
  }
  all.push_back({Word::fault});
  return all;
}

std::string Wave::source() const {
  std::string body;
  std::set<std::string_view> headers;
  std::size_t words = 0;
  Index scratch_bytes = 1;
  bool is_huge = false;
  bool is_guarded = false;
  for (const auto& chain : chains) {
    const bool is_last = &chain == &chains.back();
    if (!is_last) body += fmt::format("if (block < {}) {{\n", chain.front()->partition.blocks());
    for (const Job* job : chain) {
      body += fmt::format(
          "{}{}{{\nconst Word* w = words.at + {};\nconst {};\nconstexpr int batch = {};\n{}\n}}\n",
          job == chain.front() ? "" : "__syncthreads();\n", job->is_guarded ? "if (is_sound) " : "",
          words, tile_code(*job),
          std::min(job->most_batch, divide_up(job->partition.span, block_threads)), job->code);
      headers.insert(job->header);
      words += job->words.size();
      scratch_bytes = std::max(scratch_bytes, job->scratch_bytes);
      is_huge = is_huge || job->is_huge;
      is_guarded = is_guarded || job->is_guarded;
    }
    if (!is_last)
      body += fmt::format("return;\n}}\nblock -= {};\n", chain.front()->partition.blocks());
  }

  // A thread gets as many registers as leaves room for all blocks at once. Only products need them.
  const Index resident = headers.contains("product")
                             ? std::min<Index>(divide_up(blocks(), card().multiprocessors), 3)
                             : 0;
  std::string text = fmt::format(
      "using I = {};\nconstexpr int threads = {}, spare_registers = {};\n",
      is_huge ? "long long" : "int", block_threads, std::array{0, 144, 64, 32}.at(resident));
  for (const std::string_view header : headers)
    text += fmt::format("#include \"device/{}.cuh\"\n", header);
  return text +
         fmt::format(
             "using namespace gradus::detail;\n"
             "extern \"C\" __global__ __launch_bounds__(threads{}) void run(const "
             "__grid_constant__ "
             "Words<{}> words) {{\n"
             "__shared__ __align__(16) char scratch[{}];\n__builtin_assume(threadIdx.x < "
             "threads);\nawait_earlier_kernels();\nI block = "
             "blockIdx.x;\n{}{}}}\n",
             resident > 0 ? fmt::format(", {}", resident) : "", words + 1, scratch_bytes,
             is_guarded
                 ? fmt::format("const bool is_sound = *global<int>(words.at[{}]) == 0;\n", words)
                 : "",
             body);
}

void launch(const Launch& wave, cudaStream_t stream, bool starts_early) {
  cudaLaunchAttribute early_start{};
  early_start.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early_start.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = grid_of(wave),
                                  .blockDim = {block_threads},
                                  .dynamicSmemBytes = 0,
                                  .stream = stream,
                                  .attrs = &early_start,
                                  .numAttrs = starts_early && card().architecture >= 90 ? 1U : 0U};
  void* words = const_cast<std::uint64_t*>(wave.words.data());
  check(cudaLaunchKernelExC(&config, wave.kernel, &words), "starting a kernel");
}

void update(const Launch& wave, cudaGraphExec_t graph, cudaGraphNode_t node) {
  void* words = const_cast<std::uint64_t*>(wave.words.data());
  const cudaKernelNodeParams parameters{wave.kernel, grid_of(wave), {block_threads},
                                        0,           &words,        nullptr};
  check(cudaGraphExecKernelNodeSetParams(graph, node, &parameters), "updating a graph");
}

}  // namespace gradus::detail::gpu
