// Plans a script: makes its writes safe, packs its jobs, and finds memory for its own buffers.
#include "kernels/cuda/script.hpp"

#include <map>
#include <numeric>

#include "base/scoped.hpp"
#include "kernels/cuda/modules.hpp"

namespace gradus::detail::gpu {
namespace {

constexpr Index arena_alignment = 256;
constexpr Index long_script = Index{1} << 36;  // in multiply-adds: a few milliseconds

// Sends some given buffers through the arena, with a copy at the start or at the end.
class Detours {
 public:
  Detours(Notes& recorded, std::vector<Index>& homes)
      : notes_(recorded), homes_(homes), uses_(recorded.buffers.size()) {
    for (std::size_t job = 0; job < notes_.jobs.size(); ++job) {
      multiply_adds_ += notes_.jobs[job].multiply_adds;
      if (notes_.jobs[job].is_check) after_checks_ = job + 1;
      for (const Touch& touch : notes_.jobs[job].touches)
        uses_[touch.buffer].push_back({job, touch});
    }
  }

  void add() {
    std::vector<Job> first;
    for (std::size_t buffer = 0; buffer < uses_.size(); ++buffer) {
      const Buffer given = notes_.buffers[buffer];
      if (!given.is_given || uses_[buffer].empty()) continue;
      // A new address is cheap to give to a wave, but a library's call must be captured again.
      const bool is_restless =
          !given.is_steady && std::ranges::any_of(uses_[buffer], [&](const Use& use) {
            const Job& job = notes_.jobs[use.job];
            return job.library && (multiply_adds_ < long_script || job.needs_alignment);
          });
      if (!is_restless && (!given.is_precious || can_write_in_place(buffer))) continue;

      // A long script is captured again while its last run goes on, which costs less than a copy.
      if (multiply_adds_ >= long_script && is_written(buffer)) {
        notes_.buffers[buffer] = {given.dtype, given.count, true};
        if (given.is_precious) notes_.kept_apart.push_back(buffer);
        continue;
      }
      const std::size_t outside = notes_.add(given);
      homes_.push_back(static_cast<Index>(buffer));
      notes_.buffers[buffer] = {given.dtype, given.count};
      if (is_written(buffer)) {
        copy(buffer, outside);
      } else {
        copy(outside, buffer);
        first.push_back(std::move(notes_.jobs.back()));
        notes_.jobs.pop_back();
      }
    }
    notes_.jobs.insert(notes_.jobs.begin(), first.begin(), first.end());
    for (Job& job : notes_.jobs) {
      job.is_guarded =
          after_checks_ > 0 && std::ranges::any_of(job.touches, [&](const Touch& touch) {
            return touch.writes && notes_.buffers[touch.buffer].is_precious;
          });
    }
  }

 private:
  [[nodiscard]] bool is_written(std::size_t buffer) const {
    return std::ranges::any_of(uses_[buffer], [](const Use& use) { return use.touch.writes; });
  }

  // Whether by then all checks are made, and the old value is read no more, or only in step.
  [[nodiscard]] bool can_write_in_place(std::size_t buffer) const {
    const std::size_t writer = uses_[buffer].front().job;
    const auto cannot_be_stopped = [&](const Use& use) {
      return use.touch.writes && notes_.jobs[use.job].library;
    };
    if (writer < after_checks_ ||
        (after_checks_ > 0 && std::ranges::any_of(uses_[buffer], cannot_be_stopped)))
      return false;
    const auto old = notes_.buffers[buffer].replaces;
    return !old || std::ranges::all_of(uses_[*old], [&](const Use& use) {
      const Touch& written = uses_[buffer].front().touch;
      const bool is_in_step = notes_.jobs[writer].is_elementwise && use.touch.element != 0 &&
                              written.element != 0 && use.touch.begin == written.begin;
      return use.job < writer || (use.job == writer && is_in_step);
    });
  }

  void copy(std::size_t from, std::size_t to) {
    const Buffer& buffer = notes_.buffers[from];
    const Layout layout(buffer.dtype, std::array{buffer.count}, cuda);
    notes_.label = fmt::format("{:<18} copy", fmt::format("{} [{}]", buffer.dtype, buffer.count));
    accelerator().copy(layout.at(ScriptAddress{from}.pointer()),
                       layout.at(ScriptAddress{to}.pointer()));
  }

  Notes& notes_;
  std::vector<Index>& homes_;
  std::vector<std::vector<Use>> uses_;  // by buffer
  std::size_t after_checks_ = 0;
  Index multiply_adds_ = 0;
};

// A buffer takes the place of one that no later pass uses.
void plan_arena(PlannedScript& script) {
  const std::vector<Buffer>& buffers = script.notes.buffers;
  std::map<std::size_t, const Pass*> last_pass;
  const auto for_each_own = [&](const Pass& pass, auto action) {
    for (const Job* job : pass.jobs) {
      for (const Touch& touch : job->touches) {
        if (!buffers[touch.buffer].is_given) action(touch.buffer);
      }
    }
  };
  for (const Pass& pass : script.passes)
    for_each_own(pass, [&](std::size_t buffer) { last_pass[buffer] = &pass; });

  std::multimap<Index, Index> free;    // from size to offset
  std::map<std::size_t, Index> sizes;  // of the buffers that are alive
  const auto allocate = [&](std::size_t buffer) {
    if (sizes.contains(buffer)) return;
    const Index bytes =
        round_up(buffers[buffer].count * size_of(buffers[buffer].dtype), arena_alignment);
    const auto fit = free.lower_bound(bytes);
    const bool fits = fit != free.end() && fit->first <= 2 * bytes;
    sizes[buffer] = fits ? fit->first : bytes;
    script.homes[buffer] =
        fits ? fit->second : std::exchange(script.arena_bytes, script.arena_bytes + bytes);
    if (fits) free.erase(fit);
  };
  for (const Upload& upload : script.notes.uploads) allocate(upload.to);
  for (const Pass& pass : script.passes) {
    for_each_own(pass, allocate);
    for_each_own(pass, [&](std::size_t buffer) {
      if (last_pass[buffer] != &pass || !sizes.contains(buffer)) return;
      free.emplace(sizes.extract(buffer).mapped(), script.homes[buffer]);
    });
  }
}

}  // namespace

PlannedScript::PlannedScript(Notes recorded)
    : notes(std::move(recorded)), homes(notes.buffers.size()) {
  std::iota(homes.begin(), homes.end(), 0);
  {
    const Scoped recording(gpu::notes, &notes);
    Detours(notes, homes).add();
  }
  std::vector<std::pair<Pass*, std::string>> sources;
  for (const Stage& stage : make_stages(notes.jobs, notes.buffers)) {
    if (!stage.wave.chains.empty()) {
      Pass& pass = passes.emplace_back();
      pass.words = stage.wave.words();
      pass.blocks = stage.wave.blocks();
      for (const auto& chain : stage.wave.chains)
        pass.jobs.insert(pass.jobs.end(), chain.begin(), chain.end());
      sources.emplace_back(&pass, stage.wave.source());
    }
    for (const Job* call : stage.calls) {
      passes.emplace_back().words = call->words;
      passes.back().jobs = {call};
    }
  }
  parallel_for(std::ssize(sources), 1, max_elements, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) sources[i].first->kernel = kernel_of(sources[i].second);
  });
  plan_arena(*this);
}

std::string PlannedScript::describe(bool with_times) const {
  std::string text =
      fmt::format("on cuda: {} jobs in a graph of {} launches, with an arena of {} bytes",
                  notes.jobs.size(), passes.size(), arena_bytes);
  for (const Pass& pass : passes) {
    text += pass.kernel != nullptr ? fmt::format("\none kernel of {} blocks", pass.blocks)
                                   : "\na library's call";
    if (with_times) {
      text += fmt::format(
          ", {:.2f} us",
          pass.microseconds / static_cast<double>(std::max<std::int64_t>(profiled_runs, 1)));
    }
    text += ':';
    for (const Job* job : pass.jobs) text += "\n  " + job->label;
  }
  return text;
}

bool PlannedScript::may_overwrite(std::size_t buffer) const {
  return std::ranges::count(notes.kept_apart, buffer) == 0;
}

void PlannedScript::forget_times() const {
  profiled_runs = 0;
  for (const Pass& pass : passes) pass.microseconds = 0;
}

std::unique_ptr<Script> Gpu::record(std::vector<Buffer> buffers,
                                    const std::function<void(ScriptLabel&)>& body) {
  Notes recorded;
  for (const Buffer& buffer : buffers) recorded.add(buffer);
  {
    const Scoped recording(notes, &recorded);
    body(recorded.label);
  }
  return std::make_unique<PlannedScript>(std::move(recorded));
}

}  // namespace gradus::detail::gpu
