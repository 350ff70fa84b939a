#include "damascene/training/training.hpp"

#include <mutex>

#include <fmt/format.h>

#include "bsds/score.hpp"
#include "core/parallel.hpp"
#include "damascene/plan.hpp"
#include "damascene/training/calibration.hpp"
#include "damascene/training/view_ops.hpp"
#include "io/files.hpp"

namespace damascene::training {

using namespace detail;

namespace {

/// Evenly spread in the order of the names, so that every seed is scored on the same images.
bool is_among(Index index, Index chosen, Index all) {
  return index * chosen % all < chosen;
}

struct Reading {
  Example example;
  std::string warning;
  std::string problem;
};

Reading read_example(const bsds::ImageFiles& files, const TrainingSet& set) try {
  const auto [photo, truth] = set.read(files);
  return {make_example(photo, truth),
          photo.warning.empty() ? "" : files.input.string() + ": " + photo.warning};
} catch (const FileError& error) {
  return {.problem = error.what()};
}

std::vector<Reading> read_examples(const std::vector<const bsds::ImageFiles*>& files,
                                   const TrainingSet& set, int threads,
                                   const OnProgress& on_progress) {
  const Index all = std::ssize(files);
  std::vector<Reading> readings(all);
  std::mutex mutex;
  Index done = 0;
  parallel_for(threads > 0 ? threads : available_cores(), all, [&](Index index) {
    readings[index] = read_example(*files[index], set);
    const std::lock_guard lock(mutex);
    on_progress({"reading", ++done, all});
  });
  return readings;
}

bool has_boundary(const Example& example) {
  const View<const std::uint8_t, 2> target = example[Target::plane];
  return std::any_of(target.data(), target.data() + target.size(),
                     [](std::uint8_t byte) { return byte > 0 && byte != Target::unknown; });
}

/// The steps take small views, but calibrating and scoring take whole images.
std::string memory_problem(Context& context, const DetectorOptions& options,
                           const std::filesystem::path& image, const Shape<2>& size) try {
  Hierarchy hierarchy;
  const Plan plan(context, options, Canvas(context, size, {}, 1), {.hierarchy = &hierarchy},
                  Input::image, "cut the image into parts");
  return "";
} catch (const OutOfMemory& error) {
  return fmt::format("{}: {}", image.string(), error.what());
}

}  // namespace

Training::Training(TrainingSet set, Recipe recipe, const ContextOptions& context,
                   OnProgress on_progress)
    : set_(std::move(set)),
      recipe_(std::move(recipe)),
      context_(context),
      on_progress_(std::move(on_progress)) {
  const Index all = std::ssize(set_.files.images);
  const Index wished = std::llround(recipe_.held_out_share * static_cast<double>(all));
  const Index held = recipe_.held_out_share > 0 ? smaller(larger(wished, 1), all - 1) : 0;
  std::vector<const bsds::ImageFiles*> files;
  std::vector<Index> candidates;  // For calibrating.
  for (const auto& image : set_.files.images) {
    const bool is_held = is_among(std::ssize(files), held, all);
    if (is_held) held_out_.images.insert(image);
    if (is_held || held == 0) candidates.push_back(std::ssize(files));
    files.push_back(&image.second);
  }
  std::vector<Reading> readings = read_examples(files, set_, context.threads, on_progress_);

  Context planning(context_);
  const DetectorOptions untrained{untrained_model(recipe_)};
  for (const Index index : candidates) {
    Reading& reading = readings[index];
    if (!reading.problem.empty()) continue;
    reading.problem =
        memory_problem(planning, untrained, files[index]->input, reading.example[0].shape());
  }
  std::vector<std::string> problems;
  for (const Reading& reading : readings) {
    if (!reading.problem.empty()) problems.push_back(reading.problem);
    if (!reading.warning.empty()) set_.files.warnings.push_back(reading.warning);
  }
  bsds::throw_problems(problems);

  constexpr Index enough_to_calibrate = 40;
  const Index count = std::ssize(candidates);
  bool can_calibrate = false;
  for (Index i = 0; i < count; ++i) {
    if (!is_among(i, smaller(count, enough_to_calibrate), count)) continue;
    calibrating_.push_back(*files[candidates[i]]);
    can_calibrate |= has_boundary(readings[candidates[i]].example);
  }
  for (Index index = 0; index < all; ++index) {
    if (!is_among(index, held, all)) examples_.push_back(std::move(readings[index].example));
  }
  if (std::ranges::none_of(examples_, has_boundary)) {
    throw_file_error(files.front()->ground_truth.front().parent_path(),
                     "the ground truth of the images to train on has no boundary");
  }
  if (!can_calibrate) {
    throw_file_error(calibrating_.front().ground_truth.front(),
                     "neither this nor any other image that calibrates the model has a boundary; "
                     "hold out another share");
  }
}

Training::Contours Training::detect(Detector& detector, const Photo& photo) {
  const Shape<2> size{photo.pixels.shape(0), photo.pixels.shape(1)};
  Contours maps{Array<float, 2>(size), Array<float, 2>(size), Array<float, 2>(size)};
  Hierarchy hierarchy;
  detector.detect(photo.pixels, {.thin = maps.thin, .local = maps.local, .hierarchy = &hierarchy},
                  photo.mask);
  draw_ucm(hierarchy, maps.ucm);
  return maps;
}

void Training::calibrate(Model& model) const {
  Networks networks = *model.networks;
  Index done = 0;
  // The regions are made from calibrated probabilities, so they need a pass of their own.
  for (const bool for_regions : {false, true}) {
    Detector detector({.model = model}, Context(context_));
    CalibrationFit local, last;
    for (const bsds::ImageFiles& files : calibrating_) {
      const auto [photo, truth] = set_.read(files);
      const Contours maps = detect(detector, photo);
      last.add(for_regions ? maps.ucm : maps.thin, truth);
      if (!for_regions) local.add(maps.local, truth);
      on_progress_({"calibrating", ++done, 2 * std::ssize(calibrating_)});
    }
    (for_regions ? networks.region_calibration : networks.global_calibration) = last.result();
    if (!for_regions) networks.local_calibration = local.result();
    model.networks = std::make_shared<Networks>(networks);
  }
}

Model Training::train() const {
  Model model;
  {
    Context context(context_);
    model = fit_networks(context, examples_, recipe_, on_progress_);
  }
  calibrate(model);
  return model;
}

MapScores Training::score(const Model& model) const {
  Detector detector({.model = model}, Context(context_));
  std::map<std::filesystem::path, Contours> maps;
  for (const auto& [name, files] : held_out_.images) {
    maps[files.input] = detect(detector, set_.read_photo(files));
    on_progress_({"scoring", std::ssize(maps), std::ssize(held_out_.images)});
  }
  // BSDS's tolerance, in pixels: a share of the diagonal would be under one pixel for small tiles.
  const double distance = bsds::ScoreOptions{}.max_distance * std::hypot(321, 481);
  const bsds::ScoreOptions options{
      .max_distance = distance, .max_distance_in_pixels = true, .threads = context_.threads};
  const auto score_of = [&](Array<float, 2> Contours::*member) {
    return bsds::score_data_set(
        held_out_, [&](const auto& image) { return bsds::prediction_of(maps.at(image).*member); },
        options, {}, [&](const auto& files) { return set_.read(files).truth; });
  };
  return {score_of(&Contours::local), score_of(&Contours::thin), score_of(&Contours::ucm)};
}

}  // namespace damascene::training
