// Names the nodes of a snapshot, and reads the source files that they come from.
#include "inspect/explain/story.hpp"

#include <fstream>
#include <gradus/rearrange.hpp>
#include <unordered_map>
#include <unordered_set>

namespace gradus::detail {
namespace {

std::vector<std::string> name_items(const GraphSnapshot& snapshot,
                                    const std::vector<std::string>& values) {
  std::unordered_set<std::string> labels;
  for (const Item& item : snapshot.items) labels.insert(item.label);
  std::map<std::string, int> uses;
  std::vector<std::string> names;
  for (const Item& item : snapshot.items) {
    std::string name = item.label;
    if (item.kind == Kind::number) {
      name = values[names.size()];
    } else if (item.kind == Kind::output && name.empty() && !labels.contains("L")) {
      name = "L";
    } else if (name.empty()) {
      const std::string stem = item.kind == Kind::input       ? "x"
                               : item.kind == Kind::parameter ? "p"
                                                              : "v";
      do {
        name = stem + std::to_string(++uses[stem + '\0']);
      } while (labels.contains(name));
    } else if (const int count = ++uses[name]; count > 1) {
      name += fmt::format("#{}", count);  // a label that a loop gives again
    }
    names.push_back(std::move(name));
  }
  return names;
}

std::vector<std::string> read_lines(const char* path) {
  std::vector<std::string> lines;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (lines.empty() && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    lines.push_back(line.erase(line.find_last_not_of(" \t\r") + 1));
  }
  return lines;
}

std::string with_shape(const Summary& summary, const Tensor& t) {
  return summary.is_in_full ? summary.text : fmt::format("{} tensor, {}", t.shape(), summary.text);
}

GraphSnapshot noting_terms(const Tensor& y, std::vector<std::vector<Term>>& terms) {
  std::unordered_map<Id, std::string> totals;
  GraphSnapshot snapshot(y, GraphSnapshot::Sweeping::always, [&](const Arrival& arrival) {
    if (arrival.step >= terms.size()) terms.resize(arrival.step + 1);
    Term term{arrival.operand, Glimpse(arrival.term), Glimpse(arrival.total), ""};
    term.before = std::exchange(totals[arrival.target], term.total.words);
    terms[arrival.step].push_back(std::move(term));
  });
  terms.resize(snapshot.items.size());
  return snapshot;
}

}  // namespace

std::string in_words(const Tensor& t) { return with_shape(Summary(t), t); }

Glimpse::Glimpse(const Tensor& t) : summary(t), words(with_shape(summary, t)) {
  const Index width = t.rank() == 0 ? 1 : t.shape()[-1];
  const Index height = width == 0 ? 0 : t.numel() / width;
  rows = std::min(height, most_cells_a_side);
  columns = std::min(width, most_cells_a_side);
  is_corner = rows * columns < t.numel();
  const Tensor shown =
      is_corner ? slice(slice(reshape(t, {height, width}), 0, 0, rows), 1, 0, columns) : t;
  cells = shown.to_vector<double>();
}

Story::Story(const Tensor& y, ExplainOptions chosen)
    : snapshot(noting_terms(y, terms)), options(chosen) {
  if (!snapshot.obstacle.empty()) {
    fail(
        "{}. Explain before the optimizer's step, and before backward() or with the inputs still "
        "held",
        snapshot.obstacle);
  }
  for (const Item& item : snapshot.items) {
    values.push_back(item.value.defined() ? in_words(item.value) : item.absence());
    const char* file = item.node->where.file_name();
    if (options.show_source && !files_.contains(file)) files_[file] = read_lines(file);
  }
  names = name_items(snapshot, values);
  checks = check_variables(snapshot);
}

std::string Story::derivative(Id id) const {
  // "d0.weight" would read as d0 times weight.
  const auto set_off = [](const std::string& name) {
    return name.find_first_of(" .,+-*/") == std::string::npos ? name : '(' + name + ')';
  };
  return fmt::format("d{}/d{}", set_off(names.back()), set_off(names[id]));
}

const std::vector<std::string>& Story::source(Location where) const {
  static const std::vector<std::string> none;
  const auto file = files_.find(where.file_name());
  const bool has_line = file != files_.end() && where.line() - 1 < file->second.size();
  return has_line ? file->second : none;
}

}  // namespace gradus::detail
