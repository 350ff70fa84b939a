#include "core/cuda_graph.hpp"

namespace damascene::detail::cuda {

CudaGraph::CudaGraph(Context& context, const std::function<void()>& work)
    : executor_(cuda_executor_of(context)) {
  cudaGraph_t graph = nullptr;
  executor_.stream();  // This makes the GPU current.
  executor_.check(cudaGraphCreate(&graph, 0), "making a CUDA graph");
  graph_.reset(graph);
  executor_.recording = this;
  try {
    work();
  } catch (...) {
    executor_.recording = nullptr;
    throw;
  }
  executor_.recording = nullptr;
  cudaGraphExec_t instance = nullptr;
  executor_.check(cudaGraphInstantiate(&instance, graph, 0), "preparing a CUDA graph");
  instance_.reset(instance);
}

void CudaGraph::append(const LaunchPlan& plan, const void* kernel, void** arguments) {
  executor_.prepare_launch(plan, kernel);
  cudaKernelNodeParams parameters{};
  parameters.func = const_cast<void*>(kernel);
  parameters.gridDim = dim3(plan.grid[0], plan.grid[1], plan.grid[2]);
  parameters.blockDim = dim3(plan.block[0], plan.block[1]);
  parameters.sharedMemBytes = plan.shared_bytes;
  parameters.kernelParams = arguments;
  cudaGraphNode_t node = nullptr;
  executor_.check(cudaGraphAddKernelNode(&node, graph_.get(), nullptr, 0, &parameters),
                  "adding a kernel to a CUDA graph");
  if (last_node_ != nullptr) link(node, plan, kernel);
  last_node_ = node;
  last_plan_ = plan;
}

void CudaGraph::link(cudaGraphNode_t node, [[maybe_unused]] const LaunchPlan& plan,
                     [[maybe_unused]] const void* kernel) {
#if CUDART_VERSION >= 13000
  cudaGraphEdgeData edge{};
  if (executor_.starts_early(plan, kernel)) {
    edge.from_port = cudaGraphKernelNodePortProgrammatic;
    edge.type = cudaGraphDependencyTypeProgrammatic;
  }
  const cudaError_t status = cudaGraphAddDependencies(graph_.get(), &last_node_, &node, &edge, 1);
#else
  const cudaError_t status = cudaGraphAddDependencies(graph_.get(), &last_node_, &node, 1);
#endif
  executor_.check(status, "ordering a CUDA graph's kernels");
}

void CudaGraph::replay() {
  executor_.check_launch(last_plan_, cudaGraphLaunch(instance_.get(), executor_.stream()));
}

}  // namespace damascene::detail::cuda
