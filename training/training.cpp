#include "training/training.hpp"

#include <mutex>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "bsds/names.hpp"
#include "bsds/score.hpp"
#include "calibration_fit.hpp"
#include "core/bands.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "detector/driver.hpp"
#include "detector/models.hpp"
#include "fitting.hpp"
#include "sample_ops.hpp"

namespace damascene::detail {
namespace {

constexpr const char* training_stage = "training";

/// Returns whether `index` is among `chosen` indices that are spread evenly over `all`. No seed is
/// involved, so every seed is scored on the same images.
bool is_among(Index index, Index chosen, Index all) {
  return index * chosen % all < chosen;
}

struct Reading {
  Example example;
  std::vector<std::string> warnings;
  std::vector<int> bands;
  Problems problems;
};

std::vector<Reading> read_examples(const TrainingImages& set, const Recipe& recipe,
                                   const InputRules& rules, int threads) {
  const Index all = std::ssize(set.images);
  std::vector<Reading> readings(all);
  std::mutex mutex;
  Index done = 0;
  parallel_for(threads_or_cores(threads), all, [&](Index index) {
    const TrainingImage& image = set.images[index];
    Reading& reading = readings[index];
    reading.problems.record([&] {
      const auto [photo, truth] = image.read(set.truth, rules);
      reading.example = make_example(photo, truth);
      reading.bands = photo.bands;
      for (const std::string& warning : photo.warnings)
        reading.warnings.push_back(image.origin.name + ": " + warning);
    });
    const std::lock_guard lock(mutex);
    recipe.report({"reading", ++done, all});
  });
  return readings;
}

/// Returns the bands that the images were read with, which must be the same for all.
std::vector<int> common_bands(const TrainingImages& set, std::vector<Reading>& readings) {
  const auto first = std::ranges::find_if(
      readings, [](const Reading& reading) { return reading.problems.empty(); });
  if (first == readings.end()) return {};
  const auto text_of = [](const std::vector<int>& bands) {
    return bands.empty() ? "gray or RGB" : fmt::format("of the bands {}", fmt::join(bands, ","));
  };
  for (std::size_t index = 0; index < readings.size(); ++index) {
    Reading& reading = readings[index];
    if (!reading.problems.empty() || reading.bands == first->bands) continue;
    const Origin& origin = set.images[index].origin;
    reading.problems.add(
        fmt::format("{}: the image is {}, but {} is {}", origin.name, text_of(reading.bands),
                    set.images[first - readings.begin()].origin.name, text_of(first->bands)),
        origin.is_file);
  }
  return first->bands;
}

bool has_boundary(const Example& example) {
  const View<const std::uint8_t, 2> target = example[Target::plane];
  return std::any_of(target.data(), target.data() + target.size(),
                     [](std::uint8_t byte) { return byte > 0 && byte != Target::unknown; });
}

/// Checks that a whole image fits in memory. Gradient steps take small samples,
/// but calibrating and scoring take whole images.
void check_memory(Driver& driver, const Origin& origin, Reading& reading) {
  if (!reading.problems.empty()) return;
  Hierarchy hierarchy;
  float map = 0;
  const View<float, 2> wanted(&map, reading.example[0].shape(), {0, 0});
  try {
    driver.require_memory(wanted.shape(),
                          {{.thin = wanted, .local = wanted, .hierarchy = &hierarchy}},
                          "cut the image into parts");
  } catch (const OutOfMemory& error) {
    reading.problems.add(fmt::format("{}: {}", origin.name, error.what()), origin.is_file);
  }
}

struct ScoredMaps {
  Array<float, 2> local, thin, ucm;
};

/// The images have their range already, and a model learns and is judged at their full size.
DetectorOptions as_in_training(Model model) {
  model.input = {};
  return {model};
}

/// A model of gray or RGB images, such as the one to compare with, sees only the colours.
ScoredMaps detect(Detector& detector, const Model& model, const TrainingPhoto& photo) {
  const Shape<2> size{photo.pixels.shape(0), photo.pixels.shape(1)};
  ScoredMaps maps{Array<float, 2>(size), Array<float, 2>(size), Array<float, 2>(size)};
  Hierarchy hierarchy;
  detector.detect(
      input_bands(model) == 3 ? colours_of(photo.pixels) : View<const float, 3>(photo.pixels),
      {.thin = maps.thin, .local = maps.local, .hierarchy = &hierarchy}, photo.mask);
  draw_ucm(hierarchy, maps.ucm);
  return maps;
}

}  // namespace

Training::Training(std::shared_ptr<const TrainingImages> set, Recipe recipe,
                   const ContextOptions& context)
    : set_(std::move(set)),
      recipe_(std::move(recipe)),
      context_(context),
      warnings_(set_->warnings) {
  const double share = recipe_.options.hold_out;
  require_range(training_stage, "steps", static_cast<double>(recipe_.steps()), 2, INT32_MAX);
  require_range(training_stage, "hold_out", share, 0, 0.9);
  std::optional<Model>& from = recipe_.options.from;
  check_can_be_fine_tuned(from);
  rules_ = {.stretches = true, .range = set_->range || !from ? set_->range : from->input.range};
  Context planning(context_);
  // Each phase of training opens a context of its own, and all must be on one device.
  context_.backend = planning.backend();
  context_.device = planning.device();

  const std::vector<TrainingImage>& images = set_->images;
  const Index all = std::ssize(images);
  const Index wished = std::llround(share * static_cast<double>(all));
  const Index held = share > 0 ? smaller(larger(wished, 1), all - 1) : 0;
  std::vector<Reading> readings = read_examples(*set_, recipe_, rules_, context.threads);
  bands_ = common_bands(*set_, readings);
  if (!from && !bands_.empty() && std::ssize(bands_) != colour_bands(std::ssize(bands_)))
    from = load_model(tunable_model);
  if (from &&
      std::ranges::any_of(readings, [](const Reading& one) { return one.problems.empty(); }))
    from = with_bands(*from, bands_);

  Driver driver(planning, as_in_training(from ? *from : untrained_model(recipe_)));
  std::vector<Index> candidates;  // The images that calibrate are drawn from these.
  Problems problems;
  for (Index index = 0; index < all; ++index) {
    Reading& reading = readings[index];
    if (is_among(index, held, all)) held_out_.push_back(&images[index]);
    if (is_among(index, held, all) || held == 0) {
      candidates.push_back(index);
      check_memory(driver, images[index].origin, reading);
    }
    problems.add(reading.problems);
    warnings_.insert(warnings_.end(), reading.warnings.begin(), reading.warnings.end());
  }
  problems.throw_if_any();

  constexpr Index enough_to_calibrate = 40;
  const Index count = std::ssize(candidates);
  bool can_calibrate = false;
  for (Index i = 0; i < count; ++i) {
    if (!is_among(i, smaller(count, enough_to_calibrate), count)) continue;
    calibrating_.push_back(&images[candidates[i]]);
    can_calibrate |= has_boundary(readings[candidates[i]].example);
  }
  for (Index index = 0; index < all; ++index) {
    if (!is_among(index, held, all)) examples_.push_back(std::move(readings[index].example));
  }
  if (std::ranges::none_of(examples_, has_boundary))
    set_->truth_origin.fail("the ground truth of the images to train on has no boundary");
  if (!can_calibrate) {
    calibrating_.front()->truth.front().origin.fail(
        "neither this nor any other image that calibrates the model has a boundary; hold out "
        "another share");
  }
}

std::array<Calibration, 3> Training::calibrations_of(const Model& model) const {
  Detector detector(as_in_training(model), Context(context_));
  CalibrationFit local, thin, ucm;
  Index done = 0;
  for (const TrainingImage* image : calibrating_) {
    const auto [photo, truth] = image->read(set_->truth, rules_);
    const ScoredMaps maps = detect(detector, model, photo);
    local.add(maps.local, truth);
    thin.add(maps.thin, truth);
    ucm.add(maps.ucm, truth);
    recipe_.report({"calibrating", ++done, std::ssize(calibrating_)});
  }
  return {local.result(), thin.result(), ucm.result()};
}

Model Training::calibrated(Model model, CueNetworks networks) const {
  const auto [local, thin, ucm] = calibrations_of(model);
  networks.local_calibration = local;
  networks.global_calibration = thin;
  model.networks = share_networks(networks);
  // The regions are made from calibrated probabilities, so they need a pass of their own.
  networks.region_calibration = calibrations_of(model).back();
  model.networks = share_networks(std::move(networks));
  model.threshold = score(model, calibrating_, false).ucm.ods.threshold;
  return model;
}

Model Training::calibrated(Model model, PixelNetwork network) const {
  const auto [local, thin, ucm] = calibrations_of(model);
  network.calibration = thin;
  model.networks = share_networks(network);
  const HeldOutScores scores = score(model, calibrating_, false);
  network.thin_threshold = scores.thin.ods.threshold;
  model.networks = share_networks(std::move(network));
  model.threshold = scores.ucm.ods.threshold;
  return model;
}

std::string Training::record(const Context& context) const {
  const TrainingOptions& options = recipe_.options;
  return nlohmann::ordered_json{
      {"damascene", DAMASCENE_VERSION}, {"device", context.device_name()},
      {"truth", name_of(set_->truth)},  {"steps", recipe_.steps()},
      {"seed", options.seed},           {"keep_colours", options.keep_colours},
      {"images", examples_.size()},     {"held_out_images", held_out_.size()}}
      .dump();
}

Model Training::train() const {
  Model model;
  std::string training_record;
  {
    Context context(context_);
    const std::optional<Model>& from = recipe_.options.from;
    model = from ? fine_tune(context, examples_, *from, recipe_)
                 : fit_networks(context, examples_, recipe_);
    model.bands = bands_;
    model.input = rules_;
    training_record = record(context);
  }
  const auto finish = [&](auto networks) {
    networks.training_record = training_record;
    return calibrated(model, std::move(networks));
  };
  return std::visit(finish, model.networks->kind);
}

HeldOutScores Training::score(const Model& model) const {
  require(!held_out_.empty(), training_stage, "no image is held out");
  return score(model, held_out_, true);
}

HeldOutScores Training::score(const Model& model, const Images& images, bool scores_local) const {
  Detector detector(as_in_training(model), Context(context_));
  std::map<const TrainingImage*, ScoredMaps> maps;
  bsds::TruthSources truth;
  for (const TrainingImage* image : images) {
    maps[image] = detect(detector, model, image->read_photo(rules_));
    truth[image->name] = {{image->truth.front().origin},
                          [this, image] { return image->read(set_->truth, rules_).truth; }};
    recipe_.report({"scoring", std::ssize(maps), std::ssize(images)});
  }
  // BSDS's matching tolerance is taken in pixels, since the same share of a small tile's diagonal
  // would be under one pixel.
  const double distance = bsds::ScoreOptions{}.max_distance * std::hypot(321, 481);
  const bsds::ScoreOptions options{
      .max_distance = distance, .max_distance_in_pixels = true, .threads = context_.threads};
  const auto score_of = [&](Array<float, 2> ScoredMaps::*member) {
    bsds::PredictionSources predictions;
    for (const auto& [image, own] : maps)
      predictions[image->name] = bsds::source_of(image->origin, own.*member);
    return bsds::score_sources(predictions, truth, options, {});
  };
  return {score_of(&ScoredMaps::thin), score_of(&ScoredMaps::ucm),
          scores_local ? score_of(&ScoredMaps::local) : bsds::Scores{}};
}

}  // namespace damascene::detail
