#pragma once
#include <filesystem>
#include <optional>
#include <string>

#include <damascene/detector_pool.hpp>

#include "core/backend_names.hpp"
#include "io/photo.hpp"

namespace damascene::cli {

using detail::name_of;

/// The options of every command that detects.
struct SharedOptions {
  std::string backend = name_of(Backend::automatic);
  std::vector<int> devices;  ///< Empty for the card with the most free memory.
  bool all_devices = false;
  int threads = 0;
  std::size_t memory = 0;
  bool quiet = false;
  std::string model = detail::default_model;
  std::optional<int> textons;
  std::optional<int> eigenvectors;
  DetectorOptions detector{.model = {}};  ///< But for its model.
  detail::PhotoOptions photo;
  // Each is a file or a folder.
  std::string edges;
  std::string mask;
};

int thread_count(const SharedOptions& options);
DetectorOptions detector_options(const SharedOptions& options);
detail::PhotoOptions photo_options(const SharedOptions& options);

/// Opens the first device that is asked for. It says so where `auto` has to take the CPU.
Context open_context(const SharedOptions& options);
/// Describes a pool with the cards that are asked for, but no more of them than there are `images`.
/// It says so where `all` has to pass a card over.
PoolOptions pool_options(const SharedOptions& options, std::size_t images);
void warn_of_fallback(const std::string& reason, const SharedOptions& options);

/// What there is to say about an image's reading and detection.
std::vector<std::string> warnings_about(const detail::Photo& photo, const Report& report);
void print_warnings(const std::filesystem::path& input, const std::vector<std::string>& warnings);

}  // namespace damascene::cli
