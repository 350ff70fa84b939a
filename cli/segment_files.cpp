#include "segment_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/files.hpp"

namespace damascene::cli {

namespace fs = std::filesystem;

namespace {

bool labels_hold_pages(const SegmentArguments& arguments) {
  return arguments.format == "npy" || arguments.format == "tiff";
}

std::vector<Output> outputs_of_page(const SegmentArguments& arguments, const Job& job) {
  std::vector<Output> outputs;
  const auto add_picture = [&](const char* folder, MapFormat format) {
    outputs.push_back(
        job.output_at(result_path(arguments, job, folder, detail::extension_of(format)), format));
  };
  const auto add = [&](const char* folder, const std::string& extension) {
    outputs.push_back({result_path(arguments, job, folder, extension.c_str())});
  };
  add_picture("labels", usual_label_format(arguments, job));
  if (!labels_hold_pages(arguments))
    outputs.back().fallback = result_path(arguments, job, "labels", ".tiff");
  if (arguments.polygons) add("polygons", vector_extension(arguments));
  if (arguments.lines) add("lines", vector_extension(arguments));
  if (arguments.table) add("table", ".csv");
  if (arguments.explore) add("explore", ".html");
  if (is_for_stdout(arguments)) return outputs;
  add_picture("colours", colour_format(arguments, job));
  if (arguments.selects()) add_picture("selection", MapFormat::png);
  if (!job.seeds.empty() || arguments.selects()) add_picture("cutout", MapFormat::png);
  return outputs;
}

/// Returns "a" for "a-07", and an empty text for a name without a page's number.
std::string without_page(const std::string& name) {
  const std::size_t last = name.find_last_not_of("0123456789");
  return last < name.size() - 1 && name[last] == '-' ? name.substr(0, last) : "";
}

std::string text_of(const Prompt& prompt) {
  std::string text;
  if (const auto& box = prompt.box)
    text = fmt::format(" box {}", std::tuple(box->top, box->left, box->bottom, box->right));
  for (const auto [y, x] : prompt.inside) text += fmt::format(" inside {},{}", y, x);
  for (const auto [y, x] : prompt.outside) text += fmt::format(" outside {},{}", y, x);
  return text;
}

/// Labels and polygons may well be ground truth, but hardly the colours or a table like ours.
bool is_of_segment(const fs::path& file) {
  if (file.extension() == ".csv")
    return detail::FileSource(file).head().starts_with("label,pixels,x,y,width,height,");
  return std::ranges::count(file.parent_path(), fs::path("colours")) > 0 &&
         !detail::is_world_file(file);
}

/// `EarlierFiles` finds what earlier runs may have written for an image, with any options.
class EarlierFiles {
 public:
  EarlierFiles(fs::path output, bool takes_one_page)
      : output_(std::move(output)), takes_one_page_(takes_one_page) {}

  void add_to(const Job& job, Plan& plan) {
    const fs::path way = job.name.parent_path();
    if (listed_.insert(way).second) list(way);
    std::set<fs::path> own{job.name};
    Job page = job;
    for (page.page = 1; page.page <= job.pages; ++page.page) own.insert(page.page_name());
    const auto [first, last] = files_.equal_range(job.name);
    for (auto entry = first; entry != last; ++entry) {
      const auto& [name, path] = entry->second;
      (own.contains(name) ? plan.dependents : plan.doubtful).push_back(path);
    }
    // A try on one page leaves the files of the whole stack alone.
    plan.spares_doubtful = takes_one_page_;
    plan.is_hallmark = is_of_segment;
  }

 private:
  void list(const fs::path& way) {
    const std::vector<std::string_view> vectors{".geojson", ".gpkg", ".svg"};
    const std::vector<std::string_view> pictures{".npy", ".pgw", ".png", ".tfw", ".tiff"};
    const std::pair<const char*, std::vector<std::string_view>> kinds[] = {
        {"polygons", vectors},  {"lines", vectors},     {"table", {".csv"}},
        {"explore", {".html"}}, {"cutout", pictures},   {"labels", pictures},
        {"colours", pictures},  {"selection", pictures}};
    for (const auto& [kind, extensions] : kinds) {
      if (!detail::is_folder(output_ / kind / way)) continue;
      for (const fs::path& file : detail::list_files(output_ / kind / way, extensions)) {
        const std::string stem = file.stem(), stack = without_page(stem);
        files_.insert({way / stem, {way / stem, file}});
        if (!stack.empty()) files_.insert({way / stack, {way / stem, file}});
      }
    }
  }

  fs::path output_;
  bool takes_one_page_;
  std::set<fs::path> listed_;
  /// Each file stands, with its own name, under that of each image whose result it may be.
  std::multimap<fs::path, std::pair<fs::path, fs::path>> files_;
};

}  // namespace

bool is_for_stdout(const SegmentArguments& arguments) {
  return detail::is_standard_stream(arguments.files.output);
}

bool is_stacked(const SegmentArguments& arguments, const Job& job) {
  return job.makes_stack() && labels_hold_pages(arguments);
}

MapFormat usual_label_format(const SegmentArguments& arguments, const Job& job) {
  if (arguments.format.empty()) return job.is_geotiff ? MapFormat::tiff : MapFormat::png16;
  return arguments.format == "png" ? MapFormat::png16 : detail::format_named(arguments.format);
}

MapFormat colour_format(const SegmentArguments& arguments, const Job& job) {
  const bool is_tiff = job.is_geotiff && usual_label_format(arguments, job) == MapFormat::tiff;
  return is_tiff ? MapFormat::tiff : MapFormat::png;
}

std::string vector_extension(const SegmentArguments& arguments) {
  return "." + arguments.vector_format;
}

fs::path result_path(const SegmentArguments& arguments, const Job& job, std::string_view folder,
                     const char* extension) {
  const fs::path output = arguments.files.output;
  const fs::path name =
      folder == "labels" && is_stacked(arguments, job) ? job.name : job.page_name();
  return is_for_stdout(arguments) ? output : output / folder / (name.string() + extension);
}

JobFiles segment_files(const SegmentArguments& arguments, const SharedOptions& shared,
                       const DetectorOptions& detector) {
  const Recipe recipe{
      fmt::format("{} {}{}", method_of(shared, detector),
                  std::tuple(arguments.threshold.value_or(-1), arguments.regions,
                             arguments.min_area, arguments.superpixels, arguments.seeds.empty()),
                  text_of(arguments.prompt)),
      fmt::format("{}", std::tuple(arguments.format, arguments.polygons, arguments.lines,
                                   arguments.table, arguments.simplify, arguments.vector_format,
                                   arguments.explore, arguments.background)),
      true};
  return {recipe, [&](const Job& job) { return outputs_of_page(arguments, job); },
          labels_hold_pages(arguments),
          [earlier = EarlierFiles(arguments.files.output, shared.photo.page.has_value())](
              const Job& job, Plan& plan) mutable { earlier.add_to(job, plan); }};
}

}  // namespace damascene::cli
