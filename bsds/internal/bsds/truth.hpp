// Scoring and training turn ground truth, which may be lines or label images, into thin lines.
#pragma once
#include <damascene/bsds.hpp>

#include "bsds/inputs.hpp"

namespace damascene::detail {

/// If an `Unknown` has the pictures' size, they say nothing where it is not 0.
using Unknown = View<const std::uint8_t, 2>;

/// A `TruthReader` gives one annotator's picture, or else the finished annotations of a `.mat` or
/// vector file.
struct TruthReader {
  Origin origin;
  std::function<Array<double, 2>()> picture;
  std::function<bsds::GroundTruth()> annotations;
};

/// A `TruthCensus` tells lines from filled areas, by the pixels that differ from their picture's
/// commonest value.
class TruthCensus {
 public:
  void add(View<const double, 2> labels, Unknown unknown = {});
  /// Fails in the name of `origin` if the pictures could be either kind.
  TruthKind kind(const Origin& origin) const;

 private:
  double marked_ = 0;
  double beside_others_ = 0;  ///< This many marked pixels lie next to a different value.
  double beside_ground_ = 0;
  double skeleton_ = 0;
  bool has_many_values_ = false;
};

/// Returns whether a mark is as far from the ground as the `farthest`, but for a few gray levels.
inline bool is_full_mark(double mark, double farthest, double ground) {
  return std::abs(mark - farthest) <= 0.02 * std::abs(farthest - ground);
}

/// Lines may be thick, and dark on white. Each gray value or colour of a label image is a label.
/// Label images also give regions, unless `unknown` is given.
bsds::GroundTruth read_truth(const std::vector<TruthReader>& readers, TruthKind kind,
                             Unknown unknown = {});

/// Reads a `.mat` file in BSDS's format, and any other as a picture. It needs the `io` library.
TruthReader truth_in_file(const std::filesystem::path& file, std::optional<Index> page = {});

}  // namespace damascene::detail
