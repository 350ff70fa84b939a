#pragma once
#include <functional>
#include <optional>

#include <damascene/regions.hpp>

#include "core/maybe_owned.hpp"

namespace damascene::detail {

/// A `MaskBox` describes the part of an image that has regions.
struct MaskBox {
  /// The mask lies in host memory, and is empty if nothing is masked.
  View<const std::uint8_t, 2> mask;
  Rect box;  ///< The box contains every valid pixel.
};

/// A `HeightOfMean` gives the height, from 0 to 1, of a boundary with this mean strength.
/// The height must not fall as the strength grows.
using HeightOfMean = std::function<float(float)>;

/// Returns Berkeley's fit of the fraction of people who draw a boundary of this mean gPb.
float gpb_height(float mean);

/// `RegionOutputs` lets a caller who wants only the UCM leave the leaves on the GPU.
struct RegionOutputs {
  View<float, 2> ucm;        ///< If it is given, it is drawn as by `draw_ucm`.
  bool keeps_leaves = true;  ///< If not, the hierarchy that comes back is of no use.
};

/// Builds the hierarchy of the whole mask from `oriented`, which covers only the box. That is
/// released before the regions merge.
Hierarchy build_hierarchy_in_box(Context& context, MaybeOwned<3> oriented, const MaskBox& masked,
                                 const HeightOfMean& height_of, const RegionOutputs& outputs = {});

/// Returns the workspace of `build_hierarchy_in_box` for a box of this size.
Index hierarchy_bytes(const Context& context, const Shape<2>& size);

/// A photograph has a leaf for some hundred pixels, and a fine checkerboard one for 13. Memory
/// outside the budget is stated for this many.
inline constexpr Index pixels_of_small_leaves = 12;
/// Returns what is held while the regions merge on the CPU, in its context and beside it.
Index merging_bytes(const Shape<2>& size);
/// Returns all that `find_superpixels` allocates. Without the hierarchy, nothing counts as masked.
Index superpixel_bytes(const Shape<2>& size, Index count, const Hierarchy* hierarchy);

/// Returns the hierarchy of a picture's visible pixels, from that of the picture on its ground. Its
/// UCM stays that of the whole, which shows the silhouette. `transparent` lies in host memory.
Hierarchy without_ground(const Hierarchy& whole, View<const std::uint8_t, 2> transparent);
/// Returns the whole that `without_ground` was given, if it made this hierarchy.
const std::optional<Hierarchy>& with_ground(const Hierarchy& hierarchy);

/// Puts a hierarchy together again from what its accessors and `with_ground` gave.
Hierarchy restore_hierarchy(View<const std::int32_t, 2> leaves, std::vector<std::int32_t> parents,
                            std::vector<float> heights, std::optional<Hierarchy> whole = {});

/// This threshold is near the one at which the regions of BSDS train are covered best.
inline constexpr float default_cut_threshold = 0.2F;

/// Returns the cut that the program and Python make. Without a threshold it takes the default one,
/// or none if the number of regions is given.
inline CutOptions cut_options(std::optional<float> threshold, Index max_regions, Index min_area,
                              std::optional<float> models_threshold) {
  const float usual = models_threshold.value_or(default_cut_threshold);
  return {threshold.value_or(max_regions > 0 ? 0 : usual), max_regions, min_area};
}

}  // namespace damascene::detail
