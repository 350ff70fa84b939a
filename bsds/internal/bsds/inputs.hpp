// The scorer holds predictions and ground truth in these types, whether from files or arrays.
#pragma once
#include <set>
#include <span>
#include <vector>

#include <damascene/array.hpp>

#include "text/origin.hpp"

namespace damascene::bsds {

/// `Labels` number their regions from 0 without gaps. In ground truth they may be `unlabelled`.
using Labels = Array<std::int32_t, 2>;
inline constexpr std::int32_t unlabelled = -1;
/// `Lines` are 1 on boundaries, and 0 elsewhere.
using Lines = Array<std::uint8_t, 2>;

struct Annotation {
  Lines boundaries;
  Labels regions;  ///< The regions are empty if the ground truth has only boundaries.
  std::set<std::int32_t> regions_of_zero;  ///< These regions had the label 0.
  /// This is 1 on unlabelled pixels and near them, where labels merely end. It may be empty.
  Array<std::uint8_t, 2> unknown;
};
using GroundTruth = std::vector<Annotation>;

/// Returns 1 where no annotator knows the boundaries, or nothing if one knows them everywhere.
Array<std::uint8_t, 2> unknown_to_all(const GroundTruth& truth);

/// A `Prediction` has either label maps or strengths in [0, 1]. The strengths have the image's
/// size, or are a double-size UCM.
struct Prediction {
  Array<double, 2> strengths;
  std::vector<Labels> segmentations;
  bool is_from_jpeg = false;
};

/// Gives each value of a contiguous map a number. NaN becomes `unlabelled`.
Labels numbered_regions(View<const double, 2> map);
/// Adds a contiguous label map, in which NaN is the label 0. It fails unless it has whole numbers.
void add_segmentation(const detail::Origin& origin, Array<double, 2> map, Prediction& prediction);

/// Marks the pixels above and to the left of each border between labels, as BSDS does.
Lines outlines_of(View<const double, 2> labels);
/// Thins lines to one pixel, as the protocol does.
Lines thinned(const Lines& lines);

template <class T, std::size_t Rank>
std::span<T> elements_of(const Array<T, Rank>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

}  // namespace damascene::bsds
