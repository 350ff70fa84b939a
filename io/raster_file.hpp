// Every image, mask, map and picture of labels is read through a `RasterFile`.
#pragma once
#include "decoders/decoder.hpp"

namespace damascene::detail {

/// Maps and labels may be this large, whatever the limit for images is.
inline constexpr Index max_map_pixels = Index{1} << 30;

/// A `BandChoice` asks for some bands. By default they are the colours, or the gray band.
struct BandChoice {
  std::vector<int> numbers;  ///< The bands count from 1.
  bool all = false;          ///< All bands but alpha are wanted.
  bool indices = false;      ///< A palette's indices are wanted, in place of its colours.
};

/// A `StoredPage` is upright and in host memory. Any alpha follows the chosen bands.
struct StoredPage : StoredImage {
  std::vector<int> numbers;  ///< These are the bands that were read.
  bool is_plain = true;      ///< They are the file's gray or its colours, and nobody named them.
  std::string note;          ///< The note says which bands were taken, where that was a guess.
};

/// @throws FileError that names the limit which the image needs.
void require_within_limit(const std::filesystem::path& path, const Shape<2>& size,
                          Index max_pixels);

class RasterFile {
 public:
  /// Reads the header of one page, which counts from 1.
  explicit RasterFile(const std::filesystem::path& path, Index page = 1)
      : RasterFile(FileSource(path), page) {}
  RasterFile(FileSource source, Index page,
             RasterFormat (*find_format)(const FileSource&) = format_of);

  const FileSource& source() const { return source_; }
  const RasterFormat& format() const { return format_; }
  const Header& header() const { return header_; }
  /// Returns the upright size.
  Shape<2> size() const;

  /// @throws FileError if there are more than `max_pixels`, or if the chosen bands have more
  /// samples than so many pixels of RGBA.
  void check_size(Index max_pixels, const BandChoice& choice) const;
  /// Checks the size before anything takes memory.
  StoredPage decode(Index max_pixels, const BandChoice& choice = {}) const;

  /// Returns the path of a file that GDAL keeps beside the image, if it is there.
  std::optional<std::filesystem::path> sidecar(const char* suffix) const;

 private:
  void settle_alpha(const BandChoice& choice, StoredPage& page) const;

  FileSource source_;
  RasterFormat format_;
  Header header_;
};

/// Opens a file that goes with one page of an image. A file of one page serves for every page.
/// @throws FileError if the file has several pages and `page` is not given.
RasterFile open_companion(const std::filesystem::path& path, std::optional<Index> page = {},
                          RasterFormat (*find_format)(const FileSource&) = format_of);

/// Returns how opaque each pixel is, from 0 to 1, with 0 where the file declares it empty. Returns
/// nothing if it has no such pixels and no alpha.
Array<float, 2> opacities_of(const StoredImage& image);

}  // namespace damascene::detail
