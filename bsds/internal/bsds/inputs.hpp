// Predictions and ground truth as the scorer holds them, whether they come from files or arrays.
#pragma once
#include <filesystem>
#include <vector>

#include <damascene/array.hpp>

#include "core/origin.hpp"

namespace damascene::bsds {

/// Its regions are numbered from 0 without gaps.
using Labels = Array<std::int32_t, 2>;
/// It is 1 on boundaries, and 0 elsewhere.
using Lines = Array<std::uint8_t, 2>;

struct Annotation {
  Lines boundaries;
  Labels regions;  ///< It is empty in ground truth that has boundaries only.
};
using GroundTruth = std::vector<Annotation>;

/// Holds either strengths in [0, 1], of the image's size or a double-size hierarchy, or label maps.
struct Prediction {
  Array<double, 2> strengths;
  std::vector<Labels> segmentations;
};

/// Numbers the regions of a contiguous label map, and fails unless it holds whole numbers.
Labels numbered_regions(const detail::Origin& origin, View<const double, 2> map);

/// NaN, which marks unlabelled pixels in some rasters, is one label too.
bool labels_differ(double a, double b);
/// Marks the pixels above and to the left of each border between labels, as BSDS does.
Lines outlines_of(View<const double, 2> labels);
/// Thins lines to one pixel, as the protocol does.
Lines thinned(const Lines& lines);

/// Fails unless each annotation has the size of the first, which came from `first`.
void require_one_size(const detail::Origin& origin, const detail::Origin& first,
                      const GroundTruth& truth);

/// Reads one image's ground truth: a `.mat` file, or a picture for each annotator. It needs `io`.
GroundTruth read_ground_truth(const std::vector<std::filesystem::path>& files);

}  // namespace damascene::bsds
