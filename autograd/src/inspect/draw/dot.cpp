// A snapshot in Graphviz's dot language.
#include <gradus/draw.hpp>
#include <gradus/text_files.hpp>
#include <map>

#include "inspect/boxes.hpp"

namespace gradus {

using namespace detail;

namespace {

struct Colours {
  const char* border;
  const char* fill;
};

Colours colours_of(const Box& box, Kind kind) {
  if (box.is_module) return {"#6d5bb3", "#ece8fa"};
  if (kind == Kind::parameter) return {"#2563b0", "#dcebfc"};
  if (kind == Kind::input) return {"#2f7d4f", "#ddf3e4"};
  if (kind == Kind::output) return {"#a66a00", "#fdeec5"};
  return {"#7b8594", kind == Kind::op ? "#ffffff" : "#eceff3"};
}

bool is_non_finite(std::string_view warning) { return warning == "NaN" || warning == "infinite"; }

const char* colour_of_warning(std::string_view warning) {
  return warning == "vanishing" ? "#8a3ffc" : warning == "exploding" ? "#d9480f" : "#d11a2a";
}

// Text inside an HTML-like label, where Graphviz also reads backslashes.
std::string label_text(std::string_view text) {
  std::string result;
  for (const char letter : extend::escape_markup(text)) {
    letter == '\n' ? result += "<br/>" : letter == '\\' ? result += "\\\\" : result += letter;
  }
  return result;
}

// Graphviz refuses a font tag that is empty.
std::string styled(const char* colour, int size, const std::string& markup) {
  return fmt::format(R"(<font color="{}" point-size="{}">{} </font>)", colour, size, markup);
}

std::string row(const char* heading, const char* colour, std::string text,
                const std::string& warning = "", bool is_folded = false) {
  // A matrix reads better with a line to each row.
  for (std::size_t at = 0; (at = text.find("], [", at)) != std::string::npos;) {
    text.replace(at, 4, "],<br/> [");
  }
  if (!warning.empty()) {
    if (is_folded || !is_non_finite(warning)) {
      text += fmt::format(" ({}{})", is_folded ? "some " : "", warning);
    }
    colour = colour_of_warning(warning);
    text = "<b>" + text + "</b>";
  }
  return fmt::format(R"(<tr><td align="right">{}</td><td align="left" balign="left">{}</td></tr>)",
                     styled("#6b7482", 9, heading), styled(colour, 11, text));
}

std::string node_statement(Id id, const Box& box, const Item& item) {
  if (item.kind == Kind::number && box.members == 1 && !box.is_module) {
    return fmt::format("n{} [shape=plain style=\"\" label=<{}>];\n", id,
                       styled(box.value_warning.empty() ? "#49525f" : "#d11a2a", 11, box.value));
  }
  const std::string op = label_text(box.op);
  const std::string heading =
      box.title.empty() ? "<b>" + op + " </b>"
                        : "<b>" + label_text(box.title) + " </b> " + styled("#49525f", 10, op);
  std::string rows = fmt::format(R"(<tr><td colspan="2">{}</td></tr>)", heading);
  if (!box.shape.empty()) rows += row("shape", "#49525f", box.shape);
  rows += row("value", "#1c2430", box.value, box.value_warning, box.members > 1);
  if (!box.gradient.empty()) {
    rows += row(item.gradient_is_stored ? ".grad()" : "grad", "#0b6e7a", box.gradient,
                box.gradient_warning, box.members > 1);
  }

  Colours colours = colours_of(box, item.kind);
  const std::string& warning = box.value_warning.empty() ? box.gradient_warning : box.value_warning;
  if (!warning.empty()) colours.border = colour_of_warning(warning);
  if (is_non_finite(warning)) colours.fill = "#fde3e5";
  const bool is_leaf = item.inputs.empty() && !box.is_module;
  return fmt::format(
      "n{} [color=\"{}\" fillcolor=\"{}\" style=\"filled{}\" penwidth={}{} label=<<table "
      "border=\"0\" cellspacing=\"0\" cellpadding=\"1\">{}</table>>];\n",
      id, colours.border, colours.fill, is_leaf ? "" : ",rounded",
      !warning.empty() || item.kind == Kind::output ? 2.5 : 1.2,
      box.members > 1 ? " peripheries=2" : "", rows);
}

class Clusters {
 public:
  void add(const ScopePath* scope, const std::string& statement) {
    open(scope).statements += statement;
  }

  // The recursion is as deep as the user's modules were nested.
  void write(const ScopePath* scope, std::string& text) {
    const Cluster& cluster = open(scope);
    if (scope != nullptr) {
      text += fmt::format(
          "subgraph cluster_{} {{\nlabel=<{}>; labeljust=l; style=\"rounded,filled\"; "
          "color=\"#c5bde6\"; fillcolor=\"#6d5bb30d\";\n",
          cluster.number, styled("#6d5bb3", 12, label_text(path_of(scope))));
    }
    text += cluster.statements;
    for (const ScopePath* child : cluster.children) write(child, text);
    if (scope != nullptr) text += "}\n";
  }

 private:
  struct Cluster {
    std::size_t number = 0;
    std::string statements;
    std::vector<const ScopePath*> children;
  };

  Cluster& open(const ScopePath* scope) {
    const auto [cluster, is_new] = clusters_.try_emplace(scope);
    if (is_new) cluster->second.number = clusters_.size();
    if (is_new && scope != nullptr) open(scope->parent).children.push_back(scope);
    return cluster->second;
  }

  std::map<const ScopePath*, Cluster> clusters_;
};

}  // namespace

std::string to_dot(const Tensor& y, DrawOptions options, Location where) {
  const Call call("to_dot", where);
  if (options.max_nodes < 0) fail("max_nodes cannot be {}", options.max_nodes);
  const GraphSnapshot snapshot(y, GraphSnapshot::Sweeping::if_one_element);
  const Boxes boxes(snapshot, options.max_nodes > 0 ? options.max_nodes : snapshot.items.size());

  std::string text = fmt::format(
      "digraph gradus {{\n"
      "graph [rankdir={} fontname=Helvetica nodesep=0.25 ranksep=0.35 pad=0.2 bgcolor=white];\n"
      "node [shape=box fontname=Helvetica fontsize=12 margin=\"0.08,0.04\"];\n"
      "edge [color=\"#7b8594\" arrowsize=0.7];\n",
      options.top_down ? "TB" : "LR");
  Clusters clusters;
  std::string edges;
  for (Id id = 0; id < boxes.all.size(); ++id) {
    const Box& box = boxes.all[id];
    clusters.add(box.scope, node_statement(id, box, snapshot.items[box.item]));
    for (const Id input : box.inputs) {
      // A layer's weights stand level with their op, which keeps the line of layers short and
      // straight.
      const Box& from = boxes.all[input];
      const bool is_weight = from.inputs.empty() && from.scope == box.scope && box.scope != nullptr;
      edges += fmt::format("n{} -> n{}{};\n", input, id,
                           is_weight             ? " [minlen=0]"
                           : from.inputs.empty() ? ""
                                                 : " [weight=8]");
    }
  }
  clusters.write(nullptr, text);
  if (!boxes.folding.empty()) text += fmt::format("labelloc=t; label=\"{}\";\n", boxes.folding);
  return text + edges + "}\n";
}

void write_dot(const Tensor& y, const std::filesystem::path& path, DrawOptions options,
               Location where) {
  const Call call("write_dot", where);
  extend::write_file(path, to_dot(y, options));
}

}  // namespace gradus
