// The layout in which any convolution is a sum of shifted runs.
//
// A channel of x is padded, and dealt out into one plane for each remainder of a position by the
// stride. A channel of y is one plane whose rows are as far apart, with zeros between them. Element
// q of y then meets a tap of the weight in element q + shift of one plane of x, for every q.
//
// Small images lie side by side in one plane, where they share their padding and fill the vectors.
#pragma once

#include "base/parallel.hpp"
#include "base/pool.hpp"
#include "kernels/convolution.hpp"

namespace gradus::detail::kernels {

struct Grid {
  struct Tap {
    Index plane, shift;
  };

  // The elements of a channel of x or y that lie in one plane.
  struct Patch {
    Index rows, columns;
    Index dense, dense_row;  // the first one in the channel, and the step to the next row
    Index spread;            // the first one in the planes
  };

  Grid(const Convolution& settings, const View& x, const View& w, const View& y);

  // From the first element of a patch to the last of the same patch in the last image abreast.
  [[nodiscard]] Index span(Index rows, Index columns) const {
    return (rows - 1) * pitch + (abreast - 1) * cell + columns;
  }

  Index images, groups;
  Index inputs, outputs;   // channels of one group
  Index x_count, y_count;  // elements of one dense channel
  Index abreast, cell;     // how many images lie side by side, and how far apart
  Index pitch;             // from row to row
  Index x_step;            // from column to column of a patch, in a dense channel of x
  Index plane, planes;     // the size of each, and how many a channel of x has
  Index run;               // from the first element of y to its last
  Index work;              // as parallel_for counts it
  pool::Vector<Tap> taps;  // within one plane, their shifts ascend
  pool::Vector<Patch> x_patches, y_patches;
};

}  // namespace gradus::detail::kernels
