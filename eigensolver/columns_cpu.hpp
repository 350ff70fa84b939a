// The CPU keeps a node's values for some of a block's columns in vector registers.
#pragma once
#include <bit>

#include "core/simd.hpp"
#include "product.hpp"

namespace damascene::detail::cpu {

/// `Columns` holds `Width` floats in vectors of at most `Lanes`. AVX-512 splits 24 into 16 and 8.
template <int Lanes, int Width>
struct Columns {
  static constexpr int head_width = min(Lanes, Width);
  static constexpr int vectors = divide_up(Width, Lanes);
  using Head = Floats<head_width>;

  Head head;
  Columns<Lanes, Width - head_width> tail;

  void read(const float* source) {
    head = load<Head>(source);
    tail.read(source + head_width);
  }

  /// Loads values that are added more than once, and keeps them in registers.
  void hold(const float* source) {
    head = in_register(load<Head>(source));
    tail.hold(source + head_width);
  }

  void add(float factor, const Columns& other) {
#ifdef __aarch64__
    // NEON multiplies by one lane of a register, so the factor need not fill a vector.
    head += factor * other.head;
    if constexpr (Width > head_width) tail.add(factor, other.tail);
#else
    add_scaled(in_register(factor - Head{}), other);
#endif
  }

  /// A narrower vector takes the lower half of `factors`, which costs nothing.
  template <class Factors>
  void add_scaled(Factors factors, const Columns& other) {
    if constexpr (sizeof(Factors) > sizeof(Head)) {
#if __has_builtin(__builtin_shufflevector)  // GCC 11 lacks it.
      head += __builtin_shufflevector(factors, factors, 0, 1, 2, 3, 4, 5, 6, 7) * other.head;
#else
      head += (factors[0] - Head{}) * other.head;
#endif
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

/// This many sums of `Width` columns are formed at once, which leaves registers for their terms.
template <class Unit, int Width>
inline constexpr int sums_at_once = static_cast<int>(std::bit_floor(
    min<unsigned>(Unit::registers * 3 / 4 / Columns<Unit::lanes, Width>::vectors, block_step)));

/// Calls `visit(column, group_width)` over a block's width, with `group_width` as
/// a compile-time constant.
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
