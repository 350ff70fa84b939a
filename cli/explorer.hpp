#pragma once
#include <string>

#include <damascene/regions.hpp>

namespace damascene::cli {

/// Returns a self-contained HTML page with a slider, which starts at `regions`.
std::string explorer_page(const std::string& title, View<const float, 3> image,
                          const Hierarchy& hierarchy, Index regions);

}  // namespace damascene::cli
