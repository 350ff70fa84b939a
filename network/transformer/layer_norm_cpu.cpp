#include <algorithm>

#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "network/ops/layer_norm.hpp"

namespace damascene::detail::cpu {

void normalise(Context& context, const Tensor& input, const Tensor& output, float epsilon) {
  using Group = Floats<channel_group>;
  const int channels = input.channels;
  const auto mean_of = [&](const float* values, const auto& term) {
    Group sums{};
    for (int first = 0; first < channels; first += channel_group)
      sums += term(load<Group>(values + first));
    float sum = 0;
    for (int lane = 0; lane < channel_group; ++lane) sum += sums[lane];
    return sum / static_cast<float>(channels);
  };
  const Index pixels = Index{input.images} * input.height * input.width;
  parallel_pieces(context, pixels, 32, [&](Index first, Index end) {
    for (Index at = first * channels; at < end * channels; at += channels) {
      const float* values = input.floats(0, 0, 0) + at;
      const float mean = mean_of(values, [](const Group& own) { return own; });
      const float variance =
          mean_of(values, [&](const Group& own) { return (own - mean) * (own - mean); });
      const float scale = 1 / std::sqrt(variance + epsilon);
      std::transform(values, values + channels, output.floats(0, 0, 0) + at,
                     [=](float value) { return (value - mean) * scale; });
    }
  });
}

}  // namespace damascene::detail::cpu
