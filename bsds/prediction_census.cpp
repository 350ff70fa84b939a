#include "prediction_census.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/context_state.hpp"
#include "core/interruption.hpp"
#include "picture_census.hpp"
#include "text/hints.hpp"

namespace damascene::bsds {
namespace {

enum class MapKind { blank, faint, bright, dark, perhaps_dark, labels, perhaps_labels };

/// A `MapCensus` has what tells a map of strengths from the others.
struct MapCensus {
  explicit MapCensus(const Array<double, 2>& map) {
    double low = 1;
    std::array<Index, 256> histogram{};
    for (const double value : elements_of(map)) {
      low = std::min(low, value);
      peak = std::max(peak, value);
      ++histogram[static_cast<int>(value * 255)];
    }
    int middle = 0;
    for (Index below = 0; 2 * (below += histogram[middle]) < map.size();) ++middle;
    median = std::clamp(middle / 255.0, low, peak);
    // Lines are rare, so the median is the ground, and they lie far from it on one side only.
    const double down = median - low, up = peak - median;
    if (low == peak) return;
    const Index darker_half =
        std::reduce(histogram.begin(), histogram.begin() + std::lround(127.5 * (low + peak)));
    kind = peak <= 4095 / 65535.0                             ? MapKind::faint
           : median <= 0.5 || down <= 0.2 || down <= 1.5 * up ? MapKind::bright
           : down > 3 * up && 4 * darker_half < map.size()    ? MapKind::dark
                                                              : MapKind::perhaps_dark;
    has_plateaus = marks_are_level(map, median, std::max(down, up) / 4);
  }

  /// Says whether many of the pixels that stand out equal their neighbours, which no ridge's do.
  static bool marks_are_level(const Array<double, 2>& map, double ground, double contrast) {
    Index marks = 0, level = 0;
    for (Index y = 1; y + 1 < map.shape(0); ++y) {
      detail::Interruptible::poll();
      for (Index x = 1; x + 1 < map.shape(1); ++x) {
        const double value = map(y, x);
        if (std::abs(value - ground) <= contrast) continue;
        ++marks;
        level += value == map(y - 1, x) && value == map(y + 1, x) && value == map(y, x - 1) &&
                 value == map(y, x + 1);
      }
    }
    return 4 * level > marks;
  }

  MapKind kind = MapKind::blank;
  double median = 0, peak = 0;
  bool has_plateaus = false;
};

/// Undoes an enlargement by the nearest neighbour, by leaving out repeated rows and columns.
Array<double, 2> without_repeats(const Array<double, 2>& map) {
  std::vector<Index> rows, columns;
  std::vector<bool> is_new_column(map.shape(1));
  for (Index y = 0; y < map.shape(0); ++y) {
    if (y > 0 && std::equal(&map(y - 1, 0), &map(y, 0), &map(y, 0))) continue;
    rows.push_back(y);
    for (Index x = 1; x < map.shape(1); ++x) {
      if (map(y, x) != map(y, x - 1)) is_new_column[x] = true;
    }
  }
  for (Index x = 0; x < map.shape(1); ++x) {
    if (x == 0 || is_new_column[x]) columns.push_back(x);
  }
  Array<double, 2> reduced({std::ssize(rows), std::ssize(columns)});
  for (Index y = 0; y < reduced.shape(0); ++y) {
    for (Index x = 0; x < reduced.shape(1); ++x) reduced(y, x) = map(rows[y], columns[x]);
  }
  return reduced;
}

/// Returns `labels`, `perhaps_labels`, or else `otherwise`.
MapKind kind_as_labels(const PredictionSource& source, MapKind otherwise) {
  Array<double, 2> labels;
  detail::Problems().record(
      [&] { labels = detail::converted<double>(source.load(true).segmentations[0]); });
  if (labels.empty()) return otherwise;
  const PictureCensus census(labels);
  if (census.verdict() != PictureCensus::Verdict::areas) {
    constexpr Index many = 16;
    return census.values() > many && census.has_flat_islands() ? MapKind::perhaps_labels
                                                               : otherwise;
  }
  if (census.values() == 2) return census.is_elongated() ? otherwise : MapKind::labels;
  // A soft map in blocks has plateaus too, but far more of them than a grid of labels.
  const Array<double, 2> blocks = without_repeats(labels);
  const bool may_be_soft = census.values() > 8 && 3 * blocks.size() < labels.size() &&
                           blocks.size() > 4 * std::min<Index>(census.values(), 256);
  if (!may_be_soft) return MapKind::labels;
  const PictureCensus of_blocks(blocks);
  const bool is_soft =
      !of_blocks.has_flat_islands() && of_blocks.verdict() == PictureCensus::Verdict::gradual;
  return is_soft ? otherwise : MapKind::labels;
}

bool has_steps_of(const Array<double, 2>& map, int maximum) {
  return std::ranges::all_of(elements_of(map), [&](double value) {
    return std::abs(value * maximum - std::round(value * maximum)) < 1e-3;
  });
}

/// A `MapVotes` gathers the kinds of some maps.
struct MapVotes {
  void add(const PredictionSource& source) {
    Prediction prediction;
    detail::Problems problems;
    problems.record([&] { prediction = source.load(false); });
    if (!prediction.segmentations.empty()) return examples[MapKind::bright].push_back(&source);
    // A map that cannot be read at all is reported with all others, when it is scored.
    if (!problems.empty()) {
      if (kind_as_labels(source, MapKind::blank) == MapKind::labels)
        examples[MapKind::labels].push_back(&source);
      return;
    }
    const MapCensus census(prediction.strengths);
    if (census.kind == MapKind::blank) return;
    const MapKind kind = census.has_plateaus ? kind_as_labels(source, census.kind) : census.kind;
    examples[kind].push_back(&source);
    if (kind != MapKind::faint) return;
    peak = std::max(peak, census.peak);
    are_bytes &= has_steps_of(prediction.strengths, 255);
    are_words &= has_steps_of(prediction.strengths, 65535);
  }

  /// A faint map says little, since its image may have no contour.
  std::size_t telling() const {
    std::size_t count = 0;
    for (const auto& [kind, maps] : examples) count += kind == MapKind::faint ? 0 : maps.size();
    return count;
  }

  std::map<MapKind, std::vector<const PredictionSource*>> examples;
  double peak = 0;  ///< This and the next describe the faint maps.
  bool are_bytes = true, are_words = true;
};

void invert(const Array<double, 2>& strengths) {
  // Rounding lets an inverted 8-bit or 16-bit map meet the thresholds as the original does.
  for (double& value : elements_of(strengths)) {
    const double level = std::round(value * 65535);
    value = level / 65535 == value ? (65535 - level) / 65535 : 1 - value;
  }
}

}  // namespace

PredictionReading::PredictionReading(const std::vector<const PredictionSource*>& maps,
                                     const ScoreOptions& options)
    : is_inverted_(options.invert), has_labels_(options.predictions_are_labels) {
  if (has_labels_ || options.predictions_as_stored) return;
  is_told_ = !options.invert;
  constexpr std::size_t enough = 5;
  MapVotes votes;
  for (std::size_t first = 0, step = maps.size() / enough + 1; first < step; ++first) {
    for (std::size_t i = first; i < maps.size() && votes.telling() < enough; i += step) {
      detail::Interruptible::poll();
      votes.add(*maps[i]);
    }
  }
  if (votes.examples.empty()) return;
  const auto& [commonest, examples] = *std::ranges::max_element(
      votes.examples, {},
      [](const auto& entry) { return entry.first == MapKind::faint ? 0 : entry.second.size(); });
  const PredictionSource& example = *examples.front();
  MapKind kind = commonest;
  if (kind == MapKind::faint) {
    find_white(example.origin, votes.peak, votes.are_bytes ? 255 : votes.are_words ? 65535 : 0);
    kind = MapCensus(scaled(example).strengths).kind;
  }
  if (!is_told_) return;
  has_labels_ = kind == MapKind::labels;
  is_inverted_ = kind == MapKind::dark;
  if (kind == MapKind::perhaps_dark) {
    example.origin.fail(
        fmt::format("the maps are mostly bright, and may be inverted; use {}, or {}",
                    detail::text_of(detail::Hint::invert_option),
                    detail::text_of(detail::Hint::say_predicted_boundaries)));
  }
  if (kind == MapKind::perhaps_labels) {
    example.origin.fail(fmt::format("the maps could hold narrow objects or thick lines; {}, or {}",
                                    detail::text_of(detail::Hint::say_predicted_labels),
                                    detail::text_of(detail::Hint::say_predicted_boundaries)));
  }
}

void PredictionReading::find_white(const detail::Origin& origin, double peak, int type_maximum) {
  type_maximum_ = type_maximum;
  const auto level = std::lround(peak * type_maximum);
  white_ = level == 1 ? 1 : type_maximum == 65535 && level > 100 && level <= 255 ? 255 : 0;
  // Floats of a few hundredths still meet some thresholds, and may be a weak detector's.
  if (white_ > 0 || (type_maximum == 0 && peak >= 0.01)) return;
  origin.fail(fmt::format(
      "no map has a strength above {:.2g}, so they seem unscaled; let the strongest edges be "
      "white, or {}, or {}",
      peak, detail::text_of(detail::Hint::say_predicted_boundaries),
      detail::text_of(detail::Hint::say_predicted_labels)));
}

Prediction PredictionReading::scaled(const PredictionSource& source) const {
  Prediction prediction = source.load(has_labels_);
  if (white_ == 0) return prediction;
  for (double& value : elements_of(prediction.strengths))
    value = std::round(value * type_maximum_) / white_;
  return prediction;
}

Prediction PredictionReading::load(const PredictionSource& source) const {
  Prediction prediction = scaled(source);
  const auto fail_as = [&](const char* own) {
    source.origin.fail(
        fmt::format("the map {}, but others hold {}; save all alike, or {}", own, description(),
                    has_labels_ ? detail::text_of(detail::Hint::say_predicted_labels)
                                : detail::text_of(detail::Hint::say_predicted_boundaries)));
  };
  if (is_told_ && has_labels_) {
    const PictureCensus census(detail::converted<double>(prediction.segmentations[0]));
    if (census.is_telling() && (census.verdict() == PictureCensus::Verdict::gradual ||
                                census.verdict() == PictureCensus::Verdict::lines))
      fail_as("holds boundaries");
  }
  if (prediction.strengths.empty()) return prediction;
  if (is_told_) {
    const MapCensus census(prediction.strengths);
    if (census.has_plateaus && kind_as_labels(source, census.kind) == MapKind::labels)
      fail_as("holds labels");
    if (is_inverted_ ? census.median < 0.25 : census.kind == MapKind::dark)
      fail_as(is_inverted_ ? "is bright on black" : "is dark on white");
  }
  if (is_inverted_) invert(prediction.strengths);
  return prediction;
}

std::string PredictionReading::description() const {
  if (has_labels_) return "labels";
  return (is_inverted_ ? "dark lines" : "strengths") +
         (white_ > 0 ? fmt::format(" from 0 to {}", white_) : "");
}

}  // namespace damascene::bsds
