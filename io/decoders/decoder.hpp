// Each format has a function that reads a page's header, and one that decodes its samples. Both
// throw a `FileError` where pixels are lost, and pass over padding and bad metadata.
#pragma once
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/stored_image.hpp"
#include "io/file_source.hpp"

namespace damascene::detail {

/// `BandRoles` says what a file's bands are for. They count from 1.
struct BandRoles {
  int count = 0;
  std::vector<int> rgb;  ///< This is empty unless the file names red, green and blue.
  std::optional<int> alpha;
  bool are_channels = false;  ///< The bands are a composite's channels, which are seen together.

  /// Returns the roles of gray, gray with alpha, RGB or RGBA.
  static BandRoles of_picture(int count) {
    return {count, count < 3 ? std::vector<int>() : std::vector{1, 2, 3},
            count % 2 == 0 ? std::optional(count) : std::nullopt};
  }
};

using Rgba = std::array<std::uint8_t, 4>;

/// A `Header` says what is known of one page before its pixels are read.
struct Header {
  Shape<2> size{};      ///< This is the size as stored, before the page is turned upright.
  BandRoles bands;      ///< With a palette, these are the bands of its colours.
  int orientation = 1;  ///< EXIF counts the ways to store a picture from 1 to 8.
  Index page = 1;
  Index pages = 1;
  std::optional<double> nodata;
  std::vector<Rgba> palette;
  std::string colour_profile;  ///< The ICC profile comes before `transfer_curve`.
  std::vector<float> transfer_curve;
  bool is_georeferenced = false;  ///< The file itself says so, in any way.
  int sample_bytes = 1;           ///< A decoded sample takes at most this much.
  bool has_mask_band = false;
  bool holds_labels = false;  ///< The file itself says that it is a label image.
  bool is_lossy = false;      ///< A format that need not be lossy has been used so.
};

/// `Decoded` has a page's samples as they are stored, in host memory.
struct Decoded {
  enum class Bands {
    all,
    chosen,   ///< The decoder has left out the others.
    indices,  ///< The first band points into the palette, and a second is alpha.
  };

  Samples samples;
  double maximum = 0;  ///< This is as in `StoredImage`.
  Bands bands = Bands::all;
  MaskView mask;  ///< This is empty, or the file's mask band.
  std::vector<std::shared_ptr<const void>> owners;

  /// Makes room for the samples, which then span their type.
  template <class T>
  View<T, 3> allocate(const Shape<2>& size, Index channels) {
    const View<T, 3> view = keep(Array<T, 3>({size[0], size[1], channels}), owners);
    samples = View<const T, 3>(view);
    maximum = type_maximum(samples);
    return view;
  }
};

/// The chosen bands count from 1.
using Chosen = std::span<const int>;

struct RasterFormat {
  const char* name;
  Header (*read_header)(const FileSource& source, Index page);
  Decoded (*decode)(const FileSource& source, const Header& header, Chosen bands);
  bool is_lossy = false;  ///< Only formats that are always lossy count.
  bool may_have_geotags = false;
  bool may_have_pages = false;
};

/// Tells the format from the file's first bytes.
/// @throws FileError that names the format, if it is not one of the documented ones.
RasterFormat format_of(const FileSource& source);
/// Also takes GIF, which spoils a photograph but keeps labels.
RasterFormat format_of_labels(const FileSource& source);

/// @throws FileError unless the file has this page.
void require_page(const FileSource& source, Index page, Index pages);

Header bmp_header(const FileSource& source, Index page);
Header jpeg_header(const FileSource& source, Index page);
Header png_header(const FileSource& source, Index page);
Header pnm_header(const FileSource& source, Index page);
Header tiff_header(const FileSource& source, Index page);
Header webp_header(const FileSource& source, Index page);

Decoded decode_bmp(const FileSource& source, const Header& header, Chosen bands);
Decoded decode_jpeg(const FileSource& source, const Header& header, Chosen bands);
Decoded decode_png(const FileSource& source, const Header& header, Chosen bands);
Decoded decode_pnm(const FileSource& source, const Header& header, Chosen bands);
Decoded decode_tiff(const FileSource& source, const Header& header, Chosen bands);
Decoded decode_webp(const FileSource& source, const Header& header, Chosen bands);

namespace gdal {
Header read_header(const FileSource& source, Index page);
Decoded decode(const FileSource& source, const Header& header, Chosen chosen);
/// Reads the mask band that GDAL appends to a JPEG.
Array<std::uint8_t, 2> read_jpeg_mask(const FileSource& source);
}  // namespace gdal

}  // namespace damascene::detail
