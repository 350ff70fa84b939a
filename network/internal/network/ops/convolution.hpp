// This is the operator of the convolution. Its tuned kernels lie in network/convolution/.
#pragma once
#include <algorithm>

#include "network/ops/add.hpp"

namespace damascene::detail {

/// A `Filter` reads weights that lie as [output][ky][kx][input], and gives 0 for the padding.
struct Filter {
  int outputs, kernel, inputs;
  /// It is flipped, with its inputs and outputs exchanged, and so carries a gradient back.
  bool is_transposed = false;

  constexpr int taps() const { return kernel * kernel; }
  constexpr int input_groups() const { return divide_up(inputs, channel_group); }
  constexpr int output_groups() const { return divide_up(outputs, channel_group); }
  /// `tap` counts the kernel's offsets in row order.
  constexpr Index index_of(int output, int tap, int input) const {
    return is_transposed ? (Index{input} * taps() + taps() - 1 - tap) * outputs + output
                         : (Index{output} * taps() + tap) * inputs + input;
  }
  constexpr Index weight_count() const { return Index{outputs} * taps() * inputs; }

  DAMASCENE_PORTABLE float weight(const Parameters& own, int output, int tap, int input) const {
    return output < outputs && input < inputs ? own.weight(index_of(output, tap, input)) : 0;
  }
  DAMASCENE_PORTABLE float bias(const Parameters& own, int output) const {
    return output < outputs && !is_transposed ? own.biases[output] : 0;
  }
};

struct ConvolutionProblem {
  Filter filter;
  Tensor input, output;
  int stride = 1;
  Tensor residual;  ///< It has no data if there is none, and may be the output itself.
  bool upsamples = false, relu = false;
};

struct FilterGradient {
  Filter filter;
  Tensor input, output_gradient;
  int stride;
  std::int64_t* sums;
};

namespace cpu {
Workspace convolution_workspace(const Context& context, const ConvolutionProblem& problem);
void convolve(Context& context, const Call& call, const ConvolutionProblem& problem);
void add_filter_gradient(Context& context, const FilterGradient& problem);
}  // namespace cpu
namespace cuda {
Workspace convolution_workspace(const Context& context, const ConvolutionProblem& problem);
void convolve(Context& context, const Call& call, const ConvolutionProblem& problem);
void add_filter_gradient(Context& context, const FilterGradient& problem);
/// Does nothing, and says so, unless the layer and the GPU suit the kernel that can add a GELU.
bool convolve_as_product(Context& context, const Call& call, const ConvolutionProblem& problem,
                         bool gelu);
}  // namespace cuda

namespace ops {

/// A `Convolution` has zero padding and biases. Its kernel then adds a second input, if there is
/// one, as `Add` would, and last applies the ReLU.
struct Convolution {
  static constexpr const char* name = "convolution";
  int outputs;
  int kernel = 3;
  int stride = 1;  ///< A stride of 2 turns n pixels into (n + 1) / 2.
  bool upsamples = false;
  bool relu = true;
  /// A GPU keeps the result as a pair of float16, and reads both halves of such an input. Any other
  /// convolution reads the first.
  bool is_precise = false;

  TensorSpec shape(std::span<const TensorSpec> inputs) const {
    require_node(inputs.size() == 1 || inputs.size() == 2, "must read an earlier layer");
    require_node(kernel == 1 || kernel == 3, "must have a kernel of 1 or 3");
    require_node(stride == 1 || stride == 2, "must have a stride of 1 or 2");
    require_node(outputs >= 1 && outputs <= (kernel == 1 ? 4096 : 1024),
                 "must have 1 to 1024 outputs, or up to 4096 with a kernel of 1");
    require_node(!is_precise || (outputs <= channel_group && inputs.size() == 1),
                 "must have 1 to 16 outputs and no residual to be precise");
    const TensorSpec& input = inputs[0];
    require_node(kernel == 1 || input.channels <= 1024, "must have 1 to 1024 inputs");
    require_node(inputs.size() == 2 || !upsamples, "has nothing to upsample");
    TensorSpec result{outputs, input.level + stride - 1,
                      input.radius + (Index{kernel / 2} << input.level)};
    if (inputs.size() == 2) result = Add{upsamples}.shape(std::array{result, inputs[1]});
    result.weights = Filter{outputs, kernel, input.channels}.weight_count();
    result.biases = outputs;
    result.is_precise = is_precise;
    return result;
  }

  ConvolutionProblem problem_of(const Call& call) const {
    return {{outputs, kernel, call.input_channels},
            call.inputs[0],
            call.output,
            stride,
            call.inputs.size() == 2 ? call.inputs[1] : Tensor(),
            upsamples,
            relu};
  }

  Workspace workspace(const Call& call) const {
    return DAMASCENE_DISPATCH(convolution_workspace, call.context, problem_of(call));
  }

  template <class On>
  void forward(const Call& call) const {
    DAMASCENE_DISPATCH(convolve, call.context, call, problem_of(call));
  }

  struct ReluGradient {
    static constexpr KernelName name{"training", "relu_gradient"};
    Tensor values, gradient;

    DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
      const Octet own = values.load(image, y, x, octet), slope = gradient.load(image, y, x, octet);
      gradient.store(image, y, x, octet,
                     Octet::of([&](int i) { return own[i] > 0 ? slope[i] : 0.0F; }));
    }
  };

  /// Puts zeros between the pixels, so that the way back through a stride has none.
  struct Dilate {
    static constexpr KernelName name{"training", "dilate"};
    Tensor coarse, fine;

    DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
      fine.store(image, y, x, octet,
                 (y | x) % 2 == 0 ? coarse.load(image, y / 2, x / 2, octet) : Octet{});
    }
  };

  template <class On>
  void backward(const Call& call, const Gradients& gradients) const {
    Context& context = call.context;
    const Filter filter = problem_of(call).filter;
    Tensor slopes = gradients.output;
    if (relu) On::for_each_octet(context, slopes, ReluGradient{call.output, slopes});
    if (call.inputs.size() == 2) Add{upsamples}.backward_to<On>(1, call, gradients);
    if (gradients.sums != nullptr)
      DAMASCENE_DISPATCH(add_filter_gradient, context,
                         FilterGradient{filter, call.inputs[0], slopes, stride, gradients.sums});
    const std::optional<Gradient> gradient = gradients.of_input(0);
    if (!gradient) return;
    Array<std::byte, 1> memory;
    if (stride == 2) {
      slopes = Tensor::native(context, gradient->tensor.shape(), outputs);
      slopes.data = (memory = {context, {slopes.bytes()}}).data();
      On::for_each_octet(context, slopes, Dilate{gradients.output, slopes});
    }
    const ConvolutionProblem back{.filter = {filter.inputs, kernel, outputs, true},
                                  .input = slopes,
                                  .output = gradient->tensor,
                                  .residual = gradient->has_values ? gradient->tensor : Tensor()};
    DAMASCENE_DISPATCH(convolve, context, call, back);
  }
};

}  // namespace ops
}  // namespace damascene::detail
