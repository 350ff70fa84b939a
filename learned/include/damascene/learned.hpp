// The learned cue gives boundary probabilities from an image's pixels and its local cues.
//
// Views lie in host memory or on the context's GPU.
#pragma once
#include <damascene/localcues.hpp>

namespace damascene {

/// `CueNetworks` are the two networks of a model like `learned`.
struct CueNetworks;

/// Runs a learned model's local network, which stands where gPb has mPb and needs no eigensolver.
/// `networks` is `model.as<CueNetworks>()`.
///
/// Writes the probability of a boundary to `pb` [y][x], and the same on its ridges alone to
/// `ridges`, which is the detector's `local` map.
/// Each value belongs to the bottom right corner of its pixel.
void learned_pb(Context& context, const CueNetworks* networks, View<const float, 3> image,
                View<float, 2> pb, View<float, 2> ridges);

}  // namespace damascene
