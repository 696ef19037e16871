// The jobs that compute each element by itself: formulas, copies and random draws.
#include "kernels/copy.hpp"
#include "kernels/cuda/writer.hpp"
#include "kernels/functions.hpp"

namespace gradus::detail::gpu {
namespace {

// From here on, a thread takes several elements, to keep more loads in flight.
constexpr Index many_elements = Index{1} << 17;
constexpr Index elements_per_thread = 4;
constexpr Index most_held_inputs = 24;

std::string formula_type(Function function) {
  const std::string formula = fmt::format("FormulaAt<{}>", function.formula);
  if (function.input == Function::value) return formula;
  return fmt::format("formulas::Gradient<{}, {}>", formula, function.input);
}

bool is_same_array(const View& a, const View& b) {
  return a.data == b.data && same_shape(a, b) &&
         std::equal(a.strides, a.strides + a.rank, b.strides);
}

void copy_bytes(void* to, const void* from, Index bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, card().stream), "copying");
}

}  // namespace

void Gpu::evaluate(const Expression& expression) {
  Writer writer(expression.shape);
  std::vector<const View*> inputs;
  std::string fields;
  std::string loads;
  const auto input = [&](const View& array) {
    const auto known =
        std::ranges::find_if(inputs, [&](const View* each) { return is_same_array(*each, array); });
    const auto position = known - inputs.begin();
    if (known == inputs.end()) {
      inputs.push_back(&array);
      fields += fmt::format("{} x{}; ", type_name(array.dtype), position);
      loads += writer.input(array) + ", ";
    }
    return fmt::format("in.x{}", position);
  };

  std::string steps;
  for (const Expression::Step& step : expression.steps) {
    std::string operands;
    for (const auto& [array, earlier] : step.operands) {
      operands += operands.empty() ? "" : ", ";
      operands += array != nullptr ? converted(input(*array), array->dtype, step.dtype)
                                   : converted(fmt::format("y{}", earlier),
                                               expression.steps[earlier].result, step.dtype);
    }
    const std::string value = fmt::format("Apply<{}, {}>{{}}({})", formula_type(step.function),
                                          type_name(step.dtype), operands);
    const auto position = &step - expression.steps.data();
    steps += fmt::format("  const auto y{} = {};\n", position,
                         converted(value, step.dtype, step.result));
    if (step.out != nullptr)
      steps += fmt::format("  {} = y{};\n", writer.output(*step.out), position);
  }

  Job& job = writer.job;
  const Index arrays = std::ranges::count(inputs, cuda, &View::device);
  job.is_elementwise = true;
  job.most_batch =
      std::clamp<Index>(most_held_inputs / std::max<Index>(arrays, 1), 1, elements_per_thread);
  if (expression.shape.size() < 2 ||
      !writer.share_by_rows(1, elements_per_thread * block_threads)) {
    job.partition.span =
        block_threads * (job.partition.count() < many_elements ? 1 : elements_per_thread);
  }
  writer.submit("team",
                fmt::format("struct In {{ {}}};\nmap<batch>(tile, [&](I i) {{ return In{{{}}}; }}, "
                            "[&](I i, const In& in) {{\n{}}});",
                            fields, loads, steps));
}

void Gpu::copy(const View& from, const View& to) {
  if (to.device == cpu) {
    copy_bytes(to.data, Packed(from, to.dtype, to.dims()).view().data, to.bytes());
    return wait_for_stream();
  }
  if (from.device != cpu || from.count == 1) {
    return evaluate(
        {to.dims(), {{function_of<formulas::Same>, from.dtype, to.dtype, {{&from}}, &to}}});
  }
  const auto source = ScriptAddress::of(from.data);
  if (!source) return copy_bytes(to.data, Dense(from).data(), to.bytes());
  const Temporary arrived(from.dtype, from.dims());
  notes->uploads.push_back({Layout(from), *source, notes->buffers.size() - 1});
  copy(arrived.view(), to);
}

void Gpu::fill(Distribution distribution, std::uint64_t key, const View& out) {
  Writer writer(out.dims());
  writer.job.is_elementwise = true;
  const std::string draw = fmt::format(
      fmt::runtime(distribution == Distribution::uniform
                       ? "const auto y = random_uniform<{}>({}, i);"
                       : "const auto pair = random_normals<{}>({}, i / 2 * 2);\nconst auto y = i % "
                         "2 == 0 ? pair.even : pair.odd;"),
      type_name(out.dtype), writer.word({is_recording() ? Word::key : Word::bits, key}));
  writer.submit("tiles", fmt::format("for_each(tile, [&](I i) {{\n{}\n{} = y;\n}});", draw,
                                     writer.output(out)));
}

}  // namespace gradus::detail::gpu
