// Predicting with a table model, and keeping it in a file.
#include <algorithm>
#include <charconv>
#include <gradus/autograd.hpp>
#include <gradus/extend.hpp>
#include <gradus/io/listing.hpp>
#include <gradus/io/weights.hpp>
#include <gradus/nn/table_model.hpp>

#include "csv/phrases.hpp"
#include "io/checkpoint_format.hpp"
#include "io/restoration.hpp"
#include "table/schema.hpp"

namespace gradus::nn {
namespace {

// The widths of the hidden layers in a file, each vouched for by a weight that is really there.
std::vector<std::int64_t> hidden_layers(const TensorMap& tensors, const detail::TableSchema& schema,
                                        const std::string& file) {
  std::vector<std::int64_t> widths;
  for (std::int64_t inputs = schema.input_width();;) {
    const auto weight = tensors.find(fmt::format("{}.weight", 2 * widths.size()));
    const Shape shape = weight == tensors.end() ? Shape() : weight->second.shape();
    if (shape.rank() != 2 || shape[0] == 0 || shape[1] != inputs) break;
    inputs = widths.emplace_back(shape[0]);
  }
  if (widths.empty() || widths.back() != schema.output_width()) {
    extend::fail("\"{}\" is damaged: its weights do not lead from {} to {}", file,
                 detail::counted(schema.input_width(), "input"),
                 detail::counted(schema.output_width(), "output"));
  }
  widths.pop_back();
  return widths;
}

// Drops the digits that an f32 network does not know, so that they are not printed.
double to_digits(double x, int digits) {
  const std::string text = fmt::format("{:.{}g}", x, digits);
  std::from_chars(text.data(), text.data() + text.size(), x);
  return x;
}

constexpr int network_digits = 6;

void add_amounts(const Tensor& outputs, detail::Scaling scaling, Column& prediction) {
  const double shared_digits = std::log10(std::abs(scaling.apply(0)) + 1);
  for (const double z : outputs.to_vector<double>()) {
    prediction.numbers.push_back(
        to_digits(scaling.undo(z), network_digits + static_cast<int>(shared_digits)));
  }
}

void add_classes(const Tensor& logits, std::vector<Column>& columns) {
  for (const std::int64_t code : argmax(logits, 1).to_vector<std::int64_t>()) {
    columns[0].codes.push_back(static_cast<std::int32_t>(code));
  }
  const std::vector<double> probabilities = softmax(logits.to(f64), 1).to_vector<double>();
  for (std::size_t i = 0; i < probabilities.size(); ++i) {
    columns[1 + i % (columns.size() - 1)].numbers.push_back(
        to_digits(probabilities[i], network_digits));
  }
}

}  // namespace

bool is_table_model(const Metadata& metadata) { return metadata.contains("gradus.table.version"); }

TableModel::TableModel(std::shared_ptr<const detail::TableSchema> schema, const MLP& network)
    : schema_(std::move(schema)), network_(network) {}

TableModel TableModel::load(const std::filesystem::path& path, Location where) {
  const extend::Call call("load", where);
  if (!is_table_model(list_tensors(path).metadata)) {
    extend::fail(
        "\"{}\" has tensors, but does not say how to read a table: it is not from gradus train",
        path.string());
  }
  Metadata metadata;
  TensorMap tensors = load_safetensors(path, metadata);
  if (detail::take_checkpoint_mark(metadata, path))
    tensors = detail::Restoration(std::move(tensors)).take_all("model.");
  const auto schema =
      std::make_shared<const detail::TableSchema>(detail::from_metadata(metadata, path.string()));
  const MLP network = detail::make_network(*schema, hidden_layers(tensors, *schema, path.string()));
  load_state_dict(network, std::move(tensors));
  for (const auto& [name, values] : network.named_parameters()) {
    if (std::isfinite(max(abs(detach(values))).item())) continue;
    extend::fail("\"{}\" is damaged: its {} is not finite", path.string(), name);
  }
  return {schema, network};
}

void TableModel::save(const std::filesystem::path& path, Location where) const {
  nn::save(network_, path, detail::to_metadata(*schema_), where);
}

Table TableModel::predict(const Table& rows, Location where) const {
  const extend::Call call("predict", where);
  const NoGrad no_grad;
  const detail::Encoder encoder(*schema_, rows);
  std::vector<Column> columns{{.name = "prediction", .levels = classes()}};
  for (const std::string& label : classes())
    columns.push_back({.name = fmt::format("P({})", label)});
  constexpr std::int64_t rows_at_once = 1024;
  for (std::int64_t start = 0; start < rows.rows(); start += rows_at_once) {
    const Tensor outputs = network_(
        encoder.encode(detail::row_range(start, std::min(start + rows_at_once, rows.rows()))));
    if (!std::isfinite(max(abs(outputs)).item()))
      extend::fail("the model is damaged: its outputs are not finite");
    schema_->is_regression() ? add_amounts(outputs, schema_->scaling, columns[0])
                             : add_classes(outputs, columns);
  }
  return Table(std::move(columns), {.notes = encoder.notes()});
}

Tensor TableModel::encode(const Table& rows, Location where) const {
  const extend::Call call("encode", where);
  return detail::Encoder(*schema_, rows).encode(detail::row_range(0, rows.rows()));
}

std::vector<std::string> TableModel::inputs() const {
  std::vector<std::string> names;
  for (const detail::TableInput& input : schema_->inputs) names.push_back(input.name);
  return names;
}

const std::string& TableModel::target() const { return schema_->target; }

const std::vector<std::string>& TableModel::classes() const { return schema_->classes.values(); }

std::string to_string(const TableModel& model) {
  constexpr std::size_t most = 30;
  return fmt::format(
      "a {} network that predicts {}: {}\nfrom {}", detail::widths_of(model.network()),
      detail::excerpt(model.target()),
      model.classes().empty() ? "a number" : "one of " + detail::quoted_list(model.classes(), most),
      detail::quoted_list(model.inputs(), most));
}

}  // namespace gradus::nn
