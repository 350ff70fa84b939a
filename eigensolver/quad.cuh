#pragma once
#include <cuda_runtime.h>

namespace damascene::detail::cuda {

/// A `Quad` holds four floats that load in one instruction, and has element-wise arithmetic.
struct alignas(16) Quad {
  float values[4];

  static __device__ __forceinline__ Quad load(const float* source) {
    return *reinterpret_cast<const Quad*>(source);
  }
  static __device__ __forceinline__ void store(float* destination, const Quad& quad) {
    *reinterpret_cast<Quad*>(destination) = quad;
  }
};

__device__ __forceinline__ Quad operator+(const Quad& a, const Quad& b) {
  return {{a.values[0] + b.values[0], a.values[1] + b.values[1], a.values[2] + b.values[2],
           a.values[3] + b.values[3]}};
}

__device__ __forceinline__ Quad operator*(const Quad& a, const Quad& b) {
  return {{a.values[0] * b.values[0], a.values[1] * b.values[1], a.values[2] * b.values[2],
           a.values[3] * b.values[3]}};
}

__device__ __forceinline__ Quad operator*(float factor, const Quad& quad) {
  return Quad{{factor, factor, factor, factor}} * quad;
}

__device__ __forceinline__ Quad operator-(const Quad& a, const Quad& b) {
  return a + -1.0F * b;
}

}  // namespace damascene::detail::cuda
