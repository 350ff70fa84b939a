// These functions score the caller's arrays.
#include <limits>

#include "bsds/score.hpp"
#include "bsds/truth.hpp"
#include "core/context_state.hpp"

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
Prediction prediction_of(const Origin& origin, View<const T, 2> map, bool is_labels) {
  Array<double, 2> strengths = samples_of(origin, map);
  if (is_labels) return prediction_of_labels(origin, strengths);
  const double maximum = std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1;
  detail::scale_to_strengths(origin, std::span(strengths.data(), strengths.size()), maximum);
  return {std::move(strengths)};
}

Prediction prediction_of(const Origin& origin, const std::vector<View<const std::int32_t, 2>>& maps,
                         bool /*is_labels*/) {
  if (maps.empty()) origin.fail("there is no label map");
  Prediction prediction;
  for (const View<const std::int32_t, 2>& map : maps) {
    if (map.shape() != maps.front().shape()) origin.fail("the label maps differ in size");
    prediction.segmentations.push_back(numbered_regions(origin, samples_of(origin, map)));
  }
  return prediction;
}

Annotation annotation_of(const Origin& origin, const AnnotationView& view,
                         std::optional<TruthKind> kind) {
  if (kind && view.regions.data() == nullptr) {
    const auto picture = [&] { return samples_of(origin, view.boundaries); };
    return std::move(detail::read_truth({{origin, picture}}, *kind).front());
  }
  Annotation annotation;
  if (view.regions.data() != nullptr) {
    const Array<double, 2> labels = samples_of(origin, view.regions);
    add_regions(origin, labels, annotation);
    if (view.boundaries.data() == nullptr) {
      annotation.boundaries = thinned(outlines_of(labels));
      return annotation;
    }
  }
  const Array<double, 2> marks = samples_of(origin, view.boundaries);
  annotation.boundaries = Lines(marks.shape());
  std::transform(marks.data(), marks.data() + marks.size(), annotation.boundaries.data(),
                 [](double mark) { return mark != 0; });
  return annotation;
}

GroundTruth truth_of(const Origin& origin, const std::vector<AnnotationView>& views,
                     std::optional<TruthKind> kind) {
  if (views.empty()) origin.fail("there is no annotator");
  GroundTruth truth;
  for (const AnnotationView& view : views) truth.push_back(annotation_of(origin, view, kind));
  require_one_size(origin, origin, truth);
  return truth;
}

}  // namespace

PredictionSource source_of(Origin origin, PredictionView view, bool is_labels) {
  auto load = [origin, is_labels, view = std::move(view)] {
    return std::visit([&](const auto& maps) { return prediction_of(origin, maps, is_labels); },
                      view);
  };
  return {std::move(origin), std::move(load)};
}

PredictionSources sources_of(const PredictionViews& views, const ScoreOptions& options) {
  PredictionSources sources;
  for (const auto& [name, view] : views)
    sources[name] = source_of({"the prediction for " + name}, view, options.predictions_are_labels);
  return sources;
}

TruthSources sources_of(const AnnotationViews& views, const ScoreOptions& options) {
  TruthSources sources;
  for (const auto& image : views) {
    const Origin origin{"the ground truth of " + image.first};
    sources[image.first] = {{origin}, [origin, &image, kind = options.truth] {
                              return truth_of(origin, image.second, kind);
                            }};
  }
  return sources;
}

Scores score_arrays(const PredictionViews& predictions, const AnnotationViews& ground_truth,
                    const ScoreOptions& options, const Progress& progress) {
  return score_sources(sources_of(predictions, options), sources_of(ground_truth, options), options,
                       progress);
}

}  // namespace damascene::bsds
