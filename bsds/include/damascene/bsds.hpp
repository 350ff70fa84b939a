// The BSDS benchmark: boundary and region scores by the official protocol. It runs on the CPU.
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

namespace damascene::bsds {

/// Pixels are row-order indices.
struct PixelPair {
  Index detected = 0;
  Index truth = 0;
};

/// Pairs the non-zero pixels of two host maps one to one, at most `radius` pixels apart: as many
/// pairs as there can be, then the least distance. Precisely, it minimises the sum of round(100 x
/// distance), plus ceil(10000 x `radius`) for each true pixel left over. Exact and repeatable.
std::vector<PixelPair> match_boundaries(View<const std::uint8_t, 2> detected,
                                        View<const std::uint8_t, 2> truth, double radius);

struct ScoreOptions {
  int thresholds = 99;  ///< 1 to 9999. Label maps bring their own number.
  /// How far apart a pair may be: a share of the image's diagonal, or else pixels.
  double max_distance = 0.0075;
  bool max_distance_in_pixels = false;
  /// Suppresses non-maxima in thick maps first, looking this many pixels across; 0 for not at all.
  int nms_distance = 0;
  bool thin = true;     ///< Thins each thresholded map, as the protocol does.
  bool invert = false;  ///< The maps are dark on white.
  int threads = 0;      ///< 0 means all cores.
};

struct CurvePoint {
  double threshold = 0;
  double recall = 0;
  double precision = 0;
  double f = 0;
};

/// One region measure. ODS is at the best threshold for all images, OIS at each image's own best.
struct RegionMeasure {
  double ods = 0;
  double ods_threshold = 0;
  double ois = 0;
  std::vector<double> by_threshold;
};

struct RegionScores {
  RegionMeasure covering;
  RegionMeasure pri;         ///< The probabilistic Rand index.
  RegionMeasure vi;          ///< The variation of information in bits; lower is better.
  double best_covering = 0;  ///< With each true region at its own best threshold.
};

/// Each value is at the image's own best threshold for it.
struct ImageRegionScores {
  double covering_threshold = 0;
  double covering = 0;
  double reverse_covering = 0;  ///< At the covering's threshold.
  double pri = 0;
  double vi = 0;
};

struct ImageScores {
  std::string name;
  Index annotators = 0;
  CurvePoint best;
  std::optional<ImageRegionScores> regions;
};

struct Scores {
  ScoreOptions options;
  CurvePoint ods;
  CurvePoint ois;  ///< It has no threshold.
  double ap = 0;
  double r50 = 0;
  std::vector<CurvePoint> curve;
  /// Where all predictions are hierarchies or label maps, and the ground truth has regions.
  std::optional<RegionScores> regions;
  std::vector<ImageScores> images;  ///< Sorted by name.
  /// Signs that the score may not be the one that was meant. Show them.
  std::vector<std::string> warnings;
};

/// Called, by one thread at a time, after each image.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

/// Scores a folder of maps against a folder of ground truth.
/// @throws FileError that names every file that is missing, unreadable or of the wrong size.
Scores score(const std::filesystem::path& predictions, const std::filesystem::path& ground_truth,
             const ScoreOptions& options = {}, const Progress& progress = {});

/// Holds one image's prediction in host memory: a map of strengths, or label maps that take the
/// place of the thresholds. Floats lie in [0, 1], and integers are divided by their type's maximum.
/// A map with 2H+1 rows and 2W+1 columns is a hierarchy, as `draw_ucm` writes it.
using PredictionView =
    std::variant<View<const float, 2>, View<const double, 2>, View<const std::uint8_t, 2>,
                 View<const std::uint16_t, 2>, std::vector<View<const std::int32_t, 2>>>;

/// Holds one annotator's ground truth in host memory. Either view may be empty.
struct AnnotationView {
  /// It is not 0 on lines that are one pixel wide. Without it, the regions' outlines serve.
  View<const std::uint8_t, 2> boundaries;
  View<const std::int32_t, 2> regions;  ///< Region scores need it from every annotator.
};

// The keys of both are the images' names.
using PredictionViews = std::map<std::string, PredictionView>;
using AnnotationViews = std::map<std::string, std::vector<AnnotationView>>;

/// Scores arrays exactly as `score` would their files. Either side may also be a folder.
/// @throws InvalidArgument that names every array that is missing, out of range or of the wrong
/// size.
Scores score_arrays(const PredictionViews& predictions, const AnnotationViews& ground_truth,
                    const ScoreOptions& options = {}, const Progress& progress = {});
Scores score_arrays(const PredictionViews& predictions, const std::filesystem::path& ground_truth,
                    const ScoreOptions& options = {}, const Progress& progress = {});
Scores score_arrays(const std::filesystem::path& predictions, const AnnotationViews& ground_truth,
                    const ScoreOptions& options = {}, const Progress& progress = {});

}  // namespace damascene::bsds
