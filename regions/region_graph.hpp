#pragma once
#include <vector>

#include "border_ops.hpp"

namespace damascene::detail {

/// Merges across the weakest border, again and again, until none is left. Appends each one's key.
void merge_one_by_one(std::vector<Border> borders, double unit, std::vector<std::uint64_t>& merges);

}  // namespace damascene::detail
