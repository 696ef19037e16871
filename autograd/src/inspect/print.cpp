// Tensors as text, in NumPy's layout.
#include <cmath>
#include <gradus/print.hpp>
#include <gradus/rearrange.hpp>
#include <ostream>

#include "base/scoped.hpp"
#include "graph/apply.hpp"
#include "inspect/number_text.hpp"

namespace gradus {

using namespace detail;

namespace {

constexpr Index most_in_full = 1000;  // a larger tensor shows only the ends of each axis
constexpr Index at_each_end = 3;
constexpr std::size_t line_width = 75;

class Printer {
 public:
  Printer(const Tensor& t, std::string_view number_format)
      : shape_(t.shape()), shown_(detach(t)), summarised_(t.numel() > most_in_full) {
    for (int axis = 0; axis < shape_.rank(); ++axis) {
      if (!is_cut(axis)) continue;
      shown_ = cat(
          {slice(shown_, axis, 0, at_each_end), slice(shown_, axis, -at_each_end, shape_[axis])},
          axis);
    }
    words_ = aligned_numbers(shown_, number_format);
  }

  std::string print() && {
    if (shape_.rank() == 0) return words_.front();
    if (words_.empty()) return "[]";
    print_axis(0);
    return std::move(text_);
  }

 private:
  [[nodiscard]] bool is_cut(int axis) const {
    return summarised_ && shape_[axis] > 2 * at_each_end;
  }

  void break_line(int blank_lines, int indent) {
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_.append(blank_lines + 1, '\n');
    line_start_ = text_.size();
    text_.append(indent, ' ');
  }

  void print_axis(int axis) {
    const int below = shape_.rank() - 1 - axis;
    const Index count = shown_.shape()[axis] + (is_cut(axis) ? 1 : 0);
    text_ += '[';
    for (Index i = 0; i < count; ++i) {
      const bool is_gap = is_cut(axis) && i == at_each_end;
      if (below > 0 && i > 0) break_line(below - 1, axis + 1);
      if (below > 0 && !is_gap) {
        print_axis(axis + 1);
        continue;
      }
      const std::string word = is_gap ? "..." : words_[next_word_++];
      if (below == 0 && i > 0) {
        text_ += ' ';
        const std::size_t width = text_.size() - line_start_ + word.size() + shape_.rank();
        if (width > line_width) break_line(0, axis + 1);
      }
      text_ += word;
    }
    text_ += ']';
  }

  Shape shape_;
  Tensor shown_;
  bool summarised_;
  std::vector<std::string> words_;
  std::size_t next_word_ = 0;
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace

std::string to_string(const Tensor& t, std::string_view number_format) {
  if (!t.defined()) return "undefined";
  // Printing is no reason to hold a custom op's backward rule opaque.
  const Scoped reads(modes.raw_reads, 0);
  return Printer(t, number_format).print();
}

std::ostream& detail::write_text(std::ostream& stream, std::string_view text) {
  return stream << text;
}

std::ostream& operator<<(std::ostream& stream, const Tensor& t) { return stream << to_string(t); }

std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
  return stream << to_string(shape);
}

}  // namespace gradus
