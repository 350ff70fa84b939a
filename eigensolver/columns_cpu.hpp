// A node's values in some of a block's columns, as the CPU keeps them in registers.
#pragma once
#include <bit>

#include "core/simd.hpp"
#include "product.hpp"

namespace damascene::detail::cpu {

/// `Width` floats in vectors of at most `Lanes`. 24 columns are 16 and 8 under AVX-512.
template <int Lanes, int Width>
struct Columns {
  static constexpr int head_width = smaller(Lanes, Width);
  static constexpr int vectors = divide_up(Width, Lanes);
  using Head = Floats<head_width>;

  Head head;
  Columns<Lanes, Width - head_width> tail;

  void read(const float* source) {
    head = load<Head>(source);
    tail.read(source + head_width);
  }

  /// For values that are added more than once.
  void hold(const float* source) {
    head = in_register(load<Head>(source));
    tail.hold(source + head_width);
  }

  void add(float factor, const Columns& other) { add_scaled(in_register(factor - Head{}), other); }

  /// A narrower vector takes the lower half of `factors`, which costs nothing.
  template <class Factors>
  void add_scaled(Factors factors, const Columns& other) {
    if constexpr (sizeof(Factors) > sizeof(Head)) {
      head += __builtin_shufflevector(factors, factors, 0, 1, 2, 3, 4, 5, 6, 7) * other.head;
    } else {
      head += factors * other.head;
    }
    head = in_register(head);
    tail.add_scaled(factors, other.tail);
  }

  /// Calls `visit(column, vector)` for each vector, counting columns from `first`.
  template <class Visit>
  void for_each_vector(int first, const Visit& visit) const {
    visit(first, head);
    tail.for_each_vector(first + head_width, visit);
  }

  void write(float* destination) const {
    for_each_vector(0, [&](int column, auto vector) { store(destination + column, vector); });
  }
};

template <int Lanes>
struct Columns<Lanes, 0> {
  void read(const float* /*source*/) {}
  void hold(const float* /*source*/) {}
  template <class Factors>
  void add_scaled(Factors /*factors*/, const Columns& /*other*/) {}
  template <class Visit>
  void for_each_vector(int /*first*/, const Visit& /*visit*/) const {}
};

/// How many sums of `Width` columns to form at once, leaving registers for what is added to them.
template <class Unit, int Width>
inline constexpr int sums_at_once = static_cast<int>(std::bit_floor(
    smaller<unsigned>(Unit::registers * 3 / 4 / Columns<Unit::lanes, Width>::vectors, block_step)));

/// Calls `visit(column, group_width)` over a block's width, with the second as a constant.
template <class Visit>
void for_column_groups(int width, const Visit& visit) {
  constexpr int most = 3 * block_step;
  int column = 0;
  for (; width - column >= most; column += most) visit(column, std::integral_constant<int, most>());
  if (width - column == 2 * block_step)
    visit(column, std::integral_constant<int, 2 * block_step>());
  if (width - column == block_step) visit(column, std::integral_constant<int, block_step>());
}

}  // namespace damascene::detail::cpu
