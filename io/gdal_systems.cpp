#include "gdal_systems.hpp"

#include <cmath>
#include <regex>

#include <fmt/format.h>

#include "core/checks.hpp"
#include "filesystem/file_bytes.hpp"
#include "gdal_scope.hpp"
#include "io/georeference.hpp"

namespace damascene::detail::gdal {
namespace {

/// PROJ would open the file behind +init or a grid's name, even in the working folder.
bool names_a_file(const std::string& text) {
  static const std::regex reference(
      R"(init\s{0,9}=\s{0,9}(?!epsg:\d)|(grids|file|model)\s{0,9}=(?!@?null(\s|"|$))|_GRIDS|PARAMETERFILE)",
      std::regex::icase);
  return std::regex_search(text, reference);
}

bool is_wkt(const std::string& text) {
  static const std::regex start(R"(^\s*[A-Z_]+\s*[[(])", std::regex::icase);
  return std::regex_search(text.substr(0, 64), start);
}

/// Each kind of text goes to its own parser, since GDAL's general one also takes a file's name.
bool parse_system(const std::string& text, OGRSpatialReference& system) {
  static const std::regex code(R"([A-Z_0-9]+:\w+(\+\d+)?)", std::regex::icase);
  system.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  OGRErr status = OGRERR_FAILURE;
  if (is_wkt(text)) {
    status = system.importFromWkt(text.c_str());
  } else if (text.starts_with("+")) {
    status = system.importFromProj4(text.c_str());
  } else if (text.starts_with("urn:ogc:def:crs")) {
    status = system.importFromURN(text.c_str());
  } else if (text.size() < 64 && std::regex_match(text, code)) {
    const std::string urn = "urn:ogc:def:crs:" + std::string(text).insert(text.find(':'), ":");
    status = system.importFromURN(urn.c_str());
  } else if (STARTS_WITH_CI(text.c_str(), "Projection")) {
    CPLStringList lines(CSLTokenizeString2(text.c_str(), "\r\n", 0));
    // For a projection that it does not know, GDAL makes up a local system.
    if (system.importFromESRI(lines.List()) == OGRERR_NONE && !system.IsLocal())
      status = OGRERR_NONE;
  }
  return status == OGRERR_NONE && !system.IsEmpty();
}

}  // namespace

OGRSpatialReference system_of(const Georeference& place) {
  OGRSpatialReference system;
  const std::string& text = place.wkt.empty() ? place.urn : place.wkt;
  require(text.empty() || parse_system(text, system), "georeference",
          "the WKT or URN describes no coordinate system that GDAL knows");
  return system;
}

void describe(const OGRSpatialReference& system, Georeference& place) {
  // The first version of WKT is the more widely read, but lacks the rarer projections.
  for (const char* format : {"FORMAT=WKT1", "FORMAT=WKT2_2018"}) {
    char* text = nullptr;
    const bool is_written = system.exportToWkt(&text, Names{format, nullptr}.data()) == OGRERR_NONE;
    place.wkt = is_written ? text : "";
    CPLFree(text);
    if (is_written && place.wkt.find("custom_proj4") == std::string::npos) break;
  }
  const char* authority = system.GetAuthorityName(nullptr);
  const char* code = system.GetAuthorityCode(nullptr);
  if (authority == nullptr || code == nullptr) return;
  place.urn = fmt::format("urn:ogc:def:crs:{}::{}", authority, code);
  // CRS84 is EPSG:4326 with the longitude first, as a raster has it.
  if (place.urn.ends_with("EPSG::4326")) place.urn = "urn:ogc:def:crs:OGC:1.3:CRS84";
}

void read_projection_file(const std::filesystem::path& path, Georeference& place) {
  std::string text = sidecar_text(path);
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  const Scope scope;
  OGRSpatialReference system;
  if (names_a_file(text))
    throw_file_error(path, "the coordinate system names another file, which is not opened");
  if (!parse_system(text, system))
    throw_file_error(path, "the file describes no coordinate system that GDAL knows");
  if (is_wkt(text)) {
    place.wkt = text;
  } else {
    describe(system, place);
  }
}

bool to_geocentric(const Georeference& place, std::vector<std::array<double, 3>>& points) {
  const Scope scope;
  const OGRSpatialReference system = system_of(place);
  if (!system.IsProjected() && !system.IsGeographic()) return false;
  OGRSpatialReference globe;
  std::unique_ptr<OGRCoordinateTransformation> to_angles;
  if (system.IsProjected()) {
    globe.CopyGeogCSFrom(&system);
    globe.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
    to_angles.reset(OGRCreateCoordinateTransformation(&system, &globe));
    if (!to_angles) return false;
  }
  const double radians = (to_angles ? globe : system).GetAngularUnits(nullptr);
  const double major = system.GetSemiMajor(), ratio = std::pow(system.GetSemiMinor() / major, 2);
  for (auto& [x, y, z] : points) {
    if (to_angles && to_angles->Transform(1, &x, &y) == 0) x = y = NAN;
    const double longitude = x * radians, sine = std::sin(y * radians);
    const double radius = major / std::sqrt(1 - (1 - ratio) * sine * sine);
    const double from_axis = radius * std::cos(y * radians);
    x = from_axis * std::cos(longitude);
    y = from_axis * std::sin(longitude);
    z = radius * ratio * sine;
  }
  return true;
}

}  // namespace damascene::detail::gdal
