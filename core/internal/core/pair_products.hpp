// This is the one operation on 16-bit integers that the compilers' vector extensions cannot spell.
#pragma once
#include "core/simd.hpp"

#if defined(__x86_64__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace damascene::detail {

inline void fill_lanes(Words<4>& lanes, std::uint32_t value) {
  lanes = Words<4>{} + value;
}

/// Each lane of `a` and `b` holds two signed 16-bit integers. Adds the products of the low ones and
/// of the high ones to that lane of `sums`. Every instruction set gives the same bits.
template <bool Vnni>
void add_pair_products(Words<4>& sums, const Words<4>& a, const Words<4>& b) {
#if defined(__x86_64__)
  sums += Words<4>(_mm_madd_epi16(__m128i(a), __m128i(b)));
#elif defined(__aarch64__)
  const auto x = int16x8_t(a), y = int16x8_t(b);
  sums += Words<4>(vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y)));
#else
  const auto low = [](const Words<4>& pairs) { return Ints<4>(pairs << 16) >> 16; };
  sums += Words<4>(low(a) * low(b)) + Words<4>((Ints<4>(a) >> 16) * (Ints<4>(b) >> 16));
#endif
}

#ifdef __aarch64__
/// NEON adds each product to a lane of its own. So a long sum keeps those of a pair apart, which
/// halves the instructions, and joins them at its end.
template <int Lanes>
struct PairSums {
  int32x4_t first, second;
};

template <bool Vnni>
void add_pair_products(PairSums<4>& sums, const Words<4>& a, const Words<4>& b) {
  const auto x = int16x8_t(a), y = int16x8_t(b);
  sums.first = vmlal_s16(sums.first, vget_low_s16(x), vget_low_s16(y));
  sums.second = vmlal_high_s16(sums.second, x, y);
}

inline void store(void* destination, PairSums<4> sums) {
  store(destination, vpaddq_s32(sums.first, sums.second));
}
#else
template <int Lanes>
using PairSums = Words<Lanes>;
#endif

// With intrinsics, the compilers reorder or split these sums until the registers overflow. The
// vectors go by reference, since the callers have the instruction set only once they are inlined.
#if DAMASCENE_X86_INSTANCES
DAMASCENE_AVX2 inline void fill_lanes(Words<8>& lanes, std::uint32_t value) {
  lanes = Words<8>{} + value;
}

DAMASCENE_AVX512 inline void fill_lanes(Words<16>& lanes, std::uint32_t value) {
  lanes = Words<16>{} + value;
}

template <bool Vnni>
DAMASCENE_AVX2 void add_pair_products(Words<8>& sums, const Words<8>& a, const Words<8>& b) {
  Words<8> own = sums, products;
  if constexpr (Vnni) {
    asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(own) : "x"(a), "x"(b));
  } else {
    asm("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+x"(own), "=&x"(products) : "x"(a), "x"(b));
  }
  sums = own;
}

template <bool Vnni>
DAMASCENE_AVX512 void add_pair_products(Words<16>& sums, const Words<16>& a, const Words<16>& b) {
  Words<16> own = sums, products;
  if constexpr (Vnni) {
    asm("vpdpwssd %2, %1, %0" : "+v"(own) : "v"(a), "v"(b));
  } else {
    asm("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+v"(own), "=&v"(products) : "v"(a), "v"(b));
  }
  sums = own;
}
#endif

/// Returns a vector of equal lanes. GCC fills it lane by lane, unless the function that does so has
/// the instruction set from the start.
template <class Lanes>
DAMASCENE_PORTABLE Lanes splat(std::uint32_t value) {
  Words<sizeof(Lanes) / sizeof value> lanes;
  fill_lanes(lanes, value);
  return Lanes(lanes);
}

}  // namespace damascene::detail
