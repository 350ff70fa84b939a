#include <fmt/format.h>
#include <fmt/ranges.h>

#include "batch.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "explorer.hpp"
#include "io/files.hpp"
#include "io/map_files.hpp"
#include "region_pictures.hpp"
#include "regions/hierarchy_parts.hpp"

namespace damascene::cli {
namespace {

namespace fs = std::filesystem;

/// Returns whether the output is stdout, which takes only the labels.
bool is_for_stdout(const SegmentArguments& arguments) {
  return detail::is_standard_stream(arguments.files.output);
}

fs::path result_path(const SegmentArguments& arguments, const Job& job, const char* folder,
                     const char* extension) {
  const fs::path output = arguments.files.output;
  return is_for_stdout(arguments) ? output : output / folder / (job.name.string() + extension);
}

std::vector<Output> outputs_of(const SegmentArguments& arguments, const Job& job) {
  std::vector<Output> outputs;
  const auto add = [&](const char* folder, const std::vector<const char*>& extensions) {
    Output& output = outputs.emplace_back();
    for (const char* extension : extensions)
      output.push_back(result_path(arguments, job, folder, extension));
  };
  if (arguments.format == "npy" || arguments.format == "tiff") {
    add("labels", {arguments.format == "npy" ? ".npy" : ".tiff"});
  } else {
    add("labels", {".png", ".tiff"});
  }
  if (arguments.polygons) add("polygons", {".geojson"});
  if (arguments.explore) add("explore", {".html"});
  if (is_for_stdout(arguments)) return outputs;
  add("colours", {".png", ".tiff"});
  if (!job.seeds.empty()) add("cutout", {".png"});
  return outputs;
}

/// A `Segmentation` divides one image into regions, and writes their files.
class Segmentation {
 public:
  Segmentation(const SegmentArguments& arguments, Detection& detection)
      : arguments_(arguments),
        detection_(detection),
        labels_(detection.maps.hierarchy().leaves().shape()) {}

  /// `cut` and `spread` each write the results, and return a summary line for the user.
  std::string cut() {
    const CutOptions options = detail::cut_options(
        arguments_.threshold, arguments_.regions, arguments_.min_area, detection_.models_threshold);
    const Index count = cut_hierarchy(detection_.maps.hierarchy(), labels_, options);
    write_regions(count);
    return fmt::format(
        "{} region{}{}", count, count == 1 ? "" : "s",
        count < arguments_.regions && !arguments_.threshold ? ", which is all that it has" : "");
  }

  std::string spread(const fs::path& path) {
    const Scribbles scribbles = detail::read_scribbles_over(path, detection_.photo);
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
    if (!is_for_stdout(arguments_))
      write_picture("cutout", draw_cutout(detection_.photo.pixels, labels_, removed),
                    MapFormat::png);
    return fmt::format("label {}; the cut-out leaves out {}", fmt::join(legend, ", "),
                       fmt::join(removed, ", "));
  }

 private:
  fs::path path_of(const char* folder, const char* extension) const {
    return result_path(arguments_, detection_.job, folder, extension);
  }

  MapFormat label_format(Index last_label) const {
    if (arguments_.format == "npy") return MapFormat::npy;
    if (arguments_.format == "tiff" || (arguments_.format.empty() && is_geotiff()))
      return MapFormat::tiff;
    if (last_label <= UINT16_MAX) return MapFormat::png16;
    detection_.warnings.push_back(
        fmt::format("a PNG cannot hold {} labels, so they go to a TIFF", last_label));
    return MapFormat::tiff;
  }

  bool is_geotiff() const {
    return detection_.georeference && detail::has_tiff_extension(detection_.job.input);
  }

  void write_picture(const char* folder, View<const float, 3> picture, MapFormat format) const {
    detail::write_georeferenced(
        path_of(folder, detail::extension_of(format)), format, detection_.georeference,
        [&](const fs::path& path) { detail::write_picture(path, picture, format); });
  }

  void write_regions(Index count) const {
    const MapFormat format =
        label_format(*std::max_element(labels_.data(), labels_.data() + labels_.size()));
    detail::write_georeferenced(
        path_of("labels", detail::extension_of(format)), format, detection_.georeference,
        [&](const fs::path& path) { detail::write_regions(path, labels_, format); });
    if (is_for_stdout(arguments_)) return;
    write_picture("colours", draw_mean_colours(detection_.photo.pixels, labels_),
                  is_geotiff() && format == MapFormat::tiff ? format : MapFormat::png);
    if (arguments_.polygons) {
      write_geojson(path_of("polygons", ".geojson"), labels_, detection_.photo.pixels,
                    detection_.georeference.value_or(Georeference()));
    }
    if (arguments_.explore) {
      detail::write_file(
          path_of("explore", ".html"),
          explorer_page(detection_.job.input.filename().string(), detection_.photo.pixels,
                        detection_.maps.hierarchy(), count));
    }
  }

  const SegmentArguments& arguments_;
  Detection& detection_;
  Array<std::int32_t, 2> labels_;
};

}  // namespace

int run_segment(const SegmentArguments& arguments, const SharedOptions& shared) {
  Batch batch(list_jobs(arguments.files), shared);
  batch.needs_hierarchy = true;
  find_companions(batch.jobs, &Job::seeds, arguments.seeds, seed_files);
  select_jobs(batch.jobs, arguments.files,
              [&](const Job& job) { return outputs_of(arguments, job); });
  if (!detail::reads_geotiff && !shared.quiet &&
      std::ranges::any_of(batch.jobs, detail::has_tiff_extension, &Job::input)) {
    print_warning("this build has no GDAL, so it reads world files, but no GeoTIFF's own tags");
  }

  batch.write = [&](Detection& detection) {
    Segmentation segmentation(arguments, detection);
    detection.summary =
        detection.job.seeds.empty() ? segmentation.cut() : segmentation.spread(detection.job.seeds);
  };
  return detect_each(batch, shared, [&](const Detection& detection) {
    if (!is_for_stdout(arguments))
      print_line(fmt::format("{}: {}", detection.job.input.string(), detection.summary));
  });
}

}  // namespace damascene::cli
