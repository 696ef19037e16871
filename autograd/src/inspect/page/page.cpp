// Writes the story as JSON into the page's template. viewer/story.d.ts describes that JSON.
#include "inspect/page/page.hpp"

#include <fmt/ranges.h>

#include <gradus/text_files.hpp>

#include "inspect/boxes.hpp"
#include "inspect/page/template.hpp"
#include "inspect/summary.hpp"

namespace gradus::detail {
namespace {

constexpr std::uint32_t lines_around = 3;

// A JSON string that is also safe inside a script element.
std::string quoted_text(std::string_view text) {
  std::string json = "\"";
  for (const char letter : extend::printable(text)) {
    const bool is_special = std::string_view("\"\\<>&\n\t").find(letter) != std::string_view::npos;
    is_special ? json += fmt::format("\\u{:04x}", int{letter}) : json += letter;
  }
  return json + '"';
}

std::string list(const std::vector<std::string>& items) {
  return fmt::format("[{}]", fmt::join(items, ","));
}

std::string object(std::initializer_list<std::pair<const char*, std::string>> fields) {
  std::vector<std::string> pairs;
  for (const auto& [key, json] : fields) pairs.push_back(fmt::format("\"{}\":{}", key, json));
  return fmt::format("{{{}}}", fmt::join(pairs, ","));
}

std::string tensor_json(const Glimpse& glimpse) {
  std::vector<std::string> cells;
  for (const double cell : glimpse.cells) cells.push_back(quoted_text(short_number(cell)));
  return object({{"text", quoted_text(glimpse.summary.text)},
                 {"rows", std::to_string(glimpse.rows)},
                 {"columns", std::to_string(glimpse.columns)},
                 {"isCorner", glimpse.is_corner ? "true" : "false"},
                 {"cells", list(cells)}});
}

std::string tensor_json(const Tensor& t) { return t.defined() ? tensor_json(Glimpse(t)) : "null"; }

class Page {
 public:
  explicit Page(const Story& story)
      : story_(story), boxes_(story.snapshot, story.options.max_nodes) {}

  [[nodiscard]] std::string json() const {
    std::vector<std::string> nodes;
    for (const Box& box : boxes_.all) nodes.push_back(node_json(box));
    // A folded box shows the step of the node whose value it shows.
    std::vector<std::string> steps;
    for (const Id step : story_.snapshot.steps) {
      if (boxes_.all[boxes_.box_of[step]].item == step) steps.push_back(step_json(step));
    }
    std::vector<std::string> checks;
    for (const CheckText& check : story_.checks) {
      if (std::cmp_less(checks.size(), story_.options.max_nodes))
        checks.push_back(check_json(check));
    }
    return object({{"folding", quoted_text(boxes_.folding)},
                   {"nodes", list(nodes)},
                   {"steps", list(steps)},
                   {"checks", list(checks)}});
  }

 private:
  [[nodiscard]] std::string source_json(Location where) const {
    if (!story_.options.show_source || where.line() == 0) return "null";
    // Only these few lines of the user's file go into the page.
    const std::vector<std::string>& file = story_.source(where);
    const std::uint32_t first = std::max(where.line(), lines_around + 1) - lines_around;
    std::vector<std::string> lines;
    for (auto line = first; line <= where.line() + lines_around && line <= file.size(); ++line) {
      lines.push_back(quoted_text(file[line - 1]));
    }
    return object(
        {{"file", quoted_text(std::filesystem::path(where.file_name()).filename().string())},
         {"line", std::to_string(where.line())},
         {"firstLine", std::to_string(first)},
         {"lines", list(lines)}});
  }

  [[nodiscard]] std::string node_json(const Box& box) const {
    const Item& item = story_.snapshot.items[box.item];
    std::vector<std::string> path;
    for (const ScopePath* scope = box.scope; scope != nullptr; scope = scope->parent) {
      path.insert(path.begin(), quoted_text(scope->name));
    }
    return object({{"name", quoted_text(box.is_module ? box.title : story_.names[box.item])},
                   {"kind", quoted_text(box.is_module ? "module" : kind_name(item.kind))},
                   {"op", quoted_text(box.op)},
                   {"shape", quoted_text(box.shape)},
                   {"definition", quoted_text(story_.definition(box.item))},
                   {"derivative", quoted_text(story_.derivative(box.item))},
                   {"members", std::to_string(box.members)},
                   {"module", list(path)},
                   {"inputs", fmt::format("[{}]", fmt::join(box.inputs, ","))},
                   {"value", tensor_json(item.value)},
                   {"gradient", tensor_json(item.gradient)},
                   {"valueWarning", quoted_text(box.value_warning)},
                   {"gradientWarning", quoted_text(box.gradient_warning)},
                   {"source", source_json(item.node->where)}});
  }

  [[nodiscard]] std::string step_json(Id step) const {
    std::vector<std::string> terms;
    for (const Term& term : story_.terms[step]) {
      if (std::cmp_greater_equal(terms.size(), story_.options.max_nodes)) break;
      const TermText words = story_.tell(step, term);
      const Id input = story_.snapshot.items[step].inputs[term.operand];
      terms.push_back(object({{"node", std::to_string(boxes_.box_of[input])},
                              {"target", quoted_text(words.target)},
                              {"symbols", quoted_text(words.symbols)},
                              {"numbers", quoted_text(words.numbers)},
                              {"result", quoted_text(words.result)},
                              {"note", quoted_text(words.note)},
                              {"meeting", quoted_text(words.meeting)},
                              {"term", tensor_json(term.term)},
                              {"total", tensor_json(term.total)}}));
    }
    return object({{"node", std::to_string(boxes_.box_of[step])},
                   {"heading", quoted_text(story_.names[step] + " = " + story_.definition(step))},
                   {"terms", list(terms)}});
  }

  [[nodiscard]] std::string check_json(const CheckText& check) const {
    return object({{"node", std::to_string(boxes_.box_of[check.id])},
                   {"derivative", quoted_text(story_.derivative(check.id))},
                   {"gradient", quoted_text(check.gradient)},
                   {"difference", quoted_text(check.difference)},
                   {"agrees", check.agrees ? "true" : "false"}});
  }

  const Story& story_;
  Boxes boxes_;
};

}  // namespace

std::string page_of(const Story& story) {
  constexpr std::string_view marker = "STORY_JSON";
  std::string page = page_template();
  return page.replace(page.find(marker), marker.size(), Page(story).json());
}

}  // namespace gradus::detail
