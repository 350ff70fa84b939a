#include <cmath>

#include <fmt/format.h>
#include <gdal_alg.h>
#include <ogrsf_frmts.h>

#include <damascene/geo.hpp>

#include "gdal_scope.hpp"
#include "gdal_systems.hpp"
#include "io/files.hpp"
#include "io/georeference.hpp"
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

/// Returns the image's box with so wide a margin that ordinary features lie wholly within it.
OGREnvelope surroundings_of(const Shape<2>& size, const std::array<double, 6>& t) {
  constexpr double margin_pixels = 1 << 14;
  const double across = margin_pixels * (std::abs(t[1]) + std::abs(t[2]));
  const double down = margin_pixels * (std::abs(t[4]) + std::abs(t[5]));
  OGREnvelope box;
  outline_of(size, t).getEnvelope(&box);
  box.Merge(box.MinX - across, box.MinY - down);
  box.Merge(box.MaxX + across, box.MaxY + down);
  return box;
}

using Vertex = std::array<double, 2>;

/// Moves what lies beyond `bound` onto it, as in Sutherland and Hodgman's clipping. A ring stays
/// closed, and need not be valid. `outward` is 1 for an upper bound, and -1 for a lower one.
std::vector<Vertex> clipped(const std::vector<Vertex>& path, int axis, double bound, int outward) {
  const auto is_beyond = [&](const Vertex& vertex) { return outward * (vertex[axis] - bound) > 0; };
  std::vector<Vertex> result;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (i > 0 && is_beyond(path[i - 1]) != is_beyond(path[i])) {
      Vertex inner = path[i - 1], outer = path[i];
      if (is_beyond(inner)) std::swap(inner, outer);
      const double share = (bound - inner[axis]) / (outer[axis] - inner[axis]);
      Vertex& crossing = result.emplace_back(Vertex{bound, bound});
      crossing[1 - axis] = std::lerp(inner[1 - axis], outer[1 - axis], share);
    }
    result.push_back(path[i]);
    if (is_beyond(path[i])) result.back()[axis] = bound;
  }
  return result;
}

/// GDAL walks along the whole of a line, pixel by pixel, and counts the pixels in an `int`. So a
/// `Clipper` confines a geometry's lines and rings to a box.
class Clipper : public OGRDefaultGeometryVisitor {
 public:
  explicit Clipper(const OGREnvelope& box) : box_(box) {}

  using OGRDefaultGeometryVisitor::visit;
  void visit(OGRLinearRing* ring) override {
    ring->closeRings();
    visit(static_cast<OGRLineString*>(ring));
  }
  void visit(OGRLineString* line) override {
    OGREnvelope extent;
    line->getEnvelope(&extent);
    if (box_.Contains(extent) != 0) return;
    std::vector<Vertex> path;
    for (const OGRPoint& point : *line) path.push_back({point.getX(), point.getY()});
    path = clipped(clipped(path, 0, box_.MinX, -1), 0, box_.MaxX, 1);
    path = clipped(clipped(path, 1, box_.MinY, -1), 1, box_.MaxY, 1);
    line->empty();
    for (const auto& [x, y] : path) line->addPoint(x, y);
  }

 private:
  OGREnvelope box_;
};

/// Reprojecting a larger coordinate can take without end, and clipping it loses all precision.
struct CoordinateCheck : OGRDefaultConstGeometryVisitor {
  using OGRDefaultConstGeometryVisitor::visit;
  void visit(const OGRPoint* point) override {
    holds &= std::abs(point->getX()) <= 1e12 && std::abs(point->getY()) <= 1e12;
  }

  bool holds = true;
};

/// A `Straightener` moves points to where the plain transform has the pixel that the control points
/// give them.
class Straightener : public OGRDefaultGeometryVisitor {
 public:
  explicit Straightener(const Georeference& place)
      : to_pixels_(gdal::fit_control_points(place.control_points, true)),
        plain_({place.transform}) {}

  bool is_needed() const { return to_pixels_ != nullptr; }
  using OGRDefaultGeometryVisitor::visit;
  void visit(OGRPoint* point) override {
    const auto [x, y] = to_pixels_(point->getY(), point->getX());
    const auto [east, north] = plain_.on_map(y, x);
    point->setX(east);
    point->setY(north);
  }

 private:
  decltype(Placement::on_map) to_pixels_;
  Placement plain_;
};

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

  // GDAL takes a Shapefile whose .prj it cannot read for one that has none.
  Georeference declared;
  if (const auto projection =
          lower_case_extension(path) == ".shp" ? find_projection_file(path) : std::nullopt)
    gdal::read_projection_file(*projection, declared);
  OGRSpatialReference system = gdal::system_of(place), declared_system = gdal::system_of(declared);
  Straightener straightener(place);
  VectorLabels labels{Array<double, 2>(size), Array<std::uint8_t, 2>(size)};
  Drawing areas(labels.areas, GDT_Float64, place.transform);
  Drawing lines(labels.lines, GDT_Byte, place.transform);
  Clipper clipper(surroundings_of(size, place.transform));
  for (OGRLayer* layer : GDALDataset::FromHandle(dataset.get())->GetLayers()) {
    OGRLineString outline = outline_of(size, place.transform);
    std::unique_ptr<OGRCoordinateTransformation> to_image;
    OGRSpatialReference* own = layer->GetSpatialRef();
    if (own == nullptr && !declared_system.IsEmpty()) own = &declared_system;
    if (!system.IsEmpty() && own != nullptr) {
      to_image.reset(OGRCreateCoordinateTransformation(own, &system));
      outline.assignSpatialReference(&system);
      check(to_image && outline.transformTo(own) == OGRERR_NONE,
            "its coordinate system cannot be turned into the image's");
    }
    OGREnvelope box;
    outline.getEnvelope(&box);
    if (!straightener.is_needed())
      layer->SetSpatialFilterRect(box.MinX, box.MinY, box.MaxX, box.MaxY);
    for (const auto& feature : layer) {
      const OGRGeometry* stored = feature->GetGeometryRef();
      if (stored == nullptr || stored->getDimension() == 0) continue;
      CoordinateCheck coordinates;
      stored->accept(&coordinates);
      check(coordinates.holds,
            "a feature has a coordinate that is no number, or is past the limit of 1e12");
      std::unique_ptr<OGRGeometry> geometry(stored->getLinearGeometry());
      check(!to_image || geometry->transform(to_image.get()) == OGRERR_NONE,
            "a feature cannot be reprojected");
      if (straightener.is_needed()) geometry->accept(&straightener);
      geometry->accept(&clipper);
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
