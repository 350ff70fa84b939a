#pragma once
#include <vector>

#include "cracks.hpp"
#include "regions/hierarchy_parts.hpp"

namespace damascene::detail {

struct MergeTree {
  Array<std::int32_t, 2> leaves;
  std::vector<std::int32_t> parents;
  std::vector<float> heights;

  Hierarchy to_hierarchy() &&;
};

/// Repeatedly merges the two regions whose common cracks have the least mean strength. On a card it
/// takes no more memory than the watershed has taken.
MergeTree merge_regions(Context& context, Cracks cracks, const MaskBox& masked = {},
                        const HeightOfMean& height_of = gpb_height);

}  // namespace damascene::detail
