#include <fmt/format.h>
#include <ogr_srs_api.h>

#include "gdal_scope.hpp"
#include "io/georeference.hpp"

namespace damascene::detail::gdal {
namespace {

std::string urn_of(OGRSpatialReferenceH system) {
  const char* authority = OSRGetAuthorityName(system, nullptr);
  const char* code = OSRGetAuthorityCode(system, nullptr);
  if (authority == nullptr || code == nullptr) return {};
  const std::string urn = fmt::format("urn:ogc:def:crs:{}::{}", authority, code);
  // CRS84 is EPSG:4326 with the longitude first, as a raster has it.
  return urn.ends_with("EPSG::4326") ? "urn:ogc:def:crs:OGC:1.3:CRS84" : urn;
}

}  // namespace

std::optional<Georeference> read_georeference(const std::filesystem::path& image) {
  const Scope scope;
  const Names drivers{"GTiff", "JP2OpenJPEG", "PNG", "JPEG", "PNM", "BMP", "WEBP", nullptr};
  const Dataset dataset(
      GDALOpenEx(name_of(image).c_str(), GDAL_OF_RASTER, drivers.data(), nullptr, nullptr));
  Georeference found;
  if (!dataset || GDALGetGeoTransform(dataset.get(), found.transform.data()) != CE_None)
    return std::nullopt;
  if (OGRSpatialReferenceH system = GDALGetSpatialRef(dataset.get())) {
    found.wkt = GDALGetProjectionRef(dataset.get());
    found.urn = urn_of(system);
  }
  return found;
}

}  // namespace damascene::detail::gdal
