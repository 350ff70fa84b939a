#pragma once

namespace damascene::detail {

/// Up to this radius, the pixels in a wedge of the disc can be counted in a byte.
inline constexpr int max_radius = 30;

}  // namespace damascene::detail
