// These relaxed atomics serve functors that run on both back ends.
#pragma once
#include "core/portable.hpp"

namespace damascene::detail::atomic {

#ifdef __CUDA_ARCH__
/// CUDA's atomics take these types.
template <class T>
using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
#endif

template <class T>
DAMASCENE_PORTABLE T load(const T& value) {
#ifdef __CUDA_ARCH__
  return *const_cast<const volatile T*>(&value);
#else
  return std::atomic_ref(const_cast<T&>(value)).load(std::memory_order_relaxed);
#endif
}

template <class T>
DAMASCENE_PORTABLE void store(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  *const_cast<volatile T*>(&target) = value;
#else
  std::atomic_ref(target).store(value, std::memory_order_relaxed);
#endif
}

/// Returns the earlier value, as does `exchange_if`.
template <class T>
DAMASCENE_PORTABLE T add(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(
      atomicAdd(reinterpret_cast<Word<T>*>(&target), static_cast<Word<T>>(value)));
#else
  return std::atomic_ref(target).fetch_add(value, std::memory_order_relaxed);
#endif
}

template <class T>
DAMASCENE_PORTABLE T exchange_if(T& target, std::type_identity_t<T> expected,
                                 std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(atomicCAS(reinterpret_cast<Word<T>*>(&target),
                                  static_cast<Word<T>>(expected), static_cast<Word<T>>(value)));
#else
  std::atomic_ref(target).compare_exchange_strong(expected, value, std::memory_order_relaxed);
  return expected;
#endif
}

DAMASCENE_PORTABLE void raise(std::uint32_t& maximum, std::uint32_t value) {
#ifdef __CUDA_ARCH__
  atomicMax(&maximum, value);
#else
  for (std::uint32_t seen = load(maximum); seen < value;) seen = exchange_if(maximum, seen, value);
#endif
}

/// The byte's whole aligned word must be allocated.
DAMASCENE_PORTABLE void set_bits(std::uint8_t& byte, unsigned bits) {
#ifdef __CUDA_ARCH__
  const auto address = reinterpret_cast<std::uintptr_t>(&byte);
  atomicOr(reinterpret_cast<unsigned*>(address & ~std::uintptr_t{3}), bits << (8 * (address & 3)));
#else
  std::atomic_ref(byte).fetch_or(static_cast<std::uint8_t>(bits), std::memory_order_relaxed);
#endif
}

}  // namespace damascene::detail::atomic
