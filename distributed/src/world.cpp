// Joining a job, and the calls that are a single collective.
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <gradus/distributed.hpp>
#include <gradus/extend.hpp>
#include <gradus/random_state.hpp>

#include "collectives.hpp"
#include "job.hpp"

namespace gradus {

namespace job = detail::job;

namespace {

// Whether this process may run on each core of the machine, as 0 or 1.
std::vector<int> allowed_cores() {
#ifdef __linux__
  std::vector<int> allowed(CPU_SETSIZE, 1);
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0) return allowed;
  for (int core = 0; core < CPU_SETSIZE; ++core) allowed[core] = CPU_ISSET(core, &set) ? 1 : 0;
  return allowed;
#else
  return {1};
#endif
}

// A core that n ranks may run on counts 1 / n for each, however the launcher has bound them.
void share_cores() {
  const std::vector<int> own = allowed_cores();
  std::vector<int> claims = own;
  job::sum_on_this_machine(claims);
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return;
  double share = 0;
  for (std::size_t core = 0; core < own.size(); ++core)
    share += own[core] != 0 ? 1.0 / claims[core] : 0;
  const double threads =
      get_num_threads() * share / static_cast<double>(std::ranges::count(own, 1));
  set_num_threads(std::max(1, static_cast<int>(threads + 1e-6)));
}

}  // namespace

World::World(Location where) : exceptions_at_start_(std::uncaught_exceptions()) {
  const extend::Call call("World", where);
  job::set_failed(false);
  if (!job::join() || size() == 1) return;
  share_cores();
  extend::set_random_lane(rank());
  detail::shared_turn();
}

// Ending the job here would come before any handler could print the exception.
World::~World() { job::set_failed(std::uncaught_exceptions() > exceptions_at_start_); }

int World::rank() const { return job::rank(); }
int World::size() const { return job::size(); }

Tensor World::broadcast(const Tensor& t, Location where) const {
  const extend::Call call("broadcast", where);
  return detail::from_first_rank(t, "broadcasts " + detail::form_of(t));
}

void World::broadcast(const nn::Module& model, Location where) const {
  const extend::Call call("broadcast", where);
  if (size() == 1) return;
  std::vector<nn::NamedTensor> leaves = model.named_parameters();
  std::ranges::copy(model.named_buffers(), std::back_inserter(leaves));
  require_same("broadcasts a model" + detail::forms_of(leaves));
  for (const auto& [name, leaf] : leaves) leaf.assign(broadcast(leaf));
}

Tensor World::sum(const Tensor& t, Location where) const {
  const extend::Call call("sum", where);
  return detail::summed_over_ranks(t, "sums " + detail::form_of(t));
}

Tensor World::mean(const Tensor& t, Location where) const {
  const extend::Call call("mean", where);
  return sum(t) / size();
}

void World::require_same(std::string_view text, Location where) const {
  const extend::Call call("require_same", where);
  detail::from_first_rank(Tensor(0.0), std::string(text));
}

void World::barrier(Location where) const {
  const extend::Call call("barrier", where);
  require_same("waits at a barrier");
}

}  // namespace gradus
