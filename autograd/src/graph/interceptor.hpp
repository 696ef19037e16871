// The hook that takes over a thread's ops.
#pragma once

#include <gradus/tree.hpp>

#include "graph/modes.hpp"
#include "graph/op.hpp"

namespace gradus::detail {

// Set as `modes.interceptor`, it sees all that a thread does to tensors. By default it passes each
// thing on, to the interceptor that was set when it was made.
class Interceptor {
 public:
  virtual Tensor apply(const Op& op, Inputs inputs, Attributes attributes);

  // The node that ops read in place of this one.
  virtual Node& stand_in(Node& node) { return outer_ != nullptr ? outer_->stand_in(node) : node; }

  // The same, for a value that is about to leave the graph, as by item().
  virtual Node& to_read(Node& node) { return outer_ != nullptr ? outer_->to_read(node) : node; }

  // The node whose value or gradient is to be written in place of this variable's or buffer's.
  virtual Node& to_write(Node& leaf) { return outer_ != nullptr ? outer_->to_write(leaf) : leaf; }

  // `leaf`, which came from to_write, has taken the value of `source`.
  virtual void wrote(Node& leaf, Node& source) {
    if (outer_ != nullptr) outer_->wrote(leaf, source);
  }

  // Where the value of an extend::Flag is to be read or written.
  virtual bool& flag(const std::shared_ptr<bool>& value) {
    return outer_ != nullptr ? outer_->flag(value) : *value;
  }

  // Runs one of a custom op's functions, which may read raw values, and may be kept for later.
  virtual TensorList call(const ListFunction& function, const TensorList& inputs);

  // Whether a function that runs under it would do the same if it ran again later, without it.
  [[nodiscard]] virtual bool is_repeatable() const { return false; }

 protected:
  ~Interceptor() = default;

  // Passes the op on, with the stand-in of each input.
  Tensor apply_to_stand_ins(const Op& op, Inputs inputs, Attributes attributes);

  Interceptor* outer_ = modes.interceptor;
};

// What to_read throws for a value that cannot leave the graph.
class RefusedRead : public Error {
 public:
  using Error::Error;
};

// Throws that, with the message "name: cannot read the value of NODE, which `why`".
[[noreturn]] void refuse_read(const Node& node, const char* why);

// A number that no other interceptor has, with which to mark nodes as its own.
std::uint64_t new_mark();

inline Node& stand_in(Node& node) {
  return modes.interceptor != nullptr ? modes.interceptor->stand_in(node) : node;
}

inline Node& to_read(Node& node) {
  ++modes.raw_reads;
  return modes.interceptor != nullptr ? modes.interceptor->to_read(node) : node;
}

inline Node& to_write(Node& leaf) {
  return modes.interceptor != nullptr ? modes.interceptor->to_write(leaf) : leaf;
}

// Calls back into a user's function.
TensorList call_user(const ListFunction& function, const TensorList& inputs);

}  // namespace gradus::detail
