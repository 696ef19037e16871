// Writes a job's code, and keeps track of the arguments that it takes and the memory that it
// touches.
//
// In eager code, sizes are arguments, so that one kernel serves every shape. In a script they are
// constants, which the compiler folds.
#pragma once

#include "kernels/cuda/queue.hpp"

namespace gradus::detail::gpu {

// The C++ name of the element type.
const char* type_name(DType dtype);

// `code`, of the type of `from`, in that of `to`.
std::string converted(std::string code, DType from, DType to);

// Which part of an array the job's element `i` uses.
enum class Reach : std::uint8_t {
  anywhere,
  same_row,      // along the first axis of both
  same_element,  // after broadcasting
};

class Writer {
 public:
  // For a job with an element `i` for each place in `shape`.
  explicit Writer(Sizes shape);

  std::string number(Index value);
  std::string word(Word word);

  // How far the element at row-major `position` of these axes is from the first.
  std::string offset(Sizes sizes, Sizes strides, std::string_view position);

  // The element that lies `offset` after the view's first.
  std::string element_at(const View& view, std::string_view offset, Reach reach,
                         bool writes = false);

  // The element at row-major `position`.
  std::string element(const View& view, std::string_view position, Reach reach,
                      bool writes = false);

  // Element `i` of an input, broadcast to the job's shape, and of a result.
  std::string input(const View& view) { return at_i(view, false); }
  std::string output(const View& view) { return at_i(view, true); }

  // Takes whole rows for each block, if that makes no more work than `limit` of it at `cost` an
  // element.
  bool share_by_rows(Index cost, Index limit);

  void submit(const char* header, std::string code);

  // Its words are the addresses of the inputs, and then of the results.
  static void call_library(Job job, std::initializer_list<const View*> inputs,
                           std::initializer_list<const View*> results);

  Job job;

 private:
  std::string at_i(const View& view, bool writes);
  std::string address(const View& view, Reach reach, bool writes);

  Sizes shape_;
};

}  // namespace gradus::detail::gpu
