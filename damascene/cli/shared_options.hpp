#pragma once
#include <filesystem>
#include <optional>
#include <string>

#include <damascene/detector.hpp>

#include "io/photo.hpp"

namespace damascene::cli {

/// The options of every command that detects.
struct SharedOptions {
  std::string backend = "auto";
  std::vector<int> devices;  ///< Empty for the card with the most free memory.
  bool all_devices = false;
  int threads = 0;
  std::size_t memory = 0;
  bool quiet = false;
  std::string model = "learned";
  std::optional<int> textons;
  std::optional<int> eigenvectors;
  DetectorOptions detector{.model = {}};  ///< But for its model.
  detail::PhotoOptions photo;
  // Each is a file or a folder.
  std::string edges;
  std::string mask;
};

const char* name_of(Backend backend);

int thread_count(const SharedOptions& options);
DetectorOptions detector_options(const SharedOptions& options);
detail::PhotoOptions photo_options(const SharedOptions& options);

/// One for each card that is asked for, but no more than `most`. Says so where `auto` has to take
/// the CPU, or `all` has to pass a card over.
std::vector<Context> open_contexts(const SharedOptions& options, std::size_t most);

/// What there is to say about an image's reading and detection.
std::vector<std::string> warnings_about(const detail::Photo& photo, const Report& report);
void print_warnings(const std::filesystem::path& input, const std::vector<std::string>& warnings);

}  // namespace damascene::cli
