// These functions tell glibc's allocator what to do with large blocks once they are freed.
#pragma once
#include <malloc.h>

namespace damascene::cli {

/// Left alone, glibc keeps blocks of up to 32 MB for each thread, so a long batch keeps growing.
inline void return_large_blocks_to_the_system() {
#ifdef M_MMAP_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 2 << 20);  // The threshold is more than a BSDS image takes.
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

inline void return_free_heap_to_the_system() {
#ifdef M_MMAP_THRESHOLD
  malloc_trim(0);
#endif
}

/// A video's frames all need the same blocks, whose pages would cost more than their pixels.
inline void keep_large_blocks() {
#ifdef M_MMAP_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
}

}  // namespace damascene::cli
