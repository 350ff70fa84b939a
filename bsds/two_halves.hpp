// On Arm, GCC compares a vector that is wider than a register lane by lane, and keeps it on the
// stack. So eight lanes are two NEON vectors there, with the operators that the matcher uses.
#pragma once
#include "core/simd.hpp"

namespace damascene::bsds {

/// It is packed, so that `load` and `store` take it at any address.
template <class T>
struct __attribute__((packed)) TwoHalves {
  using Half = typename detail::VectorOf<T, 4>::Type;
  using Mask = TwoHalves<int>;

  TwoHalves() = default;
  TwoHalves(Half first, Half second) : low(first), high(second) {}
  /// As beside a vector, a number stands for equal lanes.
  TwoHalves(T value) : low{value, value, value, value}, high(low) {}

  friend TwoHalves operator+(TwoHalves a, TwoHalves b) { return {a.low + b.low, a.high + b.high}; }
  friend TwoHalves operator-(TwoHalves a, TwoHalves b) { return {a.low - b.low, a.high - b.high}; }
  friend TwoHalves operator*(TwoHalves a, TwoHalves b) { return {a.low * b.low, a.high * b.high}; }
  friend TwoHalves operator&(TwoHalves a, TwoHalves b) { return {a.low & b.low, a.high & b.high}; }
  friend Mask operator<(TwoHalves a, TwoHalves b) { return {a.low < b.low, a.high < b.high}; }
  friend Mask operator>(TwoHalves a, TwoHalves b) { return b < a; }
  friend Mask operator<=(TwoHalves a, TwoHalves b) { return {a.low <= b.low, a.high <= b.high}; }
  friend Mask operator==(TwoHalves a, TwoHalves b) { return {a.low == b.low, a.high == b.high}; }
  TwoHalves& operator+=(TwoHalves other) { return *this = *this + other; }

  Half low, high;
};

}  // namespace damascene::bsds
