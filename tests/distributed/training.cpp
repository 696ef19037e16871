// Every rank runs these, and compares what they do together with what it does alone on all the
// rows.
#include <sched.h>

#include <csignal>
#include <cstdlib>
#include <gradus/distributed.hpp>
#include <gradus/io.hpp>
#include <gradus/nn.hpp>

#include "support/check.hpp"

namespace gradus::test {
namespace {

// 13 rows in batches of 6 leave a last batch in which only rank 0 has a row.
nn::Batch wavy_rows() {
  const Tensor x = reshape(sin(arange(39, f64)), {13, 3});
  return {x, cos(3 * slice(x, 1, 0, 1))};
}

nn::MLP seeded_model(std::int64_t hidden = 5) {
  manual_seed(4);
  nn::MLP model({3, hidden, 1}, nn::Tanh{});
  model.to(f64);
  return model;
}

Tensor all_weights(const nn::Module& model) {
  std::vector<Tensor> parts;
  for (const Tensor& each : model.parameters()) parts.push_back(flatten(detach(each)));
  return cat(parts);
}

// The weights after `fit`, and then its losses.
Tensor fitted(nn::FitOptions options, bool with_lbfgs = false) {
  const nn::MLP model = seeded_model();
  const nn::Objective loss = [&](auto x, auto y) { return nn::mse_loss(model(x), y); };
  const nn::Adam adam(model.parameters(), {.lr = 0.05});
  const nn::LBFGS lbfgs(model.parameters(),
                        {.lr = 0.1, .max_iter = 2, .line_search_fn = nn::LineSearch::strong_wolfe});
  options.epochs = 4;
  options.batch_size = 6;
  options.validation = wavy_rows();
  options.max_grad_norm = 0.5;
  options.progress = false;
  const nn::History history =
      nn::fit(model, with_lbfgs ? static_cast<const nn::Optimizer&>(lbfgs) : adam, loss,
              wavy_rows(), options);
  return cat(
      {all_weights(model), from_span(history.loss, {4}), from_span(history.validation_loss, {4})});
}

TEST_CASE("sums, means and broadcasts") {
  const World world;
  const int n = world.size();
  const Tensor own = transpose(tensor({{1, 2}, {3, 4}}) * (world.rank() + 1));
  CHECK(equal(world.sum(own), tensor({{1, 3}, {2, 4}}) * (n * (n + 1) / 2)));
  CHECK(equal(world.broadcast(own), tensor({{1, 3}, {2, 4}})));
  CHECK(equal(world.sum(tensor(200, u8)), tensor(200 * n, i64)));
  CHECK(near(world.mean(tensor(world.rank(), i64)), {(n - 1) / 2.0}));
  CHECK(equal(world.sum(zeros({0})), zeros({0})));

  const nn::BatchNorm1d layer(2);
  layer.weight.assign(world.rank() + 5);
  layer.num_batches_tracked.assign(world.rank() + 7);
  world.broadcast(layer);
  CHECK(equal(layer.weight, {5, 5}));
  CHECK(equal(layer.num_batches_tracked, {7}));
}

TEST_CASE("a loop of one's own matches one process on the whole batch") {
  const World world;
  const bool compiled = GENERATE(false, true);
  const std::int64_t hidden = GENERATE(5, 90000);  // whose first weight goes in a message by itself
  const auto train = [&](const World* ranks) {
    const nn::MLP model = seeded_model(hidden);
    const nn::SGD optimizer(model.parameters(),
                            {.lr = 0.5 / static_cast<double>(hidden), .momentum = 0.9});
    const auto step = [&](const Tensor& x, const Tensor& y) {
      optimizer.zero_grad();
      nn::mse_loss(model(x), y).backward();
      if (ranks != nullptr) ranks->average_gradients(model.parameters(), x.shape()[0]);
      optimizer.step();
    };
    // Each rank records again at other calls.
    const auto fast = compile(step, {.recheck_every = world.rank() + 1});
    const nn::DataLoader batches(wavy_rows().input, wavy_rows().target,
                                 {.batch_size = 6, .shuffle = true, .world = ranks});
    while (batches.epoch() < 2) {
      for (const auto& [x, y] : batches) compiled ? fast(x, y) : step(x, y);
    }
    if (compiled && ranks != nullptr && world.size() > 1)
      CHECK(contains(fast.plan(), {"exchange"}));
    return all_weights(model);
  };
  CHECK(near(train(&world), train(nullptr)));
}

TEST_CASE("fit matches one process on the whole batch") {
  const World world;
  const bool compiled = GENERATE(false, true), with_lbfgs = GENERATE(false, true);
  CHECK(near(fitted({.compile = compiled, .world = &world}, with_lbfgs), fitted({}, with_lbfgs),
             1e-10));
}

TEST_CASE("a parameter that some ranks did not use counts as zero there") {
  const World world;
  const bool compiled = GENERATE(false, true), with_idle = GENERATE(false, true);
  const int n = world.size();
  const Tensor shared = variable(1.0), last_only = variable(ones({2})), idle = variable(1.0);
  idle.requires_grad(with_idle);
  const auto step = [&](const Tensor& rows) {
    for (const Tensor& each : {shared, last_only}) each.zero_grad();
    (world.rank() == n - 1 ? 3 * shared + 5 * sum(last_only) : 3 * shared).backward();
    world.average_gradients({shared, last_only, idle, shared}, rows);
  };
  const auto fast = compile(step);
  for (const int last_rows : {1, 7, 2}) {
    const Tensor rows = tensor(world.rank() == n - 1 ? last_rows : 2, i64);
    compiled ? fast(rows) : step(rows);
    const double want = 5.0 * last_rows / (last_rows + 2 * (n - 1));
    CHECK(near(shared.grad(), {3}));
    CHECK(near(last_only.grad(), {want, want}, 1e-6));
    CHECK_FALSE(idle.has_grad());
  }
}

TEST_CASE("a rank with no rows adds nothing, not even NaN") {
  const World world;
  const Tensor w = variable(1.0);
  w.set_grad(Tensor(world.rank() == 0 ? 2 : not_a_number));
  world.average_gradients({w}, world.rank() == 0 ? 4 : 0);
  CHECK(equal(w.grad(), {2}));
  CHECK_ERROR(world.average_gradients({w}, -1), "average_gradients", "-1");
}

TEST_CASE("a compiled function keeps every exchange, in order") {
  const World world;
  const auto f = [&](const Tensor& x) {
    static_cast<void>(world.sum(exp(x)));
    const Tensor first = world.sum(stack({x, x}) * 2);
    return world.sum(x) + world.sum(x) + first[1];
  };
  const auto fast = compile(f);
  for (int call = 1; call < 4; ++call) {
    const Tensor x = full({3}, call);
    CHECK(equal(world.rank() == 0 ? fast(x) : f(x), 4 * world.size() * x));
  }
}

TEST_CASE("shards lose and repeat no row, even if the ranks have other seeds") {
  const World world;
  manual_seed(world.rank());
  const nn::DataLoader batches(arange(23), arange(23),
                               {.batch_size = 7, .shuffle = true, .world = &world});
  Tensor seen = zeros({23}, i64);
  for (const nn::Batch& batch : batches) {
    CHECK(batch.input.numel() <= (7 + world.size() - 1) / world.size());
    seen += sum(unsqueeze(batch.input, 1) == arange(23), 0);
  }
  CHECK(equal(world.sum(seen), ones({23}, i64)));
}

TEST_CASE("dropout differs by rank, eager and compiled, and the factories agree") {
  const World world;
  const auto drop = [](const Tensor& x) { return nn::dropout(x, 0.5, true); };
  manual_seed(1);
  const Tensor eager = drop(ones({4000})), drawn = randn({5});
  manual_seed(1);
  CHECK(equal(compile(drop)(ones({4000})), eager));
  CHECK(equal(world.broadcast(drawn), drawn));
  CHECK(near(mean(world.broadcast(eager) == eager), {world.rank() == 0 ? 1 : 0.5}, 0.05));
}

TEST_CASE("ranks on one machine share its cores") {
  const World world;
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  const bool is_chosen = std::getenv("OMP_NUM_THREADS") != nullptr;
  CHECK((is_chosen || get_num_threads() <= std::max(1, CPU_COUNT(&cores) / world.size())));
}

TEST_CASE("tasks of srun that cannot reach each other are an error") {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || World().size() > 1) return;
  setenv("SLURM_STEP_NUM_TASKS", "4", 1);
  CHECK_ERROR(World(), "4 tasks", "--mpi=pmix");
  unsetenv("SLURM_STEP_NUM_TASKS");
}

TEST_CASE("ranks that differ all get an error that says how") {
  const World world;
  if (world.size() == 1) return;
  const bool is_odd = world.rank() == 1;
  const nn::MLP model = seeded_model(is_odd ? 6 : 5);
  CHECK_ERROR(world.broadcast(model), "broadcast", "rank 0 has \"0.weight\" as f64 [5, 3]",
              "rank 1 has \"0.weight\" as f64 [6, 3]", "training.cpp");
  const auto step = compile([&] {
    sum(model(ones({1, 3}, f64))).backward();
    world.average_gradients(model.parameters(), 1);
  });
  CHECK_ERROR(step(), "0.weight", "[5, 3]", "[6, 3]");
  CHECK_ERROR(world.broadcast(nn::Linear(2, 2, {.bias = is_odd})), "rank 0 has nothing more",
              "bias");
  CHECK_ERROR(is_odd ? world.barrier() : void(world.sum(ones({2}))), "sums f32 [2]", "barrier");
  const Tensor rows = arange(is_odd ? 5 : 4);
  CHECK_ERROR(nn::DataLoader(rows, rows, {.world = &world}).begin(), "DataLoader", "of 4", "of 5");
  CHECK_ERROR(vmap([&](const Tensor& x) { return world.sum(x); })(ones({2})), "transform");
  CHECK(equal(world.sum(ones({})), {1.0 * world.size()}));
}

// failures.sh runs these two.
TEST_CASE("rank 1 fails in the middle of an epoch", "[.break]") {
  const World world;
  const std::string way = std::getenv("GRADUS_TEST_FAILURE");
  int steps = 0;
  const auto fail_in_time = [&] {
    if (world.rank() != 1 || ++steps < 5) return false;
    if (way == "throw") throw Error("out of luck");
    if (way == "exit") std::exit(0);
    return std::raise(SIGKILL) == 0;
  };
  fitted({.checkpoint = std::getenv("GRADUS_TEST_CHECKPOINT"),
          .checkpoint_every = 1,
          .stop = fail_in_time,
          .world = &world});
}

TEST_CASE("the job resumes", "[.resume]") {
  const World world;
  const char* path = std::getenv("GRADUS_TEST_CHECKPOINT");
  CHECK(equal(load_safetensors(path).at("data.row"), {6}));
  CHECK(near(fitted({.checkpoint = path, .resume = true, .world = &world}), fitted({}), 1e-10));
}

}  // namespace
}  // namespace gradus::test
