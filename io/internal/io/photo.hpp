// The program, Python and the training need a little more of a photograph than `read_raster` gives.
#pragma once
#include <damascene/raster.hpp>
#include <damascene/scribbles.hpp>

#include "core/bands.hpp"

namespace damascene::detail {

struct Photo : Raster {
  /// Each band of `pixels` spans this part of the format's full range. Empty means all of it.
  std::vector<ValueRange> shown;
  std::vector<int> bands;     ///< These bands were read. Empty means plain RGB or gray.
  std::optional<Index> page;  ///< This page was asked for.
  bool has_control_points = false;
  std::string note;  ///< The note says which bands were taken, where that was a guess.
  /// With `Form::bytes_if_plain` these may stand in for `pixels`. They are not cleared where
  /// masked.
  View<const std::uint8_t, 3> bytes;
  std::shared_ptr<const void> owner_of_bytes;
  Array<float, 3> stored;  ///< See `Form::floats_and_stored`.

  const Shape<3>& shape() const { return bytes.empty() ? pixels.shape() : bytes.shape(); }
};

enum class Form {
  floats,
  floats_and_stored,  ///< `stored` also gets the values of all bands but alpha; nodata is NaN.
  unmasked_floats,    ///< Callers that take no mask get the values that are stored under it.
  bytes_if_plain,  ///< Bytes that need no range stay as they are, which is a quarter of the data.
};

/// Works like `read_raster`, but reads no georeference.
Photo read_photo(const std::filesystem::path& path, const RasterOptions& options, int threads = 1,
                 Form form = Form::floats);
/// Reads a file's `bytes` as `Form::bytes_if_plain`.
Photo read_photo(const std::string& name, std::string bytes, const RasterOptions& options);

/// @throws InvalidArgument if the ends are not finite, not in order, or no percentiles.
void check_range(const ValueRange& range);

/// Counts a file's pages from its header.
Index count_pages(const std::filesystem::path& path);

/// Works like `read_scribbles`, but also recognises the photograph under the scribbles as it is
/// stored, before any range was applied.
Scribbles read_scribbles_over(const std::filesystem::path& path, const Photo& photo);

}  // namespace damascene::detail
