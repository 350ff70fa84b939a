#pragma once
#include "damascene/cli/jobs.hpp"
#include "damascene/cli/map_outputs.hpp"
#include "io/georeference.hpp"
#include "io/photo.hpp"

namespace damascene::cli {

struct UsedDevice {
  Backend backend;
  std::optional<int> card;
  std::string name;
};

/// One image on its way through a batch.
struct Detection {
  Job job;
  detail::Photo photo;
  MapBuffers maps;
  Array<float, 3> edges;  ///< One channel, if there are any.
  std::optional<detail::Georeference> georeference;
  Report report;
  UsedDevice device;
  /// Printed when the image's turn comes, whichever thread added them.
  std::vector<std::string> warnings;
  std::string summary;  ///< From `Batch::write`.
};

}  // namespace damascene::cli
