// These functions turn cues into contour maps: mPb, its non-maximum suppression, gPb and thinning.
//
// Views lie in host memory or on the context's GPU. Oriented maps are [8][y][x]. Values are raw:
// only `suppress_nonmaxima` clamps.
#pragma once
#include <vector>

#include <damascene/context.hpp>
#include <damascene/view.hpp>

namespace damascene {

/// Writes the weighted sum of `cues` [cue][8][y][x], of which there may be 1 to 32.
/// mPb's weights give mPb, and gPb's weights give the local part of gPb.
void weigh_cues(Context& context, View<const float, 4> cues, const std::vector<float>& weights,
                View<float, 3> sum);

/// Adds `weight` times `cue` to `sum`. Adding sPb to gPb's local part gives gPb.
void add_cue(Context& context, View<const float, 3> cue, float weight, View<float, 3> sum);

/// Writes each pixel's maximum over the orientations.
void max_over_orientations(Context& context, View<const float, 3> oriented, View<float, 2> maximum);

/// Writes thinned mPb: min(1, 1.2 v) where the strongest orientation's value v is a maximum across
/// the boundary, and 0 elsewhere. Differences below 1e-7 count as ties.
void suppress_nonmaxima(Context& context, View<const float, 3> mpb, View<float, 2> thinned);

/// Stands in for the local cues, given another detector's `edges` in [0, 1], which may be up to 20
/// pixels thick. It blurs them slightly and subtracts their minimum. `oriented` gets the result for
/// each orientation, and `ridges` gets it after non-maximum suppression. Waits for the device.
void orient_edges(Context& context, View<const float, 2> edges, View<float, 3> oriented,
                  View<float, 2> ridges);

/// Writes `map` where `thinned_mpb` exceeds 0.05, and 0 elsewhere. `kept` may be `map`.
void keep_on_contours(Context& context, View<const float, 2> map, View<const float, 2> thinned_mpb,
                      View<float, 2> kept);

/// Writes `map` on the skeleton of its non-zero pixels, and 0 elsewhere. The skeleton keeps the
/// 8-connected pieces and their holes, and a bump on a thick line can leave a short spur. `thin`
/// may be `map`.
void thin_to_skeleton(Context& context, View<const float, 2> map, View<float, 2> thin);

}  // namespace damascene
