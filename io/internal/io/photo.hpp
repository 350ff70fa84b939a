// The program, Python and the training need a little more of an image than `read_raster` gives.
#pragma once
#include <damascene/raster.hpp>
#include <damascene/scribbles.hpp>

#include "core/bands.hpp"
#include "input/provenance.hpp"
#include "io/file_source.hpp"

namespace damascene::detail {

struct Photo : Raster {
  /// With `Form::bytes_if_plain`, `pixels` may be empty, and only this has the image.
  std::shared_ptr<const Provenance> provenance;
  std::vector<int> bands;     ///< These bands were read. Empty means plain RGB or gray.
  std::optional<Index> page;  ///< This page was asked for.
  std::string note;           ///< The note says which bands were taken, where that was a guess.
  Array<float, 3> stored;     ///< See `Form::floats_and_stored`.

  Shape<3> shape() const { return shape_of(provenance->prepared.samples()); }
  /// Returns what to give a detector, which then needs no mask.
  Image image() const;
  Array<std::uint8_t, 2> visible() const { return provenance->prepared.visible(); }
  /// Counts the bytes of host memory that the image holds.
  Index bytes() const;
};

enum class Form {
  floats,
  floats_and_stored,  ///< `stored` also gets the values of all bands but alpha; nodata is NaN.
  bytes_if_plain,  ///< Bytes that need no range stay as they are, which is a quarter of the data.
};

/// Works like `read_raster`, but reads no georeference.
Photo read_photo(const FileSource& source, const RasterOptions& options, int threads = 1,
                 Form form = Form::floats);
/// Reads for a model that is yet to be trained, of which only the rules are known.
Photo read_photo(const FileSource& source, const RasterOptions& options, const InputRules& rules);

/// `ReadingBytes` says what `read_photo` will take at most.
struct ReadingBytes {
  Shape<2> size;
  Index bands;
  bool may_hide_pixels;  ///< A mask, alpha or nodata may leave some out.
  Index held;            ///< The photo keeps this much.
  Index peak;
};
/// Reads only the header.
ReadingBytes reading_bytes(const FileSource& source, const RasterOptions& options, Form form);

bool is_tiff(const FileSource& source);
Index count_pages(const FileSource& source);
/// Returns the upright size of each page, from the headers.
std::vector<Shape<2>> page_sizes(const FileSource& source);
Shape<2> page_size(const FileSource& source, Index page);

/// A `Video` gives its frames one range, so that their maps do not flicker. It cannot look ahead,
/// so that range widens when a frame needs much more.
class Video {
 public:
  explicit Video(RasterOptions options) : options_(std::move(options)) {}

  /// Takes the next frame, and returns the rest of the work on it, which any thread may do.
  std::function<Photo()> next(const FileSource& frame);

 private:
  RasterOptions options_;
  std::vector<ValueRange> ranges_;
};

/// Works like `read_scribbles`, but also recognises the photograph under the scribbles as it is
/// stored, before any range was applied.
Scribbles read_scribbles_over(const std::filesystem::path& path, const Photo& photo);

}  // namespace damascene::detail
