#include <mutex>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "annotator.hpp"
#include "batch.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "io/files.hpp"
#include "io/georeference.hpp"
#include "region_pictures.hpp"
#include "regions/hierarchy_parts.hpp"
#include "segment_files.hpp"

namespace damascene::cli {
namespace {

namespace fs = std::filesystem;

/// Options that shape vectors imply polygons, unless lines are asked for.
SegmentArguments completed(SegmentArguments arguments) {
  arguments.polygons |=
      !arguments.lines && (arguments.simplify > 0 || !arguments.vector_format.empty());
  if (arguments.vector_format.empty()) arguments.vector_format = "geojson";
  if (arguments.vector_format == "gpkg" && !detail::has_gdal)
    throw UsageError(std::string("--vector-format gpkg needs ") + detail::gdal_is_missing);
  if (!arguments.selects() && !arguments.prompt.outside.empty())
    throw UsageError("--click-outside needs --box or --click");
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
    const Index found = find_superpixels(*context_, detection.maps.hierarchy(), count, labels);
    // Its spare blocks would count against a limit on the process.
    if (shared_.memory > 0 && context_->backend() == Backend::cpu) context_.reset();
    return found;
  }

 private:
  const SharedOptions& shared_;
  std::mutex mutex_;
  std::optional<Context> context_;
};

/// A `Segmentation` divides one image into regions, and writes their files.
class Segmentation {
 public:
  Segmentation(const SegmentArguments& arguments, Detection& detection)
      : arguments_(arguments),
        detection_(detection),
        colours_(detail::colours_of(detection.photo.pixels)),
        labels_(detection.maps.hierarchy().leaves().shape()) {}

  /// `cut`, `tile`, `select` and `spread` each write the results, and return a summary line for the
  /// user.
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

  std::string select() {
    const Hierarchy& hierarchy = detection_.maps.hierarchy();
    const Array<std::uint8_t, 2> mask(labels_.shape());
    select_object(hierarchy, arguments_.prompt, mask);
    const Index pixels = std::count(mask.data(), mask.data() + mask.size(), 1);
    if (pixels == 0)
      throw InvalidArgument(
          "nothing is selected: the box and the clicks lie on pixels that are left out, or cancel "
          "each other");
    std::copy_n(mask.data(), mask.size(), labels_.data());
    const float threshold = detection_.models_threshold.value_or(detail::default_cut_threshold);
    write_regions(1 + std::ranges::count_if(hierarchy.heights(),
                                            [&](float height) { return height > threshold; }));
    if (is_for_stdout(arguments_)) return {};
    detail::write_strengths(detection_.file_at(path_of("selection", ".png"), MapFormat::png),
                            detail::as_stack(detail::converted<float>(mask.view()).view()), false);
    write_picture("cutout", draw_cutout(colours_, labels_, {}), MapFormat::png);
    return fmt::format("an object of {} pixel{}", pixels, pixels == 1 ? "" : "s");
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
    const MapFormat format = usual_label_format(arguments_, detection_.job);
    if (format != MapFormat::png16 || last_label <= UINT16_MAX) return format;
    detection_.warnings.push_back(
        fmt::format("a PNG cannot hold {} labels, so they go to a TIFF", last_label));
    return MapFormat::tiff;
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
    if (arguments_.vector_format != "svg") detection_.note_lost_place();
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
      detection_.stack_pages.push_back({file, detail::converted<std::int32_t>(labels_.view())});
    } else {
      detail::write_regions(file, labels_);
    }
    if (is_for_stdout(arguments_)) return;
    detection_.job.result->add_basis(digest_of(
        {reinterpret_cast<const char*>(labels_.data()), labels_.size() * sizeof(std::int32_t)},
        digest_of(detection_.job.page_name().filename().native())));
    write_picture("colours", draw_mean_colours(colours_, labels_),
                  colour_format(arguments_, detection_.job));
    if (arguments_.polygons || arguments_.lines) write_vectors();
    if (arguments_.table) detection_.note_lost_place();
    if (arguments_.table)
      write_region_table(path_of("table", ".csv"), labels_, detection_.maps.hierarchy(),
                         detection_.photo.stored, detection_.photo.georeference);
    if (arguments_.explore) {
      const Job& job = detection_.job;
      const AnnotatorStart start{
          job.input.filename(), job.page_name().filename(), count,
          arguments_.selects() ? std::optional(arguments_.prompt) : std::nullopt};
      detail::write_file(path_of("explore", ".html"),
                         annotator_page(colours_, detection_.maps.hierarchy(), start));
    }
  }

  const SegmentArguments& arguments_;
  Detection& detection_;
  View<const float, 3> colours_;
  Array<std::int32_t, 2> labels_;
};

}  // namespace

int run_segment(const SegmentArguments& given, const SharedOptions& shared) {
  const SegmentArguments arguments = completed(given);
  const DetectorOptions options = detector_options(shared);
  OutputFolder folder(arguments.files.output, arguments.files.writing, thread_count(shared));
  Batch batch = batch_of(arguments.files, options, shared, folder);
  batch.needs_hierarchy = true;
  batch.segmenting = &arguments;
  batch.needs_stored_bands = arguments.table;
  find_companions(batch.jobs, &Job::seeds, arguments.seeds, seed_files);
  select_jobs(batch.jobs, arguments.files, shared, folder,
              segment_files(arguments, shared, options));

  SuperpixelFinder finder(shared);
  batch.write = [&](Detection& detection) {
    Segmentation segmentation(arguments, detection);
    detection.summary = arguments.superpixels > 0     ? segmentation.tile(finder)
                        : arguments.selects()         ? segmentation.select()
                        : detection.job.seeds.empty() ? segmentation.cut()
                                                      : segmentation.spread(detection.job.seeds);
  };
  return detect_each(batch, options, shared, [&](const Detection& detection) {
    if (!is_for_stdout(arguments))
      print_line(fmt::format("{}: {}", detection.job.title(), detection.summary));
  });
}

}  // namespace damascene::cli
