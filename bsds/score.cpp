#include "bsds/score.hpp"

#include <cmath>
#include <mutex>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/checks.hpp"
#include "core/interruption.hpp"
#include "core/parallel.hpp"
#include "diagnostics.hpp"
#include "prediction_census.hpp"
#include "summary.hpp"
#include "suppression.hpp"
#include "text/hints.hpp"

namespace damascene::bsds {
namespace {

constexpr const char* score_stage = "score";

using detail::Problems;

/// `ImageSources` pairs one image's prediction with its ground truth.
struct ImageSources {
  const std::string& name;
  const PredictionSource& prediction;
  const TruthSource& truth;
};

struct ImageResult {
  ImageCounts counts;
  bool from_label_maps = false;
  bool is_thick = false;
  /// Each key completes the warning "N of M images ...", and its value names the file or array.
  std::map<std::string, std::string> diagnostics;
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

/// A `LoadedImage` holds a prediction and its ground truth, and has checked that they fit.
class LoadedImage {
 public:
  LoadedImage(const ImageSources& image, const PredictionReading& reading,
              const ScoreOptions& options)
      : image_(image),
        options_(options),
        prediction_(reading.load(image.prediction)),
        truth_(image.truth.load()),
        unknown_(unknown_to_all(truth_)),
        size_(truth_.front().boundaries.shape()) {
    detail::Interruptible::poll();
    if (!has_label_maps()) {
      check_size(image, prediction_.strengths.shape(), size_, true);
      return;
    }
    if (options.invert || options.nms_distance > 0) {
      image.prediction.origin.fail(fmt::format("{} and {} do not apply to label maps",
                                               detail::text_of(detail::Hint::invert_option),
                                               detail::text_of(detail::Hint::nms_option)));
    }
    check_size(image, prediction_.segmentations.front().shape(), size_, false);
  }

  ImageResult score(int threads) const {
    const std::vector<double> thresholds = even_thresholds(options_.thresholds);
    ImageResult result{{image_.name, {}, compare_regions(thresholds), std::ssize(truth_)},
                       has_label_maps(),
                       is_crisp(),
                       diagnostics(thresholds.front())};
    const std::vector<MapChange> maps =
        where_known(has_label_maps() ? outline_maps(prediction_.segmentations, options_.thin)
                                     : maps_at(thresholds));
    try {
      result.counts.boundaries = count_pairs(maps, truth_, radius(), threads);
    } catch (const InvalidArgument& error) {
      image_.prediction.origin.fail(error.what());
    }
    return result;
  }

  Array<std::uint8_t, 3> draw(double threshold) const {
    if (!has_label_maps()) return draw_pairs(where_known(maps_at({threshold})), truth_, radius());
    const std::span nearest(&prediction_.segmentations[std::lround(threshold) - 1], 1);
    return draw_pairs(where_known(outline_maps(nearest, options_.thin)), truth_, radius());
  }

 private:
  bool has_label_maps() const { return !prediction_.segmentations.empty(); }

  /// A hierarchy's lines are thin by their nature.
  bool is_crisp() const {
    return options_.nms_distance == 0 && prediction_.strengths.shape() == size_ &&
           has_thick_lines(prediction_.strengths);
  }

  /// Where nobody labelled the image, a detection is neither right nor wrong.
  std::vector<MapChange> where_known(std::vector<MapChange> maps) const {
    if (unknown_.empty()) return maps;
    const auto is_unknown = [&](Index pixel) { return unknown_.data()[pixel] != 0; };
    for (MapChange& change : maps) {
      std::erase_if(change.added, is_unknown);
      std::erase_if(change.removed, is_unknown);
    }
    return maps;
  }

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
    const Array<double, 2> ridges = suppress_thick_edges(strengths(), options_.nms_distance);
    if (options_.nms_bytes) {
      for (double& value : std::span(ridges.data(), ridges.size()))
        value = std::round(255 * value) / 255;
    }
    return threshold_maps(ridges, thresholds, options_.thin);
  }

  std::optional<ImageRegionCounts> compare_regions(const std::vector<double>& thresholds) const {
    if (std::ranges::any_of(truth_, [](const Annotation& one) { return one.regions.empty(); }))
      return {};
    if (has_label_maps()) return compare_segmentations(prediction_.segmentations, truth_);
    if (prediction_.strengths.shape() == size_) return {};
    return compare_hierarchy(prediction_.strengths, thresholds, truth_);
  }

  std::map<std::string, std::string> diagnostics(double lowest_threshold) const {
    std::map<std::string, std::string> found;
    const std::vector<detail::Origin>& origins = image_.truth.origins;
    for (std::size_t i = 0; i < truth_.size(); ++i)
      found.emplace(diagnose(truth_[i]), origins[std::min(i, origins.size() - 1)].name);
    const std::string& name = image_.prediction.origin.name;
    if (!has_label_maps()) found.emplace(diagnose(strengths(), lowest_threshold, options_), name);
    if (prediction_.is_from_jpeg)
      found.emplace("are JPEGs, whose noise changes the score: save maps as PNG", name);
    return found;
  }

  const ImageSources& image_;
  const ScoreOptions& options_;
  Prediction prediction_;
  GroundTruth truth_;
  Array<std::uint8_t, 2> unknown_;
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
  const bool all_are_thick = std::ranges::all_of(results, &ImageResult::is_thick);
  std::map<std::string, std::vector<std::string>> suspects;
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (const auto& [diagnostic, suspect] : results[i].diagnostics) {
      if (!diagnostic.empty()) suspects[diagnostic].push_back(suspect);
    }
    if (results[i].is_thick && !all_are_thick) {
      suspects[fmt::format("have thick maps, so the protocol is crisp: the standard one needs {}",
                           detail::text_of(detail::Hint::nms_option))]
          .push_back(images[i].prediction.origin.name);
    }
    if (some_have_regions && !results[i].counts.regions) {
      suspects["have no regions, so there are no region scores"].push_back(
          images[i].prediction.origin.name);
    }
  }
  for (const auto& [diagnostic, names] : suspects) {
    scores.warnings.push_back(fmt::format("{} of {} images, such as {}, {}", names.size(),
                                          results.size(), names.front(), diagnostic));
  }
  // An odd curve is no news if its cause has been named for all images.
  const bool is_explained = std::ranges::any_of(
      suspects, [&](const auto& suspect) { return suspect.second.size() == results.size(); });
  if (std::string diagnostic = diagnose(scores.curve); !diagnostic.empty() && !is_explained)
    scores.warnings.push_back(std::move(diagnostic));
}

}  // namespace

const char* protocol_of(const Scores& scores) {
  return scores.is_crisp ? "crisp" : "standard";
}

std::string tolerance_of(const ScoreOptions& options) {
  return fmt::format("{}{}", options.max_distance, options.max_distance_in_pixels ? " px" : "");
}

TruthSources truth_sources(const TruthReaders& images, const ScoreOptions& options,
                           Index images_left_out) {
  check_options(options);
  std::vector<detail::ImageTruth> all;
  all.reserve(images.size());
  for (const auto& image : images) all.push_back({image.second});
  const auto reading = std::make_shared<const detail::TruthReading>(
      detail::find_truth_reading(all, options.truth, options.ignore, options.threads));
  TruthSources sources{{}, *reading, images_left_out};
  for (const auto& [name, readers] : images) {
    TruthSource& source = sources.images[name];
    for (const detail::TruthReader& reader : readers) source.origins.push_back(reader.origin);
    source.load = [reading, own = readers] { return detail::read_truth(own, *reading); };
  }
  return sources;
}

Scores score_sources(const PredictionSources& predictions, const TruthSources& ground_truth,
                     const ScoreOptions& options, const Progress& progress,
                     std::vector<std::string> warnings) {
  detail::require(!ground_truth.images.empty(), score_stage, "there is no ground truth");
  const int threads = detail::threads_or_cores(options.threads);
  std::vector<ImageSources> images;
  std::vector<const PredictionSource*> maps;
  for (const auto& [name, truth] : ground_truth.images) {
    images.push_back({name, predictions.at(name), truth});
    maps.push_back(&predictions.at(name));
  }
  const PredictionReading of_maps(maps, options);
  const detail::TruthReading& of_truth = ground_truth.reading;
  ScoreOptions told = options;
  told.invert = of_maps.is_inverted();
  told.predictions_are_labels = of_maps.has_labels();
  // Lines that were told to be lines are not read as with that option, which thins them all.
  if (of_truth.kind != TruthKind::boundaries) told.truth = of_truth.kind;

  std::vector<ImageResult> results(images.size());
  std::mutex progress_mutex;
  std::size_t done = 0;
  detail::parallel_long_tasks(threads, std::ssize(images), [&](Index i) {
    try {
      results[i].problems.record([&] {
        results[i] = LoadedImage(images[i], of_maps, told).score(images.size() == 1 ? threads : 1);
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
  scores.options = told;
  scores.options.thresholds = static_cast<int>(thresholds.size());
  scores.is_crisp = std::ranges::any_of(results, &ImageResult::is_thick);
  scores.images_left_out = ground_truth.images_left_out;
  scores.truth_read_as = of_truth.description;
  scores.predictions_read_as = results.front().from_label_maps ? "labels" : of_maps.description();
  scores.warnings = std::move(warnings);
  std::ranges::copy(of_truth.warnings, std::back_inserter(scores.warnings));
  add_warnings(images, results, scores);
  if (!options.pictures) return scores;
  scores.options.pictures = nullptr;
  detail::parallel_long_tasks(threads, std::ssize(images), [&](Index i) {
    options.pictures(images[i].name,
                     LoadedImage(images[i], of_maps, told).draw(scores.ods.threshold));
  });
  return scores;
}

}  // namespace damascene::bsds
