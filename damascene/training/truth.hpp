// Ground truth to learn from: boundary maps or label images, as thin lines.
#pragma once
#include "bsds/data_set.hpp"
#include "bsds/inputs.hpp"

namespace damascene::training {

/// What the pictures hold. A `.mat` file says so itself.
enum class TruthKind { boundaries, labels };

/// Tells lines from filled areas, over all pictures of the set.
/// @throws FileError if they could be either.
TruthKind find_truth_kind(const bsds::DataSet& data_set);

/// Lines may be thick, and dark on white. Each gray value or colour of a label image is a label.
/// No line remains where `unknown`, if it has their size, is not 0.
bsds::GroundTruth read_truth(const std::vector<std::filesystem::path>& files, TruthKind kind,
                             View<const std::uint8_t, 2> unknown = {});

}  // namespace damascene::training
