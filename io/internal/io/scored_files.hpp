// These functions read a benchmark's predictions and ground truth as they are stored.
#pragma once
#include <optional>

#include "io/read_map.hpp"

namespace damascene::detail {

/// A `StoredPrediction` has either strengths or label maps.
struct StoredPrediction {
  Array<double, 2> strengths;  ///< The strengths lie in [0, 1].
  std::vector<Array<double, 2>> segmentations;
  bool is_lossy = false;
};

/// Reads any map, or the variable `ucm2`, `map` or `segs` of a `.mat` file, or else its only
/// matrix.
StoredPrediction read_prediction(const std::filesystem::path& path, const SizeCheck& check = {},
                                 std::optional<Index> page = {});

/// Reads another detector's edges, in any of those forms. Pixels where `mask` is 0 are not judged.
/// @throws FileError if the file cannot be meant as an edge map.
Array<float, 2> read_edges(const std::filesystem::path& path, const SizeCheck& check = {},
                           std::optional<Index> page = {}, View<const std::uint8_t, 2> mask = {});

/// Reads the variable `segs` of a `.mat` file, or else its only matrix or any picture as one label
/// map.
StoredPrediction read_segmentations(const std::filesystem::path& path);

/// A `StoredAnnotation` has either a plain matrix, or Berkeley's Boundaries and Segmentation.
struct StoredAnnotation {
  Array<double, 2> matrix, boundaries, regions;
};

/// Reads each annotator in the variable `groundTruth` of a `.mat` file, or else its only matrix.
std::vector<StoredAnnotation> read_annotations(const std::filesystem::path& path);

/// Fails if a picture of labels of this size lies elsewhere than `image`, which may be empty. Tiles
/// of one size are easily mixed up, and only their georeferences show it.
void require_same_place(const std::filesystem::path& file, const std::filesystem::path& image,
                        const Shape<2>& size);

}  // namespace damascene::detail
