// The public guards that change a thread's modes.
#include "graph/modes.hpp"

#include <array>
#include <mutex>
#include <set>

#include "graph/interceptor.hpp"

namespace gradus {
namespace detail {

constinit thread_local Modes modes;

namespace {

const ScopePath* shared_path(const ScopePath* parent, std::string_view name) {
  // Never destroyed, because nodes that outlive main still point at their paths.
  static auto& paths = *new std::set<ScopePath>;
  static std::mutex lock;
  const std::lock_guard guard(lock);
  return &*paths.insert({parent, std::string(name)}).first;
}

// A model asks for the same few paths at every step, so each thread remembers the latest.
const ScopePath* find_path(const ScopePath* parent, std::string_view name) {
  static constinit thread_local std::array<const ScopePath*, 31> recent{};
  auto hash = reinterpret_cast<std::uintptr_t>(parent);
  for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
  const ScopePath*& path = recent[hash % recent.size()];
  if (path == nullptr || path->parent != parent || path->name != name) {
    path = shared_path(parent, name);
  }
  return path;
}

}  // namespace
}  // namespace detail

using detail::modes;

NoGrad::NoGrad() : was_tracking_(std::exchange(modes.tracking, false)) {}
NoGrad::~NoGrad() { modes.tracking = was_tracking_; }

bool is_grad_enabled() { return modes.tracking; }

bool extend::Flag::get() const {
  return modes.interceptor != nullptr ? modes.interceptor->flag(value_) : *value_;
}

void extend::Flag::set(bool value) const {
  (modes.interceptor != nullptr ? modes.interceptor->flag(value_) : *value_) = value;
}

extend::Scope::Scope(std::string_view name) : outer_(modes.scope) {
  if (!name.empty()) modes.scope = detail::find_path(outer_, name);
}
extend::Scope::~Scope() { modes.scope = outer_; }

}  // namespace gradus
