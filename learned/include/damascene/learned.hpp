// The learned cue gives boundary probabilities from an image's pixels and its local cues.
//
// Views lie in host memory or on the context's GPU.
#pragma once
#include <memory>

#include <damascene/localcues.hpp>

namespace damascene {

namespace detail {
struct Networks;
}

/// Runs a learned model's local network, which stands where gPb has mPb and needs no eigensolver.
/// `networks` is the model's member of that name. `labels` come from `find_cue_labels` with the
/// model's number of textons, and `options` hold the model's radii.
///
/// Writes the probability of a boundary to `pb` [y][x], and the same on its ridges alone to
/// `ridges`, which is the detector's `local` map.
/// Each value belongs to the bottom right corner of its pixel.
void learned_pb(Context& context, const std::shared_ptr<const detail::Networks>& networks,
                View<const float, 3> image, const CueLabels& labels, View<float, 2> pb,
                View<float, 2> ridges, const CueOptions& options = {});

}  // namespace damascene
