// Turns rows into the network's inputs, and builds the network.
#include "table/schema.hpp"

#include <algorithm>
#include <gradus/bytes.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/linear.hpp>
#include <numbers>
#include <numeric>
#include <set>

#include "csv/evidence.hpp"
#include "csv/phrases.hpp"
#include "table/dates.hpp"

namespace gradus::detail {
namespace {

// The identity within `bound` of zero, and logarithmic beyond, so that no outlier swamps the rest.
float tamed(double z) {
  constexpr double bound = 3, farthest = 1e6;
  const double excess = std::min(std::abs(z), farthest) - bound;
  return static_cast<float>(excess > 0 ? std::copysign(bound + std::log1p(excess), z) : z);
}

void encode_number(const TableInput& input, double x, float* slots) {
  *slots++ = std::isnan(x) ? 0 : tamed(input.scaling.apply(x));
  if (input.flags_missing) *slots++ = std::isnan(x) ? 1 : 0;
  for (const double period : input.periods) {
    const double angle = 2 * std::numbers::pi * phase_of(x, period);
    for (const double wave : {std::sin(angle), std::cos(angle)})
      *slots++ = std::isnan(x) ? 0 : static_cast<float>(wave);
  }
}

void encode_category(const TableInput& input, std::int32_t code, float* slots) {
  if (code == Vocabulary::unknown) {
    std::ranges::copy(input.shares, slots);
  } else {
    std::fill_n(slots, input.width(), 0.0F);
    slots[code] = 1;
  }
}

nn::AnyModule activation_named(const std::string& name) {
  const std::map<std::string, nn::AnyModule> known{
      {"relu", nn::ReLU{}}, {"silu", nn::SiLU{}}, {"gelu", nn::GELU{}}, {"elu", nn::ELU{}},
      {"selu", nn::SELU{}}, {"mish", nn::Mish{}}, {"tanh", nn::Tanh{}}, {"sigmoid", nn::Sigmoid{}}};
  return choose_by_name(known, "activation", name);
}

}  // namespace

std::int64_t TableSchema::input_width() const {
  std::int64_t width = 0;
  for (const TableInput& input : inputs) width += input.width();
  return width;
}

Encoder::Encoder(const TableSchema& schema, const Table& table) : schema_(schema) {
  // A name that is close to an input's must not be that of another input, or of the target.
  std::set<std::string_view> spoken_for{schema.target};
  for (const TableInput& input : schema.inputs) spoken_for.insert(input.name);
  std::vector<std::string> lacking;
  for (const TableInput& input : schema.inputs) {
    const Column* column = columns_.emplace_back(table.find(input.name));
    if (column == nullptr || (column->name != input.name && spoken_for.contains(column->name)))
      lacking.push_back(input.name);
  }
  if (!lacking.empty()) {
    extend::fail("{} lacks the column{} {}, which the model needs. It has {}", title_of(table),
                 lacking.size() > 1 ? "s" : "", quoted_list(lacking, 30),
                 quoted_list(table.names(), 30));
  }
  for (const TableInput& input : schema.inputs) {
    const Column& column = *columns_[codes_.size()];
    codes_.push_back(input.is_category() ? input.values.find_all(column)
                                         : std::vector<std::int32_t>());
    days_.push_back(input.is_date ? days_in(table, column) : std::vector<double>());
    if (input.is_category() || input.is_date) continue;
    require_numeric(table, column);
    if (!column.unit.empty() && !input.unit.empty() && column.unit != input.unit) {
      extend::fail("the column {} is in {}, but the model learned it in {}", excerpt(column.name),
                   excerpt(column.unit), excerpt(input.unit));
    }
  }
}

Tensor Encoder::encode(Rows rows) const {
  const Shape shape{std::ssize(rows), schema_.input_width()};
  return extend::from_bytes(shape, f32, [&](std::span<std::byte> bytes) {
    auto* slots = reinterpret_cast<float*>(bytes.data());
    for (const std::int64_t row : rows) {
      for (std::size_t i = 0; const TableInput& input : schema_.inputs) {
        input.is_category()
            ? encode_category(input, codes_[i][row], slots)
            : encode_number(input, (input.is_date ? days_[i] : columns_[i]->numbers)[row], slots);
        slots += input.width();
        ++i;
      }
    }
  });
}

std::vector<std::string> Encoder::notes() const {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < codes_.size(); ++i) {
    std::int64_t count = 0, example = 0;
    for (std::int64_t row = std::ssize(codes_[i]) - 1; row >= 0; --row) {
      if (codes_[i][row] != Vocabulary::unknown || columns_[i]->is_missing(row)) continue;
      ++count;
      example = row;
    }
    if (count == 0) continue;
    lines.push_back(fmt::format(
        "in {}, {} has a value that the model does not know, such as {}; it counts as a mix of the "
        "known ones",
        counted(count, "row"), excerpt(columns_[i]->name), excerpt(columns_[i]->text(example))));
  }
  return lines;
}

std::vector<std::int64_t> row_range(std::int64_t start, std::int64_t stop) {
  std::vector<std::int64_t> rows(stop - start);
  std::iota(rows.begin(), rows.end(), start);
  return rows;
}

nn::MLP make_network(const TableSchema& schema, const std::vector<std::int64_t>& layers) {
  std::vector<std::int64_t> widths{schema.input_width()};
  widths.insert(widths.end(), layers.begin(), layers.end());
  widths.push_back(schema.output_width());
  nn::MLP network(widths, activation_named(schema.activation));
  network.to(f32);
  return network;
}

std::string widths_of(const nn::MLP& network) {
  std::string text = fmt::to_string(network.at<nn::Linear>(0).weight.shape()[1]);
  for (std::int64_t i = 0; i < network.size(); i += 2) {
    text += fmt::format("-{}", network.at<nn::Linear>(i).weight.shape()[0]);
  }
  return text;
}

}  // namespace gradus::detail
