// What a picture of a snapshot shows: a box for each node, or, in a folded graph, for many.
#pragma once

#include <string>
#include <vector>

#include "inspect/snapshot.hpp"

namespace gradus::detail {

struct Box {
  Id item;                  // the member whose value it shows: the last to be computed
  std::size_t members = 0;  // how many nodes it stands for
  const ScopePath* scope;   // the cluster that it sits in
  bool is_module = false;   // it stands for the whole of a module
  std::vector<Id> inputs;   // boxes; when folded, each only once, and perhaps itself

  std::string title, op, shape;
  std::string value, gradient;                  // in a few words; the gradient may be ""
  std::string value_warning, gradient_warning;  // the worst among the members
};

struct Boxes {
  // Folds no further than it takes to have `most` boxes.
  Boxes(const GraphSnapshot& snapshot, std::size_t most);

  std::vector<Box> all;
  std::vector<Id> box_of;  // by item
  std::string folding;     // how it was folded, in a sentence, or ""
};

const char* kind_name(Kind kind);

}  // namespace gradus::detail
