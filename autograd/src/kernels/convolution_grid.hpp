// The layout in which any convolution is a sum of shifted runs.
//
// A channel of x is padded, and dealt out into one plane for each remainder of a position by the
// stride. A channel of y is one plane whose rows are as far apart, with zeros between them. Element
// q of y then meets a tap of the weight in element q + shift of one plane of x, for every q.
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
    Index dense, dense_row, dense_column;  // the first one in the channel, and the steps
    Index spread;                          // the first one in the planes
  };

  Grid(const Convolution& settings, const View& x, const View& w, const View& y);

  Index images, groups;
  Index inputs, outputs;   // channels of one group
  Index x_count, y_count;  // elements of one dense channel
  Index pitch;             // from row to row
  Index plane, planes;     // the size of each, and how many a channel of x has
  Index run;               // from the first element of y to its last
  Index work;              // as parallel_for counts it
  pool::Vector<Tap> taps;  // within one plane, their shifts ascend
  pool::Vector<Patch> x_patches, y_patches;
};

}  // namespace gradus::detail::kernels
