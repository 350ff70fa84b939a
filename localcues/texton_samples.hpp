#pragma once
#include <vector>

#include <damascene/view.hpp>

namespace damascene::detail {

/// Textons are learnt from the image with this mirrored border, as in Berkeley's reference.
inline constexpr int texton_border = 30;

/// Counts what `texton_samples` returns.
Index texton_sample_count(Index height, Index width);

/// The pixels that k-means sees, as row-order indices into the image with its border.
/// Up to 500,000 pixels they are the reference's tenth; beyond, a random 60,000.
std::vector<Index> texton_samples(Index height, Index width);

}  // namespace damascene::detail
