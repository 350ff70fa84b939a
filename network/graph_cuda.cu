#include <map>

#include "core/cuda_graph.hpp"
#include "core/for_each.cuh"
#include "graph_weights.hpp"
#include "layer_kernel.cuh"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(TakeLogits);

namespace {

struct WritePatches {
  static constexpr KernelName name{"network", "write_patches"};
  PatchReader reader;
  View<uint4, 3> patches;

  __device__ void operator()(Index octet, Index y, Index x) const {
    const auto pair = [&](int i) {
      return as_halves(reader(y, x, 8 * octet + i), reader(y, x, 8 * octet + i + 1));
    };
    patches(octet, y, x) = {pair(0), pair(2), pair(4), pair(6)};
  }
};

/// A `GraphOnGpu` holds a graph's weights, and the launches of the passes that have come twice.
class GraphOnGpu {
 public:
  GraphOnGpu(Context& context, const SharedGraph& graph) {
    std::vector<Half> weights;
    std::vector<float> biases;
    weights.reserve(graph_table_bytes(context, *graph) / sizeof(Half));
    for (int number = 0; number < std::ssize(graph->layers()); ++number) {
      const LoweredLayer layer(*graph, number);
      starts_.emplace_back(weights.size(), biases.size());
      append_for_tensor_cores(layer, weights);
      std::ranges::copy(layer.padded_biases(), std::back_inserter(biases));
    }
    weights_ = upload_vector(context, weights);
    biases_ = upload_vector(context, biases);
  }

  /// Making a CUDA graph costs more than one pass, so only a pass that comes again gets one. It
  /// holds the arena's address, which the pool gives again for the next image of that size.
  void run(Context& context, const Graph& graph, const Arena& arena, std::byte* memory) {
    constexpr std::size_t max_chains = 64;
    // The first tensor's size decides those of all the others.
    const Pass pass{arena.tensors.front().size, memory};
    if (chains_.size() >= max_chains && !chains_.contains(pass)) chains_.clear();
    const auto [entry, is_new] = chains_.try_emplace(pass);
    std::optional<CudaGraph>& chain = entry->second;
    // A fault can only be blamed on its kernel if that is launched alone.
    const auto launch_all = [&] {
      for_each_launch(context, graph, arena, memory,
                      [&](const LayerPlan& plan, LayerArguments arguments) {
                        launch(context, plan.launch, layer_kernel_for(plan.layout), arguments);
                      });
    };
    if (is_new || cuda_executor_of(context).waits_after_each_launch()) return launch_all();
    if (!chain) chain.emplace(context, launch_all);
    chain->replay();
  }

 private:
  using Pass = std::pair<Shape<2>, std::byte*>;

  template <class Visit>
  void for_each_launch(Context& context, const Graph& graph, const Arena& arena, std::byte* memory,
                       const Visit& visit) const {
    for (int number = 0; number < std::ssize(graph.layers()); ++number) {
      const LoweredLayer layer(graph, number);
      const GraphLayer& source = layer.source;
      const ArenaTensor& input = arena.tensors[source.input];
      const LayerShape shape{layer.kernel, layer.stride, layer.inputs / channel_step,
                             layer.outputs / channel_step, arena.result_size(layer, number)};
      const LayerPlan plan = plan_layer(shape, limits_of(context));
      visit(plan,
            LayerArguments{
                .layout = plan.layout,
                .input = reinterpret_cast<const uint4*>(memory + input.offset),
                .weights = reinterpret_cast<const uint4*>(weights_.data() + starts_[number].first),
                .biases = biases_.data() + starts_[number].second,
                .addend = source.addend ? reinterpret_cast<const __half2*>(
                                              memory + arena.tensors[*source.addend].offset)
                                        : nullptr,
                .output = memory + arena.tensors[number + 1].offset,
                .input_height = static_cast<int>(input.size[0]),
                .input_width = static_cast<int>(input.size[1]),
                .input_groups = shape.input_groups,
                .height = static_cast<int>(shape.size[0]),
                .width = static_cast<int>(shape.size[1]),
                .output_groups = shape.output_groups,
                .upsamples = source.upsamples,
                .relu = source.relu,
                .head_outputs = layer.is_head ? source.outputs : 0});
    }
  }

  Array<Half, 1> weights_;
  Array<float, 1> biases_;
  /// Each layer's first weight and first bias are at these places.
  std::vector<std::pair<std::size_t, std::size_t>> starts_;
  std::map<Pass, std::optional<CudaGraph>> chains_;
};

}  // namespace

void run_layers(Context& context, const SharedGraph& graph, View<const float, 3> image,
                const Arena& arena, std::byte* memory) {
  GraphOnGpu& on_gpu = resource<GraphOnGpu>(context, graph);
  const ArenaTensor& first = arena.tensors.front();
  const View<uint4, 3> patches(reinterpret_cast<uint4*>(memory + first.offset),
                               {first.channels / 8, first.size[0], first.size[1]}, Memory::device);
  cuda::for_each(context, patches.shape(), WritePatches{patches_of(*graph, image), patches});
  on_gpu.run(context, *graph, arena, memory);
}

}  // namespace damascene::detail::cuda
