#pragma once
#include <damascene/detector_pool.hpp>

#include "io/georeference.hpp"
#include "io/photo.hpp"
#include "jobs.hpp"
#include "map_outputs.hpp"

namespace damascene::cli {

/// One image on its way through a batch.
struct Detection {
  Job job;
  detail::Photo photo;
  MapBuffers maps;
  Array<float, 2> edges;  ///< It is empty unless another detector's edges are given.
  std::optional<Georeference> georeference;
  PoolReport report;
  /// Printed when the image's turn comes, whichever thread added them.
  std::vector<std::string> warnings;
  std::string summary;  ///< From `Batch::write`.
};

}  // namespace damascene::cli
