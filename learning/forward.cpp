#include "learning/forward.hpp"

#include "core/for_each.hpp"
#include "learning/forward_ops.hpp"

namespace damascene::detail {
namespace {

Array<float, 4> convolved(Context& context, ConstTensor input, const Layer& layer,
                          const float* parameters) {
  Array<float, 4> output(context, {input.shape(0), input.shape(1), input.shape(2), layer.outputs});
  const float* weights = parameters + layer.first;
  DAMASCENE_DISPATCH(convolve, context,
                     Convolution{input, weights, weights + layer.weight_count(), nullptr, output});
  return output;
}

Array<float, 4> pooled(Context& context, ConstTensor fine) {
  const auto [images, height, width, channels] = fine.shape();
  Array<float, 4> output(context, {images, divide_up(height, 2), divide_up(width, 2), channels});
  for_each(context, Quads(output).extent(), Pool{fine, Quads(output)});
  return output;
}

Array<float, 4> joined(Context& context, ConstTensor coarse, ConstTensor fine) {
  Array<float, 4> output(context, fine.shape());
  for_each(context, Quads(output).extent(), Join{coarse, fine, Quads(output)});
  return output;
}

}  // namespace

void add_logits(Context& context, const Architecture& architecture, const float* parameters,
                Array<float, 4> input, View<float, 3> logits, Activations* kept) {
  Activations values;
  values.push_back(std::move(input));
  std::vector<std::size_t> put_aside;
  const auto release = [&](std::size_t index) {
    if (kept == nullptr) values[index] = {};
  };
  for (const Step& step : architecture.steps()) {
    const std::size_t last = values.size() - 1;
    if (step.kind == Step::Kind::pool) {
      values.push_back(pooled(context, values[last]));
      put_aside.push_back(last);
      continue;
    }
    if (step.kind == Step::Kind::join) {
      values.push_back(joined(context, values[last], values[put_aside.back()]));
      release(put_aside.back());
      put_aside.pop_back();
    } else {
      values.push_back(convolved(context, values[last], step.layer, parameters));
    }
    release(last);
  }
  for_each(context, logits.shape(), AddVotes{Quads(values.back()), logits});
  if (kept != nullptr) *kept = std::move(values);
}

}  // namespace damascene::detail
