// The source family: random draws. Each keeps its key among its attributes.
#include "kernels/random.hpp"

#include <atomic>
#include <bit>
#include <gradus/random.hpp>
#include <gradus/random_state.hpp>

#include "base/random_keys.hpp"
#include "graph/apply.hpp"
#include "ops/random.hpp"

namespace gradus {

using namespace detail;

namespace {

std::atomic<Index> random_lane = 0;

struct Draw {
  std::uint64_t key;
  Index low, high;
  View out;
};

// Attributes: as DrawAttribute lists them.
class Source final : public Op {
 public:
  constexpr Source(const char* op_name, void (*fill)(const Draw&))
      : Op(op_name, {.family = Family::source,
                     .attribute_kinds = "......s",
                     .differentiable = false,
                     .chooses_device = true}),
        fill_(fill) {}

  [[nodiscard]] Layout infer(const Arguments& arguments) const override {
    return {static_cast<DType>(arguments.attributes[draw_dtype]),
            arguments.attributes.subspan(draw_shape),
            static_cast<Device>(arguments.attributes[draw_device])};
  }

  void compute(const Arguments& arguments, const View& out) const override {
    const Sizes attributes = arguments.attributes;
    fill_({static_cast<std::uint64_t>(attributes[draw_key]), attributes[draw_low],
           attributes[draw_high], out});
  }

  [[nodiscard]] Tensor draw(const Shape& shape, DType dtype, Device device = cpu, Index low = 0,
                            Index high = 0, Index lane = 0) const {
    checked_count(shape);  // a refused draw takes no key
    std::array<Index, draw_shape + max_rank> attributes{static_cast<Index>(next_key()) ^ lane,
                                                        static_cast<Index>(dtype),
                                                        low,
                                                        high,
                                                        static_cast<Index>(device),
                                                        lane};
    std::ranges::copy(shape, attributes.begin() + draw_shape);
    return apply(*this, {}, Sizes(attributes).first(draw_shape + shape.rank()));
  }

 private:
  void (*fill_)(const Draw&);
};

constexpr Source uniform("rand", [](const Draw& d) { kernels::fill_uniform(d.key, d.out); });
constexpr Source normal("randn", [](const Draw& d) { kernels::fill_normal(d.key, d.out); });
constexpr Source integers("randint", [](const Draw& d) {
  kernels::fill_integers(d.key, d.low, d.high, d.out);
});
constexpr Source permutation("randperm",
                             [](const Draw& d) { kernels::fill_permutation(d.key, d.out); });

}  // namespace

void extend::set_random_lane(std::uint32_t lane) { random_lane = lane; }

Tensor rand(const Shape& shape, DType dtype, Location where) {
  const Call call("rand", where);
  require_floating(dtype, "the dtype");
  return uniform.draw(shape, dtype);
}

Tensor randn(const Shape& shape, DType dtype, Location where) {
  const Call call("randn", where);
  require_floating(dtype, "the dtype");
  return normal.draw(shape, dtype);
}

Tensor rand_like(const Tensor& t, Location where) {
  const Call call("rand_like", where);
  require_floating(t.dtype(), "the dtype");
  return uniform.draw(t.shape(), t.dtype(), t.device(), 0, 0, random_lane);
}

Tensor randn_like(const Tensor& t, Location where) {
  const Call call("randn_like", where);
  require_floating(t.dtype(), "the dtype");
  return normal.draw(t.shape(), t.dtype(), t.device(), 0, 0, random_lane);
}

Tensor randint(Integer high, const Shape& shape, Location where) {
  return randint(0, high, shape, where);
}

Tensor randint(Integer low, Integer high, const Shape& shape, Location where) {
  const Call call("randint", where);
  if (low.value >= high.value) fail("there is no integer from {} up to {}", low.value, high.value);
  return integers.draw(shape, i64, cpu, low.value, high.value);
}

Tensor randperm(Integer n, Location where) {
  const Call call("randperm", where);
  return permutation.draw({n}, i64);
}

}  // namespace gradus
