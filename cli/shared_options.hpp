#pragma once
#include <filesystem>
#include <optional>
#include <string>

#include <damascene/detector_pool.hpp>

#include "core/backend_names.hpp"
#include "io/photo.hpp"

namespace damascene::cli {

using detail::name_of;

/// Every command that detects takes these options.
struct SharedOptions {
  std::string backend = name_of(Backend::automatic);
  std::vector<int> devices;  ///< An empty list means the GPU with the most free memory.
  bool all_devices = false;
  int threads = 0;
  std::size_t memory = 0;
  bool quiet = false;
  std::string model = detail::default_model();
  DetectorOptions detector{.model = {}};  ///< `detector_options` fills in the model.
  RasterOptions photo;
  bool all_pages = false;  ///< `--pages all` is given, which is also what no `--pages` means.
  // `edges` and `mask` each name a file or a folder.
  std::string edges;
  std::string mask;
};

int thread_count(const SharedOptions& options);
DetectorOptions detector_options(const SharedOptions& options);
/// Returns the model's file, or nothing for a built-in model.
std::filesystem::path model_file_of(const SharedOptions& options);
/// Returns a text that changes with each option that changes a map. Files count by their content.
std::string method_of(const SharedOptions& options, const DetectorOptions& detector);
/// Returns the options that read images for this model.
/// @throws UsageError if the model takes another number of bands.
RasterOptions photo_options(const SharedOptions& options, const Model& model);
/// @throws UsageError if `--pages all` is given to a command that takes one page of each image.
void refuse_all_pages(const SharedOptions& options, const char* what);

/// Opens the first device that is asked for. It warns if `auto` falls back to the CPU.
Context open_context(const SharedOptions& options);
/// Describes a pool with the GPUs that are asked for, but no more of them than there are `images`.
/// It warns of each GPU that `--device all` has to skip.
PoolOptions pool_options(const SharedOptions& options, std::size_t images);
void warn_of_fallback(const std::string& reason, const SharedOptions& options);

/// Returns the warnings from an image's reading and detection.
std::vector<std::string> warnings_about(const detail::Photo& photo, const Report& report);
void print_warnings(const std::string& input, const std::vector<std::string>& warnings);
/// Says which bands were guessed, and whether the image was reduced although no size was given.
void print_notes_about(const std::string& input, const detail::Photo& photo, const Report& report,
                       const SharedOptions& options);

}  // namespace damascene::cli
