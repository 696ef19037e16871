// The graph in Graphviz's dot language.
#include <gradus/draw.hpp>
#include <unordered_map>

#include "graph/op.hpp"

namespace gradus {

using namespace detail;

namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter == '\n' ? "\\n" : letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return result;
}

std::string label_of(const Node& node) {
  const std::string name = node.annex != nullptr ? node.annex->name : "";
  return fmt::format("{}{}{} {}", name, name.empty() ? "" : "\n",
                     node.op != nullptr ? node.op->name : "", node.value.shape());
}

}  // namespace

std::string to_dot(const Tensor& y, Location where) {
  const Call call("to_dot", where);
  std::vector<const Node*> nodes{&node_of(y)};
  std::unordered_map<const Node*, std::size_t> numbers{{nodes[0], 0}};
  std::string text = "digraph {\n  rankdir=LR;\n  node [shape=box];\n";
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    text += fmt::format("  n{} [label=\"{}\"];\n", i, escaped(label_of(*nodes[i])));
    for (const Edge& edge : nodes[i]->inputs()) {
      const auto [known, is_new] = numbers.try_emplace(edge.node, nodes.size());
      if (is_new) nodes.push_back(edge.node);
      text += fmt::format("  n{} -> n{};\n", known->second, i);
    }
  }
  return text + "}\n";
}

}  // namespace gradus
