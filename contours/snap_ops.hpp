// These functors find where the ridges of a reduced image lie in the full-size image.
#pragma once
#include "contours/refined_field.hpp"
#include "ridge_ops.hpp"

namespace damascene::detail {

struct LocateRidges {
  static constexpr KernelName name{"contours", "locate_ridges"};
  Ridges ridges;
  View<const float, 2> thin;
  View<RidgePoint, 2> points;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    points(y, x) = {};
    if (thin(y, x) == 0) return;
    const auto [dy, dx] = ridges.direction(y, x).across();
    const float before = beside(ridges.around(y, x), -dy, -dx),
                after = beside(ridges.around(y, x), dy, dx);
    const float bend = max(2 * ridges.height(y, x) - before - after, 1e-6F);
    const float peak = min(max((after - before) / (2 * bend), -0.7F), 0.7F);
    points(y, x) = {thin(y, x),
                    static_cast<float>(y + 1) + peak * dy,
                    static_cast<float>(x + 1) + peak * dx,
                    dy,
                    dx,
                    0,
                    0};
  }
};

/// Looks across each ridge for the strongest step, and prefers a near one.
struct FindSteps {
  static constexpr KernelName name{"contours", "find_steps"};
  static constexpr int reach = 10, arm = 3, lines = 5;
  static constexpr float spacing = 0.125F, line_spacing = 0.25F;
  /// A ridge seldom lies further than this from its edge.
  static constexpr float deviation = 0.6F;
  FullImage image;
  View<RidgePoint, 2> points;

  static constexpr int group = 3, profile_length = 2 * (reach + arm) + 1;

  /// Adds to `sums` the `count` channels from `first` on, at a place that counts cells. They become
  /// NaN where the image is masked.
  template <class Sample>
  DAMASCENE_PORTABLE void add_place(const View<const Sample, 3>& samples, float y, float x,
                                    Index first, int count, float (&sums)[group]) const {
    const auto place = [&](float at, int axis) {
      const float cell =
          static_cast<float>(image.size[axis]) / static_cast<float>(points.shape(axis));
      return Sampling::place_of(0, {0, fmaf(at, cell, -0.5F)}, image.size[axis]);
    };
    const Sampling::Place row = place(y, 0), column = place(x, 1);
    const bool is_masked =
        image.mask.data() != nullptr &&
        (image.mask(row.before, column.before) == 0 || image.mask(row.before, column.after) == 0 ||
         image.mask(row.after, column.before) == 0 || image.mask(row.after, column.after) == 0);
    // The FMAs are explicit, so that bytes and their floats give the same contours.
    const auto blend = [](float a, float b, float fraction) { return fmaf(fraction, b - a, a); };
    DAMASCENE_UNROLL
    for (int channel = 0; channel < group; ++channel) {
      if (channel >= count) break;
      const auto along = [&](Index i) {
        return blend(unit_value(samples(i, column.before, first + channel)),
                     unit_value(samples(i, column.after, first + channel)), column.fraction);
      };
      sums[channel] += is_masked ? NAN : blend(along(row.before), along(row.after), row.fraction);
    }
  }

  /// A few channels share the work of finding each place.
  template <class Sample>
  DAMASCENE_PORTABLE void add_channels(const View<const Sample, 3>& samples,
                                       const RidgePoint& point, Index first,
                                       float (&steps)[2 * reach + 1]) const {
    const auto count = static_cast<int>(min<Index>(samples.shape(2) - first, group));
    float profile[profile_length][group] = {};
    for (int i = 0; i < profile_length; ++i) {
      const float across = spacing * static_cast<float>(i - reach - arm);
      for (int line = -lines / 2; line <= lines / 2; ++line) {
        const float along = line_spacing * static_cast<float>(line);
        add_place(samples, fmaf(along, point.across_x, fmaf(across, point.across_y, point.y)),
                  fmaf(-along, point.across_y, fmaf(across, point.across_x, point.x)), first, count,
                  profile[i]);
      }
    }
    for (int channel = 0; channel < count; ++channel) {
      for (int i = 0; i <= 2 * reach; ++i) {
        float step = 0;
        // The weights fall, so that even a step between two samples gives one peak.
        for (int j = 1; j <= arm; ++j)
          step += (profile[i + arm + j][channel] - profile[i + arm - j][channel]) /
                  static_cast<float>(lines << j);
        steps[i] = fmaf(step, step, steps[i]);
      }
    }
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    RidgePoint& point = points(y, x);
    if (point.strength == 0) return;
    float steps[2 * reach + 1] = {};
    for (Index first = 0; first < image.bytes.shape(2); first += group)
      add_channels(image.bytes, point, first, steps);
    for (Index first = 0; first < image.floats.shape(2); first += group)
      add_channels(image.floats, point, first, steps);
    float moment = 0, total = 0;
    for (int i = 0; i <= 2 * reach; ++i) {
      const float distance = spacing * static_cast<float>(i - reach) / deviation;
      steps[i] = sqrtf(steps[i]) * expf(-distance * distance / 2);
      point.contrast = steps[i] > point.contrast ? steps[i] : point.contrast;
    }
    // A mean that the best steps dominate does not jump between two that are nearly equal.
    for (int i = 0; i <= 2 * reach; ++i) {
      const float weight = max(steps[i] - 0.7F * point.contrast, 0.0F);
      moment += weight * weight * spacing * static_cast<float>(i - reach);
      total += weight * weight;
    }
    point.shift = total > 0 ? moment / total : 0;
    point.contrast = total > 0 ? point.contrast : 0;
  }
};

/// Moves each point onto the curve through its neighbours' edges.
struct SmoothShifts {
  static constexpr KernelName name{"contours", "smooth_shifts"};
  /// A weaker step than this says less than the ridge's own place.
  static constexpr float faint = 0.01F;
  View<const RidgePoint, 2> points;
  View<RidgePoint, 2> smoothed;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const RidgePoint own = smoothed(y, x) = points(y, x);
    if (own.strength == 0) return;
    float sum = 0, weights = faint;
    const Rect near = with_halo({y, x, 1, 1}, 2, points.shape());
    for (Index row = near.y; row < near.y + near.height; ++row) {
      for (Index column = near.x; column < near.x + near.width; ++column) {
        const RidgePoint other = points(row, column);
        const float cosine = own.across_y * other.across_y + own.across_x * other.across_x;
        const float dy = other.y + other.shift * other.across_y - own.y;
        const float dx = other.x + other.shift * other.across_x - own.x;
        // A chord of a circle is perpendicular to the sum of its ends' normals.
        const float sign = copysignf(1, cosine);
        const float shift = (dy * (own.across_y + sign * other.across_y) +
                             dx * (own.across_x + sign * other.across_x)) /
                            (1 + fabsf(cosine));
        if (other.strength == 0 || fabsf(cosine) < 0.8F || fabsf(shift) > 1.3F) continue;
        const float along = dy * own.across_x - dx * own.across_y;
        const float weight = other.contrast * expf(-along * along / 2);
        sum += weight * shift;
        weights += weight;
      }
    }
    smoothed(y, x).shift = sum / weights;
  }
};

}  // namespace damascene::detail
