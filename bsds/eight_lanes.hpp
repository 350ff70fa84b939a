// The matcher works on vectors of eight lanes, with these helpers.
#pragma once
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <span>

#include "core/simd.hpp"

namespace damascene::bsds {

using Eight = detail::Ints<8>;
using Unsigned = detail::VectorOf<unsigned, 8>::Type;
using EightFloats = detail::Floats<8>;

inline Eight eight_of(const std::array<int, 8>& values) {
  return detail::load<Eight>(values.data());
}

template <class Vector>
Vector lane_min(Vector a, Vector b) {
  return a < b ? a : b;
}

template <class Combine>
int reduced(Eight values, const Combine& combine) {
  for (const int step : {4, 2, 1})
    values =
        combine(values, detail::from_lanes<Eight>([&](int lane) { return values[lane ^ step]; }));
  return values[0];
}

inline int min_of(Eight values) {
  return reduced(values, [](Eight a, Eight b) { return lane_min(a, b); });
}

/// Packs eight values below 256 into a word. A conversion of the vector would go lane by lane.
inline std::uint64_t low_bytes_of(Eight values) {
  auto bytes = __builtin_convertvector(values, Unsigned) << Unsigned{0, 8, 16, 24, 0, 8, 16, 24};
  for (const int step : {2, 1})
    bytes |= detail::from_lanes<Unsigned>([&](int lane) { return bytes[lane ^ step]; });
  return bytes[0] | std::uint64_t{bytes[4]} << 32;
}

/// Calls `visit(item, lane)` for each lane that `test(item)` flags. Eight tests come first, since
/// their outcome is hard to predict and so they would stall one another.
template <class Item, class Test, class Visit>
void for_each_lane(std::span<Item> items, const Test& test, const Visit& visit) {
  for (std::size_t first = 0; first < items.size(); first += 8) {
    Eight flags{};
    for (std::size_t place = std::min(first + 8, items.size()); place-- > first;)
      flags += flags - test(items[place]);
    for (std::uint64_t bits = low_bytes_of(flags); bits != 0; bits &= bits - 1) {
      const int bit = std::countr_zero(bits);
      visit(items[first + bit % 8], bit / 8);
    }
  }
}

/// Visits the groups in which `test` flags any lane, likewise after many tests.
template <class Test, class Visit>
void for_each_group(std::span<const int> groups, const Test& test, const Visit& visit) {
  for (std::size_t first = 0; first < groups.size(); first += 30) {
    Eight flags{};
    for (std::size_t place = std::min(first + 30, groups.size()); place-- > first;)
      flags += flags - test(groups[place]);
    for (unsigned bits = reduced(flags, std::bit_or()); bits != 0; bits &= bits - 1)
      visit(groups[first + std::countr_zero(bits)]);
  }
}

}  // namespace damascene::bsds
