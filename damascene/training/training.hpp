// From a folder of images with ground truth to a calibrated model and its score.
#pragma once
#include <damascene/bsds.hpp>

#include "damascene/training/networks.hpp"
#include "damascene/training/training_set.hpp"

namespace damascene::training {

struct MapScores {
  bsds::Scores local;
  bsds::Scores thin;
  bsds::Scores ucm;
};

/// One training, step by step.
class Training {
 public:
  /// Reads every file, so that none can fail after the steps.
  /// @throws FileError that names all that cannot serve.
  Training(TrainingSet set, Recipe recipe, const ContextOptions& context, OnProgress on_progress);

  std::size_t trained_count() const { return examples_.size(); }
  std::size_t held_out_count() const { return held_out_.images.size(); }
  const std::vector<std::string>& warnings() const { return set_.files.warnings; }

  /// Calibrated on the held-out images, or where there are none on some of the others.
  Model train() const;
  /// On the held-out images, of which there must be some.
  MapScores score(const Model& model) const;

 private:
  struct Contours {
    Array<float, 2> local, thin, ucm;
  };
  static Contours detect(Detector& detector, const detail::Photo& photo);
  void calibrate(Model& model) const;

  TrainingSet set_;
  Recipe recipe_;
  ContextOptions context_;
  OnProgress on_progress_;
  std::vector<Example> examples_;
  bsds::DataSet held_out_;
  std::vector<bsds::ImageFiles> calibrating_;
};

}  // namespace damascene::training
