// Each pass of the compiler by itself, on small recorded programs.
#include <gradus/extend.hpp>

#include "compile/plan.hpp"
#include "compile/simplify.hpp"
#include "support/check.hpp"
#include "support/kernel_choice.hpp"
#include "trace/recorder.hpp"

namespace gradus::test {
namespace {

using detail::Program;

Program recorded(const std::function<Tensor(const Tensor&)>& f, const Tensor& x) {
  return detail::record([&](const auto& in) { return std::vector{f(in[0])}; }, std::array{x});
}

std::string op_names(const Program& program) {
  std::string names;
  for (const detail::Instruction& each : program.code) {
    if (each.op != nullptr) names += std::string(names.empty() ? "" : " ") + each.op->name;
  }
  return names;
}

TEST_CASE("recording lists the ops and the writes, and commits nothing") {
  const Tensor w = variable(ones({3}));
  const auto step = [&](const Tensor& x) {
    sum(w * x).backward();
    w.assign(w.grad());
    return x;
  };
  const Program program = recorded(step, full({3}, 2));
  CHECK(contains(op_names(program), {"mul sum"}));
  CHECK(program.outputs.size() == 3);
  CHECK(equal(w, {1, 1, 1}));
  CHECK_FALSE(w.has_grad());
}

TEST_CASE("simplify drops dead code, shares repeats and computes constants") {
  const auto f = [](const Tensor& x) {
    const Tensor unused = cos(x);
    return exp(x * 2) + exp(x * 2) * sqrt(full({3}, 4));
  };
  const Program program = recorded(f, ones({3}));
  CHECK(op_names(detail::simplify(program)) == "mul exp mul add");
}

TEST_CASE("placement gives views no buffer, and each output one of its own") {
  Program program = recorded([](const Tensor& x) { return transpose(exp(x)[1]); }, ones({2, 3, 4}));
  const detail::Placement placement(program);
  CHECK(op_names(program) == "exp select transpose copy");
  CHECK(placement[3].buffer == 1);
  CHECK(placement[3].layout.offset == 12);
  CHECK_FALSE(placement.is_view(4));

  const auto twice =
      compile([](const Tensor& x) { return std::pair(x * 7, x * 7); }, {.recheck_every = 0});
  twice(zeros({2}));  // or what the recording left in memory could pass for a result
  const auto [first, second] = twice(tensor({11, 13}));
  CHECK(equal(cat({first, second}), {77, 91, 77, 91}));
}

TEST_CASE("fusion joins elementwise ops, but never across what they must wait for") {
  Program program =
      recorded([](const Tensor& x) { return tanh(exp(x) / sum(exp(x)) + x * x); }, ones({5}));
  program = detail::simplify(program);
  const detail::Placement placement(program);
  const detail::Fusion fusion(program, placement);
  REQUIRE(fusion.kernels.size() == 3);
  CHECK(fusion.kernels[2].members.size() == 4);
  CHECK(std::ranges::count(fusion.is_stored, true) == 3);
}

TEST_CASE("fusion keeps each op's dtype, and the factors of an outer product in memory") {
  const auto mixed = compile([](const Tensor& x, const Tensor& y) { return x * x + y; });
  CHECK(equal(mixed(full({3}, 2, f32), full({3}, 0x1p-40, f64)), full({3}, 4 + 0x1p-40, f64)));
  const auto product = compile([](const Tensor& a, const Tensor& b) { return matmul(a, b + 1); });
  CHECK(equal(product(full({1, 1}, 2), full({1, 200}, 3)), full({1, 200}, 8)));
}

TEST_CASE("the schedule keeps rows on their thread, and meets only where rows mix") {
  const Tensor w = randn({128, 128});
  const auto rows = [&](const Tensor& x) { return tanh(matmul(relu(matmul(x, w)), w)); };
  const auto mixing = [&](const Tensor& x) { return matmul(transpose(rows(x)), x); };
  const Tensor x = randn({256, 128});
  CHECK(detail::Plan(recorded(rows, x), 2).phases.size() == 1);
  CHECK(detail::Plan(recorded(rows, x), 2).schedule.threads == 2);
  CHECK(detail::Plan(recorded(mixing, x), 2).phases.size() == 2);
  CHECK(detail::Plan(recorded(rows, randn({2, 128})), 2).schedule.threads == 1);
}

TEST_CASE("a sum over a long batch is made by each thread from its own rows", "[threads]") {
  const Tensor w = randn({32, 32}, f64);
  const auto moments = [&](const Tensor& x) {
    const Tensor h = tanh(matmul(x, w));
    return grad([&](const Tensor& v) { return sum(sin(extend::linear(h, v, {}))); })(w) + sum(h, 0);
  };
  const Tensor x = randn({1001, 32}, f64);
  for (const int threads : {2, 3}) {
    const detail::Plan plan(recorded(moments, x), threads);
    REQUIRE(plan.phases.size() == 2);
    CHECK(plan.phases[1].work < plan.phases[0].work / 50);
    const KernelChoice choice(simd_target(), threads);
    CHECK(near(compile(moments)(x), moments(x), 1e-11));
  }
}

TEST_CASE("the team stays together over light phases, but leaves a user's code to the caller") {
  const Tensor w = randn({256, 256});
  const auto opaque = custom_op(
      "opaque", [](const Tensor& x) { return full({}, x.item()); },
      [](const Tensor& upstream, const Tensor& /*y*/, const Tensor& /*x*/) { return upstream; });
  const auto teams = [&](bool calls_user) {
    const auto f = [&](const Tensor& x) {
      const Tensor corner = matmul(x, w)[0][0] * 2;
      return matmul(x * (calls_user ? opaque(corner) : corner), w);
    };
    return std::ranges::count_if(detail::Plan(recorded(f, ones({64, 256})), 2).phases,
                                 [](const detail::Phase& phase) { return phase.team_stays > 0; });
  };
  CHECK(teams(false) == 1);
  CHECK(teams(true) == 2);
}

TEST_CASE("simplify skips the ones that the gradient of a sum starts from") {
  const auto slope = [](const Tensor& values) {
    const Tensor x = variable(values);
    sum(exp(sin(x))).backward();
    return x.grad();
  };
  CHECK(op_names(detail::simplify(recorded(slope, ones({5000})))) == "sin exp sin");
  const auto weighted = [](const Tensor& values) {
    const Tensor x = variable(values);
    (2 * sum(exp(sin(x)))).backward();
    return x.grad();
  };
  const Tensor x = randn({5000}, f64);
  CHECK(near(compile(slope)(x), exp(sin(x)) * cos(x)));
  CHECK(near(compile(weighted)(x), 2 * exp(sin(x)) * cos(x)));

  const Tensor weights = tensor({1, 2, 3}, f64), few = slice(x, 0, 0, 3);
  const auto only_first_is_one = [&](const Tensor& values) {
    const Tensor v = variable(values);
    sum(exp(sin(v)) * weights).backward();
    return v.grad();
  };
  CHECK(near(compile(only_first_is_one)(few), weights * exp(sin(few)) * cos(few)));
}

TEST_CASE("a gradient that is kept as two factors reads, adds up and clears as any other") {
  const Tensor w = variable(zeros({70, 300}, f64));
  const auto sweep = [&](const Tensor& x, const Tensor& weights) {
    sum(extend::linear(x, w, {}) * weights).backward();
  };
  const auto fresh = [&](const Tensor& x, const Tensor& weights) {
    w.zero_grad();
    sweep(x, weights);
    w.assign(w - 0.5 * w.grad());
  };
  const auto step = compile(fresh, {.recheck_every = 0});
  const auto more = compile(sweep);
  const Tensor x = variable(randn({1, 300}, f64)), weights = randn({1, 70}, f64);
  const Tensor product = detach(outer(weights[0], x[0]));

  const auto on_row = [&](const Tensor& row) { return fresh(row, weights), row; };
  CHECK(detail::simplify(recorded(on_row, detach(x))).outputs.back().kind == detail::Output::row);

  for (int call = 0; call < 3; ++call) step(x, weights);
  CHECK(near(w, -1.5 * product));
  x.assign(2 * x);  // the factor keeps the value that it had
  CHECK(w.has_grad());
  CHECK(near(w.grad(), product));

  step(x, weights);
  sweep(x, weights);
  CHECK(near(w.grad(), 4 * product));
  step(x, weights);
  more(x, weights);
  CHECK(near(w.grad(), 4 * product));
  step(x, weights);
  w.zero_grad();
  CHECK_FALSE(w.has_grad());
}

TEST_CASE("the arena does not grow with the length of a chain") {
  const Tensor w = randn({64, 64});
  const auto chain = [&](Tensor x) {
    for (int i = 0; i < 50; ++i) x = tanh(matmul(x, w));
    return x;
  };
  for (const int threads : {1, 2}) {
    CHECK(detail::Plan(recorded(chain, ones({64, 64})), threads).memory.arena_bytes <
          3L * 64 * 64 * 4);
  }
}

TEST_CASE("a deep network's arena is little more than what its backward pass must read") {
  std::vector<Tensor> weights;
  for (int i = 0; i < 12; ++i) weights.push_back(variable(randn({32, 32})));
  const auto step = [&](Tensor x) {
    for (const Tensor& w : weights) x = tanh(extend::linear(x, w, {}));
    sum(x).backward();
    return sum(x);
  };
  const Tensor x = ones({2001, 32});
  for (const int threads : {1, 2, 3}) {
    CHECK(detail::Plan(recorded(step, x), threads).memory.arena_bytes < x.numel() * 4 * 16);
  }
}

TEST_CASE("simplify shares equal constants, and joins a gather of rows to its scatter") {
  const auto shifted = [](const Tensor& x) {
    const Tensor squared = (x + arange(5000)) * (x + arange(5000));
    return squared * (x + arange(1, 5001));
  };
  CHECK(op_names(detail::simplify(recorded(shifted, ones({5000})))) == "add mul add mul");

  const Tensor x = randn({300, 19}, f64), sources = randint(300, {5000}),
               targets = randint(200, {5000});
  const auto pass = [&](const Tensor& t, const Tensor& from, const Tensor& to) {
    return index_add(slice(t, 0, 0, 200), 0, to, index_select(t, 0, from));
  };
  const auto fast = compile(pass);
  const Tensor adjacency =
      matmul(transpose(one_hot(targets, 200).to(f64)), one_hot(sources, 300).to(f64));
  CHECK(near(fast(x, sources, targets), slice(x, 0, 0, 200) + matmul(adjacency, x)));
  CHECK(contains(fast.plan(), {"gather_scatter"}));
  CHECK_ERROR(fast(x, sources + 1, targets), "index 300", "out of range");
  CHECK_ERROR(fast(x, sources, targets - 1), "index -1", "out of range");

  const auto by_columns = compile([](const Tensor& t, const Tensor& order) {
    return index_add(zeros({2, 2}), 0, order, index_select(t, 1, order));
  });
  CHECK(equal(by_columns(tensor({{1, 2}, {3, 4}}), tensor({1, 0}, i64)), {4, 3, 2, 1}));
}

TEST_CASE("a write goes over the old value only if nothing reads that later") {
  const Tensor w = extend::buffer(ones({4, 4}));
  const auto overwrites = [&](const std::function<Tensor()>& next) {
    const auto step = [&](const Tensor& x) {
      w.assign(next());
      return x;
    };
    return static_cast<bool>(detail::Plan(recorded(step, w[0]), 1).memory.overwrites.back());
  };
  CHECK(overwrites([&] { return w * 2 + 1; }));
  CHECK_FALSE(overwrites([&] { return w + transpose(w); }));
  CHECK_FALSE(overwrites([&] { return matmul(w, w); }));
}

TEST_CASE("a kernel that writes a new value still reads the old one") {
  const Tensor w = extend::buffer(ones({300}));
  const auto reads_later = compile(
      [&] {
        const Tensor old = detach(w), next = old * 2;
        w.assign(next);
        return next - old;
      },
      {.recheck_every = 0});
  for (const int old : {1, 2, 4}) CHECK(equal(reads_later(), full({300}, old)));

  // One loop for the product and the last sum would put that read off until after the write.
  const auto reads_earlier = compile(
      [&] {
        const Tensor tripled = w * 3, next = w - 1;
        w.assign(next);
        return tripled + next;
      },
      {.recheck_every = 0});
  for (const int old : {8, 7, 6}) CHECK(equal(reads_earlier(), full({300}, 4 * old - 1)));
}

TEST_CASE("threads update the weights in place, once all of them are past their last product") {
  const Tensor w = variable(randn({256, 256}));
  const auto step = [&](const Tensor& x) {
    w.assign(w - grad(sum(tanh(matmul(x, w))), w));
    return x;
  };
  const detail::Plan plan(recorded(step, ones({64, 256})), 2);
  CHECK(plan.memory.overwrites.back());
  CHECK(plan.phases.back().tasks.front().size() == 1);
}

}  // namespace
}  // namespace gradus::test
