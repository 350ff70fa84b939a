// Scoring and training read ground truth here, whether it comes from files or from arrays.
#pragma once
#include <damascene/bsds.hpp>

#include "bsds/inputs.hpp"

namespace damascene::detail {

/// A `StoredTruth` is one annotator's work as it was stored, with NaN where a file has no data. It
/// has either a picture, or else lines or regions that are declared as such.
struct StoredTruth {
  Array<double, 2> picture, lines, regions;
  bool lines_are_outlines = false;  ///< The regions came first, and the lines were made from them.
};

/// A `TruthReader` reads one file or array.
struct TruthReader {
  Origin origin;
  std::function<std::vector<StoredTruth>()> read;
  bool is_picture = false;  ///< This is known without reading it.
};

/// A `TruthReading` says how all ground truth of a data set is read.
struct TruthReading {
  std::optional<TruthKind> kind;  ///< There is none if the set has no pictures and names none.
  IgnoredLabels ignore;
  bool thins_all_lines = false;  ///< Otherwise lines of one or two pixels stay as they are.
  std::string description;       ///< This completes "The ground truth was read as".
  std::vector<std::string> warnings;
};

/// An `ImageTruth` has an image's readers, and may have a mask that is 0 where nothing counts.
struct ImageTruth {
  std::vector<TruthReader> readers;
  std::function<Array<std::uint8_t, 2>()> mask;
};

/// Tells what the pictures hold, as far as `kind` does not say it. Unreadable ones are passed over,
/// since `read_truth` reports them.
/// @throws FileError or InvalidArgument that names the option, if the pictures are ambiguous.
TruthReading find_truth_reading(const std::vector<ImageTruth>& images,
                                std::optional<TruthKind> kind, const IgnoredLabels& ignore,
                                int threads);

/// The pixels where a `mask` of the same size is 0 count as unlabelled.
bsds::GroundTruth read_truth(const std::vector<TruthReader>& readers, const TruthReading& reading,
                             View<const std::uint8_t, 2> mask = {});

TruthReader truth_in_array(Origin origin, const TruthView& picture);
/// Reads a picture, a `.mat` file or a vector file, and checks that it lies where `image` does, if
/// that is given. `is_shared` says that the file serves other images too. It needs the `io`
/// library.
TruthReader truth_in_file(const std::filesystem::path& file,
                          const std::filesystem::path& image = {}, std::optional<Index> page = {},
                          bool is_shared = false);

}  // namespace damascene::detail
