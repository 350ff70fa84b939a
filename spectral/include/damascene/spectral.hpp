// gPb's global cue makes affinities from contours, and sPb from the affinities' eigenvectors.
//
// Views lie in host memory or on the context's GPU.
#pragma once
#include <vector>

#include <damascene/eigensolver.hpp>

namespace damascene {

/// Links each pixel to those within 5 pixels, the more weakly the stronger the contour of
/// `thinned_mpb` between them. Writes `weights` [40][y][x],
/// and returns a graph that refers to those weights.
StencilGraph intervening_contour(Context& context, View<const float, 2> thinned_mpb,
                                 View<float, 3> weights);

/// Rescales each plane of `vectors` in place to run from 0 to 1. A plane that is constant,
/// to within 1e-4 of its magnitude, becomes 0.
void rescale_eigenvectors(Context& context, View<float, 3> vectors);

/// Writes sPb [8][y][x]: the sum of the oriented derivatives' magnitudes over `vectors`, each
/// divided by the root of its eigenvalue. `vectors` are rescaled and lack the constant one. Those
/// with an eigenvalue below 1e-7, which float32 cannot tell from 0, are skipped.
void spectral_pb(Context& context, View<const float, 3> vectors,
                 const std::vector<double>& eigenvalues, View<float, 3> spb);

}  // namespace damascene
