// What depends on all of an image's values is decided from a grid of its pixels. So the decision is
// quick, and the same for a file, an array on a device, a stack and a raster in chunks.
#pragma once
#include "input/stored_image.hpp"

namespace damascene::detail {

constexpr Index sampled_pixels = Index{1} << 18;
/// Returns the step of a grid that has at most so many of these pixels.
Index step_for(Index pixels, Index at_most);

inline double span_of(const ValueRange& range) {
  return range.high - range.low;
}

/// `Levels` say how stored values become values from 0 to 1.
struct Levels {
  std::vector<ValueRange> ranges;  ///< Each band has one, or one serves all.
  bool clamps = false;             ///< Otherwise a value beyond its range is an error.
  double opaque = 0;               ///< Full alpha has this value.
  float ground = 1;                ///< This gray shows through a transparent picture.

  bool operator==(const Levels&) const = default;
};

/// A `RangeRule` is a model's rule, and the range that the caller put in its place.
struct RangeRule {
  InputRules model;
  std::optional<ValueRange> given;

  bool operator==(const RangeRule& other) const {
    return given == other.given && (given || (model.stretches == other.model.stretches &&
                                              model.range == other.model.range));
  }
};

/// @throws InvalidArgument if the ends are not finite, not in order, or no percentiles.
void check_range(const ValueRange& range);

/// A `Survey` gathers the pixels of one image, or of a stack's pages, and chooses their levels.
class Survey {
 public:
  /// `like` needs no pixels. It has the type and the channels of what is added, which has this many
  /// `pixels` in all.
  Survey(const StoredImage& like, const RangeRule& rule, Index pixels);

  /// Says whether the levels depend on the pixels.
  bool is_needed() const { return needs_values_ || alpha_ == Alpha::transparency; }
  /// Says whether the range is the one that the data uses, which all pages of a stack share.
  bool may_stretch() const { return may_stretch_ && !range_; }

  /// Returns the grid to sample in an image of this size, and that of its diagonal neighbours.
  std::array<Grid, 2> grids(const Shape<2>& size) const;
  /// Takes the pixels of those two grids, in host memory.
  void add(const StoredImage& grid, const StoredImage& neighbours);
  void add(Context* context, const StoredImage& image);

  /// @throws InvalidArgument if the samples are signed, and no rule gives them a range.
  Levels levels();

 private:
  /// A hot pixel, row or column has an ordinary neighbour. So the lesser of two neighbours tells
  /// how bright an image really gets, and the greater how dark.
  struct Band {
    std::vector<double> values, lesser, greater;
  };
  /// A `Silhouette` is the colour at a step in alpha, and the height of that step.
  struct Silhouette {
    std::array<double, 3> colour;
    double step;
  };

  template <class T>
  void add_samples(const StoredImage& grid, const StoredImage& neighbours);
  ValueRange extremes() const;
  ValueRange without_hot_pixels();
  std::vector<ValueRange> stretched();
  std::vector<ValueRange> clamping_ranges();
  float ground_for(const Levels& levels) const;

  double maximum_;
  Alpha alpha_;
  std::optional<ValueRange> range_;
  bool may_stretch_;
  bool may_be_scaled_ = false;  ///< Floats that lie in [0, 1] are past the model's range.
  bool needs_values_;
  Index step_;
  std::vector<Band> bands_;
  std::vector<Silhouette> silhouettes_;
  double max_alpha_ = 0;
};

/// Surveys one image. The context is needed only if that lies on a device.
Levels choose_levels(Context* context, const StoredImage& image, const RangeRule& rule);

}  // namespace damascene::detail
