// One step of each recurrent cell on one row, and its derivative, for one SIMD target.

#if defined(GRADUS_RECURRENCE_CELLS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_RECURRENCE_CELLS_INL
#undef GRADUS_RECURRENCE_CELLS_INL
#else
#define GRADUS_RECURRENCE_CELLS_INL
#endif

#include "kernels/recurrence.hpp"
#include "kernels/runs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

// Each pointer is to blocks of n elements, n being the hidden size.
template <class T>
struct Cells {
  using At = Stretch<T>;
  using V = Vector<T>;
  static constexpr SimdMath<T> m{};

  struct Forward {
    const T *input, *product, *before;
    T* record;
    Index n;
  };

  // `carry` comes as the later steps' gradient of the state. It leaves as that of the state before,
  // but for what passes through the product.
  struct Backward {
    const T *upstream, *record, *before;
    T *carry, *of_input, *of_product;
    Index n;
  };

  // to = F(a + b). A short loop of its own lets the processor overlap many of these long chains.
  template <class F>
  static HWY_NOINLINE void activate(const T* a, const T* b, T* to, Index count) {
    for (At at{0, count}; at.count > 0; at.advance()) at.store(m(F{}, at.load(a) + at.load(b)), to);
  }

  // The slope of F where its value is y.
  template <class F>
  static HWY_INLINE V slope(V y) {
    return F::partial(By<0>{}, m, y, y);
  }

  template <class F>
  static void plain(Forward s) {
    activate<F>(s.input, s.product, s.record, s.n);
  }

  template <class F>
  static void plain_back(Backward s) {
    for (At at{0, s.n}; at.count > 0; at.advance()) {
      at.store((at.load(s.carry) + at.load(s.upstream)) * slope<F>(at.load(s.record)), s.of_input);
      at.store(0, s.carry);
    }
  }

  static void gru(Forward s) {
    const Index n = s.n;
    activate<Sigmoid>(s.input, s.product, s.record + n, 2 * n);
    for (At at{0, n}; at.count > 0; at.advance()) {
      const V term = at.load(s.product + 2 * n);
      const V fresh = m.tanh(at.load(s.input + 2 * n) + at.load(s.record + n) * term);
      at.store(fresh + at.load(s.record + 2 * n) * (at.load(s.before) - fresh), s.record);
      at.store(fresh, s.record + 3 * n);
      at.store(term, s.record + 4 * n);
    }
  }

  static void gru_back(Backward s) {
    const Index n = s.n;
    for (At at{0, n}; at.count > 0; at.advance()) {
      const V r = at.load(s.record + n), z = at.load(s.record + 2 * n);
      const V fresh = at.load(s.record + 3 * n), term = at.load(s.record + 4 * n);
      const V dh = at.load(s.carry) + at.load(s.upstream);
      const V dn = (at.load(s.upstream + 3 * n) + dh * (1 - z)) * slope<Tanh>(fresh);
      const V dr = (at.load(s.upstream + n) + dn * term) * slope<Sigmoid>(r);
      const V dz =
          (at.load(s.upstream + 2 * n) + dh * (at.load(s.before) - fresh)) * slope<Sigmoid>(z);
      for (T* to : {s.of_input, s.of_product}) {
        at.store(dr, to);
        at.store(dz, to + n);
      }
      at.store(dn, s.of_input + 2 * n);
      at.store(at.load(s.upstream + 4 * n) + dn * r, s.of_product + 2 * n);
      at.store(dh * z, s.carry);
    }
  }

  static void lstm(Forward s) {
    const Index n = s.n;
    T* gates = s.record + 2 * n;
    activate<Sigmoid>(s.input, s.product, gates, 2 * n);
    activate<Tanh>(s.input + 2 * n, s.product + 2 * n, gates + 2 * n, n);
    activate<Sigmoid>(s.input + 3 * n, s.product + 3 * n, gates + 3 * n, n);
    for (At at{0, n}; at.count > 0; at.advance()) {
      const V c =
          at.load(gates + n) * at.load(s.before + n) + at.load(gates) * at.load(gates + 2 * n);
      at.store(at.load(gates + 3 * n) * m.tanh(c), s.record);
      at.store(c, s.record + n);
    }
  }

  static void lstm_back(Backward s) {
    const Index n = s.n;
    for (At at{0, n}; at.count > 0; at.advance())
      at.store(m.tanh(at.load(s.record + n)), s.of_input);
    for (At at{0, n}; at.count > 0; at.advance()) {
      const V i = at.load(s.record + 2 * n), f = at.load(s.record + 3 * n);
      const V g = at.load(s.record + 4 * n), o = at.load(s.record + 5 * n);
      const V squashed = at.load(s.of_input);
      const V dh = at.load(s.carry) + at.load(s.upstream);
      const V dc = at.load(s.carry + n) + at.load(s.upstream + n) + dh * o * slope<Tanh>(squashed);
      const T* direct = s.upstream + 2 * n;
      at.store((at.load(direct) + dc * g) * slope<Sigmoid>(i), s.of_input);
      at.store((at.load(direct + n) + dc * at.load(s.before + n)) * slope<Sigmoid>(f),
               s.of_input + n);
      at.store((at.load(direct + 2 * n) + dc * i) * slope<Tanh>(g), s.of_input + 2 * n);
      at.store((at.load(direct + 3 * n) + dh * squashed) * slope<Sigmoid>(o), s.of_input + 3 * n);
      at.store(0, s.carry);
      at.store(dc * f, s.carry + n);
    }
  }

  // In the order of `Cell`.
  static constexpr std::array forward{plain<Tanh>, plain<Relu>, gru, lstm};
  static constexpr std::array backward{plain_back<Tanh>, plain_back<Relu>, gru_back, lstm_back};
};

}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
