#include <mutex>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "batch.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "explorer.hpp"
#include "io/files.hpp"
#include "io/georeference.hpp"
#include "page_stacks.hpp"
#include "region_pictures.hpp"
#include "regions/hierarchy_parts.hpp"

namespace damascene::cli {
namespace {

namespace fs = std::filesystem;

/// Returns whether the output is stdout, which takes only the labels.
bool is_for_stdout(const SegmentArguments& arguments) {
  return detail::is_standard_stream(arguments.files.output);
}

bool holds_pages(const SegmentArguments& arguments) {
  return arguments.format == "npy" || arguments.format == "tiff";
}

/// Returns whether the labels of the job's page go into one file with those of the other pages.
bool is_stacked(const SegmentArguments& arguments, const Job& job) {
  return job.makes_stack() && holds_pages(arguments);
}

fs::path result_path(const SegmentArguments& arguments, const Job& job, std::string_view folder,
                     const char* extension) {
  const fs::path output = arguments.files.output;
  const fs::path name =
      folder == "labels" && is_stacked(arguments, job) ? job.name : job.page_name();
  return is_for_stdout(arguments) ? output : output / folder / (name.string() + extension);
}

std::string vector_extension(const SegmentArguments& arguments) {
  return "." + arguments.vector_format;
}

/// Options that shape vectors imply polygons, unless lines are asked for.
SegmentArguments completed(SegmentArguments arguments) {
  arguments.polygons |=
      !arguments.lines && (arguments.simplify > 0 || !arguments.vector_format.empty());
  if (arguments.vector_format.empty()) arguments.vector_format = "geojson";
  if (arguments.vector_format == "gpkg" && !detail::has_gdal)
    throw UsageError("--vector-format gpkg needs GDAL, and this build has none");
  return arguments;
}

/// The threads that write take turns on one context, which opens when the first needs it.
class SuperpixelFinder {
 public:
  explicit SuperpixelFinder(const SharedOptions& shared) : shared_(shared) {}

  Index find(const Detection& detection, Index count, View<std::int32_t, 2> labels) {
    const std::lock_guard lock(mutex_);
    if (!context_)
      context_.emplace(ContextOptions{detection.report.backend, detection.report.device,
                                      shared_.threads, shared_.memory});
    return find_superpixels(*context_, detection.maps.hierarchy(), count, labels);
  }

 private:
  const SharedOptions& shared_;
  std::mutex mutex_;
  std::optional<Context> context_;
};

std::vector<Output> outputs_of(const SegmentArguments& arguments, const Job& job) {
  std::vector<Output> outputs;
  const auto add = [&](const char* folder, const std::vector<const char*>& extensions) {
    Output& output = outputs.emplace_back();
    for (const char* extension : extensions)
      output.push_back(result_path(arguments, job, folder, extension));
  };
  if (holds_pages(arguments)) {
    add("labels", {arguments.format == "npy" ? ".npy" : ".tiff"});
  } else {
    add("labels", {".png", ".tiff"});
  }
  if (arguments.polygons) add("polygons", {vector_extension(arguments).c_str()});
  if (arguments.lines) add("lines", {vector_extension(arguments).c_str()});
  if (arguments.table) add("table", {".csv"});
  if (arguments.explore) add("explore", {".html"});
  if (is_for_stdout(arguments)) return outputs;
  add("colours", {".png", ".tiff"});
  if (!job.seeds.empty()) add("cutout", {".png"});
  return outputs;
}

/// A `Segmentation` divides one image into regions, and writes their files.
class Segmentation {
 public:
  Segmentation(const SegmentArguments& arguments, Detection& detection,
               PageStacks<std::int32_t>& stacks)
      : arguments_(arguments),
        detection_(detection),
        stacks_(stacks),
        colours_(detail::colours_of(detection.photo.pixels)),
        labels_(detection.maps.hierarchy().leaves().shape()) {}

  /// `cut`, `tile` and `spread` each write the results, and return a summary line for the user.
  std::string cut() {
    const CutOptions options = detail::cut_options(
        arguments_.threshold, arguments_.regions, arguments_.min_area, detection_.models_threshold);
    const Index count = cut_hierarchy(detection_.maps.hierarchy(), labels_, options);
    write_regions(count);
    return fmt::format(
        "{} region{}{}", count, count == 1 ? "" : "s",
        count < arguments_.regions && !arguments_.threshold ? ", which is all that it has" : "");
  }

  std::string tile(SuperpixelFinder& finder) {
    const Index count = finder.find(detection_, arguments_.superpixels, labels_);
    write_regions(count);
    return fmt::format("{} superpixel{}", count, count == 1 ? "" : "s");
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
      write_picture("cutout", draw_cutout(colours_, labels_, removed), MapFormat::png);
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
    return detection_.photo.georeference && detail::has_tiff_extension(detection_.job.input);
  }

  void write_picture(const char* folder, View<const float, 3> picture, MapFormat format) const {
    detail::write_picture(detection_.file_at(path_of(folder, detail::extension_of(format)), format),
                          picture);
  }

  void write_vectors() const {
    const std::optional<Georeference>& place = detection_.photo.georeference;
    if (place && place->wkt.empty() && arguments_.vector_format == "geojson") {
      detection_.warnings.emplace_back(
          "the image has coordinates but no known coordinate system, so a GIS will take the "
          "polygons for degrees; put a .prj file beside it");
    }
    const VectorOptions options{detail::vector_format_named(arguments_.vector_format),
                                arguments_.simplify, place.value_or(Georeference())};
    const std::string extension = vector_extension(arguments_);
    if (arguments_.polygons)
      write_polygons(path_of("polygons", extension.c_str()), labels_, colours_, options);
    if (arguments_.lines)
      write_borders(path_of("lines", extension.c_str()), labels_, detection_.maps.hierarchy(),
                    options);
  }

  void write_regions(Index count) const {
    const MapFormat format =
        label_format(*std::max_element(labels_.data(), labels_.data() + labels_.size()));
    const detail::MapFile file =
        detection_.file_at(path_of("labels", detail::extension_of(format)), format);
    if (is_stacked(arguments_, detection_.job)) {
      stacks_.add(detection_.job, file, labels_);
    } else {
      detail::write_regions(file, detail::as_stack(labels_.view()), false);
    }
    if (is_for_stdout(arguments_)) return;
    write_picture("colours", draw_mean_colours(colours_, labels_),
                  is_geotiff() && format == MapFormat::tiff ? format : MapFormat::png);
    if (arguments_.polygons || arguments_.lines) write_vectors();
    if (arguments_.table)
      write_region_table(path_of("table", ".csv"), labels_, detection_.maps.hierarchy(),
                         detection_.photo.stored, detection_.photo.georeference);
    if (arguments_.explore) {
      detail::write_file(path_of("explore", ".html"),
                         explorer_page(detection_.job.input.filename().string(), colours_,
                                       detection_.maps.hierarchy(), count));
    }
  }

  const SegmentArguments& arguments_;
  Detection& detection_;
  PageStacks<std::int32_t>& stacks_;
  View<const float, 3> colours_;
  Array<std::int32_t, 2> labels_;
};

}  // namespace

int run_segment(const SegmentArguments& given, const SharedOptions& shared) {
  const SegmentArguments arguments = completed(given);
  Batch batch(list_jobs(arguments.files, shared), shared);
  batch.needs_hierarchy = true;
  batch.needs_stored_bands = arguments.table;
  find_companions(batch.jobs, &Job::seeds, arguments.seeds, seed_files);
  select_jobs(
      batch.jobs, arguments.files, [&](const Job& job) { return outputs_of(arguments, job); },
      holds_pages(arguments));

  PageStacks<std::int32_t> stacks(detail::write_regions);
  SuperpixelFinder finder(shared);
  batch.write = [&](Detection& detection) {
    Segmentation segmentation(arguments, detection, stacks);
    detection.summary = arguments.superpixels > 0     ? segmentation.tile(finder)
                        : detection.job.seeds.empty() ? segmentation.cut()
                                                      : segmentation.spread(detection.job.seeds);
  };
  return detect_each(batch, shared, [&](const Detection& detection) {
    if (!is_for_stdout(arguments))
      print_line(fmt::format("{}: {}", detection.job.title(), detection.summary));
  });
}

}  // namespace damascene::cli
