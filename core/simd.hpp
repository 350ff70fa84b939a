// Vectors for the CPU kernels, in the compiler's portable notation.
#pragma once
#include <cstdint>
#include <cstring>

#include "core/portable.hpp"

/// Compiles a function for AVX2 with FMA as well, and chooses when the program starts.
/// All that it calls is inlined, and so compiled twice too. That is required, as the two pass
/// vectors differently, and GCC does it only if no function on the way is marked always_inline.
/// The function must not throw: GCC cannot unwind through the choice.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__NO_INLINE__) && \
    !defined(__SANITIZE_THREAD__)
#if __GNUC__ >= 12
#define DAMASCENE_VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define DAMASCENE_VECTORISED __attribute__((target_clones("fma", "default"), flatten))
#endif
#else
#define DAMASCENE_VECTORISED __attribute__((flatten))
#endif

namespace damascene::detail {

inline constexpr int lanes = 8;
using Floats = float __attribute__((vector_size(lanes * sizeof(float))));
using Ints = std::int32_t __attribute__((vector_size(lanes * sizeof(std::int32_t))));

template <class Vector = Floats>
DAMASCENE_PORTABLE Vector load(const void* source) {
  Vector vector;
  std::memcpy(&vector, source, sizeof vector);
  return vector;
}

template <class Vector>
DAMASCENE_PORTABLE void store(void* destination, Vector vector) {
  std::memcpy(destination, &vector, sizeof vector);
}

}  // namespace damascene::detail
