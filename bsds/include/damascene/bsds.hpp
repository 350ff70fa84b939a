// The BSDS benchmark scores boundaries and regions by the official protocol. It runs on the CPU.
#pragma once
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <damascene/error.hpp>
#include <damascene/view.hpp>

namespace damascene {

/// A `TruthKind` says what pictures of ground truth hold, where they should not be left to tell.
enum class TruthKind {
  boundaries,  ///< A picture has two values, and the middles of the rarer one's lines count.
  labels,      ///< Each value is a region, and the boundaries lie between them.
  objects,     ///< An image's pictures each have one object's mask, and together one annotator.
  stored,      ///< Every pixel that is not 0 is a boundary, and nothing is thinned.
};

/// Pixels that nobody labelled count for nothing. Negative values, NaN and a file's nodata mark
/// them, and so do the `values`.
struct IgnoredLabels {
  std::vector<double> values;
  bool only_these = false;  ///< Negative values, NaN and nodata are then labels like any other.
};

/// A `TruthView` is one annotator's picture of lines, of a mask or of labels, in host memory.
using TruthView =
    std::variant<View<const std::int32_t, 2>, View<const std::uint8_t, 2>, View<const double, 2>>;

}  // namespace damascene

namespace damascene::bsds {

/// A `PixelPair` gives two matched pixels as row-major indices.
struct PixelPair {
  Index detected = 0;
  Index truth = 0;
};

/// Pairs the non-zero pixels of two host maps one to one, at most `radius` pixels apart. It finds
/// as many pairs as possible, and then the least distance. Precisely, it minimises the sum of
/// round(100 x distance), plus ceil(10000 x `radius`) for each unmatched true pixel. The result is
/// exact and deterministic.
std::vector<PixelPair> match_boundaries(View<const std::uint8_t, 2> detected,
                                        View<const std::uint8_t, 2> truth, double radius);

enum class Protocol { bsds, nyud };

/// Returns the `max_distance` that papers use on this data set.
constexpr double usual_distance(Protocol protocol) {
  return protocol == Protocol::bsds ? 0.0075 : 0.011;
}

/// A `PictureSink` gets an image's name and an RGB picture [y][x][channel], from several threads.
using PictureSink = std::function<void(const std::string&, View<const std::uint8_t, 3>)>;

struct ScoreOptions {
  /// The number of thresholds is 1 to 9999. Where the predictions are label maps, each map
  /// counts as one threshold.
  int thresholds = 99;
  /// Matched pixels lie at most this far apart, as a fraction of the image's diagonal or in pixels.
  double max_distance = usual_distance(Protocol::bsds);
  bool max_distance_in_pixels = false;
  /// Non-maximum suppression first thins thick maps within this radius in pixels; 0 turns it off.
  int nms_distance = 0;
  bool thin = true;     ///< Each thresholded map is thinned, as in the protocol.
  bool invert = false;  ///< Set this if the maps are dark on white.
  int threads = 0;      ///< 0 means all cores.
  /// Strengths are rounded to bytes after the suppression, as in most papers' scripts.
  bool nms_bytes = false;
  /// Without a kind, it is told from the pictures, and lines of up to two pixels stay as they are.
  std::optional<TruthKind> truth;
  bool predictions_are_labels = false;  ///< Each prediction is one label image.
  /// This gets each image's matched (black), false (red) and missed (blue) pixels at the ODS
  /// threshold.
  PictureSink pictures;
  IgnoredLabels ignore;
  /// Maps that are plainly inverted, unscaled or labels are read as such, unless this is set.
  bool predictions_as_stored = false;
  bool subset = false;  ///< Images without a prediction are left out, and the scores say so.
};

struct CurvePoint {
  double threshold = 0;
  double recall = 0;
  double precision = 0;
  double f = 0;
};

/// A `RegionMeasure` gives one metric's scores. ODS is at the best threshold for all images, OIS at
/// each image's own best.
struct RegionMeasure {
  double ods = 0;
  double ods_threshold = 0;
  double ois = 0;
  std::vector<double> by_threshold;
};

struct RegionScores {
  RegionMeasure covering;
  RegionMeasure pri;         ///< PRI is the probabilistic Rand index.
  RegionMeasure vi;          ///< VI is the variation of information in bits; lower is better.
  double best_covering = 0;  ///< Each true region counts at its own best threshold.
  /// Lower is better. As in scikit-image, pixels with the true label 0 do not count.
  RegionMeasure adapted_rand_error;
  /// These two add up to VI's ODS. They come from split and from merged true regions.
  double vi_splits = 0;
  double vi_merges = 0;
  /// The regions that overlap by more than half are paired, and their intersections over union add
  /// up. That is divided by the mean of both sides' counts, so a small region weighs as a large
  /// one.
  RegionMeasure panoptic_quality;
};

/// Each of an image's region scores is taken at the threshold that is best for that score.
struct ImageRegionScores {
  double covering_threshold = 0;
  double covering = 0;
  /// This says how well the true regions cover the predicted ones, at `covering_threshold`.
  double reverse_covering = 0;
  double pri = 0;
  double vi = 0;
  double adapted_rand_error = 0;
};

/// `BoundaryCounts` counts the pixels at one threshold.
struct BoundaryCounts {
  Index paired_truth = 0;  ///< `paired_truth` and `truth` are summed over the annotators.
  Index truth = 0;
  Index paired_detections = 0;  ///< A detection counts if it matches any annotator.
  Index detections = 0;
};

struct ImageScores {
  std::string name;
  Index annotators = 0;
  CurvePoint best;
  std::optional<ImageRegionScores> regions;
  std::vector<BoundaryCounts> counts;  ///< There is one for each point of the curve.
};

struct Scores {
  ScoreOptions options;  ///< The options include what was told from the data.
  CurvePoint ods;
  CurvePoint ois;  ///< OIS has no single threshold.
  double ap = 0;
  double r50 = 0;  ///< R50 is the recall at a precision of 50 %.
  std::vector<CurvePoint> curve;
  /// Region scores need hierarchies or label maps as predictions, and regions in all ground truth.
  std::optional<RegionScores> regions;
  std::vector<ImageScores> images;  ///< The images are sorted by name.
  /// Show these warnings to the user, since the score may not be the one that was meant.
  std::vector<std::string> warnings;
  /// Thick maps that are scored without suppression follow the crisp protocol, and all others the
  /// standard one. The two protocols' scores cannot be compared.
  bool is_crisp = false;
  Index images_left_out = 0;  ///< So many images had no prediction, which `subset` allows.
  /// These say in words how the data was read, such as "dark lines".
  std::string truth_read_as, predictions_read_as;
};

/// Returns "standard" or "crisp".
const char* protocol_of(const Scores& scores);
/// Returns how far apart a pair may be, such as "0.0075" of the diagonal, or "2 px".
std::string tolerance_of(const ScoreOptions& options);

/// The scorer calls a `Progress` after each image, from one thread at a time.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

/// Scores a folder of maps against a folder of ground truth.
/// @throws FileError if files are missing, unreadable, ambiguous or of the wrong size.
Scores score(const std::filesystem::path& predictions, const std::filesystem::path& ground_truth,
             const ScoreOptions& options = {}, const Progress& progress = {});

/// A `PredictionView` is one image's prediction in host memory: a map of strengths, or label maps
/// that take the place of the thresholds. Floats lie in [0, 1], and integers are divided by their
/// type's maximum. A map with 2H+1 rows and 2W+1 columns is a hierarchy, as `draw_ucm` writes it.
using PredictionView =
    std::variant<View<const float, 2>, View<const double, 2>, View<const std::uint8_t, 2>,
                 View<const std::uint16_t, 2>, View<const std::int32_t, 2>,
                 std::vector<View<const std::int32_t, 2>>>;

/// An `AnnotationView` is one annotator's ground truth in host memory. Any view may be empty.
struct AnnotationView {
  /// Without regions these are read as a picture is. Without these, the regions' outlines serve.
  View<const std::uint8_t, 2> boundaries;
  View<const std::int32_t, 2> regions;  ///< Region scores need every annotator's regions.
  TruthView picture;  ///< This takes the place of both, and is read as its file would be.
};

// Both maps are keyed by the images' names.
using PredictionViews = std::map<std::string, PredictionView>;
using AnnotationViews = std::map<std::string, std::vector<AnnotationView>>;

/// Scores arrays as `score` would their files. Either side may also be a folder.
/// @throws InvalidArgument that names each array that is missing, out of range or wrongly sized.
Scores score_arrays(const PredictionViews& predictions, const AnnotationViews& ground_truth,
                    const ScoreOptions& options = {}, const Progress& progress = {});
Scores score_arrays(const PredictionViews& predictions, const std::filesystem::path& ground_truth,
                    const ScoreOptions& options = {}, const Progress& progress = {});
Scores score_arrays(const std::filesystem::path& predictions, const AnnotationViews& ground_truth,
                    const ScoreOptions& options = {}, const Progress& progress = {});

}  // namespace damascene::bsds
