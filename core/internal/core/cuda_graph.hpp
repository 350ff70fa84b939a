#pragma once
#include "core/cuda_executor.hpp"

namespace damascene::detail::cuda {

/// A `CudaGraph` replays kernels one after the other, for one launch's cost. It is built node by
/// node, since capturing a stream would make another thread's `cudaDeviceSynchronize` fail.
class CudaGraph {
 public:
  /// Records the launches of `work` without running them. It must queue nothing but kernels.
  CudaGraph(Context& context, const std::function<void()>& work);

  /// Appends a kernel, and copies its arguments. `launch` calls this while a graph is recorded.
  void append(const LaunchPlan& plan, const void* kernel, void** arguments);
  /// Queues all kernels on the context's stream.
  void replay();

 private:
  void link(cudaGraphNode_t node, const LaunchPlan& plan, const void* kernel);

  CudaExecutor& executor_;
  std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)> graph_{nullptr, cudaGraphDestroy};
  std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)> instance_{nullptr,
                                                                              cudaGraphExecDestroy};
  cudaGraphNode_t last_node_ = nullptr;
  LaunchPlan last_plan_;
};

}  // namespace damascene::detail::cuda
