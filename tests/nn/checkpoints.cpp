// A run that is saved and resumed has the bits of one that was never broken.
#ifdef GRADUS_HAS_JSON

#include <gradus/io.hpp>
#include <gradus/nn.hpp>
#include <gradus/random_state.hpp>

#include "nn/full_disk.hpp"
#include "support/check.hpp"
#include "support/files.hpp"

namespace gradus::test {
namespace {

Outcome same_tensors(const TensorMap& got, const TensorMap& want) {
  if (got.size() != want.size()) return {"the numbers of tensors differ"};
  for (const auto& [name, t] : want) {
    if (const Outcome outcome = equal(got.at(name), t); !outcome)
      return {name + ": " + outcome.complaint};
  }
  return {};
}

// Everything in it keeps state: running statistics, dropout, moments, a schedule, a shuffled order.
struct NoisyRun {
  NoisyRun() = default;
  NoisyRun(const NoisyRun&) = delete;

  Tensor x = reshape(sin(arange(33, f32)), {11, 3}), y = cos(slice(x, 1, 0, 1) * 3);
  nn::Sequential model{nn::Linear(3, 4), nn::BatchNorm1d(4), nn::Dropout(0.3), nn::Linear(4, 1)};
  nn::Adam optimizer{model.parameters(), {.lr = 0.05}};
  nn::CosineAnnealingLR schedule{optimizer, 5};
  nn::DataLoader batches{x, y, {.batch_size = 4, .shuffle = true}};
  nn::TrainingState state{model, optimizer, schedule, batches};
  nn::Objective loss = [this](auto input, auto target) {
    return nn::mse_loss(model(input), target);
  };

  // Trains until three epochs are done, or for `steps` steps.
  void train(bool compiled, int steps = -1) {
    const auto step = [&](const Tensor& input, const Tensor& target) {
      optimizer.zero_grad();
      loss(input, target).backward();
      optimizer.step();
    };
    const auto fast = compile(step);
    while (batches.epoch() < 3 && steps != 0) {
      for (const auto& [input, target] : batches) {
        compiled ? fast(input, target) : step(input, target);
        if (--steps == 0) return;
      }
      schedule.step();
    }
  }

  nn::History fit(nn::FitOptions options) const {
    options.batch_size = 4;
    options.validation = {x, -y};
    options.patience = 2;
    options.schedule = schedule;
    options.progress = false;
    return nn::fit(model, optimizer, loss, {x, y}, options);
  }

  [[nodiscard]] TensorMap everything() const {
    const TemporaryFolder folder;
    nn::save_checkpoint(state, folder / "all");
    return load_safetensors(folder / "all");
  }
};

TEST_CASE("a loop of one's own resumes after any step with the same bits") {
  const bool compiled = GENERATE(false, true);
  const TemporaryFolder folder;
  manual_seed(1);
  NoisyRun unbroken;
  unbroken.train(compiled);
  const TensorMap want = unbroken.everything();
  for (const int steps : {0, 1, 3, 5, 9}) {
    CAPTURE(compiled, steps);
    manual_seed(1);
    NoisyRun first;
    first.train(compiled, steps);
    nn::save_checkpoint(first.state, folder / "run", {{"note", "é"}});
    manual_seed(2);
    NoisyRun second;
    CHECK(nn::load_checkpoint(second.state, folder / "run").metadata == Metadata{{"note", "é"}});
    second.train(compiled);
    CHECK(same_tensors(second.everything(), want));
  }
}

TEST_CASE("fit resumes after any step with the same bits and the same history") {
  const bool compiled = GENERATE(false, true);
  const TemporaryFolder folder;
  manual_seed(1);
  const NoisyRun unbroken;
  const nn::History want = unbroken.fit({.compile = compiled});
  REQUIRE(want.loss.size() < 10);  // its patience ran out
  for (const int steps : {2, 3, 7, 1000}) {
    CAPTURE(compiled, steps);
    manual_seed(1);
    int left = steps;
    const nn::History part = NoisyRun().fit(
        {.compile = compiled, .checkpoint = folder / "run", .resume = false, .stop = [&] {
           return --left == 0;
         }});
    CHECK(part.stopped == (steps < 1000));
    const NoisyRun second;
    CHECK_ERROR(second.fit({.checkpoint = folder / "run"}), "exists", ".resume = true");
    const nn::History got =
        second.fit({.compile = compiled, .checkpoint = folder / "run", .resume = true});
    CHECK(got.loss == want.loss);
    CHECK(got.validation_loss == want.validation_loss);
    CHECK(got.best_epoch == want.best_epoch);
    CHECK(same_tensors(nn::state_dict(second.model), nn::state_dict(unbroken.model)));
  }
}

TEST_CASE("fit goes on only from a checkpoint of the same data and settings") {
  const TemporaryFolder folder;
  struct Setup {
    double target = 1, lr = 0.1, gamma = 0.5;
    std::uint64_t seed = 1;
    nn::AnyModule activation = nn::Tanh{};
    std::int64_t epochs = 2, batch_size = 2;
    double weight_decay = 0, momentum = 0.5, delta = 1;
  };
  const auto fit = [&](const Setup& setup) {
    manual_seed(setup.seed);
    const nn::MLP model({1, 2, 1}, setup.activation);
    const nn::SGD optimizer(
        model.parameters(),
        {.lr = setup.lr, .momentum = setup.momentum, .weight_decay = setup.weight_decay});
    const auto loss = [&](auto x, auto y) {
      return nn::huber_loss(model(x), y, {.delta = setup.delta});
    };
    return nn::fit(model, optimizer, loss, {ones({4, 1}), full({4, 1}, setup.target)},
                   {.epochs = setup.epochs,
                    .batch_size = setup.batch_size,
                    .schedule = nn::StepLR(optimizer, 1, setup.gamma),
                    .progress = false,
                    .checkpoint = folder / "run",
                    .resume = true});
  };
  fit({});
  const std::string saved = content_of(folder / "run");
  CHECK_ERROR(fit({.target = 2}), "differed in its data.", "resume");
  CHECK_ERROR(fit({.lr = 0.2}), "differed in its lr");
  CHECK_ERROR(fit({.gamma = 0.9}), "differed in its schedule.");
  CHECK_ERROR(fit({.seed = 2}), "differed in its seed.");
  CHECK_ERROR(fit({.activation = nn::ReLU{}}), "differed in its model.");
  CHECK_ERROR(fit({.batch_size = 4}), "differed in its batch_size.");
  CHECK_ERROR(fit({.weight_decay = 0.1}), "differed in its weight_decay.");
  CHECK_ERROR(fit({.momentum = 0.9}), "differed in its hyperparameters.");
  CHECK_ERROR(fit({.delta = 0.001}), "differed in its loss, which gave");
  CHECK_ERROR(fit({.epochs = 1}), "done 2 epochs");
  CHECK((content_of(folder / "run") == saved));

  const nn::History longer = fit({.epochs = 3});
  std::filesystem::remove(folder / "run");
  CHECK(longer.loss == fit({.epochs = 3}).loss);
}

TEST_CASE("a checkpoint of another loss leaves the run as it was") {
  const TemporaryFolder folder;
  NoisyRun().fit({.epochs = 1, .checkpoint = folder / "run"});
  NoisyRun run;
  run.loss = [&](auto x, auto y) { return 2 * nn::mse_loss(run.model(x), y); };
  const TensorMap before = run.everything();
  CHECK_ERROR(run.fit({.checkpoint = folder / "run", .resume = true}), "its loss");
  CHECK(same_tensors(run.everything(), before));
}

TEST_CASE("fit leaves its last checkpoint whole when the disk fills, and goes on from it") {
  const TemporaryFolder folder;
  manual_seed(1);
  const nn::History want = NoisyRun().fit({.epochs = 2});
  manual_seed(1);
  std::optional<FullDisk> full;
  const auto fill = [&, left = 5]() mutable {
    if (--left == 0) full.emplace();
    return false;
  };
  const Outcome refused =
      throws([&] { NoisyRun().fit({.epochs = 2, .checkpoint = folder / "run", .stop = fill}); },
             {"fit", "run", "too large"});
  full.reset();
  CHECK(refused);
  CHECK(folder.file_count() == 1);
  CHECK(equal(load_safetensors(folder / "run").at("data.epoch"), {1}));
  CHECK(NoisyRun().fit({.epochs = 2, .checkpoint = folder / "run", .resume = true}).loss ==
        want.loss);
}

TEST_CASE("fit saves every so many steps, and finds a bad path before it trains") {
  const TemporaryFolder folder;
  const NoisyRun run;
  int left = 6;
  const auto crash = [&] { return --left == 0 ? throw Error("crash") : false; };
  CHECK_ERROR(run.fit({.checkpoint = folder / "no/run", .stop = crash}), "no/run", "No such file");
  CHECK(left == 6);
  CHECK_ERROR(run.fit({.checkpoint = folder / "run", .checkpoint_every = 2, .stop = crash}),
              "crash");
  const TensorMap saved = load_safetensors(folder / "run");
  CHECK(equal(stack({saved.at("data.epoch"), saved.at("data.row")}), {1, 8}));
}

TEST_CASE("fit does not take a step whose loss is not finite") {
  const NoisyRun run;
  const bool compiled = GENERATE(false, true);
  const auto fit_to = [&](const Tensor& y) {
    nn::fit(run.model, run.optimizer, run.loss, {run.x, y},
            {.epochs = 1, .shuffle = false, .compile = compiled, .progress = false});
  };
  fit_to(run.y);
  TensorMap before = run.everything();
  CHECK_ERROR(fit_to(run.y / 0), "fit", "inf", "not taken");
  before["random.draws"] = before["random.draws"] + 1;
  CHECK(same_tensors(run.everything(), before));
}

TEST_CASE("Adam and L-BFGS resume with the same bits, in any order of the parameters") {
  const TemporaryFolder folder;
  const Tensor w = variable(1.0), v = variable(3.0);
  const auto two_steps = [&](const nn::Optimizer& optimizer) {
    for (int step = 0; step < 2; ++step) {
      optimizer.zero_grad();
      (w * w + v * v).backward();
      optimizer.step();
    }
    return stack({w, v});
  };
  const nn::Adam first({w, v}, {.lr = 0.1}), second({v, w});
  two_steps(first);
  nn::save_checkpoint({{"w", w}, {"v", v}, first}, folder / "run");
  const Tensor want = two_steps(first);
  nn::load_checkpoint({second, {"v", v}, {"w", w}}, folder / "run");
  CHECK(equal(two_steps(second), want));
  CHECK(near(w, {0.6039390606}, 1e-10));

  const auto descend = [&](const nn::LBFGS& optimizer) {
    optimizer.step([&] {
      optimizer.zero_grad();
      Tensor loss = square(1 - w) + 100 * square(v - w * w);
      loss.backward();
      return loss;
    });
    return stack({w, v});
  };
  const nn::LBFGSOptions options{.max_iter = 4, .line_search_fn = nn::LineSearch::strong_wolfe};
  const nn::LBFGS early({w, v}, options);
  for (int round = 0; round < 3; ++round) {
    const nn::LBFGS late({w, v}, options);
    nn::save_checkpoint({{"w", w}, {"v", v}, early}, folder / "run");
    const Tensor goal = descend(early);
    nn::load_checkpoint({{"w", w}, {"v", v}, late}, folder / "run");
    CHECK(equal(descend(late), goal));
  }
}

TEST_CASE("moments stay f64 when a model was widened after its optimizer was made") {
  const TemporaryFolder folder;
  NoisyRun first, second;
  first.model.to(f64);
  second.model.to(f64);
  first.train(false, 2);
  nn::save_checkpoint(first.state, folder / "run");
  nn::load_checkpoint(second.state, folder / "run");
  CHECK(same_tensors(second.everything(), first.everything()));
}

TEST_CASE("a pass resumes in batches of another size, with no row lost or repeated") {
  const TemporaryFolder folder;
  const nn::DataLoader fours(arange(11), arange(11), {.batch_size = 4, .shuffle = true});
  const nn::DataLoader fives(arange(11), arange(11), {.batch_size = 5, .shuffle = true});
  std::vector<Tensor> seen{(*fours.begin()).input};
  nn::save_checkpoint({fours}, folder / "run");
  nn::load_checkpoint({fives}, folder / "run");
  for (const nn::Batch& batch : fives) seen.push_back(batch.input);
  CHECK(std::ranges::is_permutation(cat(seen).to_vector<int>(), arange(11).to_vector<int>()));
  CHECK(fives.epoch() == 1);
}

TEST_CASE("a checkpoint that does not fit changes nothing") {
  const TemporaryFolder folder;
  NoisyRun source;
  source.train(false, 2);
  const NoisyRun run;
  const TensorMap good = source.everything(), before = run.everything();
  const auto load = [&](TensorMap changed, const char* version = "1") {
    changed.insert(good.begin(), good.end());
    save_safetensors(changed, folder / "run", {{"gradus.checkpoint", version}});
    nn::load_checkpoint(run.state, folder / "run");
  };
  CHECK_ERROR(load({{"data.rows", tensor(12, i64)}, {"optimizer.model.0.bias.exp_avg", ones({5})}}),
              "data: the data had 12 rows, but has 11", "0.bias.exp_avg", "[5]", "checkpoints.cpp");
  CHECK_ERROR(load({{"data.order", zeros({11}, i64)}}), "not an order");
  CHECK_ERROR(load({{"data.row", tensor(-1, i64)}}), "\"row\" is -1");
  CHECK_ERROR(load({{"random.seed", ones({})}}), "random", "seed", "f32");
  CHECK_ERROR(load({}, "2"), "version \"2\"", "up to 1");
  nn::save(source.model, folder / "weights");
  CHECK_ERROR(nn::load_checkpoint(run.state, folder / "weights"), "not a checkpoint", "nn::load");
  nn::save_checkpoint({source.model, source.schedule}, folder / "run");
  CHECK_ERROR(nn::load_checkpoint({run.model, run.batches}, folder / "run"), "schedule.steps",
              "data.row");
  CHECK_ERROR(nn::save_checkpoint({{"x", run.x}}, folder / "run"), "\"x\"", "extend::buffer");
  CHECK(same_tensors(run.everything(), before));
}

// fit wrote the file. It stopped after one of the two batches of the second epoch.
TEST_CASE("a checkpoint of version 1 still resumes") {
  const TemporaryFolder folder;
  const auto path = folder.put(
      "run", content_of(GRADUS_SOURCE_DIR "/tests/nn/checkpoints/version_1.safetensors"));
  const nn::Linear model(1, 1, {.bias = false, .dtype = f64});
  const nn::SGD optimizer(model.parameters(), {.lr = 0.25, .momentum = 0.5});
  const nn::Batch data{ones({4, 1}, f64), full({4, 1}, 8, f64)};
  const auto loss = [&](auto x, auto y) { return nn::mse_loss(model(x), y); };
  const nn::FitOptions options{.epochs = 2,
                               .batch_size = 2,
                               .validation = data,
                               .patience = 5,
                               .schedule = nn::StepLR(optimizer, 1, 0.5),
                               .progress = false,
                               .checkpoint = path,
                               .resume = true};
  // From 0, the steps lead to 4, 8, 9 and 9.25.
  CHECK(nn::load(model, path).metadata == Metadata{{"note", "kept"}});
  CHECK(equal(model.weight, {9}));
  model.weight.assign(0);
  const nn::History history = nn::fit(model, optimizer, loss, data, options);
  CHECK(history.loss == std::vector{40.0, 0.5});
  CHECK(history.validation_loss == std::vector{0.0, 1.5625});
  CHECK(equal(model.weight, {8}));
  CHECK(get_rng_state() == RandomState{7, 2});
}

}  // namespace
}  // namespace gradus::test

#endif
