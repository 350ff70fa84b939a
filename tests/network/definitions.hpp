// These functions compute each operator as it is defined, in double precision and without any
// trick. The tests compare the back ends with them, and differentiate them numerically.
#pragma once
#include <numbers>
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

inline double clamped_at(const Values& values, Index image, Index y, Index x, Index channel) {
  return values(image, std::clamp<Index>(y, 0, values.shape(1) - 1),
                std::clamp<Index>(x, 0, values.shape(2) - 1), channel);
}

inline double defined(const detail::ops::Patches& op, const Operands& in, const Place& at) {
  const Index channels = in.inputs[0].shape(3), tap = at.channel / channels;
  return clamped_at(in.inputs[0], at.image, (at.y << op.levels) + tap / op.side() - op.overlap,
                    (at.x << op.levels) + tap % op.side() - op.overlap, at.channel % channels);
}

inline double defined(const detail::ops::Positions& op, const Operands& in, const Place& at) {
  const Values& input = in.inputs[0];
  const Values table(in.weights, {1, op.side, op.side, input.shape(3)});
  const auto weight = [&](Index tap, Index pixel, int axis) {
    const double place =
        (static_cast<double>(pixel) + 0.5) * op.side / static_cast<double>(input.shape(axis));
    const double t = std::abs(place - 0.5 - static_cast<double>(tap)), a = -0.75;
    if (t <= 1) return (a + 2) * t * t * t - (a + 3) * t * t + 1;
    return t < 2 ? a * (t * t * t - 5 * t * t + 8 * t - 4) : 0;
  };
  double sum = input(at.image, at.y, at.x, at.channel);
  for (Index y = -2; y < op.side + 2; ++y) {
    for (Index x = -2; x < op.side + 2; ++x)
      sum += weight(y, at.y, 1) * weight(x, at.x, 2) * clamped_at(table, 0, y, x, at.channel);
  }
  return sum;
}

inline double defined(const detail::ops::LayerNorm& op, const Operands& in, const Place& at) {
  const std::span values(&in.inputs[0](at.image, at.y, at.x, 0), in.inputs[0].shape(3));
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  return (values[at.channel] - mean) / std::sqrt(squares / count - mean * mean + op.epsilon);
}

inline double defined(const detail::ops::Attention& /*op*/, const Operands& in, const Place& at) {
  const Values& input = in.inputs[0];
  const Index width = input.shape(3) / 3, first = at.channel / 64 * 64;
  const double* query = &input(at.image, at.y, at.x, first);
  double sum = 0, total = 0;
  for (Index token = 0; token < input.shape(1) * input.shape(2); ++token) {
    const double* own = &input(at.image, 0, token, 0);
    const double weight =
        std::exp(std::inner_product(query, query + 64, own + width + first, 0.0) / 8);
    sum += weight * own[2 * width + at.channel];
    total += weight;
  }
  return sum / total;
}

inline double defined(const detail::ops::LinearGelu& op, const Operands& in, const Place& at) {
  const double value = defined(op.linear(), in, at);
  return value * std::erfc(-value / std::numbers::sqrt2) / 2;
}

}  // namespace damascene::test
