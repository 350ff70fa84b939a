#include "input/levels.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "core/bands.hpp"
#include "core/checks.hpp"
#include "nodata.hpp"
#include "text/hints.hpp"

namespace damascene::detail {
namespace {

/// Percentiles and extremes that someone asked for are exact up to this many pixels.
constexpr Index exact_pixels = Index{1} << 22;

bool is_fixed(const ValueRange& range) {
  return !range.in_percent && range.low < range.high;
}

double value_at_rank(std::vector<double>& values, Index rank) {
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values[rank];
}

/// Interpolates between the two nearest ranks, as NumPy does.
double percentile(std::vector<double>& values, double percent) {
  if (values.empty()) return 0;
  const double rank = percent / 100 * static_cast<double>(values.size() - 1);
  const auto whole = static_cast<Index>(rank);
  const double below = value_at_rank(values, whole);
  const auto rest = values.begin() + whole + 1;
  return rest == values.end()
             ? below
             : std::lerp(below, *std::min_element(rest, values.end()), rank - std::floor(rank));
}

/// Returns the range that neighbours reach together, without so many pairs at either end.
ValueRange reached_by_pairs(std::vector<double>& lesser, std::vector<double>& greater,
                            Index outliers) {
  if (lesser.empty()) return {};
  return {value_at_rank(greater, outliers),
          value_at_rank(lesser, std::ssize(lesser) - 1 - outliers)};
}

/// Drops the pairs of a saturated patch or an undeclared border, which have one value far from all
/// others. If the rest is only noise, that value is the picture, and stays.
void drop_fill_values(std::vector<double>& lesser, std::vector<double>& greater) {
  if (lesser.empty()) return;
  const double low = std::ranges::min(lesser), high = std::ranges::max(greater);
  std::vector<double> inner_lesser, inner_greater;
  double roughness = 0;
  for (std::size_t pair = 0; pair < lesser.size(); ++pair) {
    if (lesser[pair] == low || greater[pair] == high) continue;
    inner_lesser.push_back(lesser[pair]);
    inner_greater.push_back(greater[pair]);
    roughness += greater[pair] - lesser[pair];
  }
  const Index pairs = std::ssize(inner_lesser);
  if (3 * pairs < std::ssize(lesser)) return;
  const ValueRange rest = reached_by_pairs(inner_lesser, inner_greater, pairs / 1000);
  const bool has_fill = high > rest.high + span_of(rest) || low < rest.low - span_of(rest);
  // Noise alone has about 0.3 here, and a photograph under 0.1.
  if (!has_fill || !(roughness < 0.15 * span_of(rest) * static_cast<double>(pairs))) return;
  lesser = std::move(inner_lesser);
  greater = std::move(inner_greater);
}

ValueRange union_of(const std::vector<ValueRange>& ranges) {
  return {std::ranges::min(ranges, {}, &ValueRange::low).low,
          std::ranges::max(ranges, {}, &ValueRange::high).high};
}

}  // namespace

Index step_for(Index pixels, Index at_most) {
  const double ratio = static_cast<double>(pixels) / static_cast<double>(at_most);
  return max<Index>(std::llround(std::ceil(std::sqrt(ratio))), 1);
}

void check_range(const ValueRange& range) {
  require(range.low <= range.high && std::isfinite(span_of(range)), "input",
          "the range must run from a finite value up to another");
  require(!range.in_percent || (range.low >= 0 && range.low < range.high && range.high <= 100),
          "input", "the range's percentiles must ascend, and lie from 0 to 100");
}

Survey::Survey(const StoredImage& like, const RangeRule& rule, Index pixels)
    : maximum_(like.maximum),
      alpha_(like.alpha),
      range_(rule.given ? rule.given : rule.model.range),
      may_stretch_(rule.model.stretches && !holds_floats(like.samples) &&
                   (maximum_ == 0 || maximum_ > UINT8_MAX)),
      bands_(like.bands()) {
  if (rule.given) check_range(*rule.given);
  if (!rule.given && range_ && is_fixed(*range_) && maximum_ > 0 && range_->high > maximum_) {
    may_be_scaled_ = holds_floats(like.samples);
    if (!may_be_scaled_) range_.reset();
  }
  const bool is_asked_for = range_ && !is_fixed(*range_);
  needs_values_ = is_asked_for || may_be_scaled_ || may_stretch() || (!range_ && maximum_ == 0);
  step_ = step_for(pixels, is_asked_for ? exact_pixels : sampled_pixels);
}

std::array<Grid, 2> Survey::grids(const Shape<2>& size) const {
  const auto [height, width] = size;
  const Index down = height > 1 ? 1 : 0, right = width > 1 ? 1 : 0;
  return {Grid{{0, 0, height, width}, step_, step_},
          Grid{{down, right, height - down, width - right}, step_, step_}};
}

void Survey::add(Context* context, const StoredImage& image) {
  const auto [grid, neighbours] = grids(image.size());
  const StoredImage sample = sample_of(context, image, grid);
  add(sample, needs_values_ ? sample_of(context, image, neighbours) : sample);
}

void Survey::add(const StoredImage& grid, const StoredImage& neighbours) {
  std::visit([&]<class T>(const View<const T, 3>& /*view*/) { add_samples<T>(grid, neighbours); },
             grid.samples);
}

template <class T>
void Survey::add_samples(const StoredImage& grid, const StoredImage& neighbours) {
  const LeftOut<T> here(grid), there(neighbours);
  const Index bands = std::ssize(bands_);
  const bool has_transparency = alpha_ == Alpha::transparency;
  const bool needs_pairs = !range_ || range_->low == range_->high;
  const auto is_seen = [&](const LeftOut<T>& pixels, Index y, Index x) {
    return y < pixels.samples.shape(0) && x < pixels.samples.shape(1) && !pixels(y, x) &&
           (!has_transparency || pixels.samples(y, x, bands) > 0);
  };
  const auto add_values = [&](Index y, Index x) {
    const bool has_pair = needs_pairs && is_seen(there, y, x);
    for (Index band = 0; band < bands; ++band) {
      const auto value = static_cast<double>(here.samples(y, x, band));
      if (!std::isfinite(value)) continue;
      bands_[band].values.push_back(value);
      const double other = has_pair ? static_cast<double>(there.samples(y, x, band)) : NAN;
      if (!std::isfinite(other)) continue;
      bands_[band].lesser.push_back(min(value, other));
      bands_[band].greater.push_back(max(value, other));
    }
  };
  const Index height = grid.size()[0], width = grid.size()[1];
  const auto add_silhouette = [&](Index y, Index x) {
    const auto alpha = [&](Index row, Index column) { return here.samples(row, column, bands); };
    const T least = std::min({alpha(max(y - 1, 0), x), alpha(min(y + 1, height - 1), x),
                              alpha(y, max(x - 1, 0)), alpha(y, min(x + 1, width - 1))});
    max_alpha_ = max(max_alpha_, static_cast<double>(alpha(y, x)));
    if (!(least < alpha(y, x))) return;
    Silhouette& found = silhouettes_.emplace_back();
    found.step = static_cast<double>(alpha(y, x)) - static_cast<double>(least);
    for (Index colour = 0; colour < 3; ++colour)
      found.colour[colour] = static_cast<double>(here.samples(y, x, colour % colour_bands(bands)));
  };
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      if (!is_seen(here, y, x)) continue;
      if (needs_values_) add_values(y, x);
      if (has_transparency) add_silhouette(y, x);
    }
  }
}

ValueRange Survey::extremes() const {
  std::vector<ValueRange> each;
  for (const Band& band : bands_) {
    if (band.values.empty()) continue;
    const auto [low, high] = std::ranges::minmax(band.values);
    each.push_back({low, high});
  }
  return each.empty() ? ValueRange{} : union_of(each);
}

/// Returns the extremes of the values that do not lie far beyond all others.
ValueRange Survey::without_hot_pixels() {
  constexpr Index min_pairs = 100, hot_cluster = 32;
  std::vector<ValueRange> each;
  for (Band& band : bands_) {
    const Index pairs = std::ssize(band.lesser);
    if (pairs < min_pairs) return extremes();
    each.push_back(reached_by_pairs(band.lesser, band.greater, min(pairs / 500, hot_cluster)));
  }
  const ValueRange inner = union_of(each);
  if (span_of(inner) <= 0) return extremes();
  ValueRange range = inner;
  for (const Band& band : bands_) {
    for (const double value : band.values) {
      if (value < inner.low - span_of(inner) || value > inner.high + span_of(inner)) continue;
      range = {min(range.low, value), max(range.high, value)};
    }
  }
  return range;
}

/// Returns nothing if the data fills its type.
std::vector<ValueRange> Survey::stretched() {
  // Clipping more would cost photographs their highlights, and less would leave a scene dark for
  // the sake of a few glints. A small object on a flat ground lies wholly in the clipped part, and
  // a line of one pixel has no bright neighbour, so each gets a further try.
  constexpr Index pairs_per_outlier = 1000;
  for (Band& band : bands_) drop_fill_values(band.lesser, band.greater);
  std::vector<ValueRange> each;
  for (const bool clips : {true, false}) {
    each.clear();
    for (Band& band : bands_) {
      each.push_back(reached_by_pairs(band.lesser, band.greater,
                                      clips ? std::ssize(band.lesser) / pairs_per_outlier : 0));
    }
    if (std::ranges::any_of(each, [](const ValueRange& own) { return span_of(own) > 0; })) break;
  }
  ValueRange used = union_of(each);
  if (std::ranges::none_of(each, [](const ValueRange& own) { return span_of(own) > 0; }))
    used = extremes();
  const bool is_small_part = used.high <= (maximum_ + 1) / 2 || 4 * span_of(used) <= maximum_;
  if (maximum_ > 0 && (span_of(used) == 0 || !is_small_part)) return {};
  // One range keeps the colours. But a band that would be lost in it, such as a weak stain, gets a
  // gain of its own, with a limit in case it holds only noise.
  for (ValueRange& own : each) {
    const bool is_weak = span_of(own) > 0 && 6 * span_of(own) < span_of(used);
    own = is_weak ? ValueRange{own.low, own.low + max(2 * span_of(own), span_of(used) / 16)} : used;
  }
  return each;
}

std::vector<ValueRange> Survey::clamping_ranges() {
  if (!range_) return may_stretch_ ? stretched() : std::vector<ValueRange>();
  if (may_be_scaled_) {
    const ValueRange found = extremes();
    if (found.low >= -unit_tolerance && found.high <= 1 + unit_tolerance) return {};
  }
  if (!range_->in_percent) return {is_fixed(*range_) ? *range_ : without_hot_pixels()};
  std::vector<ValueRange> each;
  for (Band& band : bands_) {
    each.push_back({percentile(band.values, range_->low), percentile(band.values, range_->high)});
    // A few bright spots on a flat ground may all lie beyond both percentiles.
    if (span_of(each.back()) == 0)
      each.back() = {percentile(band.values, 0), percentile(band.values, 100)};
  }
  return each;
}

/// Takes white, as a viewer does, unless much of the silhouette would vanish on it.
float Survey::ground_for(const Levels& levels) const {
  constexpr double min_contrast = 0.2, negligible = 0.05;
  double all = 0, min_lost = INFINITY;
  for (const Silhouette& silhouette : silhouettes_) all += silhouette.step;
  float best = 1;
  for (const float ground : {1.0F, 0.0F, 0.5F}) {
    double lost = 0;
    for (const Silhouette& silhouette : silhouettes_) {
      double contrast = 0;
      for (Index colour = 0; colour < 3; ++colour) {
        const ValueRange& range =
            levels.ranges[colour % colour_bands(std::ssize(bands_)) % levels.ranges.size()];
        const double value = (silhouette.colour[colour] - range.low) / span_of(range);
        contrast = max(contrast, std::abs(clamp_to_unit(static_cast<float>(value)) - ground));
      }
      if (contrast < min_contrast) lost += silhouette.step;
    }
    if (lost + negligible * all >= min_lost) continue;
    min_lost = lost;
    best = ground;
  }
  return best;
}

Levels Survey::levels() {
  Levels levels{.ranges = clamping_ranges(), .opaque = maximum_};
  levels.clamps = !levels.ranges.empty();
  if (!levels.clamps && maximum_ == 0) {
    const ValueRange found = extremes();
    throw InvalidArgument(
        fmt::format("the samples are signed integers; their values run from {:g} to {:g}: {}",
                    found.low, found.high, text_of(Hint::give_a_range)));
  }
  if (!levels.clamps) levels.ranges = {{0, maximum_}};
  for (ValueRange& range : levels.ranges) {
    if (span_of(range) == 0) range.high += 1;
  }
  if (alpha_ != Alpha::transparency) return levels;
  // Colours in a wide type may come with an alpha of 8 bits, or of their own 12.
  if (maximum_ == 0 || max_alpha_ == UINT8_MAX ||
      (levels.clamps && max_alpha_ >= 0.99 * union_of(levels.ranges).high))
    levels.opaque = max(max_alpha_, 1);
  levels.ground = ground_for(levels);
  return levels;
}

Levels choose_levels(Context* context, const StoredImage& image, const RangeRule& rule) {
  Survey survey(image, rule, image.size()[0] * image.size()[1]);
  if (survey.is_needed()) survey.add(context, image);
  return survey.levels();
}

}  // namespace damascene::detail
