// Turns a short row of the op table into the examples that suit the op's family.
#pragma once

#include <string>
#include <vector>

#include "op_table/table.hpp"

namespace gradus::test {

/// Pointwise ops get sizes around every vector width, every way to broadcast, and C++ numbers.
OpRow pointwise(const std::string& name, Typing typing, const Formula& formula);

OpRow unary(const std::string& name, Tensor (*call)(const Tensor&, Location), Real (*value)(Real),
            Typing typing, Accuracy accuracy, Domain domain = {});

OpRow binary(const std::string& name, Tensor (*call)(const Operand&, const Operand&),
             const std::function<Real(Real, Real)>& value, Typing typing, Accuracy accuracy,
             Domain first = {}, Domain second = {});

/// For an op that shares its loops with one that is tried in full: the row without its large
/// examples, and without those that only try another vector width.
OpRow briefly(OpRow row);

/// A reduction along axes, whether its parameter takes one axis or several.
struct Along {
  Along(Tensor (*one)(const Tensor&, Integer, bool, Location))
      : call([one](const Tensor& t, const Integers& axes, bool keepdim, Location where) {
          return one(t, axes[0], keepdim, where);
        }) {}
  Along(Tensor (*several)(const Tensor&, const gradus::Integers&, bool, Location))
      : call(several), takes_several(true) {}

  std::function<Tensor(const Tensor&, const Integers&, bool, Location)> call;
  bool takes_several = false;
};

/// Reductions get every axis of many shapes, wherever it has at least `fewest` elements,
/// and a few sets of axes.
OpRow reduction(const std::string& name, Tensor (*whole)(const Tensor&, Location),
                const Along& along, const naive::Function& value, Typing typing, int fewest,
                Domain domain = {});

/// The tensor arguments and the integer arguments of one call.
struct Arguments {
  std::vector<Input> inputs;
  Integers integers = {};
};

/// Every axis of the shapes that reductions get, as the one integer argument.
std::vector<Arguments> every_axis(int fewest, Domain domain = {});

/// Any other op gets the calls that its row lists.
OpRow listed(const std::string& name,
             const std::function<Tensor(const Tensors&, const Integers&)>& call,
             const std::function<Array(const Arrays&, const Integers&)>& reference, Typing typing,
             const std::vector<Arguments>& calls);

}  // namespace gradus::test
