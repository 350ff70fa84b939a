#include "bsds/score.hpp"

#include <cmath>
#include <mutex>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/advice.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "summary.hpp"
#include "suppression.hpp"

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

template <class T, class Test>
double share_where(const View<T, 2>& map, const Test& test) {
  Index count = 0;
  for (Index y = 0; y < map.shape(0); ++y) {
    for (Index x = 0; x < map.shape(1); ++x) count += test(y, x) ? 1 : 0;
  }
  return static_cast<double>(count) / static_cast<double>(map.size());
}

/// Tells thick lines by their full 2x2 blocks: lines one pixel wide have hardly any, and lines two
/// pixels wide have one for every two pixels.
template <class T>
bool is_thick(const View<T, 2>& map, double least_value) {
  const auto set = [&](Index y, Index x) { return map(y, x) >= least_value; };
  const double in_blocks = share_where(map, [&](Index y, Index x) {
    return y > 0 && x > 0 && set(y, x) && set(y - 1, x) && set(y, x - 1) && set(y - 1, x - 1);
  });
  return in_blocks > 0.3 * share_where(map, set);
}

std::string suspicion_about(const Annotation& annotation) {
  const View<const std::uint8_t, 2> map = annotation.boundaries;
  const double marked = share_where(map, [&](Index y, Index x) { return map(y, x) != 0; });
  if (marked > 0.5)
    return "have ground truth that is mostly boundary: it must be white lines on black";
  if (marked == 0) return "have ground truth without any boundary";
  return is_thick(map, 1) ? "have thick or filled ground truth: it must be lines one pixel wide"
                          : "";
}

/// Returns what is likely wrong with a map that is about to be scored, or an empty string.
std::string suspicion_about(View<const double, 2> map, double lowest_threshold,
                            const ScoreOptions& options) {
  if (share_where(map, [&](Index y, Index x) { return map(y, x) > 0.5; }) > 0.5) {
    return options.invert
               ? fmt::format("look inverted, and {} is given: drop it", advice::invert_option)
               : fmt::format("look inverted, dark on white: score them with {}",
                             advice::invert_option);
  }
  const double level_share = share_where(map, [&](Index y, Index x) {
    return y > 0 && x > 0 && map(y, x) > 0 && map(y, x) == map(y - 1, x) &&
           map(y, x) == map(y, x - 1);
  });
  if (level_share > 0.5)
    return "are mostly level areas, not boundaries: label maps go into segs, in a .mat file";

  double strongest = 0;
  for (Index y = 0; y < map.shape(0); ++y) {
    for (Index x = 0; x < map.shape(1); ++x) strongest = std::max(strongest, map(y, x));
  }
  if (strongest > 0 && strongest < lowest_threshold) {
    return "have no value above the lowest threshold: scale them to their format's whole range";
  }
  const bool thick = strongest > 0 && options.nms_distance == 0 && is_thick(map, strongest / 4);
  return thick ? fmt::format("look unthinned: published scores of thick maps use {}",
                             advice::nms_option)
               : "";
}

std::vector<MapChange> prepare_strengths(const ImageSources& image,
                                         const Array<double, 2>& strengths,
                                         const GroundTruth& truth, const ScoreOptions& options,
                                         bool truth_has_regions, ImageResult& result) {
  const Shape<2> size = truth.front().boundaries.shape();
  const std::vector<double> thresholds = even_thresholds(options.thresholds);
  if (options.invert) {
    // Rounding lets an inverted 8-bit or 16-bit map meet the thresholds as the original does.
    for (double& value : std::span(strengths.data(), strengths.size())) {
      const double level = std::round(value * 65535);
      value = level / 65535 == value ? (65535 - level) / 65535 : 1 - value;
    }
  }
  View<const double, 2> map = strengths;
  if (strengths.shape() != size) {
    if (truth_has_regions) result.counts.regions = compare_hierarchy(strengths, thresholds, truth);
    map = {&strengths(2, 2), size, {2 * strengths.stride(0), 2}};
  }
  result.suspicions.emplace(suspicion_about(map, thresholds.front(), options),
                            image.prediction.origin.name);
  if (options.nms_distance == 0) return threshold_maps(map, thresholds, options.thin);
  return threshold_maps(suppress_thick_edges(map, options.nms_distance), thresholds, options.thin);
}

ImageResult score_image(const ImageSources& image, const ScoreOptions& options, int threads) {
  const Prediction prediction = image.prediction.load();
  const GroundTruth truth = image.truth.load();
  const Shape<2> size = truth.front().boundaries.shape();
  const bool truth_has_regions =
      std::ranges::none_of(truth, [](const Annotation& one) { return one.regions.empty(); });
  ImageResult result{.from_label_maps = !prediction.segmentations.empty()};
  for (std::size_t i = 0; i < truth.size(); ++i) {
    result.suspicions.emplace(
        suspicion_about(truth[i]),
        image.truth.origins[std::min(i, image.truth.origins.size() - 1)].name);
  }
  result.counts.name = image.name;
  result.counts.annotators = std::ssize(truth);

  std::vector<MapChange> maps;
  if (result.from_label_maps) {
    if (options.invert || options.nms_distance > 0) {
      image.prediction.origin.fail(fmt::format("{} and {} do not apply to label maps",
                                               advice::invert_option, advice::nms_option));
    }
    check_size(image, prediction.segmentations.front().shape(), size, false);
    if (truth_has_regions)
      result.counts.regions = compare_segmentations(prediction.segmentations, truth);
    maps = outline_maps(prediction.segmentations, options.thin);
  } else {
    check_size(image, prediction.strengths.shape(), size, true);
    maps =
        prepare_strengths(image, prediction.strengths, truth, options, truth_has_regions, result);
  }
  const double unit = options.max_distance_in_pixels ? 1 : std::hypot(size[0], size[1]);
  try {
    result.counts.boundaries = count_pairs(maps, truth, options.max_distance * unit, threads);
  } catch (const InvalidArgument& error) {
    image.prediction.origin.fail(error.what());
  }
  return result;
}

void check_options(const ScoreOptions& options) {
  detail::require_range(score_stage, "thresholds", options.thresholds, 1, 9999);
  detail::require_range(score_stage, "max_distance", options.max_distance, 0,
                        options.max_distance_in_pixels ? 1000 : 1);
  detail::require_range(score_stage, "nms_distance", options.nms_distance, 0, 10);
  detail::require_range(score_stage, "threads", options.threads, 0, 4096);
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
  detail::parallel_for(threads, std::ssize(images), [&](Index i) {
    try {
      results[i].problems.record(
          [&] { results[i] = score_image(images[i], options, images.size() == 1 ? threads : 1); });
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
  return scores;
}

}  // namespace damascene::bsds
