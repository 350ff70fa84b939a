#include "bsds/inputs.hpp"

#include <cmath>
#include <set>
#include <unordered_map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/files.hpp"
#include "io/read_map.hpp"

namespace damascene::bsds {
namespace {

namespace fs = std::filesystem;
using detail::MapSamples;
using detail::MatValue;
using detail::throw_file_error;

std::span<double> samples_of(const MapSamples& map) {
  return {map.samples.data(), static_cast<std::size_t>(map.samples.size())};
}

Array<double, 2> to_strengths(const fs::path& path, MapSamples map) {
  if (map.samples.empty()) throw_file_error(path, "the map is no matrix of real numbers");
  const std::span<double> values = samples_of(map);
  if (const auto count =
          std::ranges::count_if(values, [](double value) { return std::isnan(value); })) {
    throw_file_error(path, fmt::format("{} of the map's values are NaN", count));
  }
  for (double& value : values) value /= map.maximum;
  if (const auto [low, high] = std::ranges::minmax(values); low < 0 || high > 1) {
    throw_file_error(
        path, fmt::format("the map's values run from {:.9g} to {:.9g}, and must lie in [0, 1]", low,
                          high));
  }
  return std::move(map.samples);
}

/// Numbers the regions from 0, whatever their labels were.
Labels to_labels(const fs::path& path, const MapSamples& map) {
  if (map.samples.empty()) throw_file_error(path, "a label map is no matrix of real numbers");
  Labels labels(map.samples.shape());
  std::unordered_map<double, std::int32_t> numbers;
  const std::span<double> values = samples_of(map);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] != std::floor(values[i])) {
      throw_file_error(path,
                       fmt::format("a label map holds {}, which is no whole number", values[i]));
    }
    labels.data()[i] = i > 0 && values[i] == values[i - 1]
                           ? labels.data()[i - 1]
                           : numbers.try_emplace(values[i], numbers.size()).first->second;
  }
  return labels;
}

Array<std::uint8_t, 2> to_boundaries(const fs::path& path, const MapSamples& map) {
  if (map.samples.empty())
    throw_file_error(path, "an annotator's Boundaries is no matrix of real numbers");
  const std::span<double> values = samples_of(map);
  const double marked = std::ranges::max(values);
  const bool two_valued =
      (marked == 0 || marked == 1 || marked == 255 || marked == map.maximum) &&
      std::ranges::all_of(values, [&](double value) { return value == 0 || value == marked; });
  if (!two_valued) {
    constexpr std::size_t most_shown = 6;
    std::set<std::string> found;
    for (std::size_t i = 0; i < values.size() && found.size() <= most_shown; ++i)
      found.insert(fmt::format("{:g}", values[i]));
    throw_file_error(
        path, fmt::format("ground truth must be two-valued, 0/1 or 0/255, but holds {}{}",
                          fmt::join(found, ", "), found.size() > most_shown ? " and more" : ""));
  }
  Array<std::uint8_t, 2> boundaries(map.samples.shape());
  std::ranges::transform(values, boundaries.data(), [](double value) { return value != 0; });
  return boundaries;
}

[[noreturn]] void throw_missing_variable(const fs::path& path, const char* wanted,
                                         const std::map<std::string, MatValue>& variables) {
  std::vector<std::string> names;
  names.reserve(variables.size());
  for (const auto& variable : variables) names.push_back(variable.first);
  throw_file_error(
      path, fmt::format("there is no {} in the file, only {}", wanted, fmt::join(names, ", ")));
}

void read_annotations(const fs::path& path, GroundTruth& truth) {
  const auto variables = detail::read_mat(path);
  if (!variables.contains("groundTruth")) throw_missing_variable(path, "groundTruth", variables);
  const MatValue& list = variables.at("groundTruth");
  for (const MatValue& entry : list.cells.empty() ? std::span(&list, 1) : std::span(list.cells)) {
    if (!entry.fields.contains("Boundaries"))
      throw_file_error(path, "an entry of groundTruth has no Boundaries");
    Annotation& annotation =
        truth.emplace_back(Annotation{to_boundaries(path, entry.fields.at("Boundaries").matrix)});
    if (!entry.fields.contains("Segmentation")) continue;
    annotation.regions = to_labels(path, entry.fields.at("Segmentation").matrix);
    if (annotation.regions.shape() != annotation.boundaries.shape()) {
      throw_file_error(path, "an annotator's Segmentation and Boundaries differ in size");
    }
  }
}

}  // namespace

Prediction read_prediction(const fs::path& path) {
  if (detail::lower_case_extension(path) != ".mat")
    return {to_strengths(path, detail::read_map(path))};
  auto variables = detail::read_mat(path);
  for (const char* name : {"ucm2", "map"}) {
    if (variables.contains(name)) return {to_strengths(path, std::move(variables.at(name).matrix))};
  }
  if (!variables.contains("segs")) throw_missing_variable(path, "ucm2, segs or map", variables);
  Prediction prediction;
  const MatValue& segs = variables.at("segs");
  for (const MatValue& cell : segs.cells.empty() ? std::span(&segs, 1) : std::span(segs.cells)) {
    if (cell.matrix.samples.size() < 2) {
      throw_file_error(path,
                       "segs must be one label map or a cell array of them; for scipy.io.savemat, "
                       "put each into its own entry of numpy.empty(N, dtype=object)");
    }
    prediction.segmentations.push_back(to_labels(path, cell.matrix));
    if (prediction.segmentations.back().shape() != prediction.segmentations.front().shape()) {
      throw_file_error(path, "the label maps in segs differ in size");
    }
  }

  return prediction;
}

Prediction prediction_of(const Array<float, 2>& map) {
  Prediction prediction{Array<double, 2>(map.shape())};
  std::copy_n(map.data(), map.size(), prediction.strengths.data());
  return prediction;
}

GroundTruth read_ground_truth(const std::vector<fs::path>& files) {
  GroundTruth truth;
  for (const fs::path& path : files) {
    if (detail::lower_case_extension(path) == ".mat") {
      read_annotations(path, truth);
    } else {
      truth.push_back({to_boundaries(path, detail::read_map(path))});
    }
    const Shape<2> size = truth.front().boundaries.shape();
    for (const Annotation& annotation : truth) {
      if (annotation.boundaries.shape() == size) continue;
      throw_file_error(path, fmt::format("an annotation is {}, but the first of {} is {}",
                                         fmt::join(annotation.boundaries.shape(), "x"),
                                         files.front().string(), fmt::join(size, "x")));
    }
  }
  return truth;
}

}  // namespace damascene::bsds
