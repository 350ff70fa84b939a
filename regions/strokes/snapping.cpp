// A detector knows which boundaries matter, and the pixels know exactly where a plain edge lies. So
// a path follows the peak of the gradient across it, but only as far as that is one sharp step.
// Along a pen's stroke, a soft boundary or a texture it keeps its smooth course.
#include <array>

#include "core/portable.hpp"
#include "paths.hpp"

namespace damascene::detail {
namespace {

/// A profile has a sample every half pixel, up to this many on either side of the path.
constexpr Index profile_reach = 10, profile_size = 2 * profile_reach + 1;
/// The derivative of a Gaussian of 0.8 pixels has these taps. A step of 1 gives a peak of about 1.
constexpr std::array slope_taps{0.0F, 0.3213F, 0.3577F, 0.2020F, 0.0686F};
constexpr Index slope_reach = profile_reach + 1 - std::ssize(slope_taps);

float ramp(float value, float from, float to) {
  return clamp_to_unit((value - from) / (to - from));
}

/// The peak itself leans up to 0.06 pixels towards the nearest border between pixels. The centroid
/// of the slopes does not.
float centroid_near(std::span<const float> slopes, float peak) {
  float sum = 0, moment = 0;
  for (Index step = 0; step < std::ssize(slopes); ++step) {
    const float offset = static_cast<float>(step) - peak;
    const float weight =
        slopes[step] * max(1 - offset * offset / (slope_reach * slope_reach), 0.0F);
    sum += weight;
    moment += weight * offset;
  }
  return peak + moment / sum;
}

/// `Profiles` holds the image's values across each sample of a path, as [sample][step][channel].
class Profiles {
 public:
  template <class T>
  Profiles(const Path& path, View<const T, 3> pixels, View<const std::uint8_t, 2> mask)
      : path_(path),
        channels_(pixels.shape(2)),
        values_(path.size() * profile_size * channels_),
        is_seen_(path.size(), 1) {
    const float scale = std::is_same_v<T, float> ? 1 : 1.0F / 255;
    float* next = values_.data();
    for (Index i = 0; i < path.size(); ++i) {
      const Point normal = normal_at(path, i);
      for (Index step = -profile_reach; step <= profile_reach; ++step, next += channels_) {
        const Point at = path[i] + 0.5F * static_cast<float>(step) * normal - Point{0.5F, 0.5F};
        const Point inner{std::clamp(at.y, 0.0F, static_cast<float>(pixels.shape(0) - 1)),
                          std::clamp(at.x, 0.0F, static_cast<float>(pixels.shape(1) - 1))};
        const auto top = static_cast<Index>(inner.y), left = static_cast<Index>(inner.x);
        const float down = inner.y - static_cast<float>(top);
        const float across = inner.x - static_cast<float>(left);
        // The border's pixels, repeated, would bend an edge that meets it.
        if (std::abs(step) <= 2 && dot(at - inner, at - inner) > 0) is_seen_[i] = 0;
        for (int corner = 0; corner < 4; ++corner) {
          const Index y = min(top + corner / 2, pixels.shape(0) - 1);
          const Index x = min(left + corner % 2, pixels.shape(1) - 1);
          if (!mask.empty() && mask(y, x) == 0) {
            is_seen_[i] = 0;
            continue;
          }
          const float weight =
              (corner / 2 == 1 ? down : 1 - down) * (corner % 2 == 1 ? across : 1 - across);
          for (Index channel = 0; channel < channels_; ++channel)
            next[channel] += weight * (scale * static_cast<float>(pixels(y, x, channel)));
        }
      }
    }
  }

  static Point normal_at(const Path& path, Index i) {
    const Point tangent = path.tangent_at(i);
    return {tangent.x, -tangent.y};
  }

  /// An `Edge` lies this far along the normal, and is trusted from 0 to 1.
  struct Edge {
    float shift = 0, trust = 0;
  };

  Edge edge_at(Index i) {
    if (is_seen_[i] == 0) return {};
    const Index size = profile_size * channels_;
    mean_.assign(size, 0);
    // The neighbours' profiles calm the noise, and a texture's edges do not line up in them.
    constexpr std::array weights{1.0F, 2.0F, 3.0F, 2.0F, 1.0F};
    for (Index near = 0; near < std::ssize(weights); ++near) {
      const Index other = path_.place_of(i + near - 2);
      const float* profile = &values_[(is_seen_[other] != 0 ? other : i) * size];
      for (Index k = 0; k < size; ++k) mean_[k] += weights[near] / 9 * profile[k];
    }
    std::array<float, 2 * slope_reach + 1> slopes{};
    float total = 0, net = 0;
    for (Index channel = 0; channel < channels_; ++channel) {
      float rise = 0;
      for (Index step = 0; step < std::ssize(slopes); ++step) {
        const float* at = &mean_[(step + profile_reach - slope_reach) * channels_ + channel];
        float slope = 0;
        for (Index tap = 1; tap < std::ssize(slope_taps); ++tap)
          slope += slope_taps[tap] * (at[tap * channels_] - at[-tap * channels_]);
        slopes[step] += slope * slope;
        rise += slope;
      }
      net += rise * rise;
    }
    for (float& slope : slopes) total += slope = std::sqrt(slope);
    const auto* peak = std::max_element(slopes.begin() + 1, slopes.end() - 1);
    const float bend = 2 * peak[0] - peak[-1] - peak[1];
    if (!(bend > 0) || peak[0] < max(peak[-1], peak[1])) return {};
    const float top = static_cast<float>(peak - slopes.begin()) + (peak[1] - peak[-1]) / (2 * bend);
    const float shift = (centroid_near(slopes, top) - slope_reach) / 2;
    const float contrast = *peak / std::sqrt(static_cast<float>(channels_));
    const float is_one_step = ramp(std::sqrt(net) / total, 0.7F, 0.92F);
    const float is_sharp = ramp(*peak / total, 0.105F, 0.19F);
    return {shift, is_one_step * is_sharp * ramp(contrast, 0.01F, 0.08F) *
                       ramp(std::abs(shift), 2.5F, 1.5F)};
  }

 private:
  const Path& path_;
  Index channels_;
  std::vector<float> values_, mean_;
  std::vector<std::uint8_t> is_seen_;
};

std::vector<Profiles::Edge> edges_along(const Path& path, const EdgeImage& image) {
  Profiles profiles = std::visit(
      [&](const auto& pixels) { return Profiles(path, pixels, image.mask); }, image.pixels);
  std::vector<Profiles::Edge> edges(path.size());
  for (Index i = 0; i < path.size(); ++i) edges[i] = profiles.edge_at(i);
  return edges;
}

}  // namespace

void snap_to_edges(Path& path, const EdgeImage& image, double length) {
  // The path's own course counts this much beside an edge of full trust.
  constexpr float own_weight = 0.02F;
  // The second pass looks across a path that already follows the edge.
  for (int pass = 0; pass < 2; ++pass) {
    const std::vector<Profiles::Edge> edges = edges_along(path, image);
    Path moved = path;
    std::vector<double> weights(path.size());
    for (Index i = 0; i < path.size(); ++i) {
      // An edge counts only if it goes on for a few pixels, at about the same distance.
      float trust = edges[i].trust, support = 0;
      for (const Index near : {-4, -2, 2, 4}) {
        const auto [shift, other] = edges[path.place_of(i + near)];
        support += other * ramp(std::abs(shift - edges[i].shift), 1.2F, 0.6F) / 4;
      }
      trust *= support * support;
      weights[i] = own_weight + trust;
      static_cast<Point&>(moved.samples[i]) =
          path[i] + edges[i].shift * trust / (own_weight + trust) * Profiles::normal_at(path, i);
    }
    smooth(moved, weights, length);
    path = resampled(moved);
  }
}

}  // namespace damascene::detail
