#pragma once
#include <cooperative_groups.h>

#include "core/atomics.hpp"
#include "core/launch.cuh"
#include "core/loops.hpp"

#define DAMASCENE_INSTANTIATE_LOOP(Loop) template bool run_loop(Context&, Index, const Loop&)

namespace damascene::detail::cuda {

/// A `GridRunner` shares each step among all threads of a cooperative launch.
struct GridRunner {
  static constexpr int threads = 512;
  /// Larger steps outlast a launch and a wait, and might wake a display's watchdog together.
  static constexpr Index max_elements_per_thread = 8;

  template <class Op>
  __device__ void for_each(const Shape<3>& extent, const Op& op) const {
    const auto height = static_cast<unsigned>(extent[1]), width = static_cast<unsigned>(extent[2]);
    const unsigned count = static_cast<unsigned>(extent[0]) * height * width;
    for (unsigned i = blockIdx.x * threads + threadIdx.x; i < count; i += gridDim.x * threads)
      op(i / width / height, i / width % height, i % width);
    cooperative_groups::this_grid().sync();
  }
  template <class T>
  __device__ T read(const T* value) const {
    return atomic::load(*value);
  }
};

template <class Loop>
__global__ void __launch_bounds__(GridRunner::threads, 2)
    loop_kernel(const __grid_constant__ Loop loop) {
  loop(GridRunner());
}

template <class Loop>
bool run_loop(Context& context, Index elements, const Loop& loop) {
  const DeviceLimits& limits = limits_of(context);
  const Index blocks = min(divide_up(elements, GridRunner::threads), limits.multiprocessors);
  return limits.cooperative_launches &&
         elements <= blocks * GridRunner::threads * GridRunner::max_elements_per_thread &&
         launch(context,
                {.name = Loop::name,
                 .grid = {blocks, 1, 1},
                 .block = {GridRunner::threads, 1},
                 .cooperative = true},
                loop_kernel<Loop>, loop);
}

}  // namespace damascene::detail::cuda
