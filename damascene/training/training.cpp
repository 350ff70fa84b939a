#include "damascene/training/training.hpp"

#include <mutex>

#include <fmt/format.h>

#include "bsds/score.hpp"
#include "core/parallel.hpp"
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

Reading read_image_files(const bsds::ImageFiles& files, const TrainingSet& set) try {
  const Photo photo = read_photo(files.input, set.photo);
  const bsds::GroundTruth truth = read_truth(files.ground_truth, set.truth);
  const Shape<2> size = truth.front().boundaries.shape();
  if (photo.pixels.shape(0) != size[0] || photo.pixels.shape(1) != size[1]) {
    throw_file_error(
        files.input,
        fmt::format("the image is {}x{}, but {} is {}x{}", photo.pixels.shape(1),
                    photo.pixels.shape(0), files.ground_truth.front().string(), size[1], size[0]));
  }
  return {make_example(photo, truth),
          photo.warning.empty() ? "" : files.input.string() + ": " + photo.warning};
} catch (const FileError& error) {
  return {.problem = error.what()};
}

bool has_boundary(const Example& example) {
  const View<const std::uint8_t, 2> target = example[Target::plane];
  return std::any_of(target.data(), target.data() + target.size(),
                     [](std::uint8_t byte) { return byte > 0 && byte != Target::unknown; });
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
  for (const auto& image : set_.files.images) {
    if (is_among(std::ssize(files), held, all)) held_out_.images.insert(image);
    files.push_back(&image.second);
  }
  std::vector<Reading> readings(all);
  std::mutex mutex;
  Index done = 0;
  parallel_for(context.threads > 0 ? context.threads : available_cores(), all, [&](Index index) {
    readings[index] = read_image_files(*files[index], set_);
    const std::lock_guard lock(mutex);
    on_progress_({"reading", ++done, all});
  });
  std::vector<std::string> problems;
  for (Index index = 0; index < all; ++index) {
    Reading& reading = readings[index];
    if (!reading.problem.empty()) problems.push_back(reading.problem);
    if (!reading.warning.empty()) set_.files.warnings.push_back(reading.warning);
    if (!is_among(index, held, all)) examples_.push_back(std::move(reading.example));
  }
  bsds::throw_problems(problems);
  if (std::ranges::none_of(examples_, has_boundary)) {
    throw_file_error(set_.files.images.begin()->second.ground_truth.front().parent_path(),
                     "the ground truth of the images to train on has no boundary");
  }
}

Training::Contours Training::detect(Detector& detector, const std::filesystem::path& image) const {
  const Photo photo = read_photo(image, set_.photo);
  const Shape<2> size{photo.pixels.shape(0), photo.pixels.shape(1)};
  Contours maps{Array<float, 2>(size), Array<float, 2>(size), Array<float, 2>(size)};
  Hierarchy hierarchy;
  detector.detect(photo.pixels, {.thin = maps.thin, .local = maps.local, .hierarchy = &hierarchy},
                  photo.mask);
  draw_ucm(hierarchy, maps.ucm);
  return maps;
}

void Training::calibrate(Model& model) const {
  constexpr Index enough_images = 40;
  const auto& images = (held_out_.images.empty() ? set_.files : held_out_).images;
  const Index count = smaller(std::ssize(images), enough_images);
  Networks networks = *model.networks;
  Index done = 0;
  // The regions are made from calibrated probabilities, so they need a pass of their own.
  for (const bool for_regions : {false, true}) {
    Detector detector({.model = model}, Context(context_));
    CalibrationFit local, last;
    Index index = 0;
    for (const auto& [name, files] : images) {
      if (!is_among(index++, count, std::ssize(images))) continue;
      const Contours maps = detect(detector, files.input);
      const bsds::GroundTruth truth = read_truth(files.ground_truth, set_.truth);
      last.add(for_regions ? maps.ucm : maps.thin, truth);
      if (!for_regions) local.add(maps.local, truth);
      on_progress_({"calibrating", ++done, 2 * count});
    }
    (for_regions ? networks.region_calibration : networks.global_calibration) = last.result();
    if (!for_regions) networks.local_calibration = local.result();
    model.networks = std::make_shared<Networks>(networks);
  }
}

Model Training::train() const {
  Context context(context_);
  Model model = fit_networks(context, examples_, recipe_, on_progress_);
  calibrate(model);
  return model;
}

MapScores Training::score(const Model& model) const {
  Detector detector({.model = model}, Context(context_));
  std::map<std::filesystem::path, Contours> maps;
  for (const auto& [name, files] : held_out_.images) {
    maps[files.input] = detect(detector, files.input);
    on_progress_({"scoring", std::ssize(maps), std::ssize(held_out_.images)});
  }
  // BSDS's tolerance, in pixels: a share of the diagonal would be under one pixel for small tiles.
  const bsds::ScoreOptions options{.max_distance = 0.0075 * std::hypot(321, 481),
                                   .max_distance_in_pixels = true,
                                   .threads = context_.threads};
  const auto score_of = [&](Array<float, 2> Contours::*member) {
    return bsds::score_data_set(
        held_out_, [&](const auto& image) { return bsds::prediction_of(maps.at(image).*member); },
        options, {}, [&](const auto& files) { return read_truth(files, set_.truth); });
  };
  return {score_of(&Contours::local), score_of(&Contours::thin), score_of(&Contours::ucm)};
}

}  // namespace damascene::training
