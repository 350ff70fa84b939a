// Scores can be compared only on one benchmark: the same images, ground truth and settings.
#pragma once
#include <damascene/results.hpp>

namespace damascene::bsds {

struct Benchmark {
  std::string label;
  std::vector<const Result*> results;
  bool fits_human_point = false;
};

/// Sorts the results into benchmarks, in the order of their first appearance. If there are several
/// it adds a warning.
std::vector<Benchmark> benchmarks_of(const std::vector<Result>& results, Protocol protocol,
                                     std::vector<std::string>& warnings);

}  // namespace damascene::bsds
