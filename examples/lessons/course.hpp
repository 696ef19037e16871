// What the lessons share: a few steps that many of them take.
#pragma once

#include "support/claims.hpp"

/// Each lesson defines this. It runs with f64 as the default dtype.
void lesson();

/// Whether all elements of `a` and `b` are equal, but for rounding.
bool agree(const Operand& a, const Operand& b);

/// Draws the graph behind `y` in out/, or without Graphviz says so and leaves its dot text there.
void draw_graph(const Tensor& y, std::string_view name);

/// Column `index` of a matrix, as a vector.
Tensor column(const Tensor& matrix, int index);

/// A square panel shaded by `f`, which maps points [n, 2] to n values, over `x` and `y`'s ranges.
Panel map_of(const std::function<Tensor(const Tensor&)>& f, plot::PanelOptions options,
             plot::HeatMapOptions shading);

/// Draws the line on which w · x + b = 0, for two weights `w`.
void draw_boundary(Panel& panel, const Tensor& w, const Tensor& b);

/// Marks `points` [n, 2] by their `targets` [n], which are 0 or 1.
void draw_classes(Panel& panel, const Tensor& points, const Tensor& targets);

/// Takes one step against the gradient of `loss`, and returns the loss from before it.
double descend(const nn::Optimizer& optimizer, const Tensor& loss);
