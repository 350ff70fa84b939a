#include "core/for_each.cuh"
#include "forward_kernel.cuh"
#include "linear_kernel.cuh"
#include "strip_kernel.cuh"

namespace damascene::detail::cuda {
namespace {

/// Writes the weights as the tensor cores' lanes hold them: [output / 16][input / 16][tap][lane],
/// with eight values for each lane. The biases follow.
struct PackFilter {
  static constexpr KernelName name{"network", "pack_filter"};
  Filter filter;
  Parameters parameters;
  uint4* weights;
  float* biases;

  __device__ void operator()(Index output_group, Index input_group, Index piece) const {
    const int tap = piece / warp_size, lane = piece % warp_size;
    const int output = output_group * channel_group, input = input_group * channel_group;
    // A lane has two tiles of 8 outputs, and in each two pairs of inputs that lie 8 apart.
    const Octet own = Octet::of([&](int i) {
      return filter.weight(parameters, output + i / 4 * 8 + lane / 4, tap,
                           input + i / 2 % 2 * 8 + lane % 4 * 2 + i % 2);
    });
    weights[(output_group * filter.input_groups() + input_group) * filter.taps() * warp_size +
            piece] = as_halves(own.values);
    if (input_group == 0 && piece < channel_group)
      biases[output + piece] = filter.bias(parameters, output + piece);
  }
};

/// Writes the weights as `StripArguments` has them. The biases follow.
struct PackForStrips {
  static constexpr KernelName name{"network", "pack_for_strips"};
  Filter filter;
  Parameters parameters;
  int columns, depth;
  uint4* weights;
  float* biases;

  __device__ void operator()(Index group, Index eighth, Index piece) const {
    const int tap = piece / 16, column = 8 * eighth + piece % 8;
    const int place = depth > 1 ? 0 : tap % filter.kernel * filter.kernel + tap / filter.kernel;
    const int first = (group * depth + tap % depth) * channel_group + piece % 16 / 8 * 8;
    const Octet own = Octet::of([&](int i) {
      return filter.weight(parameters, output_of_column(column), place, first + i);
    });
    weights[(group * columns / 8 + eighth) * 16 * filter.taps() * depth + piece] =
        as_halves(own.values);
    if (group == 0 && piece < 8) biases[column] = filter.bias(parameters, column);
  }
};

/// `PackedFilter` gives the sizes of a filter whose outputs are padded to a multiple of `step`.
struct PackedFilter {
  PackedFilter(const Filter& filter, int step)
      : outputs(round_up(filter.outputs, step)),
        pieces(Index{2} * outputs * filter.input_groups() * filter.taps()) {}

  Index bytes() const { return Index{sizeof(uint4)} * pieces + Index{sizeof(float)} * outputs; }

  int outputs;
  Index pieces;
};

LayerShape layer_shape(const ConvolutionProblem& problem) {
  const auto& [filter, input, output, stride, residual, upsamples, relu] = problem;
  return {filter.kernel,
          stride,
          filter.input_groups(),
          filter.output_groups(),
          {output.height, output.width},
          output.images,
          upsamples                  ? 4
          : residual.data != nullptr ? 1
                                     : 0};
}

/// Returns the weights and the biases as the kernels on warpgroups read them.
std::pair<const uint4*, const float*> packed_for_warpgroups(Context& context, const Call& call,
                                                            const Filter& filter, int depth) {
  const PackedFilter packed(filter, StripLayout::output_step);
  const auto pack = [&](const Parameters& parameters, void* memory) {
    auto* weights = static_cast<uint4*>(memory);
    cuda::for_each(context,
                   {filter.input_groups() / depth, packed.outputs / 8, 16 * filter.taps() * depth},
                   PackForStrips{filter, parameters, packed.outputs, depth, weights,
                                 reinterpret_cast<float*>(weights + packed.pieces)});
  };
  const auto* weights = static_cast<const uint4*>(call.packed(1, packed.bytes(), pack));
  return {weights, reinterpret_cast<const float*>(weights + packed.pieces)};
}

void convolve_strips(Context& context, const Call& call, const ConvolutionProblem& problem,
                     const StripPlan& plan) {
  const auto [weights, biases] =
      packed_for_warpgroups(context, call, problem.filter, plan.layout.depth);
  StripArguments arguments{.line = plan.line,
                           .layout = plan.layout,
                           .input = problem.input,
                           .output = problem.output,
                           .residual = problem.residual,
                           .weights = weights,
                           .biases = biases,
                           .upsamples = problem.upsamples,
                           .relu = problem.relu,
                           .groups = problem.filter.input_groups() / plan.layout.depth,
                           .parts = {static_cast<unsigned>(plan.parts)},
                           .tiles = plan.tiles};
  for (int tap = 0; tap < plan.layout.taps(); ++tap)
    arguments.taps_at[tap] = plan.layout.tap_at(tap);
  launch(context, plan.launch, strip_kernel_for(plan.layout), arguments);
}

void convolve_tiles(Context& context, const Call& call, const ConvolutionProblem& problem) {
  const auto& [filter, input, output, stride, residual, upsamples, relu] = problem;
  const PackedFilter packed(filter, channel_group);
  const auto pack = [&](const Parameters& parameters, void* memory) {
    const Filter& own = problem.filter;
    auto* weights = static_cast<uint4*>(memory);
    cuda::for_each(
        context, {own.output_groups(), own.input_groups(), own.taps() * warp_size},
        PackFilter{own, parameters, weights, reinterpret_cast<float*>(weights + packed.pieces)});
  };
  const auto* weights = static_cast<const uint4*>(call.packed(0, packed.bytes(), pack));
  const LayerPlan plan = plan_layer(layer_shape(problem), limits_of(context));
  const auto run = [&](const LayerArguments& arguments) {
    launch(context, plan.launch, layer_kernel_for(plan.layout), arguments);
  };
  LayerArguments arguments{.layout = plan.layout,
                           .input = static_cast<const uint4*>(input.data),
                           .weights = weights,
                           .biases = reinterpret_cast<const float*>(weights + packed.pieces),
                           .residual = static_cast<const __half2*>(residual.data),
                           .output = output.data,
                           .input_height = input.height,
                           .input_width = input.width,
                           .input_groups = filter.input_groups(),
                           .height = output.height,
                           .width = output.width,
                           .output_groups = filter.output_groups(),
                           .upsamples = upsamples,
                           .relu = relu,
                           .float_outputs = output.type == DataType::float32 ? output.channels : 0};
  if (output.type != DataType::float16_pair) return run(arguments);
  if (input.type == DataType::float16_pair) {
    // The input's remainders are convolved first, and what they give serves as the residual.
    LayerArguments first = arguments;
    first.input += input.bytes() / 2 / sizeof(uint4);
    first.biases = nullptr;
    first.relu = false;
    run(first);
    arguments.residual = static_cast<const __half2*>(output.data);
  }
  arguments.remainders =
      static_cast<unsigned*>(output.data) + output.bytes() / 2 / sizeof(unsigned);
  run(arguments);
}

}  // namespace

Workspace convolution_workspace(const Context& /*context*/, const ConvolutionProblem& problem) {
  const int step = problem.filter.output_groups() > 1 ? StripLayout::output_step : channel_group;
  return {.packed = PackedFilter(problem.filter, step).bytes()};
}

bool convolve_as_product(Context& context, const Call& call, const ConvolutionProblem& problem,
                         bool gelu) {
  if (!has_warpgroups(context)) return false;
  const std::optional<LinearPlan> plan = plan_linear(layer_shape(problem), limits_of(context));
  if (!plan) return false;
  const auto [weights, biases] =
      packed_for_warpgroups(context, call, problem.filter, StripLayout::deep);
  launch(context, plan->launch, linear_kernel_for(plan->layout),
         LinearArguments{plan->layout, problem.input, problem.output, problem.residual, weights,
                         biases, problem.relu, gelu});
  return true;
}

void convolve(Context& context, const Call& call, const ConvolutionProblem& problem) {
  if (convolve_as_product(context, call, problem, /*gelu=*/false)) return;
  const std::optional<StripPlan> plan = has_warpgroups(context)
                                            ? plan_strips(layer_shape(problem), limits_of(context))
                                            : std::nullopt;
  plan ? convolve_strips(context, call, problem, *plan) : convolve_tiles(context, call, problem);
}

}  // namespace damascene::detail::cuda
