#include "table_rows.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bsds/names.hpp"

namespace damascene::bsds {
namespace {

template <RegionMeasure RegionScores::*Measure>
double region_score(const Scores& scores) {
  return scores.regions ? ((*scores.regions).*Measure).ods : NAN;
}

/// Only label images are usually reported with this score.
double rand_error(const Scores& scores) {
  return detail::has_labels(scores.options.truth)
             ? region_score<&RegionScores::adapted_rand_error>(scores)
             : NAN;
}

constexpr Metric metrics[] = {{"ODS", "ods", [](const Scores& scores) { return scores.ods.f; }},
                              {"OIS", "ois", [](const Scores& scores) { return scores.ois.f; }},
                              {"AP", "ap", [](const Scores& scores) { return scores.ap; }},
                              {"Covering", "covering", region_score<&RegionScores::covering>},
                              {"PRI", "pri", region_score<&RegionScores::pri>},
                              {"VI", "vi", region_score<&RegionScores::vi>, -1},
                              {"Rand error", "adapted_rand_error", rand_error, -1}};

void check_baseline(const std::vector<Benchmark>& benchmarks, const std::string& name) {
  std::vector<std::string> names;
  Index max_count = 0;
  for (const Benchmark& benchmark : benchmarks) {
    for (const Result* result : benchmark.results) names.push_back(result->name);
    max_count = std::max(max_count, std::ranges::count(benchmark.results, name, &Result::name));
  }
  if (max_count == 1) return;
  throw InvalidArgument(
      fmt::format("'{}' must be the name of exactly one result on a benchmark, but they are {}",
                  name, fmt::join(names, ", ")));
}

}  // namespace

std::span<const Metric> table_metrics() {
  return metrics;
}

bool Row::is_best(const Metric& metric) const {
  const auto shown = [&](const Result* one) {
    return metric.better_sign * std::round(1000 * metric.of(one->scores));
  };
  int no_better = 0;
  for (const Result* other : benchmark.results) {
    if (shown(other) > shown(&result)) return false;
    no_better += shown(other) <= shown(&result) ? 1 : 0;
  }
  return no_better > 1;
}

std::vector<Row> rows_of(const std::vector<Benchmark>& benchmarks, const std::string& against) {
  if (!against.empty()) check_baseline(benchmarks, against);
  std::vector<Row> rows;
  for (const Benchmark& benchmark : benchmarks) {
    const auto found = std::ranges::find(benchmark.results, against, &Result::name);
    const Result* baseline = against.empty() || found == benchmark.results.end() ? nullptr : *found;
    const std::vector<double> base =
        baseline ? resampled_ods(baseline->scores) : std::vector<double>();
    for (const Result* result : benchmark.results) {
      std::vector<double> draws = resampled_ods(result->scores);
      Row& row = rows.emplace_back(Row{*result, benchmark, middle_of(draws)});
      if (baseline == nullptr || result == baseline) continue;
      row.difference = result->scores.ods.f - baseline->scores.ods.f;
      if (draws.size() != base.size()) continue;
      std::ranges::transform(draws, base, draws.begin(), std::minus());
      row.paired_interval = middle_of(draws);
    }
  }
  return rows;
}

}  // namespace damascene::bsds
