#pragma once
#include <vector>

#include <damascene/view.hpp>

namespace damascene::detail {

/// Textons are learnt from the image with this mirrored border, as in Berkeley's reference.
inline constexpr int texton_border = 30;

/// Returns the number of samples that `texton_samples` gives.
Index texton_sample_count(Index height, Index width);

/// Returns the pixels that k-means sees, as row-order indices into the image with its border.
/// Up to 500,000 pixels, they are the tenth that the reference samples. A larger image gives
/// a random 60,000.
std::vector<Index> texton_samples(Index height, Index width);

}  // namespace damascene::detail
