#pragma once
#include "core/portable.hpp"

namespace damascene::detail {

/// A `FloatPair` is a vector of two floats, so that a GPU thread's loads serve
/// twice the arithmetic.
struct alignas(8) FloatPair {
  float first, second;

  DAMASCENE_PORTABLE FloatPair operator+(FloatPair other) const {
    return {first + other.first, second + other.second};
  }
  DAMASCENE_PORTABLE FloatPair operator-(FloatPair other) const {
    return {first - other.first, second - other.second};
  }
  DAMASCENE_PORTABLE void operator+=(FloatPair other) { *this = *this + other; }
};

DAMASCENE_PORTABLE FloatPair operator*(float factor, FloatPair pair) {
  return {factor * pair.first, factor * pair.second};
}

}  // namespace damascene::detail
