#include "benchmarks.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/checks.hpp"
#include "text/escaping.hpp"

namespace damascene::bsds {
namespace {

struct TestSet {
  const char* name;
  std::size_t images;
  const char* one_image = "";
};

constexpr TestSet bsds_splits[] = {
    {"BSDS500 test", 200, "2018"}, {"BSDS500 train", 200, "100075"}, {"BSDS500 val", 100, "3096"}};
constexpr TestSet nyud_test{"NYUDv2 test", 654};

/// BSDS numbers its images, and has at least four annotators for each.
bool is_from_bsds(const ImageScores& image) {
  return image.annotators >= 4 && !image.name.empty() &&
         image.name.find_first_not_of("0123456789") == std::string::npos;
}

/// `Conditions` holds what is known of how a result was scored.
class Conditions {
 public:
  Conditions(const Result& result, Protocol protocol) : images_(result.scores.images.size()) {
    if (result.is_published) {
      const TestSet& set = protocol == Protocol::bsds ? bsds_splits[0] : nyud_test;
      if (images_ == 0) images_ = set.images;
      data_set_ = images_ == set.images ? set.name : "unnamed data";
      is_bsds_ = protocol == Protocol::bsds;
      take_settings({.max_distance = usual_distance(protocol)});
      return;
    }
    take_images(result);
    ScoreOptions options = result.scores.options;
    // Label maps take the place of the thresholds, so their number is the method's own choice.
    const std::vector<CurvePoint>& curve = result.scores.curve;
    if (!curve.empty() && curve.front().threshold >= 1)
      options.thresholds = ScoreOptions().thresholds;
    take_settings(options);
    if (result.scores.is_crisp) settings_ += ", crisp";
    if (const Index left_out = result.scores.images_left_out; left_out > 0) {
      subset_ = fmt::format("{} of {}", images_, images_ + left_out);
      settings_.insert(0, fmt::format(" of {}", images_ + left_out));
    }
    if (images_ == nyud_test.images && options.max_distance == usual_distance(Protocol::nyud))
      data_set_ = nyud_test.name;
  }

  bool agrees_with(const Conditions& other) const {
    if (images_ != other.images_ || settings_ != other.settings_) return false;
    if (names_.empty() || other.names_.empty()) return data_set_ == other.data_set_;
    return names_ == other.names_ && (true_pixels_.empty() || other.true_pixels_.empty() ||
                                      true_pixels_ == other.true_pixels_);
  }

  std::string label() const {
    return fmt::format("{}{}{} image{}{}", data_set_, data_set_.empty() ? "" : ", ", images_,
                       images_ == 1 ? "" : "s", settings_);
  }

  /// Returns a benchmark without results. `use` counts those that have had the same label.
  Benchmark benchmark(int use) const {
    return {label() + (use > 1 ? fmt::format(", ground truth {}", use) : ""),
            {},
            is_bsds_ && has_bsds_distance_,
            tolerance_,
            subset_};
  }

 private:
  void take_images(const Result& result) {
    const std::vector<ImageScores>& images = result.scores.images;
    for (const ImageScores& image : images) {
      // Names are compared as per_image.csv holds them.
      if (!image.name.empty()) names_.emplace_back(detail::csv_field(image.name), image.annotators);
      if (!image.counts.empty()) true_pixels_.push_back(image.counts.front().truth);
    }
    std::ranges::sort(names_);
    is_bsds_ = !images.empty() && std::ranges::all_of(images, is_from_bsds);
    data_set_ = is_bsds_ ? "BSDS500" : result.data_set;
    for (const TestSet& split : bsds_splits) {
      if (is_bsds_ && images_ == split.images &&
          std::ranges::count(images, split.one_image, &ImageScores::name) > 0)
        data_set_ = split.name;
    }
  }

  /// Suppression and inversion are left out, since they are steps of the method.
  void take_settings(const ScoreOptions& options) {
    const ScoreOptions usual;
    has_bsds_distance_ =
        options.max_distance == usual.max_distance && !options.max_distance_in_pixels;
    tolerance_ = tolerance_of(options);
    if (!has_bsds_distance_) settings_ += ", distance " + tolerance_;
    if (options.thresholds != usual.thresholds)
      settings_ += fmt::format(", {} thresholds", options.thresholds);
    if (!options.thin) settings_ += ", not thinned";
  }

  std::string data_set_, settings_, tolerance_, subset_;
  std::size_t images_;
  std::vector<std::pair<std::string, Index>> names_;  ///< Each name comes with its annotators.
  std::vector<Index> true_pixels_;
  bool is_bsds_ = false, has_bsds_distance_ = false;
};

}  // namespace

std::vector<Benchmark> benchmarks_of(const std::vector<Result>& results, Protocol protocol) {
  detail::require(!results.empty(), "results", "there are none");
  std::vector<Benchmark> benchmarks;
  std::vector<std::vector<Conditions>> members;
  std::map<std::string, int> uses_of_label;
  for (const Result& result : results) {
    const Conditions own(result, protocol);
    const auto differs = [&](const Conditions& other) { return !own.agrees_with(other); };
    std::size_t place = 0;
    while (place < members.size() && std::ranges::any_of(members[place], differs)) ++place;
    if (place == members.size()) {
      benchmarks.push_back(own.benchmark(++uses_of_label[own.label()]));
      members.emplace_back();
    }
    benchmarks[place].results.push_back(&result);
    members[place].push_back(own);
  }
  return benchmarks;
}

void warn_of_several(const std::vector<Benchmark>& benchmarks, std::vector<std::string>& warnings) {
  if (benchmarks.size() == 1) return;
  std::vector<std::string> examples;
  examples.reserve(benchmarks.size());
  for (const Benchmark& benchmark : benchmarks) {
    const std::size_t others = benchmark.results.size() - 1;
    examples.push_back(fmt::format("{}{} ({})", benchmark.results.front()->name,
                                   others > 0 ? fmt::format(" and {} more", others) : "",
                                   benchmark.label));
  }
  warnings.push_back(fmt::format(
      "results on different images or by different protocols or settings cannot be compared, and "
      "are shown apart: {}",
      fmt::join(examples, "; ")));
}

}  // namespace damascene::bsds
