#pragma once
#include <filesystem>
#include <optional>
#include <string>

#include <damascene/detector.hpp>

namespace damascene::cli {

/// The options of every command that detects.
struct SharedOptions {
  std::string backend = "auto";
  int device = 0;
  int threads = 0;
  bool quiet = false;
  std::string model = "reference";
  std::optional<int> textons;
  std::optional<int> eigenvectors;
  double tolerance = 0.05;
  std::string edges;  ///< A file or a folder, in place of the local cues.
};

const char* name_of(Backend backend);

DetectorOptions detector_options(const SharedOptions& options);

/// Says so where `auto` has to take the CPU.
Context open_context(const SharedOptions& options);

void warn_unless_converged(const std::filesystem::path& input, const Report& report);

}  // namespace damascene::cli
