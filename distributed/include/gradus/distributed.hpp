// Data-parallel training: the same program on several processes, each with a share of the rows.
#pragma once

#include <gradus/autograd.hpp>
#include <gradus/nn/ranks.hpp>

namespace gradus {

/// All the processes that `mpirun` or `srun` started; without those, just this one.
///
///     World world;
///     nn::fit(model, optimizer, loss, data, {.batch_size = 512, .world = &world});
///
/// The first `World` starts MPI, unless the program has. It also shares each machine's cores among
/// its ranks, and makes dropout differ by rank. If an exception destroys one, the whole job ends as
/// soon as this process does. Its calls may be compiled, and come from one thread at a time.
class World final : public nn::Ranks {
 public:
  explicit World(Location where = Location::current());
  ~World() override;

  [[nodiscard]] int rank() const override;
  [[nodiscard]] int size() const override;
  [[nodiscard]] Tensor broadcast(const Tensor& t,
                                 Location where = Location::current()) const override;
  void broadcast(const nn::Module& model, Location where = Location::current()) const override;
  [[nodiscard]] Tensor sum(const Tensor& t, Location where = Location::current()) const override;
  void average_gradients(const std::vector<Tensor>& parameters, const Operand& rows) const override;
  void require_same(std::string_view text, Location where = Location::current()) const override;

  /// `sum(t) / size()`.
  [[nodiscard]] Tensor mean(const Tensor& t, Location where = Location::current()) const;

  /// Returns once every rank has called it.
  void barrier(Location where = Location::current()) const;

 private:
  int exceptions_at_start_;
};

}  // namespace gradus
