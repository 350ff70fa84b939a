#include <fmt/format.h>
#include <gdal_alg.h>
#include <ogrsf_frmts.h>

#include <damascene/geo.hpp>

#include "gdal_scope.hpp"
#include "io/vector_labels.hpp"
#include "raster_file.hpp"

namespace damascene::detail {
namespace {

/// A `Drawing` is an array as a dataset that lies where the image does.
class Drawing {
 public:
  template <class T>
  Drawing(const Array<T, 2>& array, GDALDataType type, std::array<double, 6> transform)
      : dataset_(GDALCreate(GDALGetDriverByName("MEM"), "", static_cast<int>(array.shape(1)),
                            static_cast<int>(array.shape(0)), 0, type, nullptr)) {
    const std::string pointer = fmt::format("DATAPOINTER={}", fmt::ptr(array.data()));
    GDALAddBand(dataset_.get(), type,
                const_cast<char**>(gdal::Names{pointer.c_str(), nullptr}.data()));
    GDALSetGeoTransform(dataset_.get(), transform.data());
  }

  void add(std::unique_ptr<OGRGeometry> geometry, double value) {
    handles_.push_back(OGRGeometry::ToHandle(geometry.get()));
    geometries_.push_back(std::move(geometry));
    values_.push_back(value);
  }
  double count() const { return static_cast<double>(values_.size()); }

  bool draw() {
    int band = 1;
    return GDALRasterizeGeometries(dataset_.get(), 1, &band, static_cast<int>(handles_.size()),
                                   handles_.data(), nullptr, nullptr, values_.data(), nullptr,
                                   nullptr, nullptr) == CE_None;
  }

 private:
  gdal::Dataset dataset_;
  std::vector<std::unique_ptr<OGRGeometry>> geometries_;
  std::vector<OGRGeometryH> handles_;
  std::vector<double> values_;
};

/// Returns the image's outline in its own coordinates, with enough points to be reprojected.
OGRLineString outline_of(const Shape<2>& size, const std::array<double, 6>& t) {
  OGRLineString outline;
  for (const auto& [down, across] : {std::pair(0, 0), {0, 1}, {1, 1}, {1, 0}, {0, 0}}) {
    const auto y = static_cast<double>(down * size[0]), x = static_cast<double>(across * size[1]);
    outline.addPoint(t[0] + t[1] * x + t[2] * y, t[3] + t[4] * x + t[5] * y);
  }
  outline.segmentize(outline.get_Length() / 100);
  return outline;
}

}  // namespace

VectorLabels read_vector_labels(const std::filesystem::path& path,
                                const std::filesystem::path& image) {
  const FileSource source(path);
  const Shape<2> size = RasterFile(image).size();
  const Georeference place = read_georeference(image).value_or(Georeference());
  const gdal::Scope scope;
  const auto check = [&](bool holds, const char* failure) {
    if (holds && scope.failure().empty()) return;
    source.fail(
        fmt::format("{}{}{}", failure, scope.failure().empty() ? "" : ": ", scope.failure()));
  };
  const gdal::Names drivers{"GeoJSON",    "GeoJSONSeq", "GPKG", "ESRI Shapefile",
                            "FlatGeobuf", "KML",        nullptr};
  const gdal::Dataset dataset(
      GDALOpenEx(gdal::name_of(path).c_str(), GDAL_OF_VECTOR, drivers.data(), nullptr, nullptr));
  check(dataset != nullptr,
        "the file cannot be read as GeoJSON, GeoPackage, Shapefile, FlatGeobuf or KML");

  OGRSpatialReference system;
  system.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  if (!place.wkt.empty()) system.importFromWkt(place.wkt.c_str());
  VectorLabels labels{Array<double, 2>(size), Array<std::uint8_t, 2>(size)};
  Drawing areas(labels.areas, GDT_Float64, place.transform);
  Drawing lines(labels.lines, GDT_Byte, place.transform);
  for (OGRLayer* layer : GDALDataset::FromHandle(dataset.get())->GetLayers()) {
    OGRLineString outline = outline_of(size, place.transform);
    std::unique_ptr<OGRCoordinateTransformation> to_image;
    if (!system.IsEmpty() && layer->GetSpatialRef() != nullptr) {
      to_image.reset(OGRCreateCoordinateTransformation(layer->GetSpatialRef(), &system));
      outline.assignSpatialReference(&system);
      check(to_image && outline.transformTo(layer->GetSpatialRef()) == OGRERR_NONE,
            "its coordinate system cannot be turned into the image's");
    }
    OGREnvelope box;
    outline.getEnvelope(&box);
    layer->SetSpatialFilterRect(box.MinX, box.MinY, box.MaxX, box.MaxY);
    for (const auto& feature : layer) {
      const OGRGeometry* stored = feature->GetGeometryRef();
      if (stored == nullptr || stored->getDimension() == 0) continue;
      std::unique_ptr<OGRGeometry> geometry(stored->getLinearGeometry());
      check(!to_image || geometry->transform(to_image.get()) == OGRERR_NONE,
            "a feature cannot be reprojected");
      if (stored->getDimension() == 1) {
        lines.add(std::move(geometry), 1);
      } else {
        areas.add(std::move(geometry), areas.count() + 1);
      }
    }
  }
  check(areas.draw() && lines.draw(), "the features cannot be read or drawn");
  return labels;
}

}  // namespace damascene::detail
