// A mask or an edge map of the wrong kind would give a wrong result without any error, so these
// checks refuse it. They throw an `InvalidArgument` that has only the cause.
#pragma once
#include "input/stored_image.hpp"

namespace damascene::detail {

inline constexpr const char* fourth_channel_hides_all =
    "the fourth channel is taken for alpha, and hides every pixel; if it is no alpha, pass only "
    "the colours as RGB";
inline constexpr const char* mask_leaves_nothing_out =
    "the mask has several values but no black (0), so it would leave nothing out; make the pixels "
    "to leave out 0";

/// Refuses a mask in host memory that shows something, and yet keeps every pixel.
void require_mask_leaves_out(MaskView mask);
/// Returns 1 where a picture of a mask is neither black nor empty.
Array<std::uint8_t, 2> mask_in(const StoredImage& picture);

/// Refuses a map whose contours are not bright lines on a dark ground. It has one band.
void require_edge_map(Context* context, View<const float, 3> edges, MaskView mask);

}  // namespace damascene::detail
