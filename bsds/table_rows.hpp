// A table has a row of figures for each result, whatever its format.
#pragma once
#include <cmath>
#include <span>

#include "benchmarks.hpp"
#include "bootstrap.hpp"

namespace damascene::bsds {

struct Metric {
  const char* heading;
  const char* key;
  double (*of)(const Scores&);  ///< A score that a result lacks is NaN.
  double better_sign = 1;
};

/// Returns the metrics in a table's order, with ODS first.
std::span<const Metric> table_metrics();

struct Row {
  const Result& result;
  const Benchmark& benchmark;
  std::optional<Interval> interval;
  double difference = NAN;
  std::optional<Interval> paired_interval;

  /// Scores that print alike are marked alike, and one without a rival is not marked.
  bool is_best(const Metric& metric) const;
};

/// Each row is set against the result named `against` on its own benchmark, if there is one.
std::vector<Row> rows_of(const std::vector<Benchmark>& benchmarks, const std::string& against);

}  // namespace damascene::bsds
