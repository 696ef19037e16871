// A snapshot put into words. The text and the page both tell this.
#pragma once

#include <gradus/explain.hpp>
#include <map>
#include <string>
#include <vector>

#include "inspect/snapshot.hpp"
#include "inspect/summary.hpp"

namespace gradus::detail {

// All that is told of a tensor. Its size has a bound, so one can be kept for every term.
struct Glimpse {
  static constexpr Index most_cells_a_side = 16;

  explicit Glimpse(const Tensor& t);

  Summary summary;
  std::string words;  // as by in_words
  // The tensor as a matrix whose rows are its last axis, or the top left corner of that.
  std::vector<double> cells;
  Index rows, columns;
  bool is_corner;
};

// One contribution to an operand's gradient.
struct Term {
  std::size_t operand;
  Glimpse term, total;
  std::string before;  // the total until then, in words; "" for the first to arrive
};

struct TermText {
  std::string target;   // dL/dw
  std::string symbols;  // dL/dz · x
  std::string numbers;  // 0.42 · 2, or for large tensors their shapes; may be ""
  std::string result;   // 0.84
  std::string note;     // what happens to the shapes, or ""
  std::string meeting;  // where paths meet: 0.5 + 0.84 = 1.34; else ""
};

struct CheckText {
  Id id;
  std::string gradient;
  std::string difference;  // such as "finite difference 0.84"
  bool agrees = true;
};

struct Story {
  Story(const Tensor& y, ExplainOptions chosen);

  [[nodiscard]] std::string derivative(Id id) const;  // dL/dw
  [[nodiscard]] std::string definition(Id id) const;  // w · x, or "" for a leaf
  [[nodiscard]] TermText tell(Id step, const Term& term) const;

  // The lines of the file that `where` is in; none if it cannot be read or is not to be shown.
  [[nodiscard]] const std::vector<std::string>& source(Location where) const;

  std::vector<std::vector<Term>> terms;  // by item; it is filled while the snapshot is taken
  GraphSnapshot snapshot;
  ExplainOptions options;
  std::vector<std::string> names;   // by item
  std::vector<std::string> values;  // by item, in a few words
  std::vector<CheckText> checks;    // by variable

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> files_;
};

// Each variable's gradient, beside a finite difference through the same graph.
std::vector<CheckText> check_variables(const GraphSnapshot& snapshot);

// A tensor's values if they are few, and else its shape and statistics.
std::string in_words(const Tensor& t);

}  // namespace gradus::detail
