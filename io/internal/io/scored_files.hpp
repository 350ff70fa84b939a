// These functions read a benchmark's predictions and ground truth as they are stored.
#pragma once
#include <optional>

#include "io/read_map.hpp"

namespace damascene::detail {

/// A `StoredPrediction` has either strengths or label maps.
struct StoredPrediction {
  Array<double, 2> strengths;  ///< The strengths lie in [0, 1].
  std::vector<Array<double, 2>> segmentations;
};

/// Reads any map, or the variable `ucm2`, `map` or `segs` of a `.mat` file.
StoredPrediction read_prediction(const std::filesystem::path& path, const SizeCheck& check = {},
                                 std::optional<Index> page = {});

struct StoredAnnotation {
  MapSamples boundaries;
  std::optional<Array<double, 2>> regions;
};

/// Reads all annotators from a BSDS `.mat` file, or one annotator from any other map.
std::vector<StoredAnnotation> read_annotations(const std::filesystem::path& path);

}  // namespace damascene::detail
