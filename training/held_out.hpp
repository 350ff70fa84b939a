// These functions judge a model on images that it was not trained on.
#pragma once
#include <damascene/detector.hpp>

#include "training/training_images.hpp"

namespace damascene::detail {

struct ScoredMaps {
  Array<float, 2> local, thin;
  Array<float, 2> ucm;  ///< With 2H+1 rows and 2W+1 columns, it also gets region scores.
};

/// The images have their range already, and a model learns and is judged at their full size.
DetectorOptions as_in_training(Model model);

/// A model of gray or RGB images, such as the one to compare with, sees only the colours.
ScoredMaps scored_maps(Detector& detector, const Model& model, const TrainingPhoto& photo,
                       bool has_double_ucm);

/// Scores each image's maps against its ground truth. Those in `local` may be left out.
HeldOutScores score_maps(const std::map<const TrainingImage*, ScoredMaps>& maps,
                         const TruthReading& reading, const InputRules& rules, int threads,
                         bool scores_local);

/// Returns the threshold of the UCM's best panoptic quality or, without regions, of its ODS. Scores
/// that weigh regions by their area would let small ones be split or merged at little cost.
double best_cut(const bsds::Scores& ucm);

}  // namespace damascene::detail
