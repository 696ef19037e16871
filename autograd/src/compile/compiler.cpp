// A compiled function: its cache of plans, and when to record again.
#include <chrono>
#include <gradus/compile.hpp>
#include <gradus/runtime.hpp>
#include <list>

#include "compile/describe.hpp"
#include "compile/guard.hpp"
#include "compile/replay.hpp"
#include "graph/modes.hpp"
#include "trace/recorder.hpp"

namespace gradus::detail {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t most_plans = 32;
constexpr std::int64_t recheck_share = 50;  // replaying takes this many times as long as rechecking

}  // namespace

// One recording, with its plan.
struct Recording {
  Key key;
  Program recorded;
  std::shared_ptr<const void> form;
  std::unique_ptr<Plan> plan;  // null if the function itself must run

  // Under the compiler's lock:
  std::vector<std::unique_ptr<CallFrame>> idle_frames;
  std::int64_t calls = 0;
  std::int64_t next_check = 2;
};

class Compiler {
 public:
  Compiler(CompileOptions options, Location where) : options_(options), where_(where) {}

  std::shared_ptr<const void> call(const Invocation& invocation,
                                   std::pmr::vector<Tensor>& results) {
    if (modes.interceptor != nullptr || modes.in_transform) return nullptr;
    const Call call("compile", where_);
    Key key = key_of(invocation);
    pool::Vector<Node*> leaves;
    std::unique_lock guard(lock_);
    std::shared_ptr<Recording> entry = find(key, invocation, leaves);
    if (entry == nullptr) {
      guard.unlock();
      entry = make_entry(std::move(key), invocation);
      find_leaves(entry->recorded, invocation.tensors, leaves);
      guard.lock();
      if (entries_.size() == most_plans) entries_.pop_back();
      entries_.push_front(entry);
    }
    if (entry->plan == nullptr || has_repeats(entry->recorded, leaves)) return nullptr;

    const bool is_due = options_.recheck_every ? *options_.recheck_every > 0 && entry->calls > 0 &&
                                                     entry->calls % *options_.recheck_every == 0
                                               : entry->calls + 1 == entry->next_check;
    const std::int64_t calls = ++entry->calls;
    std::unique_ptr<CallFrame> frame;
    if (!entry->idle_frames.empty()) {
      frame = std::move(entry->idle_frames.back());
      entry->idle_frames.pop_back();
    }
    if (is_due) entry->next_check = 2 * calls;
    const bool is_profiling = is_profiling_;
    guard.unlock();

    if (frame == nullptr) frame = std::make_unique<CallFrame>(*entry->plan);
    bool is_done = false;
    const auto replay = [&] {
      is_done = replay_or_explain(*frame, invocation, leaves, results, is_profiling);
    };
    const std::int64_t period = is_due ? recheck(entry, invocation, replay) : (replay(), 0);
    guard.lock();
    if (is_due) entry->next_check = entry->calls + std::min(calls, period);
    entry->idle_frames.push_back(std::move(frame));
    return is_done ? entry->form : nullptr;
  }

  std::string describe(PlanView view) {
    const Call call("compile", where_);
    const std::lock_guard guard(lock_);
    if (entries_.empty()) fail("there is no plan until the function has been called");
    const Plan* plan = entries_.front()->plan.get();
    if (plan == nullptr) {
      fail(
          "the latest call has no plan: it simply ran the function, which joins a graph outside "
          "itself, meets a hook or a seed, or waits for the GPU. For inference, call it under "
          "NoGrad");
    }
    return view == PlanView::dot ? plan_dot(*plan) : plan_text(*plan, view == PlanView::profile);
  }

  void set_profiling(bool on) {
    const std::lock_guard guard(lock_);
    is_profiling_ = on;
    for (const auto& entry : entries_) {
      if (!on || entry->plan == nullptr) continue;
      entry->plan->profiled_calls = 0;
      for (auto& time : entry->plan->nanoseconds) time = 0;
      if (entry->plan->script != nullptr) entry->plan->script->forget_times();
    }
  }

 private:
  static Program record_call(const Invocation& invocation,
                             std::shared_ptr<const void>* form = nullptr) {
    const auto run = [&](const TensorList& tensors) {
      Results results = invocation.run(invocation.context, tensors);
      if (form != nullptr) *form = std::move(results.form);
      return std::move(results.tensors);
    };
    return record(run, invocation.tensors);
  }

  static std::shared_ptr<Recording> make_entry(Key key, const Invocation& invocation) {
    auto entry = std::make_shared<Recording>();
    entry->key = std::move(key);
    entry->recorded = record_call(invocation, &entry->form);
    if (!entry->recorded.needs_graph)
      entry->plan = std::make_unique<Plan>(entry->recorded, get_num_threads());
    return entry;
  }

  // The most recently used comes first.
  std::shared_ptr<Recording> find(const Key& key, const Invocation& invocation,
                                  pool::Vector<Node*>& leaves) {
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      if ((*entry)->key != key || !find_leaves((*entry)->recorded, invocation.tensors, leaves))
        continue;
      entries_.splice(entries_.begin(), entries_, entry);
      return entries_.front();
    }
    return nullptr;
  }

  // A kernel knows neither the user's line nor the rows of other threads. Recording meets the same
  // fault, and reports it as eager code would.
  static bool replay_or_explain(CallFrame& frame, const Invocation& invocation,
                                std::span<Node* const> leaves, std::pmr::vector<Tensor>& results,
                                bool is_profiling) {
    try {
      return frame.replay(invocation.tensors, leaves, results, is_profiling);
    } catch (const Error&) {
      record_call(invocation);
      throw;
    }
  }

  // Records again before the replay, and returns after how many calls that can be afforded again.
  template <class Replay>
  std::int64_t recheck(const std::shared_ptr<Recording>& entry, const Invocation& invocation,
                       Replay replay) {
    const auto start = Clock::now();
    const auto difference = first_difference(entry->recorded, record_call(invocation));
    // If another thread has added a first gradient meanwhile, the two are not alike by right.
    if (pool::Vector<Node*> leaves;
        difference && find_leaves(entry->recorded, invocation.tensors, leaves)) {
      const std::lock_guard guard(lock_);
      entries_.remove(entry);
      fail(
          "the function no longer does what was recorded, from {} on: a C++ value or a tensor "
          "handle that it captures has changed, and earlier calls may have used the old one. Pass "
          "what changes as an argument",
          detail::describe(*difference));
    }
    const auto checked = Clock::now();
    replay();
    return 1 +
           recheck_share * (checked - start) / std::max(Clock::now() - checked, Clock::duration(1));
  }

  CompileOptions options_;
  Location where_;
  std::mutex lock_;
  std::list<std::shared_ptr<Recording>> entries_;
  bool is_profiling_ = false;
};

std::shared_ptr<Compiler> make_compiler(CompileOptions options, Location where) {
  const Call call("compile", where);
  if (options.recheck_every.value_or(0) < 0)
    fail("recheck_every cannot be {}", options.recheck_every.value_or(0));
  return std::make_shared<Compiler>(options, where);
}

std::shared_ptr<const void> call_compiled(Compiler& compiler, const Invocation& invocation,
                                          std::pmr::vector<Tensor>& results) {
  return compiler.call(invocation, results);
}

std::string describe_plan(Compiler& compiler, PlanView view) { return compiler.describe(view); }

void set_profiling(Compiler& compiler, bool on) { compiler.set_profiling(on); }

}  // namespace gradus::detail
