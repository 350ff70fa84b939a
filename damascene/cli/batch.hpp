// Detection on many files, with the decoding, detection and encoding of several overlapped.
#pragma once
#include <functional>
#include <future>

#include "damascene/cli/map_outputs.hpp"
#include "damascene/cli/shared_options.hpp"

namespace damascene::cli {

struct Detection {
  std::filesystem::path input;
  Array<float, 3> image;
  MapBuffers maps;
  Report report;
};

struct Batch {
  std::vector<std::filesystem::path> inputs;
  std::vector<MapOutput> outputs;
  bool writes_files = false;
  /// No two images then share the card, so that each report's times are its own.
  bool is_timed = false;
};

struct UsedDevice {
  Backend backend;
  std::string name;
};

/// `result.get()` throws what reading, detecting or writing threw. There is no `device` until one
/// has been opened, which waits for a readable image.
using FinishImage =
    std::function<void(const std::filesystem::path& input, std::future<Detection>& result,
                       const std::optional<UsedDevice>& device)>;

/// Calls `finish` for each input, in order and on the caller's thread. If it throws, the run stops.
void detect_batch(const Batch& batch, const DetectorOptions& options, const SharedOptions& shared,
                  const FinishImage& finish);

}  // namespace damascene::cli
