// Ground truth to learn from: boundary maps or label images, as thin lines.
#pragma once
#include <functional>

#include "bsds/data_set.hpp"
#include "bsds/inputs.hpp"

namespace damascene::training {

/// What the pictures hold. A `.mat` file says so itself.
enum class TruthKind { boundaries, labels };

/// Not 0 on the pixels of an image whose ground truth counts for nothing.
using UnknownSource = std::function<Array<std::uint8_t, 2>(const bsds::ImageFiles& image)>;

/// Tells lines from filled areas, over all readable pictures of the set.
/// @throws FileError if they could be either.
TruthKind find_truth_kind(const bsds::DataSet& data_set, const UnknownSource& unknown_of = {});

/// Lines may be thick, and dark on white. Each gray value or colour of a label image is a label.
/// Where `unknown`, if it has their size, is not 0, no line remains and no value counts.
bsds::GroundTruth read_truth(const std::vector<std::filesystem::path>& files, TruthKind kind,
                             View<const std::uint8_t, 2> unknown = {});

}  // namespace damascene::training
