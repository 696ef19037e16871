// What the examples of networks share. Each other source in this folder is a program and a test.
#pragma once

#include <optional>

#include "support/claims.hpp"

/// Each example defines this. With `quick`, as in the tests, it takes a second or two.
void example(bool quick);

/// Rows to learn from, and rows to be tested on.
struct Split {
  nn::Batch train, test;
};

/// Images [n, 28, 28] in [0, 1] with one of ten labels each: the first `train_rows` and `test_rows`
/// of Fashion-MNIST. If that is not installed, it says so and gives generated shapes instead.
Split load_images(std::int64_t train_rows, std::int64_t test_rows);

/// The share of the rows of `scores` [n, classes] that are largest at their label.
double accuracy(const Tensor& scores, const Tensor& labels);

/// A panel of `images` [rows, columns, height, width] side by side, with high values dark.
Panel gallery(const std::string& title, const Tensor& images);
