#pragma once
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <damascene/view.hpp>

#include "matching.hpp"
#include "pixel_set.hpp"

namespace damascene::bsds {

/// A `PairCounter` maintains a largest matching to one annotator as detections come and go,
/// whatever the distances within the radius.
///
/// As in Dulmage and Mendelsohn's decomposition, the pixels form two parts. In one all detections
/// are matched, and true pixels may be left over. In the other it is the reverse. No edge joins a
/// true pixel of the first to a detection of the second, which proves that the matching is largest.
/// So a new detection searches only the first part, and a true pixel that has lost its partner only
/// the second. If a search fails, all that it has reached moves to the other part.
///
/// The searches run in Hopcroft and Karp's phases, for many roots at once. A phase follows paths
/// of all lengths up to a limit, which doubles, so a small change stays local.
class PairCounter {
 public:
  PairCounter(View<const std::uint8_t, 2> truth, double radius);

  /// Pixels are row-major indices. Added ones must have been absent, and removed ones present.
  /// It is quickest if the added ones are in order.
  void replace(std::span<const Index> removed, std::span<const Index> added);
  /// Adds pixels more slowly, but leaves over those that lie far from a partner, as a viewer
  /// expects.
  void add_nearest_first(std::span<const Index> added);

  Index pairs() const { return pairs_; }

  /// Calls `visit(detected pixel, true pixel)` for each matched pair.
  template <class Visit>
  void for_each_pair(const Visit& visit) const {
    true_pixels_.for_each([&](int pixel) {
      if (!truth_.free.contains(pixel)) visit(Index{truth_.partner[pixel]}, Index{pixel});
    });
  }

 private:
  static constexpr int none = Disc::none;
  static constexpr int layer_count = 3;

  struct Side {
    explicit Side(Index pixels);

    PixelSet in_surplus;  ///< These pixels are in the part where this side may be left over.
    PixelSet free;        ///< These are left over.
    /// Only the entries of matched pixels are valid, so empty regions take no memory.
    std::unique_ptr<int[]> partner;
  };

  /// A search has reached the pixel `to`, and goes on from its partner.
  struct Pair {
    int to, from;
  };

  /// On the way back to a root, this pixel of `to` seeks its new partner in this layer.
  struct Step {
    int pixel, layer;
  };

  /// Matches as many of `roots_` as it can, and moves the others to their side's surplus.
  void match_roots(Side& from, Side& to);
  void match_greedily(const Disc& disc, Side& from, Side& to);
  /// Searches breadth first for `depth` steps, and returns true if nothing lies beyond. The pixels
  /// that it finds leave `to.in_surplus`, and those that it looks from join the layers.
  bool fill_layers(Side& from, Side& to, Index depth);
  /// Seeks a path back to a root, depth first, and takes the pixels it visits out of the layers.
  bool augment_to(Step end, Side& from, Side& to);

  double radius_;
  Shape<2> size_;
  Disc disc_;
  PixelSet true_pixels_;
  Side truth_, detections_;
  Index pairs_ = 0;
  /// These hold pixels by their steps from the roots. Layers three steps apart share a set, since
  /// they seldom touch, and a path is valid even if they do.
  std::array<PixelSet, layer_count> layers_;
  std::vector<int> roots_;
  std::vector<Pair> reached_;
  std::vector<Step> ends_, path_;  ///< The ends are the free pixels that a phase has found.
  std::vector<int> taken_;         ///< These are the new partners along the path.
  Poller poller_;
};

}  // namespace damascene::bsds
