// The CPU kernels use these SIMD vectors, written with the compiler's portable vector extensions.
#pragma once
#include <cstdint>
#include <type_traits>
#include <utility>

#include "core/instruction_set.hpp"
#include "core/portable.hpp"

/// Keeps the next loop rolled, because GCC vectorises a short loop better than its unrolled form.
#define DAMASCENE_KEEP_LOOP _Pragma("GCC unroll 1")

namespace damascene::detail {

template <class T, int Lanes>
struct VectorOf {
  // GCC drops a dependent size from an alias declaration.
  typedef T Type __attribute__((vector_size(Lanes * sizeof(T))));
};

template <int Lanes>
using Floats = typename VectorOf<float, Lanes>::Type;
template <int Lanes>
using Ints = typename VectorOf<std::int32_t, Lanes>::Type;
/// Unsigned lanes wrap around, where an overflow of signed ones would be undefined.
template <int Lanes>
using Shorts = typename VectorOf<std::uint16_t, Lanes>::Type;
template <int Lanes>
using Words = typename VectorOf<std::uint32_t, Lanes>::Type;
template <int Lanes>
using Bytes = typename VectorOf<std::uint8_t, Lanes>::Type;

template <class Lanes>
struct __attribute__((packed, may_alias)) Unaligned {
  Lanes vector;
};

template <class Lanes>
DAMASCENE_PORTABLE Lanes load(const void* source) {
  return static_cast<const Unaligned<Lanes>*>(source)->vector;
}

template <class Lanes>
DAMASCENE_PORTABLE void store(void* destination, Lanes vector) {
  static_cast<Unaligned<Lanes>*>(destination)->vector = vector;
}

/// Forces the vector into a register at this point. GCC otherwise loads it anew for each use, or
/// puts its arithmetic off until the registers overflow.
template <class Lanes>
DAMASCENE_PORTABLE Lanes in_register(Lanes vector) {
#if DAMASCENE_X86_INSTANCES && !defined(__clang__)
  asm("" : "+v"(vector));
#elif defined(__aarch64__) && !defined(__clang__)
  asm("" : "+w"(vector));
#endif
  return vector;
}

inline constexpr int floats_per_line = 16;

/// Starts to load `Count` floats into the cache. They need not exist.
template <int Count>
DAMASCENE_PORTABLE void prefetch(const float* first) {
  DAMASCENE_UNROLL
  for (int i = 0; i < Count; i += floats_per_line) __builtin_prefetch(first + i);
  asm volatile("");  // Without this, GCC finds that a call has no effect, and drops it.
}

/// Returns the vector of `value(0)`, `value(1)` and so on.
template <class Lanes, class Value>
DAMASCENE_PORTABLE Lanes from_lanes(const Value& value) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...> /*lanes*/) {
    return Lanes{value(Lane)...};
  }
  (std::make_integer_sequence<int, sizeof(Lanes) / sizeof(value(0))>());
}

/// Writes the first `count` of `Size` values to every `step`th place from `destination` on.
template <int Size, class T>
DAMASCENE_PORTABLE void write_run(const T* values, Index count, T* destination, Index step) {
  if (step == 1 && count >= Size) {
    std::memcpy(destination, values, Size * sizeof(T));
  } else {
    for (Index i = 0; i < min(count, Size); ++i) destination[i * step] = values[i];
  }
}

}  // namespace damascene::detail
