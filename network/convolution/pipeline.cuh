// Instructions that overlap a kernel's loads with its work, and its start with the kernel before.
#pragma once
#include <cuda_runtime.h>

namespace damascene::detail::cuda {

/// Starts to copy 16 bytes to shared memory, or zeros unless they `exist`. Before sm_80 it waits.
__device__ __forceinline__ void start_copy(uint4* shared, const uint4* global, bool exist = true) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(shared))),
               "l"(global), "r"(exist ? 16 : 0)
               : "memory");
#else
  *shared = exist ? *global : uint4{};
#endif
}

/// Closes a batch of this thread's copies, which may be empty.
__device__ __forceinline__ void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until at most the last `batches` of this thread's copies are under way.
__device__ __forceinline__ void await_copies([[maybe_unused]] int batches) {
#if __CUDA_ARCH__ >= 800
  if (batches >= 6) {
    asm volatile("cp.async.wait_group 6;" ::: "memory");
  } else if (batches >= 2) {
    asm volatile("cp.async.wait_group 2;" ::: "memory");
  } else if (batches == 1) {
    asm volatile("cp.async.wait_group 1;" ::: "memory");
  } else {
    asm volatile("cp.async.wait_group 0;" ::: "memory");
  }
#endif
}

/// In a `CudaGraph`, waits for the results of the kernel before, and lets the next one start.
__device__ __forceinline__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Loads four 8x8 tiles from shared memory. Each lane gives the address of one line.
__device__ __forceinline__ uint4 load_tiles(const uint4* line) {
  uint4 tiles;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(tiles.x), "=r"(tiles.y), "=r"(tiles.z), "=r"(tiles.w)
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(line)))
               : "memory");
  return tiles;
}

}  // namespace damascene::detail::cuda
