// Copying short rows to or from every so many elements, for one SIMD target.

#if defined(GRADUS_ROW_COPIER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_ROW_COPIER_INL
#undef GRADUS_ROW_COPIER_INL
#else
#define GRADUS_ROW_COPIER_INL
#endif

#include <hwy/highway.h>

#include "base/parallel.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Copies rows whose elements lie `from_step` apart to rows where they lie `to_step` apart. One of
// the steps is 1. Rows are short, so a call to memcpy for each would cost more than the copy.
template <class T>
class RowCopier {
  using Tag = hn::ScalableTag<T>;
  static constexpr Index lanes = hn::MaxLanes(Tag());

 public:
  RowCopier(Index from_step, Index to_step)
      : from_step_(from_step),
        to_step_(to_step),
        per_vector_(divide_up(lanes, from_step * to_step)) {
    for (Index i = 0; i < per_vector_; ++i) {
      picks_[i * to_step] = static_cast<hwy::MakeSigned<T>>(i * from_step);
      is_written_[i * to_step] = 1;
    }
  }

  HWY_INLINE void operator()(const T* from, Index from_row, T* to, Index to_row, Index rows,
                             Index columns) const {
    const Tag tag;
    if (from_step_ == to_step_ && columns >= lanes) {
      for (Index i = 0, last = columns - lanes; i < rows; ++i, from += from_row, to += to_row) {
        for (Index j = 0; j < last; j += lanes) hn::StoreU(hn::LoadU(tag, from + j), tag, to + j);
        hn::StoreU(hn::LoadU(tag, from + last), tag, to + last);
      }
    } else if constexpr (HWY_MEM_OPS_MIGHT_FAULT) {
      for (Index i = 0; i < rows; ++i, from += from_row, to += to_row) {
        for (Index j = 0; j < columns; ++j) to[j * to_step_] = from[j * from_step_];
      }
    } else {
      const auto picks = hn::SetTableIndices(tag, picks_.data());
      const auto is_written = hn::Gt(hn::LoadU(tag, is_written_.data()), hn::Zero(tag));
      const Index from_step = from_step_, to_step = to_step_, most = per_vector_;
      const auto copy = [=](Index j, Index count) HWY_ATTR {
        const auto reads = hn::FirstN(tag, (count - 1) * from_step + 1);
        const auto writes = hn::And(is_written, hn::FirstN(tag, (count - 1) * to_step + 1));
        for (Index i = 0; i < rows; ++i) {
          const auto row = hn::MaskedLoad(reads, tag, from + i * from_row + j * from_step);
          hn::BlendedStore(hn::TableLookupLanes(row, picks), writes, tag,
                           to + i * to_row + j * to_step);
        }
      };
      Index j = 0;
      for (; j + most < columns; j += most) copy(j, most);
      copy(j, columns - j);
    }
  }

 private:
  Index from_step_, to_step_, per_vector_;
  std::array<hwy::MakeSigned<T>, lanes> picks_{};
  std::array<T, lanes> is_written_{};
};

}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
