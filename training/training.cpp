#include "training/training.hpp"

#include <mutex>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "bsds/names.hpp"
#include "calibration_fit.hpp"
#include "core/bands.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "detector/driver.hpp"
#include "detector/models.hpp"
#include "detector/pixel_network.hpp"
#include "fitting.hpp"
#include "held_out.hpp"
#include "sample_ops.hpp"

namespace damascene::detail {
namespace {

constexpr const char* training_stage = "training";
/// A training that is stopped calibrates its model on so many images.
constexpr Index images_in_a_hurry = 2;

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
      const auto [photo, truth] = image.read(set.reading, rules);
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

}  // namespace

Training::Training(std::shared_ptr<const TrainingImages> set, Recipe recipe,
                   const ContextOptions& context)
    : set_(std::move(set)),
      recipe_(std::move(recipe)),
      context_(context),
      warnings_(set_->warnings) {
  const double fraction = recipe_.options.hold_out;
  require_range(training_stage, "steps", static_cast<double>(recipe_.steps()), 2, INT32_MAX);
  require_range(training_stage, "hold_out", fraction, 0, 0.9);
  std::optional<Model>& from = recipe_.options.from;
  check_can_be_fine_tuned(from);
  rules_ = {.stretches = true, .range = set_->range || !from ? set_->range : from->input.range};
  Context planning(context_);
  // Each phase of training opens a context of its own, and all must be on one device.
  context_.backend = planning.backend();
  context_.device = planning.device();

  const std::vector<TrainingImage>& images = set_->images;
  const Index all = std::ssize(images);
  const Index wished = std::llround(fraction * static_cast<double>(all));
  const Index held = fraction > 0 ? min(max(wished, 1), all - 1) : 0;
  std::vector<Reading> readings = read_examples(*set_, recipe_, rules_, context.threads);
  bands_ = common_bands(*set_, readings);
  if (!from && !bands_.empty() && std::ssize(bands_) != colour_bands(std::ssize(bands_)))
    from = load_model(default_model());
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
    if (!is_among(i, min(count, enough_to_calibrate), count)) continue;
    // One with a boundary comes first, as it may be among the only ones that are used.
    const bool is_first = !can_calibrate && has_boundary(readings[candidates[i]].example);
    calibrating_.insert(is_first ? calibrating_.begin() : calibrating_.end(),
                        &images[candidates[i]]);
    can_calibrate |= is_first;
  }
  for (Index index = 0; index < all; ++index) {
    if (!is_among(index, held, all)) examples_.push_back(std::move(readings[index].example));
  }
  if (std::ranges::none_of(examples_, has_boundary))
    set_->truth_origin.fail("the ground truth of the images to train on has no boundary");
  if (!can_calibrate) {
    calibrating_.front()->truth.front().origin.fail(
        "neither this nor any other image that calibrates the model has a boundary; hold out "
        "another fraction");
  }
}

std::array<Calibration, 3> Training::calibrations_of(const Model& model, Stop& stop) const {
  Detector detector(as_in_training(model), Context(context_));
  CalibrationFit local, thin, ucm;
  Index done = 0;
  for (const TrainingImage* image : calibrating_) {
    if (done >= images_in_a_hurry && stop.is_due()) break;
    const auto [photo, truth] = image->read(set_->reading, rules_);
    const ScoredMaps maps = scored_maps(detector, model, photo, false);
    local.add(maps.local, truth);
    thin.add(maps.thin, truth);
    ucm.add(maps.ucm, truth);
    recipe_.report({"calibrating", ++done, std::ssize(calibrating_)});
  }
  return {local.result(), thin.result(), ucm.result()};
}

Model Training::calibrated(Model model, CueNetworks networks, Stop& stop) const {
  const auto [local, thin, ucm] = calibrations_of(model, stop);
  networks.local_calibration = local;
  networks.global_calibration = thin;
  model.method = std::make_shared<CueNetworks>(networks);
  // The regions are made from calibrated probabilities, so they need a pass of their own.
  networks.region_calibration = calibrations_of(model, stop).back();
  model.method = std::make_shared<CueNetworks>(std::move(networks));
  model.threshold = best_cut(score(model, calibrating_, false, stop).ucm);
  return model;
}

Model Training::calibrated(Model model, PixelNetwork network, Stop& stop) const {
  const auto [local, thin, ucm] = calibrations_of(model, stop);
  network.calibration = thin;
  model.method = std::make_shared<PixelNetwork>(network);
  const HeldOutScores scores = score(model, calibrating_, false, stop);
  network.thin_threshold = scores.thin.ods.threshold;
  model.method = std::make_shared<PixelNetwork>(std::move(network));
  model.threshold = best_cut(scores.ucm);
  return model;
}

std::string Training::record(const Context& context, const Stop& stop) const {
  nlohmann::ordered_json json{
      {"damascene", DAMASCENE_VERSION},
      {"device", context.device_name()},
      {"truth", name_of(set_->reading.kind.value_or(TruthKind::boundaries))},
      {"truth_read_as", set_->reading.description},
      {"steps", stop.steps_taken},
      {"seed", recipe_.options.seed},
      {"keep_colours", recipe_.keeps_colours()},
      {"images", examples_.size()},
      {"held_out_images", held_out_.size()}};
  if (stop.steps_taken < recipe_.steps()) json["planned_steps"] = recipe_.steps();
  if (!set_->reading.ignore.values.empty()) json["ignore"] = set_->reading.ignore.values;
  if (const std::optional<Model>& from = recipe_.options.from) {
    const auto earlier = nlohmann::ordered_json::parse(training_record(*from));
    if (earlier.contains("terms")) json["terms"] = earlier.at("terms");
  }
  return json.dump();
}

Model Training::train(const std::function<bool()>& should_stop) const {
  Stop stop{should_stop};
  Model model;
  std::string training_record;
  {
    Context context(context_);
    const std::optional<Model>& from = recipe_.options.from;
    model = from ? fine_tune(context, examples_, *from, recipe_, stop)
                 : fit_networks(context, examples_, recipe_, stop);
    model.bands = bands_;
    model.input = rules_;
    training_record = record(context, stop);
  }
  const auto finish = [&](auto networks) {
    networks.training_record = training_record;
    return calibrated(model, std::move(networks), stop);
  };
  return recipe_.options.from ? finish(*model.as<PixelNetwork>())
                              : finish(*model.as<CueNetworks>());
}

HeldOutScores Training::score(const Model& model) const {
  require(!held_out_.empty(), training_stage, "no image is held out");
  Stop never;
  return score(model, held_out_, true, never);
}

HeldOutScores Training::score(const Model& model, const Images& images, bool scores_local,
                              Stop& stop) const {
  Detector detector(as_in_training(model), Context(context_));
  std::map<const TrainingImage*, ScoredMaps> maps;
  for (const TrainingImage* image : images) {
    if (std::ssize(maps) >= images_in_a_hurry && stop.is_due()) break;
    maps[image] =
        scored_maps(detector, model, image->read_photo(rules_), has_labels(set_->reading.kind));
    recipe_.report({"scoring", std::ssize(maps), std::ssize(images)});
  }
  return score_maps(maps, set_->reading, rules_, context_.threads, scores_local);
}

}  // namespace damascene::detail
