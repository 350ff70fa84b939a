// These functions turn coordinate systems into text and back. They need a `Scope`.
#pragma once
#include <ogr_spatialref.h>

#include <damascene/geo.hpp>

namespace damascene::detail::gdal {

/// Returns the system, with east first. It is empty if the place has none.
/// @throws InvalidArgument if its text describes none.
OGRSpatialReference system_of(const Georeference& place);
/// Sets the place's WKT and URN.
void describe(const OGRSpatialReference& system, Georeference& place);

}  // namespace damascene::detail::gdal
