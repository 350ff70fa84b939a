#include "bootstrap.hpp"

#include <algorithm>

#include "core/portable.hpp"
#include "summary.hpp"

namespace damascene::bsds {

std::vector<double> resampled_ods(const Scores& scores) {
  constexpr int draws = 2000;
  const std::size_t images = scores.images.size();
  const auto has_counts = [&](const ImageScores& image) {
    return !image.counts.empty() && image.counts.size() == scores.curve.size();
  };
  if (images < 2 || !std::ranges::all_of(scores.images, has_counts)) return {};
  std::vector<double> values;
  for (std::uint64_t counter = 0; values.size() < draws;) {
    std::vector<BoundaryCounts> totals(scores.curve.size());
    for (std::size_t i = 0; i < images; ++i)
      add_counts(scores.images[detail::splitmix64(counter++) % images].counts, totals);
    values.push_back(best_f(totals));
  }
  return values;
}

std::optional<Interval> middle_of(std::vector<double> values) {
  if (values.empty()) return {};
  std::ranges::sort(values);
  const std::size_t tail = values.size() / 40;
  return Interval{values[tail], values[values.size() - 1 - tail]};
}

}  // namespace damascene::bsds
