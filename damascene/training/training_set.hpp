// The files to learn from, read as the training sees them.
#pragma once
#include "damascene/training/truth.hpp"
#include "io/photo.hpp"

namespace damascene::training {

struct LabelledPhoto {
  detail::Photo photo;
  bsds::GroundTruth truth;
};

struct TrainingSet {
  bsds::DataSet files;
  TruthKind truth = TruthKind::boundaries;
  detail::PhotoOptions photo;
  std::map<std::filesystem::path, std::filesystem::path> masks;  ///< By image; some or none.

  detail::Photo read_photo(const bsds::ImageFiles& image) const;

  /// @throws FileError if the kept pixels could hold either kind.
  TruthKind find_truth_kind() const;

  /// The truth has no boundary on or beside left-out pixels, where labels merely end.
  /// @throws FileError if a file cannot serve, or the sizes differ.
  LabelledPhoto read(const bsds::ImageFiles& image) const;
};

}  // namespace damascene::training
