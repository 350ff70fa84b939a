// Training reads its images through these types, whether they come from files or from arrays.
#pragma once
#include <damascene/training.hpp>

#include "bsds/truth.hpp"

namespace damascene::detail {

struct TrainingPhoto {
  Array<float, 3> pixels;       ///< The pixels lie in [0, 1], and are 0 where masked.
  Array<std::uint8_t, 2> mask;  ///< The mask is empty if nothing is masked.
  std::vector<std::string> warnings;
  std::vector<int> bands;  ///< These bands of a file were read. Empty means plain RGB or gray.
};

struct LabelledPhoto {
  TrainingPhoto photo;
  bsds::GroundTruth truth;
};

/// Several threads read different images at once.
struct TrainingImage {
  std::string name;
  Origin origin;
  std::function<TrainingPhoto(const InputRules&)> read_photo;
  std::vector<TruthReader> truth;

  /// The masked pixels count as unlabelled.
  LabelledPhoto read(const TruthReading& reading, const InputRules& rules) const;
};

struct TrainingImages {
  std::vector<TrainingImage> images;
  Origin truth_origin;  ///< Messages use this name for the ground truth as a whole.
  TruthReading reading;
  std::optional<ValueRange> range;  ///< The user named this range for all images.
  std::vector<std::string> warnings;
  std::vector<std::filesystem::path> files;
};

/// Sets `set.reading`, and throws if the pictures are ambiguous.
void choose_reading(TrainingImages& set, std::optional<TruthKind> kind = {},
                    const IgnoredLabels& ignore = {});

/// Pairs the files by name, but does not choose the reading. It needs the `io` library.
TrainingImages images_in_folders(const TrainingFolders& folders);

}  // namespace damascene::detail
