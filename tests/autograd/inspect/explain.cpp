// explain, nan_origin and the pictures' warnings and folding, against worked examples.
#include <filesystem>
#include <fstream>
#include <gradus/extend.hpp>
#include <gradus/text_files.hpp>

#include "support/check.hpp"
#include "support/source_line.hpp"

namespace gradus::test {
namespace {

TEST_CASE("explain gives each rule in symbols and in numbers, and changes nothing") {
  const Tensor w = variable(0.5, "w");
  const Tensor x = variable(2.0, "x");
  const Tensor z = (w * x).named("z");
  const std::string line = line_above();
  const Tensor y = tanh(z);
  const bool swept = GENERATE(false, true);
  if (swept) y.backward();

  const Explanation story = explain(y);
  REQUIRE(story.steps.size() == 2);
  CHECK(story.steps[0].rule == "dL/dz += dL/dL · (1 - L²) = 1 · (1 - 0.7616²) = 0.42");
  CHECK(story.steps[1].rule ==
        "dL/dw += dL/dz · x = 0.42 · 2 = 0.8399\ndL/dx += dL/dz · w = 0.42 · 0.5 = 0.21");
  CHECK(contains(story.steps[1].text, {line, "const Tensor z = (w * x)"}));
  CHECK(contains(story.forward, {"z = w · x = 1", "L = tanh(z) = 0.7616"}));
  CHECK(contains(story.summary, {"dL/dw = 0.8399   (finite difference 0.8399)"}));
  CHECK(w.has_grad() == swept);
  if (!swept) y.backward();
  CHECK(near(w.grad(), {0.8399486832280523}));
}

TEST_CASE("explain shows where paths meet, and what happens to shapes") {
  const Tensor x = variable(2.0, "x");
  const Tensor h = (3 * x).named("h");
  CHECK(contains(to_string(explain(h * h + h)), {"paths meet: dL/dh = 7 + 6 = 13", "dL/dx = 39"}));

  const Tensor w = variable(ones({3, 5}), "w");
  const Tensor b = variable(ones({5}), "b");
  const Tensor rows = ones({4, 3}).named("rows");
  CHECK(contains(to_string(explain(sum(matmul(rows, w) + b))),
                 {"dL/dw += rowsᵀ @ dL/dv1", "[4, 3]ᵀ @ [4, 5] gives [3, 5]",
                  "b was broadcast from [5] to [4, 5]", "summed over axis 0"}));
}

TEST_CASE("explain's finite difference exposes a wrong rule and a kink") {
  const auto wrong = custom_op(
      "wrong", [](const Tensor& v) { return v * v; },
      [](const Tensor& upstream, const Tensor&, const Tensor& v) { return upstream * 3 * v; });
  CHECK(contains(explain(wrong(variable(2.0))).summary, {"finite difference 4, which is NOT 6"}));
  CHECK(contains(explain(relu(variable(0.0))).summary, {"kink", "0 on the left, 1 on the right"}));
}

TEST_CASE("looking recomputes released values, but only from leaves that are as they were") {
  const Tensor w = variable(full({1000}, 2), "w");
  const Tensor y = mean(square(w * 3));
  y.backward();
  CHECK(contains(to_dot(y), {"all 6", "all 36", "all 0.036"}));
  w.assign(w + 5);
  const std::string dot = to_dot(y);
  CHECK(contains(dot, {"changed since", "36"}));
  CHECK_FALSE(contains(dot, {"all 7"}));
  CHECK_FALSE(contains(dot, {"all 21"}));
  CHECK_ERROR(explain(y), "\"w\"", "written at");

  const Tensor z = mean(w * randn({1000}));
  z.backward();
  CHECK(contains(to_dot(z), {"released", ".grad()"}));
  CHECK_ERROR(explain(z), "released");
}

TEST_CASE("NaNs and extreme gradients stand out") {
  const Tensor x = variable(1.0);
  CHECK(contains(to_dot(x * 1e-9), {"vanishing"}));
  CHECK(contains(to_dot(x * 1e9), {"exploding"}));
  CHECK(contains(to_dot(log(-x)), {"<b>NaN"}));
  CHECK_FALSE(contains(to_dot(x * 2), {"ing)"}));
  const Tensor signs = repeat(tensor({1, -1}, f64), 8);
  CHECK(contains(to_dot(signs * 1e200), {"mean 0, sd 1e+200"}));
  CHECK(contains(to_dot(signs * 1e-200), {"mean 0, sd 1e-200"}));
}

TEST_CASE("a large graph folds by repetition and by module, and says so") {
  const Tensor a = variable(0.5, "a");
  Tensor y = a;
  for (int i = 0; i < 500; ++i) y = sin(y);
  CHECK(contains(to_dot(y, {.max_nodes = 10}), {"501 nodes, folded into 3 boxes", "sin ×499"}));
  CHECK(contains(explain(y).to_html(), {"501 nodes, folded into 3 boxes"}));

  y = a;
  for (const char* name : {"first", "second"}) {
    const extend::Scope scope(name);
    y = exp(cos(tanh(sin(y))));
  }
  CHECK(contains(to_dot(y * a, {.max_nodes = 5}), {"by module", "second", "module of 4 nodes"}));
}

TEST_CASE("a name in the HTML page is never markup") {
  const std::string page = explain(sin(variable(1.0, "</script><b>\"\\\n中\xFF"))).to_html();
  CHECK(contains(page, {R"(\u003c/script\u003e\u003cb\u003e\u0022\u005c\u000a中)"
                        "\uFFFD"}));
  CHECK(contains(explain(sin(variable(1.0, "a|{b}\\"))).to_html(), {R"("name":"a|{b}\u005c")"}));
}

TEST_CASE("nan_origin names the op, its operands and its line") {
  const Tensor x = variable(tensor({4.0, 0.0}), "x");
  const Tensor spoilt = log(x - 1);
  const std::string line = line_above();
  const NanOrigin forward = nan_origin(sum(exp(spoilt) / x)).value_or(NanOrigin());
  CHECK(forward.op == "log");
  CHECK_FALSE(forward.in_backward);
  CHECK(equal(forward.inputs.at(0), {3, -1}));
  CHECK(contains(forward.message, {line, "NaN at [1]", "(-1)"}));

  const NanOrigin backward = nan_origin(sqrt(x)).value_or(NanOrigin());
  CHECK(backward.in_backward);
  CHECK(contains(backward.message, {"sqrt", "inf at [1]", "x = 0"}));
  CHECK(nan_origin(x * tensor({not_a_number, 1})).value_or(NanOrigin()).op == "constant");
  CHECK_FALSE(nan_origin(sum(x * x)).has_value());
}

TEST_CASE("a file is written whole or not at all") {
  namespace fs = std::filesystem;
  const fs::path folder = fs::current_path() / "written files";
  fs::remove_all(folder);
  fs::create_directory(folder);
  const Tensor y = sin(variable(1.0, "angle"));
  write_dot(y, folder / "-graph.dot");
  CHECK(fs::file_size(folder / "-graph.dot") == to_dot(y).size());
  CHECK_ERROR(write_dot(y, folder / "absent" / "graph.dot"), "write_dot", "absent", "No such file");
  CHECK_ERROR(write_dot(y, folder), "written files", "directory");
  CHECK_ERROR(render(y, folder / "graph.jpeg"), "graph.jpeg", ".svg");
#ifdef GRADUS_DOT
  for (const auto& [name, start] :
       {std::pair("a.svg", "<?xml"), {"b.PNG", "\x89PNG"}, {"$(c).pdf", "%PDF"}}) {
    render(y, folder / name);
    std::string first;
    std::ifstream(folder / name) >> first;
    CHECK(first.starts_with(start));
    fs::remove(folder / name);
  }
#endif
  const char* search_path = std::getenv("PATH");
  const std::string before = search_path != nullptr ? search_path : "";
  setenv("PATH", folder.c_str(), 1);
  CHECK_ERROR(render(y, folder / "graph.svg"), "Install graphviz", "write_dot");
  setenv("PATH", before.c_str(), 1);
  CHECK(std::distance(fs::directory_iterator(folder), fs::directory_iterator()) == 1);
  fs::remove_all(folder);
}

}  // namespace
}  // namespace gradus::test
