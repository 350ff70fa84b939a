// Predictions and ground truth, read and checked.
#pragma once
#include <filesystem>
#include <vector>

#include <damascene/array.hpp>

namespace damascene::bsds {

using Labels = Array<std::int32_t, 2>;

struct Annotation {
  Array<std::uint8_t, 2> boundaries;
  Labels regions;  ///< Empty in ground truth that has boundaries only.
};
using GroundTruth = std::vector<Annotation>;

/// Either strengths in [0, 1], of the image's size or a double-size hierarchy, or label maps.
struct Prediction {
  Array<double, 2> strengths;
  std::vector<Labels> segmentations;
};

Prediction read_prediction(const std::filesystem::path& path);
Prediction prediction_of(const Array<float, 2>& map);

/// One image's: a `.mat` file, or a picture for each annotator.
GroundTruth read_ground_truth(const std::vector<std::filesystem::path>& files);

}  // namespace damascene::bsds
