#include "backends.hpp"
#include "core/for_each.cuh"
#include "packed_weights.hpp"
#include "trainer_ops.hpp"
#include "window_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(TakeLogits);
DAMASCENE_INSTANTIATE_FOR_EACH(CrossEntropy);
DAMASCENE_INSTANTIATE_FOR_EACH(AdamStep);
DAMASCENE_INSTANTIATE_FOR_EACH(CutWindow);
DAMASCENE_INSTANTIATE_FOR_EACH(BlendWindow);

namespace {

/// A plane of `for_each` is one octet of one image, so that neighbouring threads read one line.
template <class Kernel>
struct PerOctet {
  static constexpr KernelName name = Kernel::name;
  Kernel kernel;
  unsigned octets;

  __device__ void operator()(Index plane, Index y, Index x) const {
    kernel(static_cast<unsigned>(plane) / octets, y, x, static_cast<unsigned>(plane) % octets);
  }
};

struct OnGpu {
  static constexpr Backend backend = Backend::cuda;

  template <class Kernel>
  static void for_each_octet(Context& context, const Tensor& tensor, const Kernel& kernel) {
    const unsigned octets = tensor.octets();
    cuda::for_each(context, {Index{tensor.images} * octets, tensor.height, tensor.width},
                   PerOctet<Kernel>{kernel, octets});
  }
};

/// A `GraphOnGpu` holds a graph's weights, and the launches of the passes that have come twice.
struct GraphOnGpu {
  GraphOnGpu(Context& /*context*/, const SharedGraph& /*graph*/) {}

  std::shared_ptr<PackedWeights> weights = std::make_shared<PackedWeights>();
  std::map<std::tuple<void*, Shape<3>, const float*, Index, Shape<4>>, std::optional<CudaGraph>>
      passes;
};

}  // namespace

void forward(Context& /*context*/, const Operator& op, const Call& call) {
  std::visit([&](const auto& own) { own.template forward<OnGpu>(call); }, op);
}

void backward(Context& /*context*/, const Operator& op, const Call& call,
              const Gradients& gradients) {
  backward_on<OnGpu>(op, call, gradients);
}

// Making a CUDA graph costs more than one pass, so only a pass that comes again gets one. It holds
// the addresses of the arena and the images, which the pool gives again for the next such batch.
void run_pass(Context& context, const SharedGraph& graph, const Feed& feed, void* arena,
              const RunNodes& run) {
  constexpr std::size_t max_passes = 64;
  GraphOnGpu& own = resource<GraphOnGpu>(context, graph);
  if (executor_of(context).is_captured()) {
    // The caller's graph takes the launches themselves, and reads the weights whenever it runs.
    context.state().kept_for_graphs.insert(own.weights);
    return run(*own.weights, 0, graph->size());
  }
  const std::tuple key(arena, feed.shape, feed.images.data(), feed.images.shape(3),
                       feed.images.strides());
  // A feed's own function may do anything, and something else each time.
  const int first = feed.write ? 1 : 0;
  run(*own.weights, 0, first);
  const auto run_rest = [&] { run(*own.weights, first, graph->size()); };
  const auto found = own.passes.find(key);
  // A fault can only be blamed on its kernel if that is launched alone.
  if (found == own.passes.end() || cuda_executor_of(context).waits_after_each_launch()) {
    run_rest();
    // Only a whole pass counts, since it has packed all weights, which a CUDA graph must not do.
    if (own.passes.size() >= max_passes) own.passes.clear();
    own.passes.try_emplace(key);
    return;
  }
  if (!found->second) found->second.emplace(context, run_rest);
  found->second->replay();
}

}  // namespace damascene::detail::cuda
