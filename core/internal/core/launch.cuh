#pragma once
#include <cuda_runtime.h>

#include "core/cuda_graph.hpp"

namespace damascene::detail::cuda {

inline constexpr unsigned full_warp = 0xffffffffU;

/// A kernel that starts with this may be launched by `launch_closely`.
__device__ __forceinline__ void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Launches a kernel; every launch goes through here. A kernel that uses dynamic shared memory must
/// declare no static shared memory. Returns false if the GPU refuses a cooperative launch, and its
/// limits then rule them out.
template <bool Closely = false, class... Parameters, class... Arguments>
bool launch(Context& context, const LaunchPlan& plan, void (*kernel)(Parameters...),
            const Arguments&... arguments) {
  CudaExecutor& executor = cuda_executor_of(context);
  if (executor.recording != nullptr) {
    // The graph copies bytes, so each argument must first get its parameter's type.
    [&](Parameters... converted) {
      void* addresses[] = {&converted..., nullptr};
      executor.recording->append(plan, reinterpret_cast<const void*>(kernel), addresses);
    }(arguments...);
    return true;
  }
  cudaLaunchConfig_t config{};
  config.stream = executor.stream();
  executor.prepare_launch(plan, reinterpret_cast<const void*>(kernel));
  config.gridDim = dim3(plan.grid[0], plan.grid[1], plan.grid[2]);
  config.blockDim = dim3(plan.block[0], plan.block[1]);
  config.dynamicSmemBytes = plan.shared_bytes;
  cudaLaunchAttribute attribute{};
  config.attrs = &attribute;
  if (plan.cooperative) {
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
    config.numAttrs = 1;
  } else if (plan.awaits_previous && executor.is_captured() != Closely &&
             executor.starts_early(plan, reinterpret_cast<const void*>(kernel))) {
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    config.numAttrs = 1;
  }
  // Unlike `<<<...>>>`, cudaLaunchKernelEx returns the launch's own status, not an older error.
  return executor.check_launch(plan, cudaLaunchKernelEx(&config, kernel, arguments...));
}

/// From sm_90 on, this launch is prepared while the kernel before it ends, which saves about a
/// microsecond. A graph has its own way to do so.
template <class... Parameters, class... Arguments>
void launch_closely(Context& context, LaunchPlan plan, void (*kernel)(Parameters...),
                    const Arguments&... arguments) {
  plan.awaits_previous = cuda_executor_of(context).recording == nullptr;
  launch<true>(context, plan, kernel, arguments...);
}

inline const DeviceLimits& limits_of(Context& context) {
  return cuda_executor_of(context).limits();
}

/// Returns a pointer to `byte_offset` in the block's dynamic shared memory.
template <class T>
__device__ __forceinline__ T* shared_at(int byte_offset) {
  extern __shared__ uint4 dynamic_shared[];
  return reinterpret_cast<T*>(reinterpret_cast<char*>(dynamic_shared) + byte_offset);
}

}  // namespace damascene::detail::cuda
