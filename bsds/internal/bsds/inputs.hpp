// The scorer holds predictions and ground truth in these types, whether from files or arrays.
#pragma once
#include <filesystem>
#include <vector>

#include <damascene/array.hpp>

#include "core/origin.hpp"

namespace damascene::bsds {

/// `Labels` number their regions from 0 without gaps.
using Labels = Array<std::int32_t, 2>;
/// `Lines` are 1 on boundaries, and 0 elsewhere.
using Lines = Array<std::uint8_t, 2>;

struct Annotation {
  Lines boundaries;
  Labels regions;  ///< The regions are empty if the ground truth has only boundaries.
  std::int32_t region_of_zero = -1;  ///< This region had the label 0, if any had.
};
using GroundTruth = std::vector<Annotation>;

/// A `Prediction` has either label maps or strengths in [0, 1]. The strengths have the image's
/// size, or are a double-size UCM.
struct Prediction {
  Array<double, 2> strengths;
  std::vector<Labels> segmentations;
  bool is_from_jpeg = false;
};

/// Numbers the regions of a contiguous label map, and fails unless it holds whole numbers.
Labels numbered_regions(const detail::Origin& origin, View<const double, 2> map);
Prediction prediction_of_labels(const detail::Origin& origin, View<const double, 2> map);
void add_regions(const detail::Origin& origin, View<const double, 2> map, Annotation& annotation);
/// Gives the label 0 to a picture's transparent or empty pixels, which are NaN.
Array<double, 2> without_nan(Array<double, 2> picture);

/// Compares two labels. NaN, which marks unlabelled pixels in some rasters, counts as one label.
bool labels_differ(double a, double b);
/// Marks the pixels above and to the left of each border between labels, as BSDS does.
Lines outlines_of(View<const double, 2> labels);
/// Thins lines to one pixel, as the protocol does.
Lines thinned(const Lines& lines);

/// Fails unless each annotation has the size of the first, which came from `first`.
void require_one_size(const detail::Origin& origin, const detail::Origin& first,
                      const GroundTruth& truth);

/// Reads one image's ground truth from a `.mat` file, or from white lines on black for each
/// annotator, and changes no line. The caller must link the `io` library.
GroundTruth read_ground_truth(const std::vector<std::filesystem::path>& files);

}  // namespace damascene::bsds
