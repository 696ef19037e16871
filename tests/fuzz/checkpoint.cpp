// Any bytes as a checkpoint: a refused one changes nothing, and training goes on from any other.
#include <gradus/io.hpp>
#include <gradus/nn.hpp>

#include "fuzz.hpp"

namespace gradus::test {

// The seeds were saved by these two runs, half-way through.
void fuzz(std::string_view input) {
  const nn::Linear model(1, 1, {.bias = false, .dtype = f64});
  const nn::Batch data{ones({4, 1}, f64), full({4, 1}, 8, f64)};
  const auto loss = [&](auto x, auto y) { return nn::mse_loss(model(x), y); };
  const nn::SGD sgd(model.parameters(), {.lr = 0.25, .momentum = 0.5});
  const nn::LBFGS lbfgs(model.parameters(), {.lr = 0.5, .max_iter = 2});
  const bool is_lbfgs = input.find("curvatures") != std::string_view::npos;
  const nn::Optimizer& optimizer = is_lbfgs ? static_cast<const nn::Optimizer&>(lbfgs) : sgd;
  const Tensor before = detach(model.weight);
  // A save would replace the input, so the first step ends the run.
  struct Stepped {};
  try {
    nn::fit(model, optimizer, loss, data,
            {.epochs = 2,
             .batch_size = 2,
             .validation = data,
             .patience = 5,
             .schedule = nn::StepLR(optimizer, 1, 0.5),
             .compile = false,
             .progress = false,
             .checkpoint = as_file(input),
             .resume = true,
             .stop = []() -> bool { throw Stepped(); }});
  } catch (const Stepped&) {
    return;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const bool has_loaded = message.find("was not taken") != std::string_view::npos ||
                            message.find("cannot write") != std::string_view::npos;
    insist(has_loaded || all(model.weight == before), "a refused checkpoint changes nothing");
  }
}

}  // namespace gradus::test
