#include "augmenter.hpp"

#include <numbers>
#include <numeric>

#include "core/for_each.hpp"
#include "core/rect.hpp"

namespace damascene::detail {

Index sample_side(const std::vector<Example>& examples) {
  double area = 0;
  for (const Example& example : examples) area += static_cast<double>(example[0].size());
  const Index side = std::lround(std::sqrt(area / static_cast<double>(examples.size())));
  return std::clamp<Index>(round_up(side, 16), 32, 384);
}

Index Augmenter::draw_below(Index count) {
  return min(static_cast<Index>(draw() * static_cast<float>(count)), count - 1);
}

/// Each epoch takes every example once, from a random start. Folders are often sorted by kind, so
/// the stride is long enough that the samples in use always come from all parts of the set.
const Example& Augmenter::next_example() {
  const auto count = static_cast<std::uint64_t>(examples_.size());
  const auto sample = samples_++;
  std::uint64_t stride = divide_up(std::ssize(examples_), samples_in_use_);
  while (std::gcd(stride, count) > 1) ++stride;
  return examples_[(sample * stride + splitmix64(seed_ + sample / count) % count) % count];
}

ColourChange Augmenter::draw_colours() {
  constexpr float gray_fraction = 0.12F;
  // Channels are shuffled, or the networks would tell the images apart by colour and memorise them.
  constexpr float shuffled_fraction = 0.6F;
  constexpr float luminance[] = {0.299F, 0.587F, 0.114F};
  const bool is_gray = draw() < gray_fraction;
  const float contrast = std::exp(draw_around_zero(0.4F) - 0.05F);
  const float saturation = is_gray ? 0 : std::exp(draw_around_zero(0.64F));
  ColourChange change{.gamma = std::exp(draw_around_zero(0.56F))};
  change.contrast = contrast;
  change.offset = (1 - contrast) * draw();
  const Index order = !keeps_colours_ && draw() < shuffled_fraction ? draw_below(6) : 0;
  for (int colour = 0; colour < 3; ++colour) {
    const float gain = is_gray ? contrast : contrast * std::exp(draw_around_zero(0.16F));
    const int source = order < 3 ? (colour + order) % 3 : (order - colour) % 3;
    for (int from = 0; from < 3; ++from) {
      change.mixing[colour][from] =
          gain * ((1 - saturation) * luminance[from] + (from == source ? saturation : 0));
    }
  }
  return change;
}

void Augmenter::augment(View<float, 3> image, View<std::uint8_t, 2> target, bool mirrors) {
  const Example& example = next_example();
  // Some samples keep the pixels as they are, since no interpolation keeps their noise.
  const bool is_plain = draw() < 0.2F;
  const float angle = is_plain ? 0 : draw_around_zero(std::numbers::pi_v<float>);
  const float zoom = is_plain ? 0 : draw_around_zero(0.5F);
  const float aspect = is_plain ? 0 : draw_around_zero(0.12F);
  const float steps[] = {std::exp(zoom + aspect), std::exp(zoom - aspect)};

  const Index middle = target.shape(0) / 2;
  Index centre[2];
  for (int axis = 0; axis < 2; ++axis) {
    const Index length = example.shape(axis + 1);
    const Index margin = min<Index>(std::lround(0.8F * steps[axis] * middle), length / 2);
    centre[axis] = margin + draw_below(max(length - 2 * margin, 1));
  }
  const Index radius = std::lround(1.42F * max(steps[0], steps[1]) * middle) + 4;
  const Rect part = with_halo({centre[0], centre[1], 1, 1}, radius, example[0].shape());
  const auto axis_of = [&](float per_row, float per_column, Index at) {
    if (mirrors) per_column = -per_column;
    return AugmentSample::Axis{per_row, per_column, at - (per_row + per_column) * middle};
  };
  const float cos = std::cos(angle), sin = std::sin(angle);
  const auto uploaded = upload(context_, example.crop(part));
  for_each_pixel(
      context_, target.shape(),
      AugmentSample{uploaded, axis_of(steps[0] * cos, steps[0] * sin, centre[0] - part.y),
                    axis_of(-steps[1] * sin, steps[1] * cos, centre[1] - part.x), draw_colours(),
                    image, target});
}

}  // namespace damascene::detail
