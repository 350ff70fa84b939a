// Code that is compiled for both the host and the device may use these helpers.
#pragma once
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include <damascene/view.hpp>

/// Marks a lambda or a host's function that `vectorised` must inline. Clang's `flatten` takes only
/// a function's own calls, while GCC's takes the whole tree of calls, but stops at this attribute.
#ifdef __clang__
#define DAMASCENE_INLINED __attribute__((always_inline))
#else
#define DAMASCENE_INLINED
#endif

#ifdef __CUDACC__
#define DAMASCENE_PORTABLE __host__ __device__ __forceinline__
#else
#define DAMASCENE_PORTABLE DAMASCENE_INLINED inline
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define DAMASCENE_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define DAMASCENE_UNROLL
#else
#define DAMASCENE_UNROLL _Pragma("GCC unroll 64")
#endif

namespace damascene::detail {

inline constexpr bool with_cuda = DAMASCENE_WITH_CUDA;
inline constexpr int orientations = 8;

template <class T>
constexpr T divide_up(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, std::type_identity_t<T> multiple) {
  return divide_up(value, multiple) * multiple;
}

// Unlike std::min and std::max, these take values, because device code cannot take a reference
// to a host constant.
template <class T>
constexpr T min(T a, std::type_identity_t<T> b) {
  return b < a ? b : a;
}

template <class T>
constexpr T max(T a, std::type_identity_t<T> b) {
  return a < b ? b : a;
}

constexpr float clamp_to_unit(float value) {
  return min(max(0.0F, value), 1.0F);
}

/// Rounding may leave a value this far outside [0, 1], even in float16.
inline constexpr float unit_tolerance = 1e-3F;

/// Undoes such rounding, and leaves any other value for a check to find.
constexpr float snap_to_unit(float value) {
  return value >= -unit_tolerance && value <= 1 + unit_tolerance ? clamp_to_unit(value) : value;
}

/// Uses a true division, so that bytes give exactly the floats that reading a file gives.
constexpr float unit_value(std::uint8_t sample) {
  return static_cast<float>(sample) / 255.0F;
}
constexpr float unit_value(float sample) {
  return snap_to_unit(sample);
}

DAMASCENE_PORTABLE float logistic(float logit) {
  return 1 / (1 + expf(-logit));
}

constexpr bool within(Index index, Index size) {
  return index >= 0 && index < size;
}

/// Reflects `index` into [0, size), repeating the edge sample, as often as it takes.
constexpr Index mirror(Index index, Index size) {
  while (!within(index, size)) index = index < 0 ? -1 - index : 2 * size - 1 - index;
  return index;
}

/// Returns the splitmix64 hash of `key`, a random number that does not depend on the thread.
constexpr std::uint64_t splitmix64(std::uint64_t key) {
  key += 0x9e3779b97f4a7c15ULL;
  key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9ULL;
  key = (key ^ (key >> 27)) * 0x94d049bb133111ebULL;
  return key ^ (key >> 31);
}

/// Returns a uniform random number in (0, 1) that depends only on the arguments.
constexpr float random_unit(std::uint64_t seed, Index counter) {
  const std::uint64_t bits = splitmix64(splitmix64(seed) + static_cast<std::uint64_t>(counter));
  return (static_cast<float>(bits >> 41) + 0.5F) * 0x1p-23F;
}

/// Returns an integer that sorts as `value` does. Positive NaN sorts last.
DAMASCENE_PORTABLE std::uint32_t sort_key(float value) {
  std::uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return (bits >> 31) != 0 ? ~bits : bits | 0x80000000U;
}

DAMASCENE_PORTABLE float from_sort_key(std::uint64_t key) {
  auto bits = static_cast<std::uint32_t>(key);
  bits = (bits >> 31) != 0 ? bits & 0x7fffffffU : ~bits;
  float value = 0;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

/// Sets a flag that many threads may set at once.
DAMASCENE_PORTABLE void raise_flag(std::int32_t& flag) {
#ifdef __CUDA_ARCH__
  flag = 1;
#else
  std::atomic_ref(flag).store(1, std::memory_order_relaxed);
#endif
}

/// Raises `maximum` to at least `value`, atomically.
DAMASCENE_PORTABLE void atomic_max(std::uint64_t& maximum, std::uint64_t value) {
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<unsigned long long*>(&maximum), value);
#else
  const std::atomic_ref shared(maximum);
  std::uint64_t seen = shared.load(std::memory_order_relaxed);
  while (seen < value && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
#endif
}

}  // namespace damascene::detail
