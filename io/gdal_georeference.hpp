#pragma once
#include <gdal.h>

#include <damascene/geo.hpp>

namespace damascene::detail::gdal {

/// Gives the dataset its system, and its control points or else its transform.
bool set_georeference(GDALDatasetH dataset, const Georeference& place);

}  // namespace damascene::detail::gdal
