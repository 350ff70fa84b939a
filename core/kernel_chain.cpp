#include "core/kernel_chain.hpp"

namespace damascene::detail::cuda {

KernelChain::KernelChain(Context& context) : executor_(cuda_executor_of(context)) {
  cudaGraph_t graph = nullptr;
  executor_.stream();  // This makes the card current.
  executor_.check(cudaGraphCreate(&graph, 0), "making a CUDA graph");
  graph_.reset(graph);
}

void KernelChain::append(const LaunchPlan& plan, const void* kernel, void* argument) {
  executor_.prepare_launch(plan, kernel);
  cudaKernelNodeParams parameters{};
  parameters.func = const_cast<void*>(kernel);
  parameters.gridDim = dim3(plan.grid[0], plan.grid[1], plan.grid[2]);
  parameters.blockDim = dim3(plan.block[0], plan.block[1]);
  parameters.sharedMemBytes = plan.shared_bytes;
  parameters.kernelParams = &argument;
  cudaGraphNode_t node = nullptr;
  executor_.check(cudaGraphAddKernelNode(&node, graph_.get(), nullptr, 0, &parameters),
                  "adding a kernel to a CUDA graph");
  if (last_node_ != nullptr) link(node, kernel);
  last_node_ = node;
  last_plan_ = plan;
}

void KernelChain::link(cudaGraphNode_t node, [[maybe_unused]] const void* kernel) {
#if CUDART_VERSION >= 13000
  // Code for an older architecture also runs on a later card, but does not wait by itself.
  cudaFuncAttributes attributes{};
  executor_.check(cudaFuncGetAttributes(&attributes, kernel), "asking for a kernel's architecture");
  cudaGraphEdgeData edge{};
  if (attributes.ptxVersion >= 90) {
    edge.from_port = cudaGraphKernelNodePortProgrammatic;
    edge.type = cudaGraphDependencyTypeProgrammatic;
  }
  const cudaError_t status = cudaGraphAddDependencies(graph_.get(), &last_node_, &node, &edge, 1);
#else
  const cudaError_t status = cudaGraphAddDependencies(graph_.get(), &last_node_, &node, 1);
#endif
  executor_.check(status, "ordering a CUDA graph's kernels");
}

void KernelChain::launch() {
  cudaStream_t stream = executor_.stream();
  if (!instance_) {
    cudaGraphExec_t instance = nullptr;
    executor_.check(cudaGraphInstantiate(&instance, graph_.get(), 0), "preparing a CUDA graph");
    instance_.reset(instance);
  }
  executor_.check_launch(last_plan_, cudaGraphLaunch(instance_.get(), stream));
}

}  // namespace damascene::detail::cuda
