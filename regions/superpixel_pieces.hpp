#pragma once
#include <vector>

#include "superpixel_ops.hpp"

namespace damascene::detail {

/// Joins the smallest piece to the neighbour that suits it best, until `count` remain or none has
/// a neighbour, and returns their number. `pieces` lies in host memory, and is numbered as by
/// `label_leaves` before and after. `totals` sums each piece's pixels.
std::int32_t join_small_pieces(View<std::int32_t, 2> pieces, std::vector<Totals> totals,
                               Index count);

}  // namespace damascene::detail
