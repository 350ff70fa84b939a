// This file finds the files that lie beside an image, and renews those of a map.
#include <dirent.h>

#include <cmath>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "decoders/metadata.hpp"
#include "filesystem/pending_file.hpp"
#include "io/files.hpp"
#include "io/georeference.hpp"
#include "raster_file.hpp"
#include "text/escaping.hpp"

namespace damascene::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::array gdal_suffixes{".aux.xml", ".ovr", ".msk"};

/// Returns the usual extension of an image's world file, such as .jgw for .jpeg.
std::string world_extension(const fs::path& image) {
  const std::string extension = lower_case_extension(image);
  return extension.size() < 3 ? ".wld" : extension.substr(0, 2) + extension.back() + 'w';
}

std::optional<fs::path> find_beside(fs::path image, const std::vector<std::string>& extensions) {
  std::error_code error;
  for (std::string extension : extensions) {
    if (fs::is_regular_file(image.replace_extension(extension), error)) return image;
    for (char& letter : extension) letter = std::toupper(letter, std::locale::classic());
    if (fs::is_regular_file(image.replace_extension(extension), error)) return image;
  }
  return std::nullopt;
}

/// The input a.jpg and its map a.pgm, say, may have the same name for their world files.
bool serves_another_image(const fs::path& world_file, const fs::path& image) {
  const auto is_served = [&](const char* extension) {
    const std::optional<fs::path> other = find_beside(image, {extension});
    if (!other || *other == image || find_world_file(*other) != world_file) return false;
    try {
      return std::ranges::count(sidecars_of(FileSource(*other)).files, world_file) > 0;
    } catch (const FileError&) {
      return true;
    }
  };
  std::error_code ignored;
  return exists(world_file, ignored) &&
         std::ranges::any_of(std::array{".bmp", ".jp2", ".jpeg", ".jpg", ".pbm", ".pgm", ".png",
                                        ".pnm", ".ppm", ".tif", ".tiff", ".webp"},
                             is_served);
}

std::string gdal_notes_of(const Georeference& place) {
  const std::string system = xml_text(place.wkt.empty() ? place.urn : place.wkt);
  if (place.control_points.empty()) {
    return fmt::format("<PAMDataset><SRS>{}</SRS><GeoTransform>{}</GeoTransform></PAMDataset>\n",
                       system, fmt::join(place.transform, ", "));
  }
  std::string text = "<PAMDataset><GCPList Projection=\"";
  for (const char letter : system) text += letter == '"' ? "&quot;" : std::string(1, letter);
  text += "\">\n";
  for (const auto& [y, x, east, north, height] : place.control_points) {
    text += fmt::format(R"(<GCP Pixel="{}" Line="{}" X="{}" Y="{}" Z="{}"/>)", x, y, east, north,
                        height);
    text += '\n';
  }
  return text + "</GCPList></PAMDataset>\n";
}

void write_world_file(const fs::path& path, const MapFile& file, const std::array<double, 6>& t) {
  if (file.owns_world_file || !serves_another_image(path, file.path)) {
    return write_file(path, fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n", t[1], t[4], t[2], t[5],
                                        t[0] + (t[1] + t[2]) / 2, t[3] + (t[4] + t[5]) / 2));
  }
  const auto is_close = [&](double a, double b) {
    return std::abs(a - b) <= 1e-6 * std::hypot(t[1], t[4]);
  };
  if (std::ranges::equal(read_world_file(path), t, is_close)) return;
  throw_file_error(file.path,
                   fmt::format("{} would misplace it, and belongs to another image; choose "
                               "another folder or format",
                               path.string()));
}

/// Writes the `.aux.xml` unless its text is empty, and discards what would misdescribe the map.
void renew(const MapFile& file, bool has_world_file, std::string_view notes) {
  const fs::path& image = file.path;
  std::error_code ignored;
  if (is_standard_stream(image) || fs::is_other(image, ignored)) return;
  const fs::path notes_file = image.string() + ".aux.xml", world_file = world_file_for(image);
  if (has_world_file && file.georeference)
    write_world_file(world_file, file, file.georeference->transform);
  // A GIS may have added the overviews, and would go on showing them.
  discard(image.string() + ".ovr");
  if (file.keeps_georeference) return;
  discard(image.string() + ".msk");
  notes.empty() ? discard(notes_file) : write_file(notes_file, notes);
  for (const fs::path& old :
       std::set{world_file, fs::path(image).replace_extension(world_extension(image))}) {
    if (old == world_file && has_world_file) continue;
    if ((old == world_file && file.owns_world_file) || !serves_another_image(old, image))
      discard(old);
  }
}

}  // namespace

std::optional<fs::path> find_world_file(const fs::path& image) {
  if (!image.has_extension()) return std::nullopt;
  return find_beside(image, {world_extension(image), lower_case_extension(image) + 'w', ".wld"});
}

std::optional<fs::path> find_projection_file(const fs::path& image) {
  return find_beside(image, {".prj"});
}

fs::path world_file_for(const fs::path& image) {
  const bool is_pgm = lower_case_extension(image) == ".pgm";
  return fs::path(image).replace_extension(is_pgm ? ".wld" : world_extension(image));
}

bool is_world_file(const fs::path& path) {
  const std::string extension = lower_case_extension(path);
  return extension == ".wld" || extension.ends_with('w');
}

bool places_an_image(const fs::path& sidecar) {
  if (!sidecar.native().ends_with(".aux.xml")) return is_world_file(sidecar);
  return std::ranges::any_of(xml_elements(read_file(sidecar)), [](const XmlElement& element) {
    return element.name == "SRS" || element.name == "GeoTransform" || element.name == "GCPList";
  });
}

std::optional<Georeference> noted_place(const FileSource& image) {
  const fs::path notes = image.path().string() + ".aux.xml";
  std::error_code ignored;
  if (!image.may_have_sidecars() || !fs::is_regular_file(notes, ignored)) return std::nullopt;
  Georeference place;
  bool has_transform = false, has_system = false;
  for (XmlElement& element : xml_elements(read_file(notes))) {
    std::string& text = element.text;
    if (element.name == "GeoTransform") {
      std::ranges::replace(text, ',', ' ');
      std::istringstream numbers(text);
      numbers.imbue(std::locale::classic());
      for (double& number : place.transform) numbers >> number;
      has_transform = !numbers.fail();
    } else if (element.name == "SRS") {
      text.erase(text.find_last_not_of(" \t\r\n") + 1);
      (text.starts_with("urn:") ? place.urn : place.wkt) = text;
      has_system = true;
    }
  }
  // Notes that name no system leave that to the image's tags.
  if (!has_transform || (!has_system && format_of(image).may_have_geotags)) return std::nullopt;
  return place;
}

std::vector<fs::path> gdal_sidecars_of(const fs::path& image) {
  std::vector<fs::path> files(gdal_suffixes.size(), image);
  for (std::size_t i = 0; i < files.size(); ++i) files[i] += gdal_suffixes[i];
  return files;
}

bool is_gdal_sidecar(const fs::path& path) {
  return std::ranges::any_of(gdal_suffixes,
                             [&](const char* suffix) { return path.native().ends_with(suffix); });
}

bool may_hold_sidecars(const fs::path& folder, Index images) {
  // Listing this many names takes about as long as asking for the sidecars of one image.
  constexpr Index names_for_each_image = 32;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir((folder / ".").c_str()), closedir);
  if (!listing) return errno != ENOENT;
  for (Index left = names_for_each_image * images; left > 0; --left) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr) return errno != 0;
    // Some file systems ignore the case of names.
    std::string name = entry->d_name;
    for (char& letter : name) letter = std::tolower(letter, std::locale::classic());
    if (const fs::path file(name);
        is_gdal_sidecar(file) || is_world_file(file) || name.ends_with(".prj"))
      return true;
  }
  return true;
}

ImageSidecars sidecars_of(const FileSource& image) {
  ImageSidecars found;
  for (const char* suffix : {".aux.xml", ".msk"}) {
    std::error_code ignored;
    if (const fs::path file = image.path().string() + suffix;
        image.may_have_sidecars() && fs::is_regular_file(file, ignored))
      found.files.push_back(file);
  }
  if (!found.files.empty() || format_of(image).may_have_geotags)
    found.is_georeferenced = RasterFile(image, 1).header().is_georeferenced;
  if (!image.may_have_sidecars()) return found;
  if (const auto world = found.is_georeferenced ? std::nullopt : find_world_file(image.path())) {
    found.files.push_back(*world);
    found.is_georeferenced = true;
  }
  if (const auto projection =
          found.is_georeferenced ? find_projection_file(image.path()) : std::nullopt)
    found.files.push_back(*projection);
  return found;
}

std::vector<fs::path> sidecars_for(const fs::path& map, MapFormat format) {
  if (format == MapFormat::npy || format == MapFormat::mat) return {};
  if (format == MapFormat::tiff && has_gdal) return {map.string() + ".aux.xml"};
  return {map.string() + ".aux.xml", world_file_for(map)};
}

void renew_sidecars(const MapFile& file) {
  const std::optional<Georeference>& place = file.georeference;
  renew(file, place && place->control_points.empty(), place ? gdal_notes_of(*place) : "");
}

void renew_sidecars(const MapFile& file, std::string_view notes) {
  renew(file, false, notes);
}

}  // namespace damascene::detail
