// The schema in a model's file: one short text for each fact, under keys such as
// "gradus.table.input.2.center". docs/tables.md lists them.
#include <algorithm>
#include <charconv>
#include <gradus/extend.hpp>
#include <set>

#include "csv/phrases.hpp"
#include "csv/unicode.hpp"
#include "table/schema.hpp"

namespace gradus::detail {
namespace {

// Version 2 adds dates. A model with none is saved as version 1, which every release reads.
constexpr int table_format = 2;

// The keys under one prefix.
class SchemaWriter {
 public:
  SchemaWriter(Metadata& metadata, std::string prefix)
      : metadata_(metadata), prefix_(std::move(prefix)) {}

  void put(std::string_view key, const auto& value) const {
    metadata_[fmt::format("{}.{}", prefix_, key)] = fmt::to_string(value);
  }

  void put_scaling(Scaling scaling) const {
    put("center", scaling.center);
    put("spread", scaling.spread);
  }

  void put_list(std::string_view key, const auto& list) const {
    for (std::size_t i = 0; i < list.size(); ++i) put(fmt::format("{}.{}", key, i), list[i]);
  }

 private:
  Metadata& metadata_;
  std::string prefix_;
};

class SchemaReader {
 public:
  SchemaReader(const Metadata& metadata, const std::string& file, std::string prefix)
      : metadata_(metadata), file_(file), prefix_(std::move(prefix)) {}

  [[nodiscard]] const std::string& text(std::string_view key) const {
    const auto found = metadata_.find(fmt::format("{}.{}", prefix_, key));
    if (found == metadata_.end()) reject(key, "is missing");
    if (!is_text(found->second)) reject(key, "is not text");
    return found->second;
  }

  template <class T>
  [[nodiscard]] T number(std::string_view key, T least,
                         T most = std::numeric_limits<T>::max()) const {
    const std::string& digits = text(key);
    T value{};
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    const bool fits = error == std::errc() && *end == '\0' && value >= least && value <= most;
    if (!fits) reject(key, fmt::format("cannot be {}", excerpt(digits)));
    return value;
  }

  [[nodiscard]] Scaling scaling() const {
    using Limits = std::numeric_limits<double>;
    const Scaling found{number("center", Limits::lowest()), number("spread", Limits::min())};
    if (!std::isfinite(found.apply(0))) reject("spread", "is too small for its center");
    return found;
  }

  // Whether it is `yes`, which it is unless it is `no`.
  [[nodiscard]] bool choice(std::string_view key, std::string_view yes, std::string_view no) const {
    if (text(key) != yes && text(key) != no)
      reject(key, fmt::format("cannot be {}", excerpt(text(key))));
    return text(key) == yes;
  }

  // The count is not trusted with memory: a list grows only by entries that are there.
  [[nodiscard]] Vocabulary vocabulary(std::string_view count_key, std::string_view key) const {
    std::vector<std::string> values;
    for (const int count = number(count_key, 1); std::ssize(values) < count;) {
      values.push_back(text(fmt::format("{}.{}", key, values.size())));
    }
    if (std::set(values.begin(), values.end()).size() < values.size())
      reject(count_key, "has a value twice");
    return Vocabulary(std::move(values));
  }

  [[noreturn]] void reject(std::string_view key, std::string_view reason) const {
    extend::fail("\"{}\" is damaged: its {}.{} {}", file_, prefix_, key, reason);
  }

 private:
  const Metadata& metadata_;
  const std::string& file_;
  std::string prefix_;
};

std::string prefix_of_input(std::size_t index) {
  return fmt::format("gradus.table.input.{}", index);
}

void write_input(const SchemaWriter& keys, const TableInput& input) {
  keys.put("name", input.name);
  keys.put("kind", input.is_category() ? "category" : input.is_date ? "date" : "number");
  if (input.is_category()) {
    keys.put("values", input.values.size());
    keys.put_list("value", input.values.values());
    keys.put_list("share", input.shares);
  } else {
    keys.put_scaling(input.scaling);
    keys.put("flags_missing", input.flags_missing);
    keys.put("unit", input.unit);
  }
  if (input.is_date) {
    keys.put("periods", input.periods.size());
    keys.put_list("period", input.periods);
  }
}

TableInput read_input(const SchemaReader& keys) {
  TableInput input{.name = keys.text("name"), .is_date = keys.text("kind") == "date"};
  for (const int count = input.is_date ? keys.number("periods", 0) : 0;
       std::ssize(input.periods) < count;) {
    input.periods.push_back(keys.number(fmt::format("period.{}", input.periods.size()), 1.0));
  }
  if (!input.is_date && keys.choice("kind", "category", "number")) {
    input.values = keys.vocabulary("values", "value");
    for (std::int64_t i = 0; i < input.values.size(); ++i) {
      input.shares.push_back(keys.number(fmt::format("share.{}", i), 0.0, 1.0));
    }
  } else {
    input.scaling = keys.scaling();
    input.flags_missing = keys.choice("flags_missing", "true", "false");
    input.unit = keys.text("unit");
  }
  return input;
}

}  // namespace

Metadata to_metadata(const TableSchema& schema) {
  Metadata metadata;
  const SchemaWriter keys(metadata, "gradus.table");
  keys.put("version", std::ranges::any_of(schema.inputs, &TableInput::is_date) ? table_format : 1);
  keys.put("target", schema.target);
  keys.put("activation", schema.activation);
  keys.put("task", schema.is_regression() ? "regression" : "classification");
  if (schema.is_regression()) {
    keys.put_scaling(schema.scaling);
  } else {
    keys.put("classes", schema.classes.size());
    keys.put_list("class", schema.classes.values());
  }
  keys.put("inputs", schema.inputs.size());
  for (std::size_t i = 0; i < schema.inputs.size(); ++i) {
    write_input({metadata, prefix_of_input(i)}, schema.inputs[i]);
  }
  return metadata;
}

TableSchema from_metadata(const Metadata& metadata, const std::string& file) {
  const SchemaReader keys(metadata, file, "gradus.table");
  if (const int version = keys.number("version", 1); version > table_format) {
    extend::fail(
        "\"{}\" is a table model of version {}, and needs a newer Gradus: this one reads up to "
        "version {}",
        file, version, table_format);
  }
  TableSchema schema;
  schema.target = keys.text("target");
  schema.activation = keys.text("activation");
  if (keys.choice("task", "regression", "classification")) {
    schema.scaling = keys.scaling();
  } else {
    schema.classes = keys.vocabulary("classes", "class");
  }
  for (const int count = keys.number("inputs", 1); std::ssize(schema.inputs) < count;) {
    schema.inputs.push_back(read_input({metadata, file, prefix_of_input(schema.inputs.size())}));
  }
  return schema;
}

}  // namespace gradus::detail
