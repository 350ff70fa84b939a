#include "held_out.hpp"

#include "bsds/score.hpp"
#include "core/bands.hpp"
#include "core/disjoint_sets.hpp"
#include "detector/models.hpp"

namespace damascene::detail {
namespace {

/// A detector's regions are connected, so a mask or a class is judged part by part.
void split_into_parts(bsds::Annotation& annotation) {
  const bsds::Labels& regions = annotation.regions;
  if (regions.empty()) return;
  const auto width = static_cast<std::int32_t>(regions.shape(1));
  const std::int32_t* labels = regions.data();
  DisjointSets parts(regions.size());
  for (std::int32_t pixel = 0; pixel < parts.size(); ++pixel) {
    if (pixel % width > 0 && labels[pixel] == labels[pixel - 1]) parts.join(pixel, pixel - 1);
    if (pixel >= width && labels[pixel] == labels[pixel - width]) parts.join(pixel, pixel - width);
  }
  const bsds::Labels numbers(regions.shape());
  const std::set<std::int32_t> zero = std::exchange(annotation.regions_of_zero, {});
  for (std::int32_t pixel = 0, count = 0; pixel < parts.size(); ++pixel) {
    const std::int32_t root = parts.root_of(pixel);
    numbers.data()[pixel] = labels[pixel] == bsds::unlabelled ? bsds::unlabelled
                            : root < pixel                    ? numbers.data()[root]
                                                              : count++;
    if (root == pixel && zero.contains(labels[pixel]))
      annotation.regions_of_zero.insert(numbers.data()[pixel]);
  }
  std::ranges::copy(bsds::elements_of(numbers), regions.data());
}

}  // namespace

DetectorOptions as_in_training(Model model) {
  model.input = {};
  return {.model = model, .precision = Precision::float32};
}

ScoredMaps scored_maps(Detector& detector, const Model& model, const TrainingPhoto& photo,
                       bool has_double_ucm) {
  const Shape<2> size{photo.pixels.shape(0), photo.pixels.shape(1)};
  ScoredMaps maps{
      Array<float, 2>(size), Array<float, 2>(size),
      Array<float, 2>(has_double_ucm ? Shape<2>{2 * size[0] + 1, 2 * size[1] + 1} : size)};
  Hierarchy hierarchy;
  detector.detect(
      input_bands(model) == 3 ? colours_of(photo.pixels) : View<const float, 3>(photo.pixels),
      {.thin = maps.thin, .local = maps.local, .hierarchy = &hierarchy}, photo.mask);
  draw_ucm(hierarchy, maps.ucm);
  return maps;
}

HeldOutScores score_maps(const std::map<const TrainingImage*, ScoredMaps>& maps,
                         const TruthReading& reading, const InputRules& rules, int threads,
                         bool scores_local) {
  bsds::TruthSources truth{.reading = reading};
  for (const auto& entry : maps) {
    const TrainingImage* image = entry.first;
    const auto load = [&, image] {
      bsds::GroundTruth annotations = image->read(reading, rules).truth;
      std::ranges::for_each(annotations, split_into_parts);
      return annotations;
    };
    truth.images[image->name] = {{image->truth.front().origin}, load};
  }
  // BSDS's matching tolerance is taken in pixels, since the same fraction of a small tile's
  // diagonal would be under one pixel.
  const double distance = bsds::ScoreOptions{}.max_distance * std::hypot(321, 481);
  const bsds::ScoreOptions options{.max_distance = distance,
                                   .max_distance_in_pixels = true,
                                   .threads = threads,
                                   .predictions_as_stored = true};
  const auto score_of = [&](Array<float, 2> ScoredMaps::*member) {
    bsds::PredictionSources predictions;
    for (const auto& [image, own] : maps)
      predictions[image->name] = bsds::source_of(image->origin, own.*member);
    return bsds::score_sources(predictions, truth, options, {});
  };
  return {score_of(&ScoredMaps::thin), score_of(&ScoredMaps::ucm),
          scores_local ? score_of(&ScoredMaps::local) : bsds::Scores{}};
}

double best_cut(const bsds::Scores& ucm) {
  if (!ucm.regions) return ucm.ods.threshold;
  // Of several thresholds that are as good, the middle one leaves other images the most room.
  const std::vector<double>& scores = ucm.regions->panoptic_quality.by_threshold;
  const auto first = std::ranges::max_element(scores);
  const auto end = std::find_if(first, scores.end(), [&](double score) { return score != *first; });
  return ucm.curve[(first - scores.begin()) + (end - first - 1) / 2].threshold;
}

}  // namespace damascene::detail
