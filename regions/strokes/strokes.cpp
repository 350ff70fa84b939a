#include "core/checks.hpp"
#include "core/portable.hpp"
#include "paths.hpp"

namespace damascene {
namespace {

using namespace detail;

constexpr float least_visible_ink = 0.01F;

float ink_of(float strength) {
  return clamp_to_unit((strength - faintest) / (blackest - faintest));
}

/// A `Divider` cuts a path into strokes of about even ink, none of which is a crumb.
class Divider {
 public:
  Divider(const Path& path, Index shortest, Index shortest_part)
      : path_(path), shortest_(shortest), shortest_part_(shortest_part), sums_(1) {
    for (Index i = 0; i <= last(); ++i) {
      const float strength = path[i].strength;
      sums_.push_back({sums_.back().strength + strength, sums_.back().ink + ink_of(strength)});
    }
  }

  void add_to(std::vector<Stroke>& strokes) const {
    // A small ring is a thing of its own, such as an eye or a spot.
    if (last() < (path_.is_closed ? shortest_ * 2 / 3 : shortest_)) return;
    for (std::vector<std::pair<Index, Index>> parts{{0, last()}}; !parts.empty();) {
      const auto [first, end] = parts.back();
      parts.pop_back();
      if (const Index split = best_split(first, end); split > 0) {
        parts.insert(parts.end(), {{split, end}, {first, split}});
        continue;
      }
      const auto strength = static_cast<float>(mean(&Sums::strength, first, end));
      if (ink_of(strength) < least_visible_ink) continue;
      Stroke& stroke = strokes.emplace_back(Stroke{{}, strength, ink_of(strength)});
      for (Index i = first; i <= end; ++i) stroke.points.push_back(path_[i]);
    }
  }

 private:
  struct Sums {
    double strength = 0, ink = 0;
  };

  Index last() const { return path_.size() - (path_.is_closed ? 0 : 1); }
  double mean(double Sums::*sum, Index first, Index end) const {
    return (sums_[end + 1].*sum - sums_[first].*sum) / static_cast<double>(end + 1 - first);
  }

  /// Returns the place where the ink changes most, or 0 if that would hardly show.
  Index best_split(Index first, Index end) const {
    constexpr double min_change = 0.25;
    Index best = 0;
    double most = 0;
    for (Index split = first + shortest_part_; split <= end - shortest_part_; ++split) {
      const double change = mean(&Sums::ink, first, split) - mean(&Sums::ink, split, end);
      const double gain = change * change * static_cast<double>((split - first) * (end - split));
      if (std::abs(change) < min_change || gain <= most) continue;
      best = split;
      most = gain;
    }
    return best;
  }

  const Path& path_;
  Index shortest_, shortest_part_;
  std::vector<Sums> sums_;
};

std::vector<Stroke> strokes_of(View<const float, 2> thin, const EdgeImage* image,
                               const DrawingOptions& options) {
  require_host_memory("drawing", "thin", thin.data(), thin.memory());
  // Beyond this, the smoother's stiffness would swamp its weights.
  constexpr Index max_radius = 24;
  const Index radius =
      std::clamp<Index>(std::lround(line_width_for(thin.shape(), options)), 2, max_radius);
  const Index shortest = max<Index>(12, 3 * radius);
  std::vector<Stroke> strokes;
  for (Path& path : trace_paths(thin, radius)) {
    if (path.size() < shortest / 2) continue;
    // A small ring would shrink under the smoothing that suits a long line.
    const double longest = path.is_closed ? static_cast<double>(path.size()) / 12 : max_radius;
    const auto length = [&](double factor) { return min(factor, longest); };
    smooth(path, std::vector(path.size(), 1.0), length(static_cast<double>(radius)));
    path = resampled(path);
    if (image != nullptr) {
      for (Sample& sample : path.samples) {
        sample.y += image->offset;
        sample.x += image->offset;
      }
      snap_to_edges(path, *image, length(1.5 * std::sqrt(static_cast<double>(radius))));
    }
    for (Sample& sample : path.samples) {
      sample.y = std::clamp(sample.y, 0.0F, static_cast<float>(thin.shape(0)));
      sample.x = std::clamp(sample.x, 0.0F, static_cast<float>(thin.shape(1)));
    }
    Divider(path, shortest, 6 * radius).add_to(strokes);
  }
  return strokes;
}

}  // namespace

std::vector<Stroke> trace_strokes(View<const float, 2> thin, const DrawingOptions& options) {
  std::vector<Stroke> strokes = strokes_of(thin, nullptr, options);
  for (Stroke& stroke : strokes) stroke.points = needed_points(stroke.points, 0.1);
  return strokes;
}

std::vector<Stroke> detail::trace_contours(View<const float, 2> thin, const EdgeImage& image,
                                           const DrawingOptions& options) {
  return strokes_of(thin, &image, options);
}

}  // namespace damascene
