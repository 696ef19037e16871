// Comparing two programs.
#include "trace/program.hpp"

#include <cstring>

#include "kernels/copy.hpp"

namespace gradus::detail {
namespace {

bool same_constant(const Tensor& a, const Tensor& b) {
  const View& x = view_of(a);
  const View& y = view_of(b);
  // The user's own memory is read anew at each call, so only its place matters.
  const bool is_in_same_place =
      x.data == y.data && std::equal(x.strides, x.strides + x.rank, y.strides);
  if (is_in_same_place || x.count == 0) return true;
  if (node_of(a).storage.is_borrowed() || node_of(b).storage.is_borrowed()) return false;
  return std::memcmp(kernels::Dense(x).data(), kernels::Dense(y).data(), x.bytes()) == 0;
}

bool same_instruction(const Program& a, const Program& b, std::size_t position) {
  const Instruction& x = a.code[position];
  const Instruction& y = b.code[position];
  if (x.origin != y.origin || x.index != y.index || x.dtype != y.dtype || x.device != y.device ||
      x.shape != y.shape)
    return false;
  if (x.origin == Origin::constant)
    return same_constant(a.constants[x.index], b.constants[y.index]);
  if (x.origin == Origin::leaf) {
    const Leaf& leaf = a.leaves[x.index];
    return leaf.captured.is(b.leaves[y.index].captured) &&
           leaf.tracked_after == b.leaves[y.index].tracked_after;
  }
  // Each recording has ops of its own for the calls of users' code.
  const bool same_op = x.op == y.op || (x.op->calls_user && y.op->calls_user);
  return same_op && x.inputs == y.inputs && x.attributes == y.attributes;
}

}  // namespace

bool Program::uses_device() const {
  return std::ranges::any_of(code, [](const Instruction& each) { return each.device != cpu; });
}

std::optional<Location> first_difference(const Program& a, const Program& b) {
  const std::size_t shared = std::min(a.code.size(), b.code.size());
  for (std::size_t position = 0; position < shared; ++position) {
    if (!same_instruction(a, b, position)) return b.code[position].where;
  }
  if (a.code.size() != b.code.size()) return (a.code.size() > shared ? a : b).code[shared].where;
  if (a.outputs != b.outputs || a.flags != b.flags || a.needs_graph != b.needs_graph) {
    return call_site.where;
  }
  return std::nullopt;
}

}  // namespace gradus::detail
