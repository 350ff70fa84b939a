// The matcher works on vectors of eight lanes, with these helpers.
#pragma once
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <span>

#include "core/simd.hpp"

#ifdef __aarch64__
#include <arm_neon.h>

#include "two_halves.hpp"
#endif

namespace damascene::bsds {

#ifdef __aarch64__
using Eight = TwoHalves<int>;
using Unsigned = TwoHalves<unsigned>;
using EightFloats = TwoHalves<float>;

template <class To, class From>
To cast_lanes(From values) {
  return {__builtin_convertvector(values.low, typename To::Half),
          __builtin_convertvector(values.high, typename To::Half)};
}

template <class Vector>
Vector where(Eight mask, Vector a, Vector b) {
  return {mask.low ? a.low : b.low, mask.high ? a.high : b.high};
}

template <class Vector>
Vector lane_min(Vector a, Vector b) {
  return {a.low < b.low ? a.low : b.low, a.high < b.high ? a.high : b.high};
}

template <class Change>
void change_lanes(EightFloats& values, const Change& change) {
  float lanes[8];
  detail::store(lanes, values);
  DAMASCENE_KEEP_LOOP
  for (float& lane : lanes) lane = change(lane);
  values = detail::load<EightFloats>(lanes);
}

inline int min_of(Eight values) {
  return vminvq_s32(vminq_s32(values.low, values.high));
}

inline int bits_of_any(Eight values) {
  const int32x4_t four = values.low | values.high;
  const int32x2_t two = vget_low_s32(four) | vget_high_s32(four);
  return two[0] | two[1];
}

inline std::uint64_t low_bytes_of(Eight values) {
  return uint64x1_t(vmovn_s16(vmovn_high_s32(vmovn_s32(values.low), values.high)))[0];
}
#else
using Eight = detail::Ints<8>;
using Unsigned = detail::VectorOf<unsigned, 8>::Type;
using EightFloats = detail::Floats<8>;

template <class To, class From>
DAMASCENE_PORTABLE To cast_lanes(From values) {
  return __builtin_convertvector(values, To);
}

template <class Vector>
DAMASCENE_PORTABLE Vector where(Eight mask, Vector a, Vector b) {
  return mask ? a : b;
}

template <class Vector>
Vector lane_min(Vector a, Vector b) {
  return a < b ? a : b;
}

template <class Change>
DAMASCENE_PORTABLE void change_lanes(EightFloats& values, const Change& change) {
  for (int lane = 0; lane < 8; ++lane) values[lane] = change(values[lane]);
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

DAMASCENE_PORTABLE int bits_of_any(Eight values) {
  return reduced(values, std::bit_or());
}

/// Packs eight values below 256 into a word. A conversion of the vector would go lane by lane.
inline std::uint64_t low_bytes_of(Eight values) {
  auto bytes = __builtin_convertvector(values, Unsigned) << Unsigned{0, 8, 16, 24, 0, 8, 16, 24};
  for (const int step : {2, 1})
    bytes |= detail::from_lanes<Unsigned>([&](int lane) { return bytes[lane ^ step]; });
  return bytes[0] | std::uint64_t{bytes[4]} << 32;
}
#endif

inline Eight eight_of(const std::array<int, 8>& values) {
  return detail::load<Eight>(values.data());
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
    for (unsigned bits = bits_of_any(flags); bits != 0; bits &= bits - 1)
      visit(groups[first + std::countr_zero(bits)]);
  }
}

}  // namespace damascene::bsds
