// These functions compute each operator as it is defined, in double precision and without any
// trick. The tests compare the back ends with them, and differentiate them numerically.
#pragma once
#include <numeric>

#include "network/pass.hpp"

namespace damascene::test {

/// `Values` are [image][y][x][channel], without padding.
using Values = View<const double, 4>;

/// `Operands` are what a node reads. The first node's only input is the batch.
struct Operands {
  std::vector<Values> inputs;
  const double* weights;
  const double* biases;
};

/// A `Place` is one value of a node's result.
struct Place {
  Index image, y, x, channel;
};

inline bool is_inside(const Values& values, Index y, Index x) {
  return y >= 0 && y < values.shape(1) && x >= 0 && x < values.shape(2);
}

inline double defined(const detail::ops::Input& /*op*/, const Operands& in, const Place& at) {
  return in.inputs[0](at.image, at.y, at.x, at.channel);
}

inline double defined(const detail::ops::Unfold& op, const Operands& in, const Place& at) {
  const Index tap = at.channel / op.bands;
  const Index y = at.y * op.stride + tap / op.kernel - op.kernel / 2;
  const Index x = at.x * op.stride + tap % op.kernel - op.kernel / 2;
  return is_inside(in.inputs[0], y, x)
             ? (in.inputs[0](at.image, y, x, at.channel % op.bands) - op.mean) * op.scale
             : 0;
}

inline double upsampled(const Values& coarse, const Place& at) {
  const double row = static_cast<double>(at.y) / 2 - 0.25,
               column = static_cast<double>(at.x) / 2 - 0.25;
  double sum = 0;
  for (int tap = 0; tap < 4; ++tap) {
    const double y = std::floor(row) + (tap < 2 ? 0 : 1), x = std::floor(column) + tap % 2;
    sum += (1 - std::abs(row - y)) * (1 - std::abs(column - x)) *
           coarse(at.image, std::clamp<Index>(std::lround(y), 0, coarse.shape(1) - 1),
                  std::clamp<Index>(std::lround(x), 0, coarse.shape(2) - 1), at.channel);
  }
  return sum;
}

inline double defined(const detail::ops::Add& op, const Operands& in, const Place& at) {
  return in.inputs[0](at.image, at.y, at.x, at.channel) +
         (op.upsamples ? upsampled(in.inputs[1], at)
                       : in.inputs[1](at.image, at.y, at.x, at.channel));
}

inline double defined(const detail::ops::Convolution& op, const Operands& in, const Place& at) {
  const Values& input = in.inputs[0];
  const Index taps = Index{op.kernel} * op.kernel, channels = input.shape(3);
  double sum = in.biases[at.channel];
  for (Index tap = 0; tap < taps; ++tap) {
    const Index y = at.y * op.stride + tap / op.kernel - op.kernel / 2;
    const Index x = at.x * op.stride + tap % op.kernel - op.kernel / 2;
    if (!is_inside(input, y, x)) continue;
    const double* values = &input(at.image, y, x, 0);
    sum = std::inner_product(values, values + channels,
                             in.weights + (at.channel * taps + tap) * channels, sum);
  }
  if (in.inputs.size() == 2)
    sum +=
        op.upsamples ? upsampled(in.inputs[1], at) : in.inputs[1](at.image, at.y, at.x, at.channel);
  return op.relu ? std::max(sum, 0.0) : sum;
}

inline double defined(const detail::ops::MaxPool& /*op*/, const Operands& in, const Place& at) {
  double best = -HUGE_VAL;
  for (int tap = 0; tap < 4; ++tap) {
    const Index y = 2 * at.y + tap / 2, x = 2 * at.x + tap % 2;
    if (is_inside(in.inputs[0], y, x))
      best = std::max(best, in.inputs[0](at.image, y, x, at.channel));
  }
  return best;
}

inline double defined(const detail::ops::SignedSum& op, const Operands& in, const Place& at) {
  double sum = op.offset;
  for (Index channel = 0; channel < in.inputs[0].shape(3); ++channel)
    sum += in.inputs[0](at.image, at.y, at.x, channel) * (channel % 2 == 0 ? 0.5 : -0.5);
  return sum;
}

}  // namespace damascene::test
