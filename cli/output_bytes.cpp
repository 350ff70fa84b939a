#include "output_bytes.hpp"

#include <algorithm>
#include <cmath>

#include "regions/hierarchy_parts.hpp"

namespace damascene::cli {
namespace {

/// A sample is converted for its format, encoded into a growing buffer or cached by GDAL.
constexpr Index encoding_bytes = 12;

/// Square regions have 2 cracks for each pixel of their side, and real ones wind.
Index cracks_between(Index regions, Index pixels) {
  const double side = std::sqrt(static_cast<double>(regions) * static_cast<double>(pixels));
  return std::min(static_cast<Index>(3 * side), 2 * pixels);
}

Index count_regions(const SegmentArguments& arguments, Index pixels, const Hierarchy* hierarchy,
                    std::optional<float> models_threshold) {
  if (arguments.superpixels > 0) return std::min(arguments.superpixels, pixels);
  const CutOptions cut = detail::cut_options(arguments.threshold, arguments.regions,
                                             arguments.min_area, models_threshold);
  const auto stays = [&](float height) { return height > cut.threshold; };
  const Index regions = hierarchy ? 1 + std::ranges::count_if(hierarchy->heights(), stays)
                                  : pixels / (cut.threshold < 0.05F ? 100 : 400);
  return cut.max_regions > 0 ? std::min(cut.max_regions, regions) : regions;
}

}  // namespace

Index output_bytes(const MapOutput& output, const Shape<2>& size, const DetectorOptions& options) {
  const Index pixels = size[0] * size[1];
  if (output.is_overlay) return 3 * pixels * (Index{sizeof(float)} + encoding_bytes);
  if (output.is_svg || output.is_outline) return 2 * encoding_bytes * pixels;
  if (output.map->planes != nullptr) return output.map->planes(options) * encoding_bytes * pixels;
  // A UCM and the textons are first drawn as floats. Berkeley's UCM has four doubles for a pixel.
  const bool is_ucm2 = output.map->is<detail::MapRow::Regions>() && output.format == MapFormat::mat;
  return (is_ucm2 ? 4 : 1) * pixels * (Index{sizeof(float)} + encoding_bytes);
}

Index output_bytes(const SegmentArguments& arguments, const Shape<2>& size,
                   const Hierarchy* hierarchy, std::optional<float> models_threshold) {
  const Index pixels = size[0] * size[1];
  const Index leaves =
      hierarchy ? hierarchy->leaf_count() : pixels / detail::pixels_of_small_leaves;
  const Index regions = count_regions(arguments, pixels, hierarchy, models_threshold);
  // These follow one another. A cut lists the leaves' cracks, and a picture is drawn as floats.
  Index most = arguments.superpixels > 0
                   ? detail::superpixel_bytes(size, arguments.superpixels, hierarchy)
                   : 48 * (cracks_between(leaves, pixels) + leaves);
  most = std::max(most, 24 * pixels + 300 * regions);
  if (!arguments.seeds.empty() || arguments.selects())
    most = std::max(most, 32 * pixels) + 16 * pixels;
  // A selection describes every node of the tree.
  if (arguments.selects()) most = std::max(most, 5 * pixels + 1400 * leaves);
  if (arguments.table) most = std::max(most, 1000 * regions + 24 * leaves);
  if (arguments.polygons || arguments.lines)
    most = std::max(most, 9 * pixels + 200 * cracks_between(regions, pixels) + 1500 * regions);
  if (arguments.explore) {
    // A page of the smallest leaves would take far more than all else, so it is not foreseen.
    const Index shown = hierarchy ? leaves : pixels / 32;
    most = std::max(most, 20 * pixels + 60 * cracks_between(shown, pixels) + 1200 * shown);
  }
  return pixels * Index{sizeof(std::int32_t)} + most;
}

}  // namespace damascene::cli
