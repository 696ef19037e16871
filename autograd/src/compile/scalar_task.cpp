// Runs elementwise ops on single numbers, as a program on registers.
#include <unordered_map>

#include "compile/task.hpp"
#include "kernels/scalar_steps.hpp"

namespace gradus::detail {
namespace {

class ScalarTask final : public Task {
 public:
  ScalarTask(const Lowering& from, const Kernel& source) {
    std::unordered_map<ValueId, std::uint32_t> registers;
    const auto register_of = [&](ValueId id) {
      return registers.try_emplace(id, static_cast<std::uint32_t>(registers.size()));
    };
    const auto port = [&](ValueId id) {
      return Port{Address(from.placement[id]), registers.at(id), from.program.code[id].dtype};
    };
    for (const ValueId member : source.members) {
      const Elementwise op = from.fusion.forms[member];
      kernels::ScalarStep step{kernels::scalar_step(op.function, op.dtype), 0, {}};
      const std::vector<ValueId>& inputs = from.program.code[member].inputs;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const auto [known, is_new] = register_of(inputs[i]);
        step.operands[i] = known->second;
        if (is_new) loads_.push_back(port(inputs[i]));
      }
      step.result = register_of(member).first->second;
      steps_.push_back(step);
      if (from.fusion.is_stored[member]) stores_.push_back(port(member));
    }
    scratch_bytes = std::ssize(registers) * Index{sizeof(double)};
  }

  void run(const Workspace& workspace) const override {
    auto* registers = reinterpret_cast<double*>(workspace.scratch);
    for (const Port& load : loads_) {
      registers[load.position] = with_element_type(load.dtype, [&]<class T>(T) {
        return static_cast<double>(*reinterpret_cast<const T*>(load.address.in(workspace)));
      });
    }
    for (const kernels::ScalarStep& step : steps_) step.run(step, registers);
    for (const Port& store : stores_) {
      with_element_type(store.dtype, [&]<class T>(T) {
        *reinterpret_cast<T*>(store.address.in(workspace)) = convert<T>(registers[store.position]);
      });
    }
  }

 private:
  struct Port {
    Address address;
    std::uint32_t position;
    DType dtype;
  };

  std::vector<Port> loads_, stores_;
  std::vector<kernels::ScalarStep> steps_;
};

}  // namespace

std::unique_ptr<Task> scalar_task(const Lowering& from, const Kernel& kernel) {
  return std::make_unique<ScalarTask>(from, kernel);
}

}  // namespace gradus::detail
