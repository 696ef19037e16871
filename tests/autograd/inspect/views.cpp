// Tensors as text, and graphs as dot.
#include <fmt/ranges.h>

#include <gradus/extend.hpp>
#include <sstream>

#include "support/check.hpp"
#include "support/files.hpp"
#include "support/sanitized.hpp"

namespace gradus::test {
namespace {

template <class T>
std::string streamed(const T& value) {
  std::ostringstream stream;
  stream << value;
  return stream.str();
}

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

TEST_CASE("numbers print as NumPy prints them") {
  CHECK(to_string(tensor({1, 2, 3})) == "[1. 2. 3.]");
  CHECK(to_string(tensor({0.1, -2.25, 30})) == "[ 0.1  -2.25 30.  ]");
  CHECK(to_string(tensor({1.0 / 3}, f64)) == "[0.33333333]");
  CHECK(to_string(tensor({1e-5, 1}, f64)) == "[1.e-05 1.e+00]");
  CHECK(to_string(tensor({1.5e10, -2e10}, f64)) == "[ 1.5e+10 -2.0e+10]");
  CHECK(to_string(tensor({not_a_number, -infinity, 1})) == "[ nan -inf   1.]");
  CHECK(to_string(tensor({1, -20, 300}, i64)) == "[  1 -20 300]");
  CHECK(to_string(tensor({7, 255}, u8)) == "[  7 255]");
  CHECK(to_string(tensor({true, false}, boolean)) == "[ True False]");
  CHECK(to_string(tensor(0.1)) == "0.1");
  CHECK(to_string(Tensor(2.0)) == "2.0");
  CHECK(to_string(tensor(9'007'199'254'740'993, i64)) == "9007199254740993");
}

TEST_CASE("axes print as NumPy prints them") {
  CHECK(to_string(zeros({0, 3})) == "[]");
  CHECK(to_string(transpose(tensor({{1, 2}, {3, 40}}, i64))) == "[[ 1  3]\n [ 2 40]]");
  CHECK(to_string(reshape(arange(8), {2, 2, 2})) == "[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]");
  CHECK(to_string(arange(30)) ==
        "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n"
        " 24 25 26 27 28 29]");
  CHECK(to_string(arange(2000)) == "[   0    1    2 ... 1997 1998 1999]");
  CHECK(
      to_string(reshape(arange(2000), {1000, 2})) ==
      "[[   0    1]\n [   2    3]\n [   4    5]\n ...\n [1994 1995]\n [1996 1997]\n [1998 1999]]");
}

TEST_CASE("tensors, shapes and dtypes print alike with fmt and with streams") {
  const Tensor t = tensor({{1.5, 2}});
  CHECK(fmt::format("{} {} {}", t, t.shape(), t.dtype()) == "[[1.5 2. ]] [1, 2] f32");
  CHECK(streamed(t) == "[[1.5 2. ]]");
  CHECK(streamed(t.shape()) == "[1, 2]");
  CHECK(streamed(Shape{}) == "[]");
  CHECK(streamed(i64) == "i64");
  CHECK(fmt::format("{} {} {:>5}", boolean, u8, f64) == "boolean u8   f64");
  CHECK(fmt::format("{:.2f}", t) == "[[1.50 2.00]]");
  CHECK(fmt::format("{:.3f}", sum(t)) == "3.500");
  CHECK_ERROR(to_string(t, "nonsense"), "nonsense");
}

TEST_CASE("to_dot draws each node once, with an edge for each use") {
  const Tensor w = variable(ones({2, 3}), "weights");
  const Tensor hidden = tanh(w).named("hidden");
  const Tensor y = sum(hidden * hidden);
  const std::string before = to_dot(y);
  y.backward();
  for (const std::string& picture : {before, to_dot(y)}) {
    CAPTURE(picture);
    CHECK(picture.starts_with("digraph"));
    CHECK(contains(picture, {"tanh", "sum", "[2, 3]"}));
    CHECK(occurrences(picture, "weights") == 1);
    CHECK(occurrences(picture, "hidden") == 1);
    CHECK(occurrences(picture, "->") == 4);
    CHECK(occurrences(picture, "{") == occurrences(picture, "}"));
  }
}

TEST_CASE("to_dot never shows a new weight beside an old loss") {
  const Tensor w = variable(3.0, "w");
  const Tensor y = w * w;
  w.assign(777);
  CHECK(occurrences(to_dot(y), "777") == 0);
  CHECK(contains(to_dot(w * w), {"777"}));
}

TEST_CASE("to_dot groups nodes by the scope in which they were made") {
  Tensor y = variable(1.0);
  CHECK(occurrences(to_dot(exp(y)), "cluster") == 0);
  {
    const extend::Scope outer("encoder");
    const extend::Scope inner(std::string("attention"));
    y = exp(y);
  }
  CHECK(contains(to_dot(y), {"cluster", "encoder", "attention"}));
}

#ifdef GRADUS_DOT
TEST_CASE("Graphviz shows any name as it was typed, never as markup") {
  using Pair = std::pair<std::string, std::string>;
  const Pair typed_and_svg =
      GENERATE(Pair{R"(say "hi")", "say &quot;hi&quot;"}, Pair{"a|b", "a|b"}, Pair{"{x}", "{x}"},
               Pair{"<b>x</b>", "&lt;b&gt;x&lt;/b&gt;"}, Pair{"&lt;", "&amp;lt;"},
               Pair{R"(end\)", R"(end\)"}, Pair{R"(\N\n)", R"(\N\n)"},
               Pair{"above\nbelow", "above</text>"}, Pair{"权重", "权重"});
  CAPTURE(typed_and_svg.first);
  Tensor y = variable(1.0, typed_and_svg.first);
  {
    const extend::Scope scope(typed_and_svg.first);
    y = exp(y);
  }
  const TemporaryFolder folder;
  render(y, folder / "names.svg");
  const std::string svg = content_of(folder / "names.svg");
  CAPTURE(svg);
  CHECK(occurrences(svg, ">" + typed_and_svg.second) >= 2);  // on the node and on the cluster
  CHECK(occurrences(svg, R"(class="node")") == 2);
}
#endif

TEST_CASE("to_dot has all of 100,000 nodes, while the page and the picture fold them") {
  constexpr int length = is_sanitized ? 5'000 : 100'000;
  Tensor y = variable(1.0);
  for (int i = 0; i < length; ++i) y = sin(y);
  CHECK(occurrences(to_dot(y), "->") == length);
  const std::string folded = fmt::format("{} nodes, folded into 3 boxes", length + 1);
  const std::string page = explain(y).to_html();
  CHECK(contains(page, {folded}));
  CHECK(page.size() < 200'000);
#ifdef GRADUS_DOT
  const TemporaryFolder folder;
  render(y, folder / "long.svg");
  CHECK(contains(content_of(folder / "long.svg"), {folded}));
#endif
}

}  // namespace
}  // namespace gradus::test
