#include "option_groups.hpp"

#include <array>
#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "detector/models.hpp"
#include "detector/precision_names.hpp"
#include "io/files.hpp"

namespace damascene::cli {
namespace {

/// Whoever gives "-o photo.svg" expects such a file, and not a folder of other files.
std::string objection_to_folder(const std::string& path) {
  const std::string ending = std::filesystem::path(path).extension();
  const std::array endings{".jpeg", ".jpg", ".mat", ".npy",  ".pb",  ".pgm",
                           ".png",  ".svg", ".tif", ".tiff", ".webp"};
  if (std::ranges::count(endings, ending) == 0 || detail::is_folder(path)) return "";
  return fmt::format(
      "{0} looks like a file, but this names a folder. Give a folder and --format, or -o - to "
      "write to stdout. For a folder of that name, give {0}/",
      path);
}

/// Adds an option whose text `valid` parses, returning whether the text has the given `form`.
void add_parsed(CLI::App& command, const std::string& name, const std::string& form,
                const std::string& help, const std::function<bool(const std::string&)>& valid) {
  const auto parse = [=](const std::string& text) {
    if (!valid(text))
      throw CLI::ValidationError(name, fmt::format("{} is no valid {}. {}", text, form, help));
  };
  command.add_option_function<std::string>(name, parse, help)->type_name(form);
}

template <class Number>
std::vector<Number> numbers_in(const std::string& text, char separator) {
  std::vector<Number> numbers;
  for (const std::string& part : CLI::detail::split(text, separator)) {
    if (!CLI::detail::lexical_cast(part, numbers.emplace_back())) return {};
  }
  return numbers;
}

void add_image_options(CLI::App& command, SharedOptions& options) {
  add_reading_options(command, options);
  DetectorOptions& detector = options.detector;
  CLI::Option* scale =
      command
          .add_option("--scale", detector.scale,
                      "Detect at this fraction of the sides; the maps keep the image's size")
          ->check(between(0.01, 1))
          ->capture_default_str()
          ->each([&](const std::string& /*text*/) { detector.size = full_size; });
  add_parsed(
      command, "--size", "N|auto|full",
      "Work with this longer side, from 16 to 65536. auto reduces only photographs of over "
      "2.1 megapixels. Default: the model's, which is auto for objects",
      [&](const std::string& text) {
        const std::vector<Index> sides = numbers_in<Index>(text, ',');
        detector.size = text == "auto" ? auto_size : sides.size() == 1 ? sides[0] : full_size;
        return text == "auto" || text == "full" || (detector.size >= 16 && detector.size <= 65536);
      });
  scale->excludes("--size");
  CLI::Option* pixels = command
                            .add_option("--spectral-pixels", detector.spectral_pixels,
                                        "A larger eigenproblem is solved at reduced scale")
                            ->check(between(1024, INT32_MAX))
                            ->capture_default_str();
  command
      .add_option("--spectral-window", detector.spectral_window,
                  "Solve overlapping squares of this side at full scale, such as 400 for a mosaic")
      ->check(between(32, 32768))
      ->excludes(pixels);
}

}  // namespace

CLI::Validator between(double lowest, double highest) {
  const std::string range = fmt::format("{} to {}", lowest, highest);
  return {[=](const std::string& text) {
            double value = 0;
            const bool valid =
                CLI::detail::lexical_cast(text, value) && value >= lowest && value <= highest;
            return valid ? std::string() : fmt::format("Value {} not in range {}", text, range);
          },
          range};
}

void add_device_options(CLI::App& command, SharedOptions& options) {
  command.add_option("--backend", options.backend, "auto takes the CPU only without a usable GPU")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}))
      ->capture_default_str();
  add_parsed(command, "--device", "N|LIST|all",
             "The GPUs, such as 0,1. Default: the one with the most free memory",
             [&](const std::string& text) {
               options.all_devices = text == "all";
               options.devices = numbers_in<int>(text, ',');
               return options.all_devices ||
                      (!options.devices.empty() && std::ranges::min(options.devices) >= 0);
             });
  const std::map<std::string, double> units{
      {"b", 1},    {"k", 1e3},      {"kb", 1e3},    {"kib", 0x1p10}, {"m", 1e6},
      {"mb", 1e6}, {"mib", 0x1p20}, {"g", 1e9},     {"gb", 1e9},     {"gib", 0x1p30},
      {"t", 1e12}, {"tb", 1e12},    {"tib", 0x1p40}};
  command
      .add_option_function<double>(
          "--memory", [&](double bytes) { options.memory = static_cast<std::size_t>(bytes); },
          "The most of each GPU's memory to take, such as 500M or 4G. Default: what is free")
      ->transform(CLI::AsNumberWithUnit(units).description(""))
      ->check(between(1, 1e18).description(""))
      ->type_name("SIZE");
}

void add_reading_options(CLI::App& command, SharedOptions& options) {
  command.add_option("--mask", options.mask,
                     "Leave out what is black in this picture, or in a folder's of the same name");
  RasterOptions& photo = options.photo;
  add_parsed(command, "--range", "LO:HI|auto",
             "The values that stand for black and white, such as 0:4095, or each band's "
             "percentiles, such as 2%:98%. Default: the model's",
             [&](const std::string& text) {
               const bool in_percent = text.ends_with('%') && text.find("%:") != std::string::npos;
               std::string plain = text;
               if (in_percent) std::erase(plain, '%');
               const std::vector<double> ends = numbers_in<double>(plain, ':');
               const bool is_range = ends.size() == 2 && ends[0] < ends[1] &&
                                     std::isfinite(ends[1] - ends[0]) &&
                                     (!in_percent || (ends[0] >= 0 && ends[1] <= 100));
               photo.range = is_range ? ValueRange{ends[0], ends[1], in_percent} : ValueRange{};
               return is_range || text == "auto";
             });
  add_parsed(
      command, "--bands", "LIST|all",
      "The bands, counted from 1, such as 4,3,2. Default: the model's, or red, green and blue",
      [&](const std::string& text) {
        photo.all_bands = text == "all";
        photo.bands = numbers_in<int>(text, ',');
        return photo.all_bands || (!photo.bands.empty() && std::ranges::min(photo.bands) >= 1);
      });
  add_parsed(command, "--pages", "all|N",
             "Every page of a stack, which is the default, or page N, counted from 1",
             [&](const std::string& text) {
               options.all_pages = text == "all";
               const std::vector<Index> pages = numbers_in<Index>(text, ',');
               if (pages.size() == 1) photo.page = pages[0];
               return options.all_pages || photo.page.value_or(0) >= 1;
             });
  command.add_option("--max-pixels", options.photo.max_pixels, "Refuse a larger image")
      ->check(between(1, 1e12))
      ->capture_default_str();
}

void add_host_options(CLI::App& command, SharedOptions& options) {
  command.add_option("--threads", options.threads, "CPU threads (default: all cores)")
      ->check(CLI::Range(1, 4096));
  command.add_flag("-q,--quiet", options.quiet, "No progress and no notes");
}

void add_overwrite_flag(CLI::App& command, bool& overwrite) {
  command.add_flag("--overwrite", overwrite,
                   "Also replace files that are not this input's own, unedited results");
}

void add_file_options(CLI::App& command, FileArguments& arguments) {
  command.add_option("INPUT", arguments.inputs, "Image files or folders; - for stdin")->required();
  command.add_option("-o,--output", arguments.output, "The folder for the results; - for stdout")
      ->required()
      ->check(objection_to_folder);
  command.add_flag("-r,--recursive", arguments.recursive,
                   "Also take subfolders, and mirror them in the output");
  command.add_flag("--skip-existing", arguments.writing.skip_existing,
                   "Pass over the images whose results are all there, and up to date");
  add_overwrite_flag(command, arguments.writing.overwrite);
  add_parsed(command, "--shard", "I/N",
             "Take every Nth image. I runs from 1 to N, or from 0 to N - 1",
             [&](const std::string& text) {
               const std::vector<int> parts = numbers_in<int>(text, '/');
               if (parts.size() != 2 || parts[1] < 1 || parts[0] < 0 || parts[0] > parts[1])
                 return false;
               arguments.writing.shard = parts[0];
               arguments.writing.shards = parts[1];
               return true;
             });
}

void add_detection_options(CLI::App& command, SharedOptions& options) {
  add_device_options(command, options);
  add_host_options(command, options);
  add_image_options(command, options);
}

void add_model_options(CLI::App& command, SharedOptions& options) {
  command
      .add_option("--model", options.model,
                  fmt::format("{} or a model file", fmt::join(detail::model_names(), ", ")))
      ->capture_default_str();
  command.add_option("--textons", options.detector.textons, "In place of the model's number")
      ->check(CLI::Range(1, 256));
  command
      .add_option("--eigenvectors", options.detector.eigenvectors,
                  "In place of the model's number; counts the constant one")
      ->check(CLI::Range(2, 256));
  command
      .add_option("--tolerance", options.detector.tolerance,
                  "The eigensolver's residual, as a fraction of the largest eigenvalue")
      ->check(between(0, 1))
      ->capture_default_str();
  command
      .add_option_function<std::string>(
          "--precision",
          [&](const std::string& name) {
            options.detector.precision = detail::precision_named(name);
          },
          "The CPU's numbers for a network. auto takes int16 for the small built-in ones on x86-64")
      ->check(CLI::IsMember({"auto", "float", "int16"}))
      ->default_str("auto");
  command.add_option(
      "--edges", options.edges,
      "Another detector's edge map, or a folder of them, in place of the local cues");
}

}  // namespace damascene::cli
