#include "network/optimiser.hpp"

#include <numeric>

#include "backward_ops.hpp"
#include "core/fill.hpp"

namespace damascene::detail {

Optimiser::Optimiser(Context& context, const Network& start)
    : context_(context),
      architecture_(start.architecture),
      parameters_(upload_vector(context, start.parameters)),
      sums_(context, parameters_.shape()),
      moments_(zeros<float, 2>(context, {2, parameters_.size()})) {}

View<float, 3> Optimiser::weights_of(const Layer& layer) const {
  return {parameters_.data() + layer.first,
          {kernel_taps, layer.inputs, layer.outputs},
          context_.memory()};
}

Array<float, 4> Optimiser::backpropagate(const Layer& layer, ConstTensor input,
                                         ConstTensor gradient) {
  DAMASCENE_DISPATCH(add_layer_gradient, context_,
                     LayerGradient{input, gradient, sums_.data() + layer.first});
  if (layer.first == 0) return {};
  const Array<float, 3> flipped(context_, {kernel_taps, layer.outputs, layer.inputs});
  for_each(context_, flipped.shape(), FlipKernel{weights_of(layer), flipped});
  Array<float, 4> result(context_, input.shape());
  DAMASCENE_DISPATCH(convolve, context_,
                     Convolution{gradient, flipped.data(), nullptr, input.data(), result});
  return result;
}

float Optimiser::sum_gradient(TrainingBatch batch) {
  Activations values;
  add_logits(context_, architecture_, parameters_.data(), std::move(batch.input), batch.logits,
             &values);
  if (batches_in_losses_++ == 0) losses_ = zeros<float, 3>(context_, batch.logits.shape());
  Array<float, 4> gradient(context_, values.back().shape());
  for_each(
      context_, Quads(gradient).extent(),
      LossGradient{batch.logits, batch.targets, Quads(values.back()), Quads(gradient), losses_});

  fill_bytes(context_, sums_, 0);
  Activations skip_gradients;
  const std::vector<Step> steps = architecture_.steps();
  for (std::size_t i = steps.size(); i-- > 0; values.pop_back()) {
    const ConstTensor input = values[i];
    Array<float, 4> earlier;
    if (steps[i].kind == Step::Kind::convolve) {
      earlier = backpropagate(steps[i].layer, input, gradient);
    } else if (steps[i].kind == Step::Kind::upsample_add) {
      earlier = {context_, input.shape()};
      for_each(context_, Quads(input).extent(),
               UpsampleAddGradient{input, Quads(gradient), Quads(earlier)});
      skip_gradients.push_back(std::move(gradient));
    } else {
      earlier = std::move(skip_gradients.back());
      skip_gradients.pop_back();
      for_each(context_, Quads(input).extent(),
               PoolGradient{input, Quads(values.back()), Quads(gradient), Quads(earlier)});
    }
    gradient = std::move(earlier);
  }
  return gradient_unit / LossGradient::loss_scale / static_cast<float>(batch.logits.size());
}

std::vector<float> Optimiser::gradient(TrainingBatch batch) {
  const float scale = sum_gradient(std::move(batch));
  std::vector<float> result;
  result.reserve(sums_.size());
  for (const std::int64_t sum : download_vector(context_, sums_))
    result.push_back(scale * static_cast<float>(sum));
  return result;
}

void Optimiser::step(TrainingBatch batch, float rate, float decay) {
  const float scale = sum_gradient(std::move(batch));
  const float correction = AdamStep::bias_correction(++steps_);
  for_each(context_, {1, 1, parameters_.size()},
           AdamStep{sums_.data(), scale, moments_[0].data(), moments_[1].data(), correction * rate,
                    1 - rate * decay, parameters_.data()});
}

void Optimiser::ignore_inputs(int first, int count) {
  fill(context_, weights_of(architecture_.layers().front()).slice(1, first, count), 0);
}

double Optimiser::take_loss() {
  const std::vector<float> losses = download_vector(context_, losses_);
  return std::accumulate(losses.begin(), losses.end(), 0.0) /
         static_cast<double>(losses_.size() * std::exchange(batches_in_losses_, 0));
}

Network Optimiser::network() const {
  return {architecture_, download_vector(context_, parameters_)};
}

}  // namespace damascene::detail
