// Turns ground truth, which may be boundary maps or label images, into thin lines to learn from.
#pragma once
#include "training/training_images.hpp"

namespace damascene::detail {

/// Tells lines from filled areas, over all readable pictures of the set. It fails if they could be
/// either.
TruthKind find_truth_kind(const TrainingImages& set);

/// Lines may be thick, and dark on white. Each gray value or colour of a label image is a label.
/// Where `unknown`, if it has their size, is not 0, no line remains and no value counts.
bsds::GroundTruth read_truth(const std::vector<TruthReader>& readers, TruthKind kind,
                             View<const std::uint8_t, 2> unknown = {});

/// Reads a `.mat` file as BSDS has them, and any other as a picture. It needs `io`.
TruthReader truth_in_file(const std::filesystem::path& file);

}  // namespace damascene::detail
