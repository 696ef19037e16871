// One consistent record of a graph and of its backward sweep. Every view is drawn from it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "graph/modes.hpp"
#include "graph/op.hpp"

namespace gradus::detail {

// A node's position in a GraphSnapshot.
using Id = std::uint32_t;

enum class Kind : std::uint8_t { parameter, buffer, input, number, op, output };

struct Item {
  // Why `value` is undefined.
  [[nodiscard]] const char* absence() const { return changed ? "changed since" : "released"; }

  const Node* node;  // for what never changes: the op, the shape, the line and the module
  Kind kind;
  std::string label;       // the user's name for it, or ""
  std::vector<Id> inputs;  // the operands, in order
  Tensor value;            // as the graph read it
  bool changed = false;    // it, or a leaf that would be needed to recompute it, has been written
  Tensor gradient;         // of the root, if it is known
  bool gradient_is_stored = false;  // it could not be recomputed, and is what .grad() holds
};

// One contribution to a gradient, as it arrives.
struct Arrival {
  Id step;              // the item whose backward rule gave it
  std::size_t operand;  // of that item
  Id target;            // the same, as an item
  const Tensor& term;
  const Tensor& total;
};

struct GraphSnapshot {
  enum class Sweeping : std::uint8_t { if_one_element, always };
  using Listener = std::function<void(const Arrival&)>;

  // A listener makes the sweep write each term out at the full size of its target, even that of a
  // single element.
  GraphSnapshot(const Tensor& y, Sweeping sweeping, const Listener& listener = {});

  [[nodiscard]] const Item& root() const { return items.back(); }

  // Runs the op of `item` again, on its operands among `values`.
  static Tensor rerun(const Item& item, const std::vector<Tensor>& values);

  Tensor result;            // keeps the nodes alive
  std::vector<Item> items;  // each after its inputs
  std::vector<Id> steps;    // in the order of the sweep, if it had a listener
  std::string obstacle;     // why the sweep is incomplete, if it is
};

// The op's name, or for a leaf "variable", "buffer" or "constant".
std::string op_name(const Item& item);

// The module's path, such as "encoder.0".
std::string path_of(const ScopePath* scope);

}  // namespace gradus::detail
