#include <fmt/format.h>
#include <fmt/ranges.h>

#include "damascene/cli/batch.hpp"
#include "damascene/cli/commands.hpp"
#include "damascene/cli/console.hpp"
#include "damascene/cli/explorer.hpp"
#include "damascene/cli/geojson.hpp"
#include "damascene/cli/jobs.hpp"
#include "damascene/cli/scribbles.hpp"
#include "io/files.hpp"
#include "io/map_files.hpp"

namespace damascene::cli {
namespace {

namespace fs = std::filesystem;

/// Near the one at which BSDS train's regions are covered best.
constexpr float default_threshold = 0.2F;

/// One image's regions, and their files.
class Segmentation {
 public:
  Segmentation(const SegmentArguments& arguments, const Detection& detection)
      : arguments_(arguments),
        detection_(detection),
        labels_(detection.maps.hierarchy().leaves().shape()) {}

  static fs::path path_of(const SegmentArguments& arguments, const fs::path& input,
                          const char* folder, const char* extension) {
    return fs::path(arguments.output) / folder / (input.stem().string() + extension);
  }

  /// This and `spread` return a line for the user.
  std::string cut() {
    const CutOptions options{
        arguments_.threshold.value_or(arguments_.regions > 0 ? 0 : default_threshold),
        arguments_.regions, arguments_.min_area};
    const Index count = cut_hierarchy(detection_.maps.hierarchy(), labels_, options);
    write_regions(count);
    return fmt::format(
        "{} region{}{}", count, count == 1 ? "" : "s",
        count < arguments_.regions && !arguments_.threshold ? ", which is all that it has" : "");
  }

  std::string spread(const fs::path& path) {
    const Scribbles scribbles = read_scribbles(path, detection_.image);
    spread_seeds(detection_.maps.hierarchy(), scribbles.seeds, labels_);
    std::vector<std::int32_t> removed = arguments_.background;
    if (removed.empty()) removed = {background_of(labels_)};
    std::vector<std::string> legend;
    legend.reserve(scribbles.colours.size());
    for (const auto& [label, colour] : scribbles.colours)
      legend.push_back(fmt::format("{} is {}", label, colour));
    for (const std::int32_t label : removed) {
      if (scribbles.colours.contains(label)) continue;
      detail::throw_file_error(path, fmt::format("--background names the label {}, but {}", label,
                                                 fmt::join(legend, ", ")));
    }
    write_regions(std::ssize(legend));
    write_picture("cutout", draw_cutout(detection_.image, labels_, removed), MapFormat::png);
    return fmt::format("label {}; the cut-out leaves out {}", fmt::join(legend, ", "),
                       fmt::join(removed, ", "));
  }

 private:
  fs::path path_of(const char* folder, const char* extension) const {
    return path_of(arguments_, detection_.input, folder, extension);
  }

  MapFormat label_format(Index last_label) const {
    if (arguments_.format == "npy") return MapFormat::npy;
    if (arguments_.format == "tiff" || (arguments_.format.empty() && is_geotiff()))
      return MapFormat::tiff;
    if (last_label <= UINT16_MAX) return MapFormat::png16;
    print_warning(fmt::format("{}: a PNG cannot hold {} labels, so they go to a TIFF",
                              detection_.input.string(), last_label));
    return MapFormat::tiff;
  }

  bool is_geotiff() const {
    return detection_.georeference && detail::has_tiff_extension(detection_.input);
  }

  void place(const fs::path& raster) const {
    if (detection_.georeference) detail::attach_georeference(raster, *detection_.georeference);
  }

  void write_picture(const char* folder, View<const float, 3> picture, MapFormat format) const {
    const fs::path path = path_of(folder, detail::extension_of(format));
    detail::write_picture(path, picture, format);
    place(path);
  }

  void write_regions(Index count) const {
    const std::vector<Region> regions = measure_regions(detection_.image, labels_);
    const MapFormat format = label_format(std::ssize(regions) - 1);
    const fs::path labels_path = path_of("labels", detail::extension_of(format));
    detail::write_regions(labels_path, labels_, format);
    place(labels_path);
    write_picture("colours", draw_mean_colours(labels_, regions),
                  is_geotiff() && format == MapFormat::tiff ? format : MapFormat::png);
    if (arguments_.polygons) {
      detail::write_file(path_of("polygons", ".geojson"),
                         geojson_of(detection_.input.stem().string(), labels_, regions,
                                    detection_.georeference.value_or(detail::Georeference())));
    }
    if (arguments_.explore) {
      detail::write_file(path_of("explore", ".html"),
                         explorer_page(detection_.input.filename().string(), detection_.image,
                                       detection_.maps.hierarchy(), count));
    }
  }

  const SegmentArguments& arguments_;
  const Detection& detection_;
  Array<std::int32_t, 2> labels_;
};

}  // namespace

int run_segment(const SegmentArguments& arguments, const SharedOptions& shared) {
  Batch batch{.inputs = expand_inputs(arguments.inputs), .needs_hierarchy = true};
  batch.edges = find_companions(batch.inputs, shared.edges, "--edges");
  const Companions seeds = find_companions(batch.inputs, arguments.seeds, "--seeds");
  refuse_collisions(batch.inputs, {&batch.edges, &seeds}, [&](const fs::path& input) {
    std::vector<fs::path> paths;
    for (const char* folder : {"labels", "colours", "cutout"}) {
      for (const char* extension : {".png", ".tiff", ".npy"})
        paths.push_back(Segmentation::path_of(arguments, input, folder, extension));
    }
    return paths;
  });
  if (!detail::reads_geotiff && !shared.quiet &&
      std::ranges::any_of(batch.inputs, detail::has_tiff_extension)) {
    print_warning("this build has no GDAL, so it reads world files, but no GeoTIFF's own tags");
  }

  batch.write = [&](Detection& detection) {
    Segmentation segmentation(arguments, detection);
    detection.summary =
        seeds.empty() ? segmentation.cut() : segmentation.spread(seeds.at(detection.input));
  };
  return detect_each(batch, shared, [](const Detection& detection, const UsedDevice& /*device*/) {
    print_line(fmt::format("{}: {}", detection.input.string(), detection.summary));
  });
}

}  // namespace damascene::cli
