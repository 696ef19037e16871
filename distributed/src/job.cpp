// Starting and ending MPI, and its collective calls.
#include "job.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <gradus/bytes.hpp>
#include <gradus/extend.hpp>
#include <numeric>
#include <string>
#include <vector>

namespace gradus::detail::job {
namespace {

// A copy of MPI_COMM_WORLD, so that no message of the program's own is mistaken for one of these.
MPI_Comm everyone = MPI_COMM_NULL;
int own_rank = 0, rank_count = 1;
bool has_joined = false, has_failed = false;

// MPI counts in int.
constexpr std::size_t most_bytes_at_once = std::size_t{1} << 30;

// Alone, MPI_Init would take a while to start a daemon that nothing needs.
bool was_launched() {
  constexpr std::array marks{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"};
  return std::ranges::any_of(marks, [](const char* name) { return std::getenv(name) != nullptr; });
}

// Without a process manager, each of srun's tasks takes itself for the whole job.
void refuse_lone_task() {
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  const bool is_mpiruns = std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr;
  if (rank_count > 1 || is_mpiruns || tasks == nullptr || std::string_view(tasks) == "1") return;
  extend::fail(
      "srun started {} tasks that cannot reach each other. Use srun --mpi=pmix or mpirun; for "
      "separate runs, unset SLURM_STEP_NUM_TASKS",
      tasks);
}

[[noreturn]] void abort_job(std::string_view reason) {
  fmt::print(stderr, "gradus: rank {} ends the job: {}\n", own_rank, reason);
  std::fflush(nullptr);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

// MPI_Finalize starts with this, whoever calls it.
int leave(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*extra*/) {
  if (has_failed) abort_job("an exception has left the scope of its World");
  try {
    agree_on("finishes");
  } catch (const Error& error) {
    abort_job(error.what());
  }
  return MPI_Comm_free(&everyone);
}

bool is_finalized() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

std::vector<std::string> gather(std::string_view text) {
  const int length = static_cast<int>(text.size());
  std::vector<int> lengths(rank_count), starts(rank_count);
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, everyone);
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string all(starts.back() + lengths.back(), '\0');
  MPI_Allgatherv(text.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR,
                 everyone);
  std::vector<std::string> texts;
  for (int each = 0; each < rank_count; ++each)
    texts.push_back(all.substr(starts[each], lengths[each]));
  return texts;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

[[noreturn]] void refuse_difference(const std::vector<std::string>& actions) {
  const auto odd =
      std::ranges::find_if(actions, [&](const auto& each) { return each != actions[0]; });
  std::string_view first = actions[0], other = *odd, first_line, other_line;
  while (first_line == other_line && !(first.empty() && other.empty())) {
    first_line = take_line(first);
    other_line = take_line(other);
  }
  const auto shown = [](std::string_view line) { return line.empty() ? "has nothing more" : line; };
  extend::fail("the ranks differ: rank 0 {}, but rank {} {}", shown(first_line),
               odd - actions.begin(), shown(other_line));
}

void connect() {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) {
    if (!was_launched()) return;
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
    std::atexit([] {
      if (!is_finalized()) MPI_Finalize();
    });
  }
  MPI_Comm_dup(MPI_COMM_WORLD, &everyone);
  MPI_Comm_set_errhandler(everyone, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(everyone, &own_rank);
  MPI_Comm_size(everyone, &rank_count);
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
}

}  // namespace

bool join() {
  if (is_finalized()) extend::fail("MPI_Finalize has been called already");
  const bool is_first = !std::exchange(has_joined, true);
  if (is_first) connect();
  refuse_lone_task();
  return is_first;
}

int rank() { return own_rank; }
int size() { return rank_count; }
void set_failed(bool failed) { has_failed = failed; }

void agree_on(std::string_view action) {
  // A bit in which two hashes differ is cleared in both of these.
  const std::uint64_t hash = std::hash<std::string_view>()(action);
  std::array common{hash, ~hash};
  MPI_Allreduce(MPI_IN_PLACE, common.data(), 2, MPI_UINT64_T, MPI_BAND, everyone);
  if (common[0] != ~common[1]) refuse_difference(gather(action));
}

void broadcast(std::span<std::byte> bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += most_bytes_at_once) {
    const std::size_t count = std::min(most_bytes_at_once, bytes.size() - at);
    MPI_Bcast(&bytes[at], static_cast<int>(count), MPI_BYTE, 0, everyone);
  }
}

void sum(std::span<const std::byte> own, std::span<std::byte> total, DType dtype) {
  MPI_Datatype type = dtype == f32 ? MPI_FLOAT : dtype == f64 ? MPI_DOUBLE : MPI_INT64_T;
  for (std::size_t at = 0; at < own.size(); at += most_bytes_at_once) {
    const std::size_t count =
        std::min(most_bytes_at_once, own.size() - at) / extend::element_size(dtype);
    MPI_Allreduce(&own[at], &total[at], static_cast<int>(count), type, MPI_SUM, everyone);
  }
}

void sum_on_this_machine(std::span<int> counts) {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(everyone, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Allreduce(MPI_IN_PLACE, counts.data(), static_cast<int>(counts.size()), MPI_INT, MPI_SUM,
                machine);
  MPI_Comm_free(&machine);
}

}  // namespace gradus::detail::job
