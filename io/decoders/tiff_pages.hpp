#pragma once
#include "decoders/tiff_file.hpp"

namespace damascene::detail {

/// A `TiffPlane` is one directory's image.
struct TiffPlane {
  Index directory = 0;
  /// ImageJ's largest stacks have one directory, whose plane is followed by all the others. This
  /// one lies so many planes after it.
  Index planes_after = 0;
};

/// A `TiffPage` has one plane, or one for each of ImageJ's or OME's channels.
struct TiffPage {
  std::vector<TiffPlane> planes;
  std::optional<Index> mask_band;  ///< This is the offset of that directory.
};

/// Lists the pages. Overviews and mask bands are none.
/// @throws FileError if any are lost.
std::shared_ptr<const std::vector<TiffPage>> tiff_pages(const FileSource& source);

/// Decodes some of a plane's samples of each pixel, which count from 0, into the channels from
/// `first` on. `decoded` is given room for `channels` if it has none.
void decode_tiff_samples(TiffFile& tiff, const TiffPlane& plane, const std::vector<int>& samples,
                         double empty_value, Index first, Index channels, Decoded& decoded);

}  // namespace damascene::detail
