// Detection on many files, with the decoding, detection and encoding of several overlapped.
#pragma once
#include <functional>
#include <future>

#include "damascene/cli/jobs.hpp"
#include "damascene/cli/map_outputs.hpp"
#include "damascene/cli/shared_options.hpp"
#include "io/georeference.hpp"

namespace damascene::cli {

struct Detection {
  std::filesystem::path input;
  Array<float, 3> image;
  MapBuffers maps;
  Array<float, 3> edges;  ///< One channel, if there are any.
  std::optional<detail::Georeference> georeference;
  Report report;
  std::string summary;  ///< From `Batch::write`.
};

struct Batch {
  std::vector<std::filesystem::path> inputs;
  std::vector<MapOutput> outputs;
  Companions edges;
  bool needs_hierarchy = false;
  /// If set, it is called after each detection, on any thread.
  std::function<void(Detection&)> write;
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

/// Names each image that fails, goes on with the others, and returns the exit status.
int detect_each(const Batch& batch, const SharedOptions& shared,
                const std::function<void(const Detection&, const UsedDevice&)>& tell);

}  // namespace damascene::cli
