#include "network/graph_tuner.hpp"

#include <numeric>

#include "core/for_each.hpp"
#include "matrix_product.hpp"
#include "tuning_ops.hpp"

namespace damascene::detail {
namespace {

constexpr int quad = 4;
/// A weight's gradient is summed over runs of about this many pixels.
constexpr Index run_pixels = 512;

/// A new band's weights start at zero, and at the usual rate would stay too small to matter.
constexpr float new_band_speed = 20;

/// A `Padded` gives a layer's sizes as the matrix products need them.
struct Padded {
  explicit Padded(const GraphLayer& source)
      : layer(source),
        inputs(round_up(layer.inputs, layer.input == 0 ? quad : MatrixProduct::column_step)),
        outputs(round_up(layer.outputs, MatrixProduct::column_step)),
        bias_row(layer.kernel * layer.kernel * inputs) {}

  /// Returns the row of the matrix for one output's `index`th weight.
  Index row_of(int index) const { return index / layer.inputs * inputs + index % layer.inputs; }
  Index rows() const { return bias_row + quad; }

  const GraphLayer& layer;
  int inputs, outputs, bias_row;
};

/// Views a tensor with a row for each pixel.
template <class T>
View<T, 2> matrix_of(View<T, 4> tensor) {
  return {tensor.data(), {tensor.size() / tensor.shape(3), tensor.shape(3)}, tensor.memory()};
}

View<const float, 2> transposed(View<const float, 2> matrix) {
  return {matrix.data(),
          {matrix.shape(1), matrix.shape(0)},
          {matrix.stride(1), matrix.stride(0)},
          matrix.memory()};
}

void multiply(Context& context, View<const float, 2> left, View<const float, 2> right,
              Tensor result) {
  DAMASCENE_DISPATCH(multiply_matrices, context,
                     MatrixProduct{left, right, as_stack(matrix_of(result))});
}

}  // namespace

GraphTuner::GraphTuner(Context& context, SharedGraph start)
    : context_(context), start_(std::move(start)) {
  for (const GraphLayer& layer : start_->layers()) {
    const Padded padded(layer);
    const Array<float, 2> weights({padded.rows(), padded.outputs});
    double squares = 0;
    for (int output = 0; output < layer.outputs; ++output) {
      for (int i = 0; i < layer.fan_in(); ++i) {
        const float weight = to_float(layer.weights[Index{output} * layer.fan_in() + i]);
        weights(padded.row_of(i), output) = weight;
        squares += weight * weight;
      }
      weights(padded.bias_row, output) = layer.biases[output];
    }
    const auto typical =
        static_cast<float>(std::sqrt(squares / static_cast<double>(layer.weights.size())));
    const Array<float, 1> scales({padded.rows()});
    for (Index row = 0; row < padded.rows(); ++row) {
      const bool is_new_band =
          layer.input == 0 && row < padded.bias_row &&
          std::count(&weights(row, 0), &weights(row, 0) + layer.outputs, 0) == layer.outputs;
      scales(row) = is_new_band ? new_band_speed * typical : typical;
    }
    layers_.push_back({upload(context, weights),
                       zeros<float, 3>(context, {2, padded.rows(), padded.outputs}),
                       upload(context, scales)});
  }
}

Array<float, 4> GraphTuner::patches_of(int layer, ConstTensor input, const Shape<4>& output) {
  const GraphLayer& source = start_->layers()[layer];
  const Padded padded(source);
  Array<float, 4> patches(context_, {output[0], output[1], output[2], padded.rows()});
  for_each(context_,
           {output[0] * output[1] * output[2], source.kernel * source.kernel, padded.inputs / quad},
           Unfold{input, source.kernel, source.stride, padded.inputs / quad, Quads(patches)});
  return patches;
}

std::vector<Array<float, 4>> GraphTuner::forward(ConstTensor images) {
  const auto [count, height, width, channels] = images.shape();
  std::vector<Array<float, 4>> values;
  values.emplace_back(context_, Shape<4>{count, height, width, round_up(channels, quad)});
  for_each(context_, Quads(values[0]).extent(),
           ScaleImages{images, start_->mean(), start_->scale(), Quads(values[0])});
  for (int number = 0; number < std::ssize(layers_); ++number) {
    const GraphLayer& layer = start_->layers()[number];
    const Shape<2> size = start_->size_of(number + 1, {height, width});
    Array<float, 4> result(context_, {count, size[0], size[1], Padded(layer).outputs});
    multiply(context_, matrix_of(patches_of(number, values[layer.input], result.shape()).view()),
             layers_[number].weights, result);
    const Tensor addend = layer.addend ? values[*layer.addend].view() : Tensor();
    if (layer.upsamples) {
      for_each(context_, Quads(result).extent(),
               UpsampleAdd{Quads(addend), Quads(result), Quads(result)});
    }
    for_each(context_, {1, 1, result.size()},
             FinishLayer{layer.upsamples ? nullptr : addend.data(), layer.relu, result.data()});
    values.push_back(std::move(result));
  }
  return values;
}

void GraphTuner::add_input_gradient(int layer, ConstTensor gradient, Tensor input_gradient) {
  const GraphLayer& source = start_->layers()[layer];
  const Padded padded(source);
  const Array<float, 2> weights =
      upload(context_, transposed(layers_[layer].weights.slice(0, 0, padded.bias_row)));
  const Array<float, 4> patches(
      context_, {gradient.shape(0), gradient.shape(1), gradient.shape(2), padded.bias_row});
  multiply(context_, matrix_of(gradient), weights, patches);
  for_each(context_, Quads(input_gradient).extent(),
           Fold{Quads(patches), source.kernel, source.stride, padded.inputs / quad,
                Quads(input_gradient)});
}

void GraphTuner::backpropagate(const Batch& batch, const OnGradient& on_gradient) {
  std::vector<Array<float, 4>> values = forward(batch.images);
  std::vector<Array<float, 4>> gradients(values.size());
  const auto gradient_of = [&](int tensor) {
    if (gradients[tensor].empty())
      gradients[tensor] = zeros<float, 4>(context_, values[tensor].shape());
    return gradients[tensor].view();
  };
  const int head = static_cast<int>(layers_.size()) - 1;
  if (batches_in_losses_++ == 0) losses_ = zeros<float, 3>(context_, batch.targets.shape());
  for_each(context_, batch.targets.shape(),
           HeadLoss{values.back(), start_->layers().back().outputs == 4 ? 2 : 1, batch.targets,
                    gradient_of(head + 1), losses_});

  for (int number = head; number >= 0; --number, values.pop_back(), gradients.pop_back()) {
    const GraphLayer& layer = start_->layers()[number];
    const Tensor gradient = gradient_of(number + 1);
    const Tensor addend = layer.addend ? gradient_of(*layer.addend) : Tensor();
    for_each(context_, {1, 1, gradient.size()},
             FinishLayerGradient{values.back().data(), layer.relu, gradient.data(),
                                 layer.upsamples ? nullptr : addend.data()});
    if (layer.upsamples) {
      for_each(context_, Quads(addend).extent(),
               AddUpsamplingGradient{Quads(gradient), Quads(addend)});
    }
    if (layer.input != 0) add_input_gradient(number, gradient, gradient_of(layer.input));
    if (number == head) continue;

    const Array<float, 4> patches = patches_of(number, values[layer.input], gradient.shape());
    const View<const float, 2> by_pixel = matrix_of(gradient);
    const Array<float, 3> runs(
        context_, {divide_up(by_pixel.shape(0), run_pixels), patches.shape(3), by_pixel.shape(1)});
    DAMASCENE_DISPATCH(multiply_matrices, context_,
                       MatrixProduct{transposed(matrix_of(patches.view())), by_pixel, runs});
    on_gradient(number, runs);
  }
}

void GraphTuner::step(const Batch& batch, float rate) {
  const float corrected = rate * AdamStep::bias_correction(++steps_);
  backpropagate(batch, [&](int number, View<const float, 3> runs) {
    const TunedLayer& layer = layers_[number];
    for_each_pixel(context_, layer.weights.shape(),
                   AdamStepOfRuns{runs, 1 / static_cast<float>(batch.targets.size()), layer.moments,
                                  corrected, layer.row_scales, layer.weights});
  });
}

Array<float, 2> GraphTuner::gradient(const Batch& batch, int layer) {
  const GraphLayer& source = start_->layers()[layer];
  const Padded padded(source);
  Array<float, 2> result({source.outputs, source.fan_in() + 1});
  backpropagate(batch, [&](int number, View<const float, 3> on_device) {
    if (number != layer) return;
    const Array<float, 3> runs = download(context_, on_device);
    for (Index i = 0; i < runs.shape(0) * result.size(); ++i) {
      const Index output = i / result.shape(1) % source.outputs;
      const auto index = static_cast<int>(i % result.shape(1));
      // The row after the last weight's is the bias's.
      result(output, index) += runs(i / result.size(), padded.row_of(index), output) /
                               static_cast<float>(batch.targets.size());
    }
  });
  return result;
}

double GraphTuner::take_loss() {
  const std::vector<float> losses = download_vector(context_, losses_);
  return std::accumulate(losses.begin(), losses.end(), 0.0) /
         static_cast<double>(losses_.size() * std::exchange(batches_in_losses_, 0));
}

SharedGraph GraphTuner::graph() const {
  std::vector<GraphLayer> layers = start_->layers();
  for (std::size_t number = 0; number < layers.size(); ++number) {
    GraphLayer& layer = layers[number];
    const Padded padded(layer);
    const Array<float, 2> weights = download(context_, layers_[number].weights);
    for (int output = 0; output < layer.outputs; ++output) {
      for (int i = 0; i < layer.fan_in(); ++i)
        layer.weights[Index{output} * layer.fan_in() + i] =
            to_half(weights(padded.row_of(i), output));
      layer.biases[output] = weights(padded.bias_row, output);
    }
  }
  return std::make_shared<Graph>(std::move(layers), start_->mean(), start_->scale());
}

}  // namespace damascene::detail
