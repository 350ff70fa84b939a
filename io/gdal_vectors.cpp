#include <cmath>
#include <map>
#include <numbers>

#include <fmt/format.h>
#include <gdal_alg.h>
#include <ogrsf_frmts.h>

#include <damascene/geo.hpp>

#include "core/portable.hpp"
#include "gdal_geometry.hpp"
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

  /// The geometry must last until it is drawn.
  void add(OGRGeometry& geometry, double value) {
    handles_.push_back(OGRGeometry::ToHandle(&geometry));
    values_.push_back(value);
  }
  std::size_t count() const { return values_.size(); }

  bool draw(const char* option) {
    int band = 1;
    return GDALRasterizeGeometries(dataset_.get(), 1, &band, static_cast<int>(handles_.size()),
                                   handles_.data(), nullptr, nullptr, values_.data(),
                                   const_cast<char**>(gdal::Names{option, nullptr}.data()), nullptr,
                                   nullptr) == CE_None;
  }

 private:
  gdal::Dataset dataset_;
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

/// Returns the length after which a system's eastings repeat, or 0 if they do not.
double turn_of(const OGRSpatialReference* system) {
  if (system == nullptr || system->IsEmpty()) return 0;
  if (system->IsGeographic() != 0) {
    return std::round(2 * std::numbers::pi / system->GetAngularUnits() * 1e6) / 1e6;
  }
  const char* projection = system->GetAttrValue("PROJECTION");
  if (projection == nullptr || std::string_view(projection) != SRS_PT_MERCATOR_1SP) return 0;
  return 2 * std::numbers::pi * system->GetSemiMajor() *
         system->GetProjParm(SRS_PP_SCALE_FACTOR, 1) / system->GetLinearUnits();
}

/// GDAL gives an edge along the pixels' centres to the polygons on both sides, so this avoids them.
std::array<double, 6> nudged(std::array<double, 6> t) {
  constexpr double rows = 1e-5;
  t[0] += rows * t[2];
  t[3] += rows * t[5];
  return t;
}

OGREnvelope envelope_of(const OGRGeometry& geometry) {
  OGREnvelope box;
  geometry.getEnvelope(&box);
  return box;
}

/// A `Rasteriser` draws one layer after another onto an image's pixels.
class Rasteriser {
 public:
  Rasteriser(const FileSource& source, const gdal::Scope& scope, const Shape<2>& size,
             const Georeference& place)
      : source_(source),
        scope_(scope),
        system_(gdal::system_of(place)),
        outline_(outline_of(size, place.transform)),
        labels_{Array<double, 2>(size), Array<double, 2>(size), Array<std::uint8_t, 2>(size)},
        areas_(labels_.areas, GDT_Float64, nudged(place.transform)),
        layers_(labels_.layers, GDT_Float64, nudged(place.transform)),
        lines_(labels_.lines, GDT_Byte, place.transform),
        straightener_(place),
        clipper_(surroundings_of(size, place.transform)) {}

  void check(bool holds, const char* failure) const {
    if (holds && scope_.failure().empty()) return;
    source_.fail(
        fmt::format("{}{}{}", failure, scope_.failure().empty() ? "" : ": ", scope_.failure()));
  }

  /// `own` is the layer's coordinate system, if it has one.
  void add(OGRLayer& layer, OGRSpatialReference* own) {
    OGRLineString outline = outline_;
    std::unique_ptr<OGRCoordinateTransformation> to_image;
    if (!system_.IsEmpty() && own != nullptr) {
      to_image.reset(OGRCreateCoordinateTransformation(own, &system_));
      outline.assignSpatialReference(&system_);
      check(to_image && outline.transformTo(own) == OGRERR_NONE,
            "its coordinate system cannot be turned into the image's");
    }
    const double turn = turn_of(to_image ? own : &system_);
    if (turn > 0) gdal::Unwrapper({}, turn).close_jumps(outline);
    const OGREnvelope view = envelope_of(outline);
    OGREnvelope extent;
    if (layer.GetGeomType() == wkbNone || layer.GetExtent(&extent) != OGRERR_NONE ||
        layer.GetFeatureCount() == 0)
      return;
    extents.Merge(extent);
    // Near 180 degrees, and with longitudes up to 360, only the latitudes can be compared as
    // stored.
    const bool may_wrap =
        turn > 0 && std::max({-view.MinX, view.MaxX, -extent.MinX, extent.MaxX}) > 0.47 * turn;
    OGREnvelope filter = view;
    if (may_wrap) {
      filter.MinX = extent.MinX;
      filter.MaxX = extent.MaxX;
    }
    lies_among_features |= extent.Intersects(filter) != 0;
    if (!straightener_.is_needed())
      layer.SetSpatialFilterRect(filter.MinX, filter.MinY, filter.MaxX, filter.MaxY);
    gdal::Unwrapper in_layer(view, turn), in_image(envelope_of(outline_), turn_of(&system_));
    for (const auto& feature : layer) {
      const OGRGeometry* stored = feature->GetGeometryRef();
      if (stored == nullptr || stored->IsEmpty() != 0) continue;
      has_points |= stored->getDimension() == 0;
      if (stored->getDimension() == 0) continue;
      gdal::CoordinateCheck coordinates;
      stored->accept(&coordinates);
      check(coordinates.holds,
            "a feature has a coordinate that is no number, or is past the limit of 1e12");
      const std::unique_ptr<OGRGeometry> geometry(stored->getLinearGeometry());
      if (may_wrap) geometry->accept(&in_layer);
      if (may_wrap && !straightener_.is_needed() && envelope_of(*geometry).Intersects(view) == 0)
        continue;
      check(!to_image || geometry->transform(to_image.get()) == OGRERR_NONE,
            "a feature cannot be reprojected");
      if (to_image) geometry->accept(&in_image);
      if (straightener_.is_needed()) geometry->accept(&straightener_);
      meets_image |= envelope_of(*geometry).Intersects(envelope_of(outline_)) != 0;
      geometry->accept(&clipper_);
      add_parts(*geometry);
    }
  }

  VectorLabels draw() {
    for (auto& [area, polygon] : polygons_) {
      areas_.add(polygon, static_cast<double>(areas_.count() + 1));
      // A sum of random numbers changes at every outline, whatever covers it.
      layers_.add(polygon, static_cast<double>((splitmix64(layers_.count()) >> 24) + 1));
    }
    check(areas_.draw("MERGE_ALG=REPLACE") && layers_.draw("MERGE_ALG=ADD") &&
              lines_.draw("MERGE_ALG=REPLACE"),
          "the features cannot be read or drawn");
    return std::move(labels_);
  }

  OGREnvelope extents;  ///< This holds all features, in their own coordinates.
  bool has_points = false, meets_image = false, lies_among_features = false;

 private:
  void add_parts(const OGRGeometry& geometry) {
    if (OGR_GT_IsSubClassOf(geometry.getGeometryType(), wkbGeometryCollection) != 0) {
      for (const OGRGeometry* part : *geometry.toGeometryCollection()) add_parts(*part);
    } else if (geometry.getDimension() == 1) {
      lines_.add(*curves_.emplace_back(geometry.clone()), 1);
    } else if (geometry.getDimension() == 2) {
      const std::unique_ptr<OGRGeometry> plain(
          OGRGeometryFactory::forceToMultiPolygon(geometry.clone()));
      check(wkbFlatten(plain->getGeometryType()) == wkbMultiPolygon,
            "a feature is no polygon or line");
      for (const OGRPolygon* polygon : *plain->toMultiPolygon())
        polygons_.emplace(polygon->get_Area(), *polygon);
    }
  }

  const FileSource& source_;
  const gdal::Scope& scope_;
  OGRSpatialReference system_;
  OGRLineString outline_;
  VectorLabels labels_;
  std::multimap<double, OGRPolygon, std::greater<>> polygons_;  ///< The keys are their areas.
  std::vector<std::unique_ptr<OGRGeometry>> curves_;
  Drawing areas_, layers_, lines_;
  gdal::Straightener straightener_;
  gdal::Clipper clipper_;
};

bool is_blank(const VectorLabels& labels) {
  const auto is_zero = [](double value) { return value == 0; };
  return std::all_of(labels.areas.data(), labels.areas.data() + labels.areas.size(), is_zero) &&
         std::all_of(labels.lines.data(), labels.lines.data() + labels.lines.size(), is_zero);
}

}  // namespace

VectorLabels read_vector_labels(const std::filesystem::path& path,
                                const std::filesystem::path& image, bool is_shared) {
  const FileSource source(path);
  const Shape<2> size = RasterFile(image).size();
  const std::optional<Georeference> place = read_georeference(image);
  const gdal::Scope scope;
  Rasteriser rasteriser(source, scope, size, place.value_or(Georeference()));
  const gdal::Names drivers{"GeoJSON",    "GeoJSONSeq", "GPKG", "ESRI Shapefile",
                            "FlatGeobuf", "KML",        nullptr};
  const gdal::Dataset dataset(
      GDALOpenEx(gdal::name_of(path).c_str(), GDAL_OF_VECTOR, drivers.data(), nullptr, nullptr));
  rasteriser.check(dataset != nullptr,
                   "the file cannot be read as GeoJSON, GeoPackage, Shapefile, FlatGeobuf or KML");

  // GDAL takes a Shapefile whose .prj it cannot read for one that has none.
  Georeference declared;
  if (const auto projection =
          lower_case_extension(path) == ".shp" ? find_projection_file(path) : std::nullopt)
    gdal::read_projection_file(*projection, declared);
  OGRSpatialReference declared_system = gdal::system_of(declared);
  for (OGRLayer* layer : GDALDataset::FromHandle(dataset.get())->GetLayers()) {
    OGRSpatialReference* own = layer->GetSpatialRef();
    rasteriser.add(*layer, own != nullptr || declared_system.IsEmpty() ? own : &declared_system);
  }
  VectorLabels labels = rasteriser.draw();

  // A file without features says that the image has no objects, and so does a gap between features.
  const OGREnvelope& box = rasteriser.extents;
  // Degrees that are taken for pixels shrink to a speck.
  const bool is_speck = !place && std::hypot(box.MaxX - box.MinX, box.MaxY - box.MinY) < 2;
  if (box.IsInit() == 0 || !(is_speck || is_blank(labels))) return labels;
  if (rasteriser.has_points) source.fail("the features are points, which have no outlines");
  if (place && (rasteriser.meets_image || (is_shared && rasteriser.lies_among_features)))
    return labels;
  source.fail(fmt::format(
      "its features lie outside the image {}, from ({:.9g}, {:.9g}) to ({:.9g}, {:.9g}); {}",
      image.string(), box.MinX, box.MinY, box.MaxX, box.MaxY,
      place ? "check that the file names its coordinate system, as GeoJSON is otherwise in degrees"
            : "the image has no georeference, so they must count its pixels from the top left"));
}

}  // namespace damascene::detail
