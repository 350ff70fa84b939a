#include "bsds/score.hpp"

#include <cmath>
#include <mutex>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/advice.hpp"
#include "core/checks.hpp"
#include "core/interruption.hpp"
#include "core/parallel.hpp"
#include "summary.hpp"
#include "suppression.hpp"
#include "suspicions.hpp"

namespace damascene::bsds {
namespace {

constexpr const char* score_stage = "score";

using detail::Problems;
namespace advice = detail::advice;

/// `ImageSources` pairs one image's prediction with its ground truth.
struct ImageSources {
  const std::string& name;
  const PredictionSource& prediction;
  const TruthSource& truth;
};

struct ImageResult {
  ImageCounts counts;
  bool from_label_maps = false;
  /// Each key completes the warning "N of M images ...", and its value names the file or array.
  std::map<std::string, std::string> suspicions;
  Problems problems;
};

Shape<2> doubled(const Shape<2>& size) {
  return {2 * size[0] + 1, 2 * size[1] + 1};
}

void check_size(const ImageSources& image, const Shape<2>& found, const Shape<2>& size,
                bool may_be_doubled) {
  const auto fits = [&](const Shape<2>& shape) {
    return shape == size || (may_be_doubled && shape == doubled(size));
  };
  if (fits(found)) return;
  image.prediction.origin.fail(
      fmt::format("the map has {} rows and {} columns, but {} has {} and {}{}", found[0], found[1],
                  image.truth.origins.front().name, size[0], size[1],
                  fits({found[1], found[0]}) ? "; it is transposed or rotated" : ""));
}

void invert(const Array<double, 2>& strengths) {
  // Rounding lets an inverted 8-bit or 16-bit map meet the thresholds as the original does.
  for (double& value : std::span(strengths.data(), strengths.size())) {
    const double level = std::round(value * 65535);
    value = level / 65535 == value ? (65535 - level) / 65535 : 1 - value;
  }
}

/// A `LoadedImage` holds a prediction and its ground truth, and has checked that they fit.
class LoadedImage {
 public:
  LoadedImage(const ImageSources& image, const ScoreOptions& options)
      : image_(image),
        options_(options),
        prediction_(image.prediction.load()),
        truth_(image.truth.load()),
        size_(truth_.front().boundaries.shape()) {
    if (!has_label_maps()) {
      check_size(image, prediction_.strengths.shape(), size_, true);
      if (options.invert) invert(prediction_.strengths);
      return;
    }
    if (options.invert || options.nms_distance > 0) {
      image.prediction.origin.fail(fmt::format("{} and {} do not apply to label maps",
                                               advice::invert_option, advice::nms_option));
    }
    check_size(image, prediction_.segmentations.front().shape(), size_, false);
  }

  ImageResult score(int threads) const {
    const std::vector<double> thresholds = even_thresholds(options_.thresholds);
    ImageResult result{{image_.name, {}, compare_regions(thresholds), std::ssize(truth_)},
                       has_label_maps(),
                       suspicions(thresholds.front())};
    const std::vector<MapChange> maps = has_label_maps()
                                            ? outline_maps(prediction_.segmentations, options_.thin)
                                            : maps_at(thresholds);
    try {
      result.counts.boundaries = count_pairs(maps, truth_, radius(), threads);
    } catch (const InvalidArgument& error) {
      image_.prediction.origin.fail(error.what());
    }
    return result;
  }

  Array<std::uint8_t, 3> draw(double threshold) const {
    if (!has_label_maps()) return draw_pairs(maps_at({threshold}), truth_, radius());
    const std::span nearest(&prediction_.segmentations[std::lround(threshold) - 1], 1);
    return draw_pairs(outline_maps(nearest, options_.thin), truth_, radius());
  }

 private:
  bool has_label_maps() const { return !prediction_.segmentations.empty(); }

  double radius() const {
    return options_.max_distance *
           (options_.max_distance_in_pixels ? 1 : std::hypot(size_[0], size_[1]));
  }

  /// Returns one strength for each pixel, also of a hierarchy.
  View<const double, 2> strengths() const {
    const Array<double, 2>& stored = prediction_.strengths;
    if (stored.shape() == size_) return stored;
    return {&stored(2, 2), size_, {2 * stored.stride(0), 2}};
  }

  std::vector<MapChange> maps_at(const std::vector<double>& thresholds) const {
    if (options_.nms_distance == 0) return threshold_maps(strengths(), thresholds, options_.thin);
    const Array<double, 2> crests = suppress_thick_edges(strengths(), options_.nms_distance);
    if (options_.nms_bytes) {
      for (double& value : std::span(crests.data(), crests.size()))
        value = std::round(255 * value) / 255;
    }
    return threshold_maps(crests, thresholds, options_.thin);
  }

  std::optional<ImageRegionCounts> compare_regions(const std::vector<double>& thresholds) const {
    if (std::ranges::any_of(truth_, [](const Annotation& one) { return one.regions.empty(); }))
      return {};
    if (has_label_maps()) return compare_segmentations(prediction_.segmentations, truth_);
    if (prediction_.strengths.shape() == size_) return {};
    return compare_hierarchy(prediction_.strengths, thresholds, truth_);
  }

  std::map<std::string, std::string> suspicions(double lowest_threshold) const {
    std::map<std::string, std::string> found;
    const std::vector<detail::Origin>& origins = image_.truth.origins;
    for (std::size_t i = 0; i < truth_.size(); ++i)
      found.emplace(suspicion_about(truth_[i]), origins[std::min(i, origins.size() - 1)].name);
    const std::string& name = image_.prediction.origin.name;
    if (!has_label_maps())
      found.emplace(suspicion_about(strengths(), lowest_threshold, options_), name);
    if (prediction_.is_from_jpeg)
      found.emplace("are JPEGs, whose noise changes the score: save maps as PNG", name);
    return found;
  }

  const ImageSources& image_;
  const ScoreOptions& options_;
  Prediction prediction_;
  GroundTruth truth_;
  Shape<2> size_;
};

void check_options(const ScoreOptions& options) {
  detail::require_range(score_stage, "thresholds", options.thresholds, 1, 9999);
  detail::require_range(score_stage, "max_distance", options.max_distance, 0,
                        options.max_distance_in_pixels ? 1000 : 1);
  detail::require_range(score_stage, "nms_distance", options.nms_distance, 0, 10);
  detail::require_range(score_stage, "threads", options.threads, 0, 4096);
  detail::require(!options.nms_bytes || options.nms_distance > 0, score_stage,
                  "nms_bytes needs an nms_distance");
}

/// Fails if an image lacks its prediction, and warns of predictions that lack ground truth.
std::vector<ImageSources> pair_by_name(const PredictionSources& predictions,
                                       const TruthSources& ground_truth,
                                       std::vector<std::string>& warnings) {
  detail::require(!ground_truth.empty(), score_stage, "there is no ground truth");
  std::vector<ImageSources> images;
  Problems problems;
  for (const auto& [name, truth] : ground_truth) {
    if (const auto found = predictions.find(name); found != predictions.end()) {
      images.push_back({name, found->second, truth});
    } else {
      problems.add(
          fmt::format("there is no prediction named {} for {}", name, truth.origins.front().name),
          false);
    }
  }
  problems.throw_if_any();
  const auto unpaired = std::ranges::find_if(
      predictions, [&](const auto& entry) { return !ground_truth.contains(entry.first); });
  if (unpaired != predictions.end()) {
    warnings.push_back(
        fmt::format("{} predictions, such as {}, have no ground truth and were left out",
                    predictions.size() - images.size(), unpaired->first));
  }
  return images;
}

/// Gathers every image's error. If there is none, it reports the first image that differs from
/// image 0 in its kind of prediction or its number of label maps.
Problems problems_of(const std::vector<ImageSources>& images,
                     const std::vector<ImageResult>& results) {
  Problems problems;
  for (const ImageResult& result : results) problems.add(result.problems);
  const auto kind = [](const ImageResult& result) {
    return result.from_label_maps ? fmt::format("{} label maps", result.counts.boundaries.size())
                                  : "strengths";
  };
  for (std::size_t i = 1; i < results.size() && problems.empty(); ++i) {
    if (kind(results[i]) == kind(results[0])) continue;
    const detail::Origin& origin = images[i].prediction.origin;
    problems.add(fmt::format("{} holds {}, but {} holds {}", origin.name, kind(results[i]),
                             images[0].prediction.origin.name, kind(results[0])),
                 origin.is_file);
  }
  return problems;
}

void add_warnings(const std::vector<ImageSources>& images, const std::vector<ImageResult>& results,
                  Scores& scores) {
  const bool some_have_regions = std::ranges::any_of(
      results, [](const ImageResult& one) { return one.counts.regions.has_value(); });
  std::map<std::string, std::vector<std::string>> suspects;
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (const auto& [suspicion, suspect] : results[i].suspicions) {
      if (!suspicion.empty()) suspects[suspicion].push_back(suspect);
    }
    if (some_have_regions && !results[i].counts.regions) {
      suspects["have no regions, so there are no region scores"].push_back(
          images[i].prediction.origin.name);
    }
  }
  for (const auto& [suspicion, names] : suspects) {
    scores.warnings.push_back(fmt::format("{} of {} images, such as {}, {}", names.size(),
                                          results.size(), names.front(), suspicion));
  }
  // An odd curve is no news if its cause has been named for all images.
  const bool is_explained = std::ranges::any_of(
      suspects, [&](const auto& suspect) { return suspect.second.size() == results.size(); });
  if (std::string suspicion = suspicion_about(scores.curve); !suspicion.empty() && !is_explained)
    scores.warnings.push_back(std::move(suspicion));
}

}  // namespace

Scores score_sources(const PredictionSources& predictions, const TruthSources& ground_truth,
                     const ScoreOptions& options, const Progress& progress,
                     std::vector<std::string> warnings) {
  check_options(options);
  const int threads = detail::threads_or_cores(options.threads);
  const std::vector<ImageSources> images = pair_by_name(predictions, ground_truth, warnings);
  std::vector<ImageResult> results(images.size());
  std::mutex progress_mutex;
  std::size_t done = 0;
  detail::parallel_long_tasks(threads, std::ssize(images), [&](Index i) {
    try {
      results[i].problems.record([&] {
        results[i] = LoadedImage(images[i], options).score(images.size() == 1 ? threads : 1);
      });
    } catch (const Error& error) {
      const detail::Origin& origin = images[i].prediction.origin;
      results[i].problems.add(fmt::format("{}: {}", origin.name, error.what()), origin.is_file);
    }
    const std::lock_guard lock(progress_mutex);
    if (progress) progress(++done, images.size());
  });
  problems_of(images, results).throw_if_any();

  std::vector<ImageCounts> counts(results.size());
  std::ranges::transform(results, counts.begin(), &ImageResult::counts);
  std::vector<double> thresholds =
      even_thresholds(static_cast<int>(counts.front().boundaries.size()));
  if (results.front().from_label_maps) std::iota(thresholds.begin(), thresholds.end(), 1);
  Scores scores = summarise(counts, thresholds);
  scores.options = options;
  scores.options.thresholds = static_cast<int>(thresholds.size());
  scores.warnings = std::move(warnings);
  add_warnings(images, results, scores);
  if (!options.pictures) return scores;
  scores.options.pictures = nullptr;
  detail::parallel_long_tasks(threads, std::ssize(images), [&](Index i) {
    options.pictures(images[i].name, LoadedImage(images[i], options).draw(scores.ods.threshold));
  });
  return scores;
}

}  // namespace damascene::bsds
