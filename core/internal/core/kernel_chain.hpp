#pragma once
#include "core/cuda_executor.hpp"

namespace damascene::detail::cuda {

/// A `KernelChain` is a CUDA graph of kernels that run one after the other, for one launch's cost.
/// From sm_90 on a kernel may start before the one before it has ended, so code that is compiled
/// for sm_90 must wait for that one before it touches any tensor.
///
/// The graph is built node by node. Capturing a stream would make another thread's
/// `cudaDeviceSynchronize` fail meanwhile.
class KernelChain {
 public:
  explicit KernelChain(Context& context);

  /// Appends a kernel that has one parameter, which is copied from `argument`.
  void append(const LaunchPlan& plan, const void* kernel, void* argument);
  /// Queues all kernels on the context's stream. None can be appended afterwards.
  void launch();

 private:
  void link(cudaGraphNode_t node, const void* kernel);

  CudaExecutor& executor_;
  std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)> graph_{nullptr, cudaGraphDestroy};
  std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)> instance_{nullptr,
                                                                              cudaGraphExecDestroy};
  cudaGraphNode_t last_node_ = nullptr;
  LaunchPlan last_plan_;
};

}  // namespace damascene::detail::cuda
