// Training fits a learned model to images with ground truth, from arrays or from files.
#pragma once
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <damascene/bsds.hpp>
#include <damascene/context.hpp>
#include <damascene/model.hpp>

namespace damascene {

namespace detail {
struct TrainingImages;
class Training;
inline constexpr Index default_training_steps = 32'000;
inline constexpr Index default_fine_tuning_steps = 200;
}  // namespace detail

/// The views of a `LabelledImage` lie in host memory, and all have the same height and width.
struct LabelledImage {
  /// The image is gray, RGB, or has any other number of bands. None of them is alpha. If all images
  /// have the same range, the model keeps it.
  Image image;
  std::vector<TruthView> ground_truth;  ///< Each annotator has one picture.
  View<const std::uint8_t, 2> mask;     ///< Nothing is learned where this is 0.
};

struct TrainingFolders {
  std::filesystem::path images;  ///< This may also be one image.
  /// The files in this folder are named like the images, and may lie beside them. It may also be
  /// one image's file, or one vector file for all. A stack with a stack of ground truth gives an
  /// image for each page.
  std::filesystem::path ground_truth;
  /// This path is empty, or names one mask for all images or a folder of masks named like them.
  std::filesystem::path masks;
  /// These stored values stand for black and white, as in `ValueRange`, and the model keeps them.
  /// By default the range is that of the model that is fine-tuned, or else the built-in models'
  /// rule.
  std::optional<std::array<double, 2>> range;
  std::optional<Index> max_pixels;  ///< This limit replaces `default_max_pixels`.
  // These mean what they do in `ValueRange` and `RasterOptions`.
  bool range_in_percent = false;
  std::vector<int> bands;
  bool all_bands = false;
  std::optional<Index> page;
};

/// A `TrainingSet` says where the images to train on are. Copies share them.
class TrainingSet {
 public:
  /// Keeps the views, whose memory must outlive all training on this set.
  /// If `truth` is not given, it is inferred from the pictures.
  /// @throws InvalidArgument if the ground truth could be either kind.
  explicit TrainingSet(const std::vector<LabelledImage>& images,
                       std::optional<TruthKind> truth = {}, const IgnoredLabels& ignore = {});
  /// Pairs the files by name, and reads them again whenever they are needed.
  /// @throws FileError if an image is missing, or the ground truth could be either kind.
  static TrainingSet from_folders(const TrainingFolders& folders,
                                  std::optional<TruthKind> truth = {},
                                  const IgnoredLabels& ignore = {});

  Index size() const;
  TruthKind truth() const;
  /// Says in words how the ground truth is read, such as "filled masks".
  const std::string& truth_read_as() const;
  /// Returns the files that the set reads, which a model should not be saved over.
  const std::vector<std::filesystem::path>& files() const;

 private:
  friend class Trainer;
  explicit TrainingSet(std::shared_ptr<const detail::TrainingImages> images)
      : images_(std::move(images)) {}

  std::shared_ptr<const detail::TrainingImages> images_;
};

struct TrainingProgress {
  /// The activity is "reading", "local network", "global network", "network" when
  /// fine-tuning, "calibrating" or "scoring".
  const char* activity = "";
  Index done = 0;
  Index total = 0;
  std::optional<double> loss;  ///< The mean loss is reported ten times for each network.
};

struct TrainingOptions {
  /// By default there are 32,000 steps of gradient descent, of which each of the two networks gets
  /// half, or 200 for fine-tuning.
  std::optional<Index> steps;
  std::uint64_t seed = 1;
  /// This fraction of the images, from 0 to 0.9, is held out to calibrate and score the model.
  double hold_out = 0.1;
  /// Otherwise red, green and blue are swapped at random. By default only fine-tuning keeps them.
  std::optional<bool> keep_colours;
  /// One thread at a time calls this function, which may stop the work by throwing.
  std::function<void(const TrainingProgress&)> progress;
  /// This model is fine-tuned, in place of training one like `learned` from the start. It must be
  /// `objects`, `details` or another model of format 3. Images that are neither gray nor RGB
  /// need one, and get `objects` by default. The weights of their further bands start at zero.
  std::optional<Model> from;
};

/// `HeldOutScores` has the boundary scores of three of a model's maps. Against label images, `ucm`
/// also has region scores, for which each connected part of a label is a region.
struct HeldOutScores {
  bsds::Scores thin;
  bsds::Scores ucm;
  bsds::Scores local;
};

/// The same set, options and back end give the same model on every run.
class Trainer {
 public:
  /// Reads every image, so that a bad one is found before training starts.
  /// @throws FileError or, for arrays, InvalidArgument that names every unusable input.
  explicit Trainer(const TrainingSet& set, const TrainingOptions& options = {},
                   const ContextOptions& context = {});

  Index held_out_count() const;
  /// With fewer than five held-out images, a difference between two models' scores may be chance.
  bool gain_is_uncertain() const { return held_out_count() < 5; }
  /// Returns warnings that the data may not be what was meant. Show them to the user.
  const std::vector<std::string>& warnings() const;

  /// Fits a model, for `Detector` or `save_model`. Its calibration and its threshold come from the
  /// held-out images or, where there are none, from some of the others. Once `should_stop`
  /// returns true, the model is finished quickly as far as it has got.
  Model train(const std::function<bool()>& should_stop = {}) const;
  /// Scores any model on the held-out images.
  /// @throws InvalidArgument if there are none.
  HeldOutScores score(const Model& model) const;

 private:
  std::shared_ptr<const detail::Training> training_;
};

}  // namespace damascene
