#include "gdal_georeference.hpp"

#include <gdal_alg.h>

#include "gdal_scope.hpp"
#include "gdal_systems.hpp"
#include "io/georeference.hpp"

namespace damascene::detail::gdal {
namespace {

std::vector<GDAL_GCP> gdal_points(const std::vector<ControlPoint>& points) {
  static char no_text = '\0';
  std::vector<GDAL_GCP> converted;
  converted.reserve(points.size());
  for (const auto& [y, x, east, north, height] : points)
    converted.push_back({&no_text, &no_text, x, y, east, north, height});
  return converted;
}

}  // namespace

Georeference read_georeference(const FileSource& image) {
  const Scope scope;
  // GDAL takes any text in a world file for a number, so it is not shown one.
  const Setting sources("GDAL_GEOREF_SOURCES", "PAM,INTERNAL,TABFILE");
  const MemoryFile piped(image.can_be_reopened() ? "" : image.head());
  const std::filesystem::path name = image.can_be_reopened() ? name_of(image.path()) : piped.name();
  const std::string own = name.filename(), notes = own + ".aux.xml";
  const std::string map_info = name.stem().string() + ".tab";
  const Names drivers{"GTiff", "JP2OpenJPEG", "PNG", "JPEG", "PNM", "BMP", "WEBP", nullptr},
      siblings{own.c_str(), notes.c_str(), map_info.c_str(), nullptr};
  const Dataset dataset(
      GDALOpenEx(name.c_str(), GDAL_OF_RASTER, drivers.data(), nullptr, siblings.data()));
  Georeference place;
  if (!dataset) return place;
  // These two drivers look for it all the same.
  const std::string_view driver = GDALGetDriverShortName(GDALGetDatasetDriver(dataset.get()));
  const bool has_world_file = (driver == "PNM" || driver == "BMP") && find_world_file(name);
  OGRSpatialReferenceH system = GDALGetSpatialRef(dataset.get());
  if (has_world_file || GDALGetGeoTransform(dataset.get(), place.transform.data()) != CE_None)
    place.transform = Georeference().transform;
  const int count = GDALGetGCPCount(dataset.get());
  if (count > 0 && !has_world_file && place.transform == Georeference().transform) {
    const GDAL_GCP* points = GDALGetGCPs(dataset.get());
    for (const GDAL_GCP& point : std::span(points, count)) {
      place.control_points.push_back(
          {point.dfGCPLine, point.dfGCPPixel, point.dfGCPX, point.dfGCPY, point.dfGCPZ});
    }
    if (GDALGCPsToGeoTransform(count, points, place.transform.data(), TRUE) == FALSE)
      place.transform = Georeference().transform;
    system = GDALGetGCPSpatialRef(dataset.get());
  }
  if (system != nullptr) describe(*OGRSpatialReference::FromHandle(system), place);
  return place;
}

bool set_georeference(GDALDatasetH dataset, const Georeference& place) {
  OGRSpatialReference system = system_of(place);
  OGRSpatialReferenceH handle = system.IsEmpty() ? nullptr : OGRSpatialReference::ToHandle(&system);
  if (const std::vector<GDAL_GCP> points = gdal_points(place.control_points); !points.empty())
    return GDALSetGCPs2(dataset, static_cast<int>(points.size()), points.data(), handle) == CE_None;
  std::array<double, 6> transform = place.transform;
  return GDALSetGeoTransform(dataset, transform.data()) == CE_None &&
         GDALSetSpatialRef(dataset, handle) == CE_None;
}

decltype(Placement::on_map) fit_control_points(const std::vector<ControlPoint>& points,
                                               bool inverse) {
  if (points.empty()) return {};
  const Scope scope;
  void* fitted = GDALCreateGCPTransformer(static_cast<int>(points.size()),
                                          gdal_points(points).data(), 0, inverse ? TRUE : FALSE);
  if (fitted == nullptr) return {};
  return
      [polynomial = std::shared_ptr<void>(fitted, GDALDestroyGCPTransformer)](double y, double x) {
        double height = 0;
        int is_done = 0;
        GDALGCPTransform(polynomial.get(), FALSE, 1, &x, &y, &height, &is_done);
        return std::array{x, y};
      };
}

}  // namespace damascene::detail::gdal
