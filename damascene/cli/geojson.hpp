#pragma once
#include "damascene/cli/region_pictures.hpp"
#include "io/georeference.hpp"

namespace damascene::cli {

/// One feature for each label.
std::string geojson_of(const std::string& name, LabelView labels,
                       const std::vector<Region>& regions,
                       const detail::Georeference& georeference);

}  // namespace damascene::cli
