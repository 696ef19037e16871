// einsum, lowered to diagonals, sums, transpositions and batched matrix products.
#include <gradus/indexing.hpp>
#include <gradus/matmul.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>
#include <map>

#include "ops/broadcast.hpp"
#include "ops/identity.hpp"

namespace gradus {

using namespace detail;

namespace {

// One label for each axis. The axes of an ellipsis are labelled by digits, 0 being the last.
using Labels = std::string;

struct Term {
  Tensor tensor;
  Labels labels;

  [[nodiscard]] Index axis(char label) const { return static_cast<Index>(labels.find(label)); }

  // The tensor with its axes in the order of `order`, which has the same labels.
  [[nodiscard]] Tensor ordered(const Labels& order) const {
    std::vector<Index> axes;
    for (const char label : order) axes.push_back(axis(label));
    return order == labels ? tensor : permute(tensor, axes);
  }
};

bool has(std::string_view labels, char label) { return labels.find(label) != Labels::npos; }

Labels only(Labels labels, const auto& keep) {
  std::erase_if(labels, std::not_fn(keep));
  return labels;
}

Labels read_labels(std::string text, Index ellipsis_rank) {
  const std::size_t dots = text.find("...");
  if (dots != Labels::npos) text.erase(dots, 3);
  for (const char letter : text) {
    const bool is_letter = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
    if (!is_letter)
      fail("subscripts are the letters a-z and A-Z and one \"...\", but there is \"{}\"", text);
  }
  for (Index i = 0; dots != Labels::npos && i < ellipsis_rank; ++i)
    text.insert(dots, 1, static_cast<char>('0' + i));
  return text;
}

class Contraction {
 public:
  Contraction(std::string equation, const std::vector<Tensor>& operands) {
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::string inputs = equation.substr(0, arrow) + ',';
    if (std::cmp_not_equal(std::ranges::count(inputs, ','), operands.size())) {
      fail("\"{}\" has {} operands, but {} were given", equation, std::ranges::count(inputs, ','),
           operands.size());
    }
    Labels all;
    Index ellipsis_rank = 0;
    for (std::size_t start = 0; start < inputs.size(); start = inputs.find(',', start) + 1) {
      const Tensor& tensor = operands[terms_.size()];
      const std::string text = inputs.substr(start, inputs.find(',', start) - start);
      const Index spare = tensor.rank() - std::ssize(read_labels(text, 0));
      terms_.push_back({tensor, read_labels(text, spare)});
      if (std::ssize(terms_.back().labels) != tensor.rank()) {
        fail("the subscripts \"{}\" do not fit the shape {}", text, tensor.shape());
      }
      ellipsis_rank = std::max(ellipsis_rank, spare);
      all += terms_.back().labels;
      note_sizes(terms_.back());
    }
    // Without an arrow, the result has the ellipsis and then the letters that occur once, in order.
    Labels implied =
        only(all, [&](char label) { return label > '9' && std::ranges::count(all, label) == 1; });
    std::ranges::sort(implied);
    output_ = read_labels(arrow == Labels::npos ? "..." + implied : equation.substr(arrow + 2),
                          ellipsis_rank);
    for (const char label : output_) {
      if (has(all, label) && std::ranges::count(output_, label) == 1) continue;
      fail("the result's subscript {} must occur there once, and in an operand, in \"{}\"", label,
           equation);
    }
  }

  Tensor run() {
    DType dtype = boolean;
    for (const Term& term : terms_) dtype = std::max(dtype, term.tensor.dtype());
    for (Term& term : terms_) term = simplified({cast(term.tensor, dtype), term.labels});
    for (std::size_t i = 0; i < terms_.size(); ++i)
      terms_[i] = summed(terms_[i], needed_without(i, i));
    while (terms_.size() > 1) {
      const auto [first, second] = cheapest_pair();
      terms_[first] = product(terms_[first], terms_[second], needed_without(first, second));
      terms_.erase(terms_.begin() + static_cast<Index>(second));
    }
    return alias(terms_.front().ordered(output_));
  }

 private:
  void note_sizes(const Term& term) {
    for (Index axis = 0; axis < std::ssize(term.labels); ++axis) {
      const char label = term.labels[axis];
      const Index size = term.tensor.shape()[axis];
      Index& known = sizes_.try_emplace(label, size).first->second;
      if (known == 1) known = size;
      if (size == term.tensor.shape()[term.axis(label)] && (size == known || size == 1)) continue;
      fail("{} has two different sizes, one of them {} in the shape {}",
           label > '9' ? fmt::format("the subscript {}", label) : "an axis of the ellipsis", size,
           term.tensor.shape());
    }
  }

  // With each label once, and none that only broadcasts.
  [[nodiscard]] Term simplified(Term term) const {
    for (const char label : Labels(term.labels)) {
      while (term.labels.find(label) != term.labels.rfind(label)) {
        const std::size_t last = term.labels.rfind(label);
        term.tensor = diagonal(term.tensor, 0, term.axis(label), last);
        term.labels.erase(last, 1).erase(term.axis(label), 1).push_back(label);
      }
      if (!has(term.labels, label) || term.tensor.shape()[term.axis(label)] == sizes_.at(label))
        continue;
      term.tensor = squeeze(term.tensor, term.axis(label));
      term.labels.erase(term.axis(label), 1);
    }
    return term;
  }

  [[nodiscard]] Labels needed_without(std::size_t first, std::size_t second) const {
    Labels needed = output_;
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (i != first && i != second) needed += terms_[i].labels;
    }
    return needed;
  }

  static Term summed(const Term& term, const Labels& needed) {
    std::vector<Index> axes;
    for (const char label : term.labels) {
      if (!has(needed, label)) axes.push_back(term.axis(label));
    }
    if (axes.empty()) return term;
    return {sum(term.tensor, axes),
            only(term.labels, [&](char label) { return has(needed, label); })};
  }

  [[nodiscard]] Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const char label : labels) shape.push_back(sizes_.at(label));
    return shape;
  }

  [[nodiscard]] std::pair<std::size_t, std::size_t> cheapest_pair() const {
    std::pair<double, std::pair<std::size_t, std::size_t>> best{HUGE_VAL, {0, 1}};
    for (std::size_t j = 1; j < terms_.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const Labels both = terms_[i].labels + terms_[j].labels;
        const Labels needed = needed_without(i, j);
        double elements = 1;
        for (const auto& [label, size] : sizes_) {
          if (has(both, label) && has(needed, label)) elements *= static_cast<double>(size);
        }
        best = std::min(best, {elements, {i, j}});
      }
    }
    return best.second;
  }

  // [batch, rows, inner] times [batch, inner, columns].
  [[nodiscard]] Term product(const Term& a, const Term& b, const Labels& needed) const {
    const Labels batch = only(a.labels, [&](char l) { return has(b.labels, l) && has(needed, l); });
    const Labels inner =
        only(a.labels, [&](char l) { return has(b.labels, l) && !has(needed, l); });
    const Labels rows = only(a.labels, [&](char l) { return !has(b.labels, l); });
    const Labels columns = only(b.labels, [&](char l) { return !has(a.labels, l); });
    const auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
      return reshape(term.ordered(batch + down + across),
                     {shape_of(batch).numel(), shape_of(down).numel(), shape_of(across).numel()});
    };
    const Tensor left = matrices(a, rows, inner);
    const Tensor right = matrices(b, inner, columns);
    const Labels labels = batch + rows + columns;
    return {reshape(inner.empty() ? left * right : matmul(left, right), shape_of(labels)), labels};
  }

  std::vector<Term> terms_;
  Labels output_;
  std::map<char, Index> sizes_;
};

}  // namespace

Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands, Location where) {
  const Call call("einsum", where);
  constexpr std::size_t most_operands = 64;
  if (operands.size() > most_operands)
    fail("takes at most {} operands, not {}", most_operands, operands.size());
  return Contraction(std::string(equation), operands).run();
}

}  // namespace gradus
