// Tensor cores multiply 16x16 by 16x8 tiles. Below, a lane's `row` is its number divided by 4,
// and its `pair` is the remainder.
#pragma once
#include <cuda_fp16.h>

namespace damascene::detail::cuda {

/// Packs two values as float16. It saturates, because 0 times infinity would be NaN.
__device__ __forceinline__ unsigned as_halves(float low, float high) {
  constexpr float largest = 65504;
  const __half2 halves = __floats2half2_rn(fmaxf(fminf(low, largest), -largest),
                                           fmaxf(fminf(high, largest), -largest));
  return *reinterpret_cast<const unsigned*>(&halves);
}

__device__ __forceinline__ uint4 as_halves(const float (&v)[8]) {
  return {as_halves(v[0], v[1]), as_halves(v[2], v[3]), as_halves(v[4], v[5]),
          as_halves(v[6], v[7])};
}

__device__ __forceinline__ float2 as_floats(unsigned halves) {
  return __half22float2(*reinterpret_cast<const __half2*>(&halves));
}

/// Packs two values that are known to fit float16.
__device__ __forceinline__ unsigned as_small_halves(float low, float high) {
  const __half2 halves = __floats2half2_rn(low, high);
  return *reinterpret_cast<const unsigned*>(&halves);
}

/// Adds `left` times `right` to `sums`. A lane has the inner indices 2 `pair` and the next, and
/// then those two plus 8: in `left` for `row` and `row` + 8 in turn, and in `right` for the column
/// `row`. Its sums are the columns 2 `pair` and the next, of `row` and then of `row` + 8.
__device__ __forceinline__ void multiply_add(const uint4& left, const uint2& right,
                                             float (&sums)[4]) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y));
#else
  const auto half_product = [&](unsigned upper, unsigned lower, unsigned column) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper), "r"(lower), "r"(column));
  };
  half_product(left.x, left.y, right.x);
  half_product(left.z, left.w, right.y);
#endif
}

/// Loads four 8x8 tiles from shared memory, transposed. Each lane gives the address of one line.
__device__ __forceinline__ uint4 load_transposed(const void* line) {
  uint4 tiles;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(tiles.x), "=r"(tiles.y), "=r"(tiles.z), "=r"(tiles.w)
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(line)))
               : "memory");
  return tiles;
}

}  // namespace damascene::detail::cuda
