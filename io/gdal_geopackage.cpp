#include <ogrsf_frmts.h>

#include "filesystem/file_bytes.hpp"
#include "gdal_scope.hpp"
#include "gdal_systems.hpp"
#include "io/georeference.hpp"
#include "layers.hpp"
#include "text/escaping.hpp"

namespace damascene::detail {
namespace {

template <class Line>
Line* new_line(const std::vector<Corner>& corners, const Placement& placement) {
  auto line = std::make_unique<Line>();
  for (const auto [y, x] : corners) {
    const auto [east, north] = placement.on_map(y, x);
    line->addPoint(east, north);
  }
  return line.release();
}

OGRGeometry* new_geometry(const Feature& feature, bool is_polygon, const Placement& placement) {
  if (!is_polygon) return new_line<OGRLineString>(feature.parts[0][0], placement);
  auto polygons = std::make_unique<OGRMultiPolygon>();
  for (const auto& rings : feature.parts) {
    auto* polygon = new OGRPolygon;
    polygons->addGeometryDirectly(polygon);
    for (const std::vector<Corner>& corners : rings) {
      auto* ring = new_line<OGRLinearRing>(corners, placement);
      if (placement.signed_pixel_area < 0) ring->reversePoints();
      polygon->addRingDirectly(ring);
    }
  }
  return polygons.release();
}

bool add_fields(OGRLayer& table, const Layer& layer) {
  if (layer.features.empty()) return true;
  for (const auto& [name, value] : layer.features.front().properties.items()) {
    OGRFieldDefn field(name.c_str(), value.is_string()         ? OFTString
                                     : value.is_number_float() ? OFTReal
                                                               : OFTInteger);
    if (table.CreateField(&field) != OGRERR_NONE) return false;
  }
  return true;
}

bool add_features(OGRLayer& table, const Layer& layer, const Placement& placement) {
  for (const Feature& feature : layer.features) {
    OGRFeature row(table.GetLayerDefn());
    int column = 0;
    for (const auto& value : feature.properties) {
      if (value.is_string()) {
        row.SetField(column++, value.get<std::string>().c_str());
      } else {
        row.SetField(column++, value.get<double>());
      }
    }
    row.SetGeometryDirectly(new_geometry(feature, layer.has_polygons, placement));
    if (table.CreateFeature(&row) != OGRERR_NONE) return false;
  }
  return true;
}

bool fill_package(const std::string& name, const std::string& title, const Layer& layer,
                  const Georeference& place) {
  OGRSpatialReference system = gdal::system_of(place);
  if (system.IsEmpty()) system.SetLocalCS("Undefined Cartesian SRS");
  const gdal::Dataset handle(
      GDALCreate(GDALGetDriverByName("GPKG"), name.c_str(), 0, 0, 0, GDT_Unknown, nullptr));
  if (!handle) return false;
  GDALDataset& package = *GDALDataset::FromHandle(handle.get());
  // A table's name is SQL, so the user's name goes into its description.
  const std::string description = "DESCRIPTION=" + as_utf8(title);
  OGRLayer* table =
      package.CreateLayer(layer.has_polygons ? "regions" : "borders", &system,
                          layer.has_polygons ? wkbMultiPolygon : wkbLineString,
                          const_cast<char**>(gdal::Names{description.c_str(), nullptr}.data()));
  return table != nullptr && add_fields(*table, layer) &&
         package.StartTransaction() == OGRERR_NONE &&
         add_features(*table, layer, Placement(place)) &&
         package.CommitTransaction() == OGRERR_NONE;
}

}  // namespace

void write_geopackage(const std::filesystem::path& path, const Layer& layer,
                      const Georeference& georeference) {
  // SQLite would apply that log to the new file, and so damage it.
  if (std::error_code error;
      std::filesystem::file_size(path.string() + "-wal", error) > 0 && !error)
    throw_file_error(path, "another program has changes to it pending; close it there first");
  const gdal::Scope scope;
  const gdal::MemoryFile package;
  if (!fill_package(package.name(), path.stem(), layer, georeference))
    throw_file_error(path, "cannot be written: " + scope.failure());
  write_file(path, package.bytes());
}

}  // namespace damascene::detail
