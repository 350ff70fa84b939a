// Scores can be compared only on one benchmark: the same images, ground truth, protocol and
// settings.
#pragma once
#include <damascene/results.hpp>

namespace damascene::bsds {

struct Benchmark {
  std::string label;
  std::vector<const Result*> results;
  bool fits_human_point = false;
  std::string tolerance;
  std::string subset;  ///< This is empty, or says how many of the images were scored.
};

/// Sorts the results into benchmarks, in the order of their first appearance.
std::vector<Benchmark> benchmarks_of(const std::vector<Result>& results, Protocol protocol);

/// Adds a warning if there are several benchmarks.
void warn_of_several(const std::vector<Benchmark>& benchmarks, std::vector<std::string>& warnings);

}  // namespace damascene::bsds
