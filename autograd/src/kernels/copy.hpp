// Moving elements between layouts and dtypes.
#pragma once

#include "base/storage.hpp"
#include "base/view.hpp"

namespace gradus::detail::kernels {

// An array, broadcast to a shape and seen as one row-major sequence of elements.
class Sequence {
 public:
  Sequence() = default;
  Sequence(const View& view, Sizes shape);

  // Elements come in runs that are evenly spaced in memory.
  [[nodiscard]] Index run_length() const { return sizes_[0]; }
  [[nodiscard]] Index run_stride() const { return strides_[0]; }
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] Index offset(Index position) const;  // in bytes
  [[nodiscard]] std::byte* address(Index position) const { return data_ + offset(position); }

  // The same arrangement of elements, elsewhere.
  [[nodiscard]] Sequence at(std::byte* data) const {
    Sequence moved = *this;
    moved.data_ = data;
    return moved;
  }

  // Copies `count` elements, from `start` on, to or from dense memory of any dtype.
  void read(Index start, Index count, std::byte* dense, DType dense_dtype) const;
  void write(Index start, Index count, const std::byte* dense, DType dense_dtype) const;

 private:
  template <class Action>
  void for_each_block(Index start, Index count, Action action) const;

  std::byte* data_;
  DType dtype_;
  int rank_;
  // Innermost first, with neighbouring axes merged wherever one stride describes both.
  std::array<Index, max_rank> sizes_;
  std::array<Index, max_rank> strides_;
};

// Broadcasts and converts `from` into `to`. On the CPU, `from` may have negative strides.
void copy(const View& from, const View& to);

void fill_with_zeros(const View& to);

// The elements of a view, dense, on the CPU and in the dtype given: in place if they are so, else
// in a copy.
class Dense {
 public:
  Dense(const View& view, DType dtype);
  explicit Dense(const View& view) : Dense(view, view.dtype) {}

  template <class T = std::byte>
  [[nodiscard]] const T* data() const {
    return reinterpret_cast<const T*>(data_);
  }

 private:
  Storage copy_;
  const std::byte* data_;
};

}  // namespace gradus::detail::kernels
