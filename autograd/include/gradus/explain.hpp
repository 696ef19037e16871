// The backward sweep, step by step. Looking changes no value, no gradient and no random stream.
#pragma once

#include <cstdint>
#include <filesystem>
#include <gradus/print.hpp>
#include <gradus/tensor.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gradus {

namespace detail {
struct Story;
}  // namespace detail

/// Options of `explain`.
struct ExplainOptions {
  bool show_source = true;  ///< Name and quote the source lines, where their files can be read.
  int max_nodes = 120;      ///< The HTML page folds a graph with more nodes, as `render` does.
};

/// One op's part in the sweep: it turns its own gradient into parts of its inputs' gradients.
struct ExplainStep {
  std::string op;          ///< Such as "tanh".
  std::string name;        ///< The result's label, or the one made up for it, such as "v3".
  std::string rule;        ///< A line for each input: `dL/dw += dL/dz · x = 0.42 · 2 = 0.84`.
  std::string file;        ///< Where the op was called.
  std::uint32_t line = 0;  ///< The same.
  Tensor gradient;         ///< The derivative of the explained result by this op's result.
  std::string text;        ///< The whole step, as it prints.
};

/// What `explain` saw. It prints as `forward`, each step's `text`, and `summary`.
class Explanation {
 public:
  std::string forward;             ///< The values, in the order in which they were computed.
  std::vector<ExplainStep> steps;  ///< One for each op, from the result back.
  std::string summary;             ///< Each variable's gradient, beside a finite difference.

  /// One page that works offline, and steps through the sweep on a picture of the graph.
  [[nodiscard]] std::string to_html() const;
  void write_html(const std::filesystem::path& path, Location where = Location::current()) const;

 private:
  friend Explanation explain(const Tensor& y, ExplainOptions options, Location where);
  Explanation() = default;

  std::shared_ptr<const detail::Story> story_;
};

std::string to_string(const Explanation& explanation);

/// Runs the real backward sweep on a copy of the graph behind the one-element `y`, and tells what
/// each step did. It works after `backward()` too, while the leaves still have their values.
Explanation explain(const Tensor& y, ExplainOptions options = {},
                    Location where = Location::current());

/// Where a NaN or an infinity first appeared.
struct NanOrigin {
  std::string op;              ///< Or "variable", "buffer" or "constant", if it came in with one.
  std::string file;            ///< Where the op was called.
  std::uint32_t line = 0;      ///< The same.
  bool in_backward = false;    ///< It was the op's backward rule, and not its value.
  std::vector<Tensor> inputs;  ///< The op's inputs; undefined where a value is no longer known.
  std::string message;         ///< All of that, with the element and its operands, in words.
};

std::string to_string(const NanOrigin& origin);

/// The first op behind `y` that made a NaN or an infinity, forward or backward, if any did.
std::optional<NanOrigin> nan_origin(const Tensor& y, Location where = Location::current());

template <>
inline constexpr bool detail::prints_as_text<Explanation> = true;
template <>
inline constexpr bool detail::prints_as_text<NanOrigin> = true;

}  // namespace gradus
