// Several threads that work on one element of a result, always combining in the same order.
#pragma once

#include "device/formulas.cuh"
#include "device/tiles.cuh"

namespace gradus::detail {

constexpr int warp_size = 32;

// The value of the thread whose number differs by the bit `distance`.
template <class T>
T from_lane(T value, int distance) {
  int words[sizeof(T) / 4];
  memcpy(words, &value, sizeof words);
  for (int& word : words) word = __shfl_xor_sync(~0U, word, distance);
  memcpy(&value, words, sizeof words);
  return value;
}

// Its `lanes` are neighbouring threads if `adjacent`. Otherwise neighbours are in different teams.
template <int lanes, bool adjacent>
struct Team {
  static constexpr int teams = threads / lanes;
  static constexpr int size = lanes;

  int lane = adjacent ? threadIdx.x % lanes : threadIdx.x / teams;
  int number = adjacent ? threadIdx.x / lanes : threadIdx.x % teams;
  char* scratch;
  bool has_work;  // a team without any must still meet the others

  bool leads() const { return has_work && lane == 0; }

  // Where lane j has left its value. All threads of the block must call this together.
  template <class T>
  auto share(T value) const {
    T* slots = reinterpret_cast<T*>(scratch) + (adjacent ? number * lanes : number);
    const auto slot = [=](int j) -> T& { return slots[adjacent ? j : j * teams]; };
    __syncthreads();
    slot(lane) = value;
    __syncthreads();
    return slot;
  }

  // All lanes get the combination of their values.
  template <class T>
  T combine(T value, auto f) const {
    if constexpr (adjacent && lanes == warp_size) {
#pragma unroll
      for (int distance = warp_size / 2; distance > 0; distance /= 2)
        value = f(value, from_lane(value, distance));
    } else if constexpr (lanes > 1) {
      constexpr int last_round = lanes < 16 ? lanes : 16;
      const auto slot = share(value);
      if constexpr (lanes > last_round) {
        if (lane < last_round) {
          for (int j = lane + last_round; j < lanes; j += last_round) value = f(value, slot(j));
          slot(lane) = value;
        }
        __syncthreads();
      }
      value = slot(0);
      for (int j = 1; j < last_round; ++j) value = f(value, slot(j));
    }
    return value;
  }

  // Combines term(k) for each k below `length`, waiting for `batch` of them at once.
  template <int batch = 8, class T>
  T fold(I length, T start, auto term, auto f) const {
    for (I first = lane; has_work && first < length; first += batch * lanes) {
      T terms[batch];
#pragma unroll
      for (int j = 0; j < batch; ++j) {
        if (j * lanes < length) terms[j] = term(least(first + j * lanes, length - 1));
      }
#pragma unroll
      for (int j = 0; j < batch; ++j) {
        if (j * lanes < length && first + j * lanes < length) start = f(start, terms[j]);
      }
    }
    return combine(start, f);
  }
};

// Calls `body(team, i)` for each element of the tile.
template <int lanes, bool adjacent>
void for_each_team(const auto& tile, char* scratch, auto body) {
  Team<lanes, adjacent> team{.scratch = scratch};
  for (I e = 0; e < tile.size; e += team.teams) {
    const I i = tile.at(e + team.number);
    team.has_work = i >= 0;
    body(team, team.has_work ? i : 0);
  }
}

// The value that changes no other under F.
template <class F, class T>
T neutral() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::same_as<F, formulas::Add>) {
    return -T{0};
  } else if constexpr (std::same_as<F, formulas::Mul>) {
    return 1;
  } else if constexpr (std::floating_point<T>) {
    return std::same_as<F, formulas::Maximum> ? -Limits::infinity() : Limits::infinity();
  } else {
    return std::same_as<F, formulas::Maximum> ? Limits::min() : Limits::max();
  }
}

template <class F, class T, int batch = 8>
T reduce(const auto& team, I length, auto term) {
  return team.template fold<batch>(length, neutral<F, T>(), term, Apply<F, T>{});
}

}  // namespace gradus::detail
