#include <memory>
#include <mutex>

#include <fmt/format.h>
#include <gdal.h>
#include <ogr_srs_api.h>

#include "io/georeference.hpp"

namespace damascene::detail::gdal {
namespace {

using Dataset = std::unique_ptr<void, void (*)(void*)>;

Dataset open(const std::filesystem::path& path, unsigned access) {
  static std::once_flag once;
  std::call_once(once, GDALAllRegister);
  // Only these drivers are allowed, since other formats may name further files or servers.
  const char* const drivers[] = {"GTiff", "PNG", "JPEG", "PNM", "BMP", "WEBP", nullptr};
  return {GDALOpenEx(std::filesystem::absolute(path).c_str(), GDAL_OF_RASTER | access, drivers,
                     nullptr, nullptr),
          [](void* dataset) { GDALClose(dataset); }};
}

std::string urn_of(OGRSpatialReferenceH system) {
  const char* authority = OSRGetAuthorityName(system, nullptr);
  const char* code = OSRGetAuthorityCode(system, nullptr);
  if (authority == nullptr || code == nullptr) return {};
  const std::string urn = fmt::format("urn:ogc:def:crs:{}::{}", authority, code);
  // CRS84 is EPSG:4326 with the longitude first, as a raster has it.
  return urn.ends_with("EPSG::4326") ? "urn:ogc:def:crs:OGC:1.3:CRS84" : urn;
}

}  // namespace

std::optional<Georeference> read(const std::filesystem::path& image) {
  const Dataset dataset = open(image, GDAL_OF_READONLY);
  Georeference found;
  if (!dataset || GDALGetGeoTransform(dataset.get(), found.transform.data()) != CE_None)
    return std::nullopt;
  if (OGRSpatialReferenceH system = GDALGetSpatialRef(dataset.get())) {
    found.wkt = GDALGetProjectionRef(dataset.get());
    found.urn = urn_of(system);
  }
  return found;
}

bool embed(const std::filesystem::path& tiff, const Georeference& georeference) {
  Dataset dataset = open(tiff, GDAL_OF_UPDATE);
  if (!dataset) return false;
  std::array<double, 6> transform = georeference.transform;
  CPLErrorReset();
  const bool is_set = GDALSetGeoTransform(dataset.get(), transform.data()) == CE_None &&
                      GDALSetProjection(dataset.get(), georeference.wkt.c_str()) == CE_None;
  dataset.reset();
  return is_set && CPLGetLastErrorType() < CE_Failure;
}

}  // namespace damascene::detail::gdal
