#pragma once
#include "bsds/inputs.hpp"

namespace damascene::bsds {

/// A `PictureCensus` tells lines from filled areas by the shapes of a picture's marks, which are
/// the pixels that differ from its commonest value. NaN is passed over.
class PictureCensus {
 public:
  enum class Verdict {
    blank,
    lines,
    areas,
    wide_lines,  ///< The marks could as well be long, narrow objects.
    gradual,     ///< The values change from pixel to pixel, as in soft or anti-aliased pictures.
  };

  /// The picture is contiguous.
  explicit PictureCensus(View<const double, 2> picture);

  Verdict verdict() const;
  /// Says whether the marks are enough to contradict other pictures, unlike a cut object's edge.
  bool is_telling() const;
  /// Says whether the marks are at least three pixels thick along most of their length.
  bool is_thick() const { return 10 * inner_skeleton_ > 7 * skeleton_; }
  /// Says whether the marks are about forty times as long as they are wide, or more.
  bool is_elongated() const;
  /// Says whether the marks have one value each, and hardly touch.
  bool has_flat_islands() const { return 10 * beside_ground_ > 9 * outline_; }
  bool is_dark() const { return farthest_ < ground_; }
  /// Rescaled or merged drawings often have lines of 254 and 255, which count as one value.
  bool is_two_valued() const { return is_two_valued_; }

  Index values() const { return values_; }
  const Lines& marks() const { return marks_; }
  /// Counts the marks that lie next to a different value.
  Index outline() const { return outline_; }

 private:
  void count_values(std::span<const double> values);
  void count_neighbours(View<const double, 2> picture);
  void measure_skeleton(const Lines& inner);

  Lines marks_;
  double ground_ = 0, farthest_ = 0;
  bool is_two_valued_ = true;
  Index values_ = 0, area_ = 0, outline_ = 0, beside_ground_ = 0, isolated_ = 0;
  Index skeleton_ = 0, inner_skeleton_ = 0, ends_ = 0;
};

}  // namespace damascene::bsds
