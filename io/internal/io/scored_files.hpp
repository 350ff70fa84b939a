// Reads the files of a benchmark as they are stored: a detector's predictions and the ground truth.
#pragma once
#include <optional>

#include "io/read_map.hpp"

namespace damascene::detail {

/// Holds either strengths or label maps.
struct StoredPrediction {
  Array<double, 2> strengths;  ///< They lie in [0, 1].
  std::vector<Array<double, 2>> segmentations;
};

/// Reads any map, or the variable `ucm2`, `map` or `segs` of a `.mat` file.
StoredPrediction read_prediction(const std::filesystem::path& path);

struct StoredAnnotation {
  MapSamples boundaries;
  std::optional<Array<double, 2>> regions;
};

/// Reads all annotators of a `.mat` file as BSDS has them, or the one whose picture a file is.
std::vector<StoredAnnotation> read_annotations(const std::filesystem::path& path);

}  // namespace damascene::detail
