#include "core/for_each.cuh"
#include "forward_kernel.cuh"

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

Index packed_pieces(const Filter& filter) {
  return Index{filter.output_groups()} * filter.input_groups() * filter.taps() * warp_size;
}

}  // namespace

Workspace convolution_workspace(const Context& /*context*/, const ConvolutionProblem& problem) {
  const Index biases = problem.filter.output_groups() * channel_group;
  return {.packed =
              Index{sizeof(uint4)} * packed_pieces(problem.filter) + Index{sizeof(float)} * biases};
}

void convolve(Context& context, const Call& call, const ConvolutionProblem& problem) {
  const auto& [filter, input, output, stride, residual, upsamples, relu] = problem;
  const Index pieces = packed_pieces(filter);
  const auto pack = [&](const Parameters& parameters, void* memory) {
    const Filter& own = problem.filter;
    auto* weights = static_cast<uint4*>(memory);
    cuda::for_each(
        context, {own.output_groups(), own.input_groups(), own.taps() * warp_size},
        PackFilter{own, parameters, weights, reinterpret_cast<float*>(weights + pieces)});
  };
  const auto* weights = static_cast<const uint4*>(
      call.packed(0, cuda::convolution_workspace(context, problem).packed, pack));
  const LayerPlan plan = plan_layer({filter.kernel,
                                     stride,
                                     filter.input_groups(),
                                     filter.output_groups(),
                                     {output.height, output.width},
                                     output.images},
                                    limits_of(context));
  launch(context, plan.launch, layer_kernel_for(plan.layout),
         LayerArguments{.layout = plan.layout,
                        .input = static_cast<const uint4*>(input.data),
                        .weights = weights,
                        .biases = reinterpret_cast<const float*>(weights + pieces),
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
                        .float_outputs = output.type == DataType::float32 ? output.channels : 0});
}

}  // namespace damascene::detail::cuda
