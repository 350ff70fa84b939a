// Ground truth, which may be boundary maps or label images, is turned into thin lines to train on.
#pragma once
#include "training/training_images.hpp"

namespace damascene::detail {

/// Tells lines from filled areas, over all readable pictures of the set.
/// Throws if the pictures could be either.
TruthKind find_truth_kind(const TrainingImages& set);

/// Lines may be thick, and dark on white. Each gray value or colour of a label image is a label.
/// If `unknown` has the pictures' size, lines are erased and values ignored where it is not 0.
bsds::GroundTruth read_truth(const std::vector<TruthReader>& readers, TruthKind kind,
                             View<const std::uint8_t, 2> unknown = {});

/// Reads a `.mat` file in BSDS's format, and any other as a picture. It needs the `io` library.
TruthReader truth_in_file(const std::filesystem::path& file, std::optional<Index> page = {});

}  // namespace damascene::detail
