#include <gdal_utils.h>

#include "core/file_bytes.hpp"
#include "core/text.hpp"
#include "gdal_scope.hpp"
#include "layers.hpp"

namespace damascene::detail {

void write_geopackage(const std::filesystem::path& path, const std::string& geojson,
                      bool has_polygons, const std::string& wkt) {
  const gdal::Scope scope;
  const gdal::MemoryFile source(geojson), package;
  const gdal::Names drivers{"GeoJSON", nullptr};
  const gdal::Dataset features(
      GDALOpenEx(source.name().c_str(), GDAL_OF_VECTOR, drivers.data(), nullptr, nullptr));
  // A table's name is SQL, so the user's name goes into its description.
  const std::string description = "DESCRIPTION=" + as_utf8(path.stem().string());
  gdal::Names words{"-f",     "GPKG",
                    "-nln",   has_polygons ? "regions" : "borders",
                    "-nlt",   has_polygons ? "MULTIPOLYGON" : "LINESTRING",
                    "-lco",   description.c_str(),
                    "-a_srs", wkt.empty() ? R"(LOCAL_CS["Undefined Cartesian SRS"])" : wkt.c_str(),
                    nullptr};
  const std::unique_ptr<GDALVectorTranslateOptions, void (*)(GDALVectorTranslateOptions*)> options(
      GDALVectorTranslateOptionsNew(const_cast<char**>(words.data()), nullptr),
      GDALVectorTranslateOptionsFree);
  GDALDatasetH handle = features.get();
  const bool is_made = features && options &&
                       gdal::Dataset(GDALVectorTranslate(package.name().c_str(), nullptr, 1,
                                                         &handle, options.get(), nullptr));
  if (!is_made || !scope.failure().empty())
    throw_file_error(path, "cannot be written: " + scope.failure());
  write_file(path, package.bytes());
}

}  // namespace damascene::detail
