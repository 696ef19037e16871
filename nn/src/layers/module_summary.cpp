// A model as a table of its modules, their output shapes and their parameter counts.
#include <algorithm>
#include <array>
#include <gradus/extend.hpp>
#include <gradus/nn/module.hpp>

#include "layers/output_shapes.hpp"
#include "layers/temporary_mode.hpp"

namespace gradus::nn {
namespace {

using SummaryRow = std::array<std::string, 3>;

void append_rows(const Module& module, const std::string& label, const std::string& indent,
                 detail::OutputShapes& outputs, std::vector<SummaryRow>& rows) {
  // A module that stands in several places, as an MLP's activation does, shows each call in turn.
  std::vector<Shape>& shapes = outputs.of(module);
  const std::int64_t count = module.parameter_count();
  rows.push_back({label + module.describe(), shapes.empty() ? "" : to_string(shapes.front()),
                  count == 0 ? "" : std::to_string(count)});
  if (shapes.size() > 1) shapes.erase(shapes.begin());
  for (const NamedModule& child : module.named_children()) {
    append_rows(*child.module, indent + child.name + ": ", indent + "  ", outputs, rows);
  }
}

std::string totals_of(const Module& model) {
  std::int64_t frozen = 0;
  for (const Tensor& each : model.parameters()) frozen += each.requires_grad() ? 0 : each.numel();
  const std::int64_t all = model.parameter_count();
  return fmt::format("{} parameters: {} trainable, {} frozen", all, all - frozen, frozen);
}

}  // namespace

std::string summary(const Module& model, const std::function<void()>& run, Location where) {
  const extend::Call call("summary", where);
  detail::OutputShapes outputs;
  {
    const detail::TemporaryMode evaluating(model, false);
    const NoGrad no_grad;
    const extend::Callback callback;
    run();
  }
  std::vector<SummaryRow> rows = {{"Module", "Output", "Parameters"}};
  append_rows(model, "", "  ", outputs, rows);

  std::array<std::size_t, 3> widths{};
  for (const SummaryRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& [name, shape, count] : rows) {
    text +=
        fmt::format("{:{}}  {:{}}  {:>{}}", name, widths[0], shape, widths[1], count, widths[2]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text + totals_of(model);
}

std::string summary(const Module& model, const Tensor& x, Location where) {
  return summary(model, [&] { model(x, where); }, where);
}

}  // namespace gradus::nn
