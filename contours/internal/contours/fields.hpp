// A field gives the strength of the boundary at every pixel, and the maps are read from it. It does
// not own its arrays, which lie in the context's memory and must outlive it.
#pragma once
#include <damascene/array.hpp>

#include "contours/calibration.hpp"
#include "core/maybe_owned.hpp"
#include "core/sampling.hpp"

namespace damascene::detail {

/// A map is read to be written out as it is, to be upsampled, or for the watershed. The last two
/// take a value to lie at its pixel's top left corner, so a field may first shift its values.
enum class ReadFor { output, upsampling, watershed };

/// A `ContourSource` gives a map that is 0 off the contours, and is not yet skeletonised or
/// clamped.
class ContourSource {
 public:
  explicit ContourSource(Anchor anchor) : anchor_(anchor) {}
  virtual ~ContourSource() = default;

  virtual Array<float, 2> contours(Context& context, ReadFor use) const = 0;
  Anchor anchor() const { return anchor_; }

 protected:
  /// Returns `values`, shifted by a pixel if their `use` needs that.
  template <std::size_t Rank>
  MaybeOwned<Rank> shifted_for(Context& context, View<const float, Rank> values, ReadFor use) const;

 private:
  Anchor anchor_;
};

class Field : public ContourSource {
 public:
  using ContourSource::ContourSource;

  /// Returns the strongest orientation's strength, in [0, 1].
  virtual Array<float, 2> soft(Context& context, ReadFor use) const = 0;
  /// Returns the strength for each orientation, as [8][y][x].
  virtual MaybeOwned<3> oriented(Context& context, ReadFor use) const = 0;
  /// Returns some rows of `oriented`. A field that may be enlarged computes only those, and
  /// `band_halo` more on each side.
  virtual MaybeOwned<3> oriented_band(Context& context, ReadFor use, const Rect& band) const;
  static constexpr Index band_halo = 3;
};

/// `ThinContours` wraps contours that are already found, such as mPb after non-maximum suppression.
class ThinContours : public ContourSource {
 public:
  ThinContours(View<const float, 2> values, Anchor anchor)
      : ContourSource(anchor), values_(values) {}

  Array<float, 2> contours(Context& context, ReadFor use) const override;

 private:
  View<const float, 2> values_;
};

/// An `OrientedField` has a strength for each orientation, as gPb does.
/// Its contours lie where `contour_mask` exceeds 0.05. For gPb that is thinned mPb.
class OrientedField : public Field {
 public:
  OrientedField(View<const float, 3> strengths, View<const float, 2> contour_mask, Anchor anchor)
      : Field(anchor), strengths_(strengths), contour_mask_(contour_mask) {}

  Array<float, 2> contours(Context& context, ReadFor use) const override;
  Array<float, 2> soft(Context& context, ReadFor use) const override;
  MaybeOwned<3> oriented(Context& context, ReadFor use) const override;
  MaybeOwned<3> oriented_band(Context& context, ReadFor use, const Rect& band) const override;

  /// Returns the peak bytes of a call to `oriented`, including its result.
  static Index oriented_bytes(const Shape<2>& size, Anchor anchor);

 private:
  View<const float, 3> strengths_;
  View<const float, 2> contour_mask_;
};

/// The floor of a valley between two close edges has maxima along its length, which show as specks.
/// `concave` drops them, and `crest` also the specks on a ridge's flanks. A model's file chooses
/// the rule, since its results must not change.
enum class RidgeRule { any, concave, crest };

/// A `RidgeField` wraps a network's logits, in which boundaries are smooth ridges.
/// Its contours are their ridges: the pixels that survive non-maximum suppression.
class RidgeField : public Field {
 public:
  /// This logit marks an area of one flat colour, which has no boundary.
  static constexpr float flat_logit = -30;

  /// The contours have `ridge_scale` times the probability, but at most 1.
  RidgeField(View<const float, 2> logits, const Calibration& calibration, Anchor anchor,
             float ridge_scale = 1, RidgeRule rule = RidgeRule::any)
      : Field(anchor),
        logits_(logits),
        calibration_(calibration),
        ridge_scale_(ridge_scale),
        rule_(rule) {}

  Array<float, 2> contours(Context& context, ReadFor use) const override;
  Array<float, 2> soft(Context& context, ReadFor use) const override;
  MaybeOwned<3> oriented(Context& context, ReadFor use) const override;
  MaybeOwned<3> oriented_band(Context& context, ReadFor use, const Rect& band) const override;

  /// Returns the peak bytes of a call to `oriented`, including its result.
  static Index oriented_bytes(const Shape<2>& size);

  View<const float, 2> logits() const { return logits_; }
  const Calibration& calibration() const { return calibration_; }

 private:
  View<const float, 2> logits_;
  Calibration calibration_;
  float ridge_scale_;
  RidgeRule rule_;
};

/// Writes the `contours` of a `RidgeField` for each of a batch's `logits` [image][y][x].
void keep_ridges(Context& context, View<const float, 3> logits, const Calibration& calibration,
                 float scale, RidgeRule rule, View<float, 3> maps);

/// Returns the peak bytes of any source's `contours` or `soft`, including the result.
Index plane_reading_bytes(const Shape<2>& size);

}  // namespace damascene::detail
