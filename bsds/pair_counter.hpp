#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include <damascene/view.hpp>

namespace damascene::bsds {

/// A `PairCounter` maintains the most pairs that one annotator's pixels can form with detections,
/// whatever their distances within the radius.
///
/// It follows Pothen and Fan: in each round every unmatched true pixel seeks an augmenting path
/// depth first, and no detection is visited twice. The detections are bits, so no edges are stored.
class PairCounter {
 public:
  PairCounter(View<const std::uint8_t, 2> truth, double radius);

  /// Pixels are row-major indices. Added ones must have been absent, and removed ones present.
  void replace(std::span<const Index> removed, std::span<const Index> added);
  /// Completes the matching, and returns its detections.
  std::vector<std::int32_t> paired_detections();

 private:
  static constexpr std::int32_t none = -1;
  using Bits = std::vector<std::uint64_t>;

  struct TruePixel {
    std::int32_t y, x;
    std::int32_t partner = none;
    bool may_see_unmatched = true;
  };

  /// A `Step` of a path is a true pixel, the rows around it that are spent, and its next partner.
  struct Step {
    std::int32_t true_pixel;
    std::int32_t spent_rows = 0;
    std::int32_t detection = none;
  };

  /// Clears and returns a pixel of `bits` that lies within the radius, if there is one.
  std::int32_t take_near(Bits& bits, Step& step) const;
  bool augment_from(std::int32_t root);

  std::int32_t height_, width_;
  std::vector<std::int32_t> half_widths_;  ///< These describe the disc's rows, from its top.
  std::vector<TruePixel> true_pixels_;
  std::vector<std::int32_t> partner_at_;
  Bits present_, unmatched_, unvisited_;
  std::vector<Step> path_;
  bool goes_up_ = false;
};

}  // namespace damascene::bsds
