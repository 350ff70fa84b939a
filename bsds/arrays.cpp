// These functions score the caller's arrays.
#include <limits>

#include <fmt/format.h>

#include "bsds/score.hpp"
#include "core/context_state.hpp"
#include "text/hints.hpp"

namespace damascene::bsds {
namespace {

using detail::converted;
using detail::Origin;

template <class T>
Array<double, 2> samples_of(const Origin& origin, View<const T, 2> view) {
  if (view.data() == nullptr || view.shape(0) < 1 || view.shape(1) < 1)
    origin.fail("an array is empty");
  if (view.memory() != Memory::host) origin.fail("the arrays must lie in host memory");
  return converted<double>(view);
}

template <class T>
Prediction prediction_of(const Origin& origin, View<const T, 2> map, bool as_labels) {
  Prediction prediction;
  if (as_labels) {
    add_segmentation(origin, samples_of(origin, map), prediction);
    return prediction;
  }
  if constexpr (std::is_same_v<T, std::int32_t>) {
    origin.fail(fmt::format("a map is float, uint8, uint16 or bool; for other integers, {}",
                            detail::text_of(detail::Hint::say_predicted_labels)));
  }
  prediction.strengths = samples_of(origin, map);
  detail::scale_to_strengths(origin, elements_of(prediction.strengths),
                             std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1);
  return prediction;
}

Prediction prediction_of(const Origin& origin, const std::vector<View<const std::int32_t, 2>>& maps,
                         bool /*as_labels*/) {
  if (maps.empty()) origin.fail("there is no label map");
  Prediction prediction;
  for (const View<const std::int32_t, 2>& map : maps) {
    if (map.shape() != maps.front().shape()) origin.fail("the label maps differ in size");
    add_segmentation(origin, samples_of(origin, map), prediction);
  }
  return prediction;
}

detail::TruthReader reader_of(const Origin& origin, const AnnotationView& view) {
  if (view.regions.data() == nullptr) {
    return detail::truth_in_array(
        origin, view.boundaries.data() != nullptr ? view.boundaries : view.picture);
  }
  return {origin, [origin, view] {
            std::vector<detail::StoredTruth> stored(1);
            if (view.boundaries.data() != nullptr)
              stored[0].lines = samples_of(origin, view.boundaries);
            stored[0].regions = samples_of(origin, view.regions);
            return stored;
          }};
}

}  // namespace

PredictionSource source_of(Origin origin, PredictionView view) {
  auto load = [origin, view = std::move(view)](bool as_labels) {
    return std::visit([&](const auto& maps) { return prediction_of(origin, maps, as_labels); },
                      view);
  };
  return {std::move(origin), std::move(load)};
}

PredictionSources sources_of(const PredictionViews& views) {
  PredictionSources sources;
  for (const auto& [name, view] : views)
    sources[name] = source_of({"the prediction for " + name}, view);
  return sources;
}

TruthReaders readers_of(const AnnotationViews& views) {
  TruthReaders images;
  for (const auto& [name, annotations] : views) {
    const Origin origin{"the ground truth of " + name};
    if (annotations.empty()) origin.fail("there is no annotator");
    for (const AnnotationView& view : annotations) images[name].push_back(reader_of(origin, view));
  }
  return images;
}

Scores score_by_name(const PredictionSources& predictions, TruthReaders ground_truth,
                     const ScoreOptions& options, const Progress& progress) {
  std::vector<std::string> missing, unpaired, warnings;
  for (const auto& image : ground_truth) {
    if (!predictions.contains(image.first)) missing.push_back(image.first);
  }
  if (!missing.empty() && (!options.subset || missing.size() == ground_truth.size())) {
    ground_truth.at(missing.front())
        .front()
        .origin.fail(fmt::format("there is no prediction named {}{}", missing.front(),
                                 detail::text_of_missing(missing, ground_truth.size(), true)));
  }
  for (const std::string& name : missing) ground_truth.erase(name);
  for (const auto& image : predictions) {
    if (!ground_truth.contains(image.first)) unpaired.push_back(image.first);
  }
  if (!unpaired.empty()) {
    warnings.push_back(
        fmt::format("{} predictions, such as {}, have no ground truth and were left out",
                    unpaired.size(), unpaired.front()));
  }
  return score_sources(predictions, truth_sources(ground_truth, options, std::ssize(missing)),
                       options, progress, std::move(warnings));
}

Scores score_arrays(const PredictionViews& predictions, const AnnotationViews& ground_truth,
                    const ScoreOptions& options, const Progress& progress) {
  return score_by_name(sources_of(predictions), readers_of(ground_truth), options, progress);
}

}  // namespace damascene::bsds

namespace damascene::detail {

TruthReader truth_in_array(Origin origin, const TruthView& picture) {
  auto read = [origin, picture] {
    std::vector<StoredTruth> stored(1);
    stored[0].picture =
        std::visit([&](const auto& view) { return bsds::samples_of(origin, view); }, picture);
    return stored;
  };
  return {std::move(origin), std::move(read), true};
}

}  // namespace damascene::detail
