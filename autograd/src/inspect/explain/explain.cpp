// The story as text.
#include <gradus/explain.hpp>
#include <gradus/text_files.hpp>

#include "engine/derivatives.hpp"
#include "inspect/explain/story.hpp"
#include "inspect/page/page.hpp"

namespace gradus {

using namespace detail;

namespace {

std::string forward_text(const Story& story) {
  std::string text = "Forward\n";
  for (Id id = 0; id < story.names.size(); ++id) {
    const Item& item = story.snapshot.items[id];
    if (item.kind == Kind::number) continue;
    const std::string definition = item.inputs.empty() ? "" : story.definition(id) + " = ";
    text += fmt::format("  {} = {}{}\n", story.names[id], definition, story.values[id]);
  }
  const auto root = static_cast<Id>(story.names.size() - 1);
  return text + fmt::format("\nBackward, from {} = 1\n", story.derivative(root));
}

std::string place_text(const Story& story, Location where) {
  if (!story.options.show_source || where.line() == 0) return "";
  std::string text = fmt::format(
      "     {}:{}", std::filesystem::path(where.file_name()).filename().string(), where.line());
  if (const auto& lines = story.source(where); !lines.empty()) {
    const std::string& line = lines[where.line() - 1];
    text += " | " + line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
  }
  return text + '\n';
}

ExplainStep tell_step(const Story& story, Id id, std::size_t number) {
  const Item& item = story.snapshot.items[id];
  const Location where = item.node->where;
  ExplainStep step{op_name(item), story.names[id], "", where.file_name(),
                   where.line(),  item.gradient,   ""};
  step.text = fmt::format("{:>3}. {} = {}\n{}", number, step.name, story.definition(id),
                          place_text(story, where));
  for (const Term& term : story.terms[id]) {
    const TermText words = story.tell(id, term);
    const std::string rule =
        fmt::format("{} += {} = {}{}{}", words.target, words.symbols, words.numbers,
                    words.numbers.empty() ? "" : " = ", words.result);
    step.rule += (step.rule.empty() ? "" : "\n") + rule;
    step.text += "     " + rule + '\n';
    if (!words.note.empty()) step.text += "       " + words.note + '\n';
    if (!words.meeting.empty()) {
      step.text += fmt::format("       paths meet: {} = {}\n", words.target, words.meeting);
    }
  }
  step.text = extend::printable(step.text);
  return step;
}

std::string summary_text(const Story& story) {
  std::string text = "\nGradients";
  for (const CheckText& check : story.checks) {
    text += fmt::format("\n  {} = {}   ({})", story.derivative(check.id), check.gradient,
                        check.difference);
  }
  return text;
}

}  // namespace

Explanation explain(const Tensor& y, ExplainOptions options, Location where) {
  const Call call("explain", where);
  if (options.max_nodes < 1) fail("max_nodes cannot be {}", options.max_nodes);
  unit_upstream(y, "explain its sum, or one element of it");
  Explanation explanation;
  explanation.story_ = std::make_shared<const Story>(y, options);
  const Story& story = *explanation.story_;
  explanation.forward = extend::printable(forward_text(story));
  for (const Id step : story.snapshot.steps) {
    explanation.steps.push_back(tell_step(story, step, explanation.steps.size() + 1));
  }
  explanation.summary = extend::printable(summary_text(story));
  return explanation;
}

std::string to_string(const Explanation& explanation) {
  std::string text = explanation.forward;
  for (const ExplainStep& step : explanation.steps) text += step.text;
  return text + explanation.summary;
}

std::string Explanation::to_html() const { return page_of(*story_); }

void Explanation::write_html(const std::filesystem::path& path, Location where) const {
  const Call call("write_html", where);
  extend::write_file(path, to_html());
}

}  // namespace gradus
