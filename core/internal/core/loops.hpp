// A loop whose end depends on its results would make the host wait for the GPU again and again.
// `run_loop` runs a short one within a single kernel.
//
// A loop has a `static constexpr KernelName name` and a portable `operator()(runner)`. It may call
// `runner.for_each(extent, op)` and `runner.read(pointer)`, and must decide by what it reads alone.
// A slow block reads late, so the `for_each` after a reading must not change what it decides.
// A .cu file in its module must instantiate it with the macro from loops.cuh, and its functors too.
#pragma once
#include "core/for_each.hpp"

/// Lets a portable template call a runner that works on only one of the two sides.
#ifdef __CUDACC__
#define DAMASCENE_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define DAMASCENE_EITHER_SIDE
#endif

namespace damascene::detail {

namespace cuda {
/// Returns false, and does nothing, if the loop does not suit a single kernel.
template <class Loop>
bool run_loop(Context& context, Index elements, const Loop& loop);
}  // namespace cuda

/// A `HostRunner` queues each step by itself, and waits for what it reads.
struct HostRunner {
  Context& context;

  template <class Op>
  void for_each(const Shape<3>& extent, const Op& op) const {
    detail::for_each(context, extent, op);
  }
  template <class T>
  T read(const T* value) const {
    return download_vector(context, View<const T, 1>(value, {1}, context.memory()))[0];
  }
};

/// `elements` is the size of the loop's largest step.
template <class Loop>
void run_loop(Context& context, Index elements, const Loop& loop) {
  if constexpr (with_cuda) {
    if (context.backend() == Backend::cuda && cuda::run_loop(context, elements, loop)) return;
  }
  loop(HostRunner{context});
}

}  // namespace damascene::detail
