#pragma once
#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

struct Rgb {
  float red, green, blue;
};

DAMASCENE_PORTABLE Rgb pixel_at(const View<const float, 3>& image, Index y, Index x) {
  const Index step = image.shape(2) == 1 ? 0 : 1;
  return {snap_to_unit(image(y, x, 0)), snap_to_unit(image(y, x, step)),
          snap_to_unit(image(y, x, 2 * step))};
}

struct ToGray {
  static constexpr KernelName name{"colour", "to_gray"};
  View<const float, 3> image;
  View<float, 2> gray;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const Rgb pixel = pixel_at(image, y, x);
    // The FMAs are explicit, so that both back ends round alike and find the same textons.
    gray(y, x) = fmaf(0.29894F, pixel.red, fmaf(0.58704F, pixel.green, 0.11402F * pixel.blue));
  }
};

struct ToLab {
  static constexpr KernelName name{"colour", "to_lab"};
  static constexpr float dark = 0.008856F;
  View<const float, 3> image;
  View<float, 3> lab;

  static DAMASCENE_PORTABLE float linear(float value) { return value * value * sqrtf(value); }

  static DAMASCENE_PORTABLE float compress(float value) {
    return value > dark ? cbrtf(value) : 7.787F * value + 16.0F / 116.0F;
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const Rgb pixel = pixel_at(image, y, x);
    const float r = linear(pixel.red);
    const float g = linear(pixel.green);
    const float b = linear(pixel.blue);
    const float luminance = 0.212671F * r + 0.715160F * g + 0.072169F * b;
    const float fx = compress((0.412453F * r + 0.357580F * g + 0.180423F * b) / 0.950456F);
    const float fy = compress(luminance);
    const float fz = compress((0.019334F * r + 0.119193F * g + 0.950227F * b) / 1.088754F);
    lab(0, y, x) = clamp_to_unit((luminance > dark ? 116 * fy - 16 : 903.3F * luminance) / 100);
    lab(1, y, x) = clamp_to_unit((500 * (fx - fy) + 73) / 168);
    lab(2, y, x) = clamp_to_unit((200 * (fy - fz) + 73) / 168);
  }
};

struct Quantise {
  static constexpr KernelName name{"colour", "quantise"};
  View<const float, 3> values;
  View<std::uint8_t, 3> labels;
  int bins;

  DAMASCENE_PORTABLE void operator()(Index plane, Index y, Index x) const {
    const float scaled = clamp_to_unit(values(plane, y, x)) * static_cast<float>(bins);
    labels(plane, y, x) = static_cast<std::uint8_t>(min(static_cast<int>(scaled), bins - 1));
  }
};

/// `ImageStatistics` computes one maximum over the image per plane. Planes 0 to 2 give the largest
/// L, a and b bins.
struct ImageStatistics {
  static constexpr KernelName name{"colour", "survey_image"};
  static constexpr Index has_colour = 3;
  /// This plane gives one more than the pixel's index in row order, or 0 if all pixels are valid.
  static constexpr Index last_invalid_pixel = 4;
  static constexpr Index questions = 5;
  View<const float, 3> image;
  View<const std::uint8_t, 3> bins;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index question, Index y, Index x) const {
    if (question < has_colour) return bins(question, y, x);
    const Rgb pixel = pixel_at(image, y, x);
    if (question == has_colour) return pixel.red != pixel.green || pixel.red != pixel.blue ? 1 : 0;
    const auto valid = [](float value) { return value >= 0 && value <= 1; };
    if (valid(pixel.red) && valid(pixel.green) && valid(pixel.blue)) return 0;
    return y * image.shape(1) + x + 1;
  }
};

}  // namespace damascene::detail
