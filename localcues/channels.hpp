// These steps serve gPb's four channels: L, a, b and the textons. `local_cues` and `ImageCues` each
// combine them in their own way.
#pragma once
#include <functional>

#include <damascene/localcues.hpp>

namespace damascene::detail {

inline constexpr Index cue_channels = 4;
inline constexpr Index texton_channel = 3;
inline constexpr Index cue_scales = 3;

/// Returns labels with the L, a and b planes filled. `add_textons` fills the rest.
CueLabels find_colour_bins(Context& context, View<const float, 3> image);
void add_textons(Context& context, View<const float, 3> image, int textons, CueLabels& labels,
                 const std::function<void()>& beside_clustering = {});
/// Does the work of `find_textons` on checked views. `beside_clustering`, if there is one, is
/// queued on the side stream, which the caller must then wait for.
Textons label_textons(Context& context, View<const float, 2> gray, View<std::uint8_t, 2> labels,
                      int count, const std::function<void()>& beside_clustering);

/// Returns the workspace of `find_textons`, without the tables that the context keeps afterwards.
Index textons_bytes(const Shape<2>& size, int count);
Index texton_table_bytes(const Shape<2>& size);
/// Returns the workspace of `find_colour_bins` and `add_textons`.
Index labelling_bytes(const Shape<2>& size, int textons);

/// A gray image has no cues for a and b.
inline bool has_cues(const CueLabels& labels, Index channel) {
  return !labels.gray || channel == 0 || channel == texton_channel;
}

/// Returns one channel's half-disc gradients within `rect`, as [radius][8][y][x].
Array<float, 4> channel_gradients(Context& context, const CueLabels& labels, Index channel,
                                  const std::array<int, cue_scales>& radii, const Rect& rect);

}  // namespace damascene::detail
