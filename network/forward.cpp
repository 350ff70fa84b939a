#include "network/forward.hpp"

#include "core/for_each.hpp"
#include "core/workspace.hpp"
#include "forward_ops.hpp"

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

Array<float, 4> upsampled_and_added(Context& context, ConstTensor coarse, ConstTensor fine) {
  Array<float, 4> output(context, fine.shape());
  for_each(context, Quads(output).extent(), UpsampleAdd{coarse, fine, Quads(output)});
  return output;
}

}  // namespace

void add_logits(Context& context, const Architecture& architecture, const float* parameters,
                Array<float, 4> input, View<float, 3> logits, Activations* kept) {
  Activations values;
  values.push_back(std::move(input));
  std::vector<std::size_t> skip_connections;
  const auto release = [&](std::size_t index) {
    if (kept == nullptr) values[index] = {};
  };
  for (const Step& step : architecture.steps()) {
    const std::size_t last = values.size() - 1;
    if (step.kind == Step::Kind::pool) {
      values.push_back(pooled(context, values[last]));
      skip_connections.push_back(last);
      continue;
    }
    if (step.kind == Step::Kind::upsample_add) {
      values.push_back(upsampled_and_added(context, values[last], values[skip_connections.back()]));
      release(skip_connections.back());
      skip_connections.pop_back();
    } else {
      values.push_back(convolved(context, values[last], step.layer, parameters));
    }
    release(last);
  }
  for_each(context, logits.shape(), OutputHead{Quads(values.back()), logits});
  if (kept != nullptr) *kept = std::move(values);
}

Index forward_bytes(const Context& context, const Architecture& architecture,
                    const Shape<2>& size) {
  const auto bytes_of = [](const Shape<4>& tensor) {
    return plane_bytes({tensor[1], tensor[2]}, tensor[3]);
  };
  // This follows `add_logits` step by step, with shapes in place of tensors.
  Shape<4> last{1, size[0], size[1], input_channels};
  std::vector<Shape<4>> skip_connections;
  Index held = bytes_of(last);
  Index most = held;
  for (const Step& step : architecture.steps()) {
    Shape<4> next = last;
    Index scratch = 0;
    Index released = bytes_of(last);
    if (step.kind == Step::Kind::pool) {
      next = {1, divide_up(last[1], 2), divide_up(last[2], 2), last[3]};
      skip_connections.push_back(last);
      released = 0;
    } else if (step.kind == Step::Kind::upsample_add) {
      next = skip_connections.back();
      skip_connections.pop_back();
      released += bytes_of(next);
    } else {
      next[3] = step.layer.outputs;
      if (context.backend() == Backend::cpu) scratch = cpu::convolution_bytes(context, last);
    }
    most = max(most, held + bytes_of(next) + scratch);
    held += bytes_of(next) - released;
    last = next;
  }
  return most;
}

}  // namespace damascene::detail
