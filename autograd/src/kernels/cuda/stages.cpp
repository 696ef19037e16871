// Each job goes into the earliest stage in which its inputs are there. It can share a wave with a
// job that it depends on if each block needs only what that same block did. So a batch passes
// through the layers of a small network in one kernel, and an update follows its gradient tile by
// tile.
#include "kernels/cuda/stages.hpp"

#include <map>
#include <numeric>

namespace gradus::detail::gpu {
namespace {

// A kernel takes 4 kB of arguments at no extra cost, and a long one is slow to compile.
constexpr std::size_t most_wave_words = 500;
constexpr std::size_t most_wave_jobs = 128;

constexpr Index most_adopted_span = 16 * block_threads;

struct Uses {
  std::vector<Use> reads, writes;
};

bool overlap(const Touch& a, const Touch& b) {
  if (a.begin >= b.end || b.begin >= a.end) return false;
  if (a.row_pitch == 0 || a.row_pitch != b.row_pitch) return true;
  // Different columns of one matrix lie between each other.
  const Index shift = ((b.begin - a.begin) % a.row_pitch + a.row_pitch) % a.row_pitch;
  return shift < a.row || shift + b.row > a.row_pitch;
}

// Block b touches only `bytes` from `first + b * bytes` on; or, with `width`, its rectangle there.
struct Footprint {
  Index first, bytes, width = 0, columns = 0;

  bool operator==(const Footprint&) const = default;
};

std::optional<Footprint> footprint_of(const Partition& part, const Touch& touch) {
  if (touch.element != 0) {
    return Footprint{touch.begin, part.span * touch.element, part.width,
                     part.width == 0 ? 0 : part.columns};
  }
  if (touch.pitch == 0 || !part.is_by_rows()) return std::nullopt;
  return Footprint{touch.begin - touch.begin % touch.pitch, part.span / part.columns * touch.pitch};
}

// The blocks of `other`, on the elements of `own`.
Partition adopted(Partition own, const Partition& other) {
  if (other.count() == own.count() && other.width != 0) return own.rows == other.rows ? other : own;
  Index span = own.span;
  if (other.blocks() == 1) {
    span = own.count();
  } else if (other.count() == own.count()) {
    span = other.span;
  } else if (other.rows == own.rows && other.is_by_rows()) {
    span = other.span / other.columns * own.columns;
  }
  if (span <= most_adopted_span) own.span = span;
  return own;
}

class Packer {
 public:
  Packer(std::span<Job> jobs, std::span<const Buffer> buffers)
      : jobs_(jobs),
        buffers_(buffers),
        uses_(buffers.size()),
        stage_of_(jobs.size()),
        leaders_(jobs.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (std::size_t job = 0; job < jobs.size(); ++job) place(job);
  }

  std::vector<Stage> stages() {
    std::vector<Stage> all(loads_.size());
    std::map<std::size_t, std::size_t> chain_of;
    for (std::size_t job = 0; job < jobs_.size(); ++job) {
      Stage& stage = all[stage_of_[job]];
      if (jobs_[job].library) {
        stage.calls.push_back(&jobs_[job]);
        continue;
      }
      const auto [chain, is_new] = chain_of.try_emplace(leader(job), stage.wave.chains.size());
      if (is_new) stage.wave.chains.emplace_back();
      stage.wave.chains[chain->second].push_back(&jobs_[job]);
    }
    return all;
  }

 private:
  struct Conflict {
    Use earlier;
    Touch own;
  };
  struct Load {
    std::size_t words = 0, jobs = 0;
  };

  Uses& uses_of(const Touch& touch) {
    return uses_[buffers_[touch.buffer].replaces.value_or(touch.buffer)];
  }

  std::size_t leader(std::size_t job) {
    while (leaders_[job] != job) job = leaders_[job] = leaders_[leaders_[job]];
    return job;
  }

  std::vector<Conflict> conflicts_of(const Job& job) {
    std::vector<Conflict> conflicts;
    for (const Touch& own : job.touches) {
      const Uses& uses = uses_of(own);
      const auto add = [&](const std::vector<Use>& earlier) {
        for (const Use& use : earlier) {
          if (overlap(own, use.touch)) conflicts.push_back({use, own});
        }
      };
      add(uses.writes);
      if (own.writes) add(uses.reads);
    }
    return conflicts;
  }

  [[nodiscard]] bool can_follow(const Partition& own, std::span<const Conflict> conflicts) const {
    return std::ranges::all_of(conflicts, [&](const Conflict& conflict) {
      const Partition& other = jobs_[conflict.earlier.job].partition;
      const auto footprint = footprint_of(own, conflict.own);
      return own.blocks() == other.blocks() &&
             (own.blocks() == 1 ||
              (footprint && footprint == footprint_of(other, conflict.earlier.touch)));
    });
  }

  bool try_to_chain(std::size_t position, std::span<const Conflict> conflicts) {
    Job& job = jobs_[position];
    const Partition& first = jobs_[conflicts.front().earlier.job].partition;
    const Partition wanted = job.is_elementwise ? adopted(job.partition, first) : job.partition;
    if (!can_follow(wanted, conflicts)) return false;
    job.partition = wanted;
    for (const Conflict& conflict : conflicts) leaders_[leader(conflict.earlier.job)] = position;
    return true;
  }

  bool has_room(std::size_t stage, const Job& job) {
    loads_.resize(std::max(loads_.size(), stage + 1));
    const Load& load = loads_[stage];
    return job.library || load.jobs == 0 ||
           (load.words + job.words.size() <= most_wave_words && load.jobs < most_wave_jobs);
  }

  void place(std::size_t position) {
    const Job& job = jobs_[position];
    std::vector<Conflict> conflicts = conflicts_of(job);
    std::size_t stage = job.is_guarded ? after_checks_ : 0;
    for (const Conflict& conflict : conflicts) {
      const std::size_t other = conflict.earlier.job;
      stage = std::max(stage, stage_of_[other] + (jobs_[other].library && !job.library ? 1 : 0));
    }
    std::erase_if(conflicts, [&](const Conflict& each) {
      return job.library || stage_of_[each.earlier.job] < stage;
    });
    if (!conflicts.empty() && !(has_room(stage, job) && try_to_chain(position, conflicts))) ++stage;
    while (!has_room(stage, job)) ++stage;

    stage_of_[position] = stage;
    if (!job.library)
      loads_[stage] = {loads_[stage].words + job.words.size(), loads_[stage].jobs + 1};
    if (job.is_check) after_checks_ = std::max(after_checks_, stage + 1);
    for (const Touch& touch : job.touches)
      (touch.writes ? uses_of(touch).writes : uses_of(touch).reads).push_back({position, touch});
  }

  std::span<Job> jobs_;
  std::span<const Buffer> buffers_;
  std::vector<Uses> uses_;  // by buffer
  std::vector<std::size_t> stage_of_, leaders_;
  std::vector<Load> loads_;  // by stage
  std::size_t after_checks_ = 0;
};

}  // namespace

std::vector<Stage> make_stages(std::span<Job> jobs, std::span<const Buffer> buffers) {
  return Packer(jobs, buffers).stages();
}

}  // namespace gradus::detail::gpu
