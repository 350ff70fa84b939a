// Every image, mask, map and picture of labels is read through a `RasterFile`.
#pragma once
#include <array>
#include <optional>
#include <vector>

#include <opencv2/core.hpp>

#include "tiff_directory.hpp"

namespace damascene::detail {

/// A `Header` says what is known of one page before its pixels are read.
struct Header {
  Shape<2> size{};      ///< This is the size as stored, before the page is turned upright.
  int orientation = 1;  ///< EXIF counts the ways to store a picture from 1 to 8.
  Index pages = 1;
  std::optional<TiffDirectory> tiff;
  std::optional<TiffDirectory> mask_band;
  Index data_offset = 0;  ///< Only a PNM's header has this and `maximum`.
  Index maximum = 0;
  std::optional<double> nodata;
  std::vector<cv::Vec3b> palette;
  std::vector<std::string> warnings;
};

/// A `BandChoice` asks for some bands. By default they are the colours, or the gray band.
struct BandChoice {
  std::vector<int> numbers;  ///< The bands count from 1.
  bool all = false;          ///< All bands but alpha are wanted.
};

/// `BandRoles` says what a file's bands are for. They count from 1.
struct BandRoles {
  int count = 0;
  std::vector<int> rgb;  ///< This is empty unless the file names red, green and blue.
  std::optional<int> alpha;
};

/// A warning ends in these words if it must not be dropped.
inline constexpr std::string_view doubtful_pixels = ", so some pixels may be wrong";

struct Decoded {
  cv::Mat samples;  ///< The chosen bands are interleaved and unscaled, and colours are RGB.
  cv::Mat alpha;    ///< The alpha is empty, or has the samples' type.
  cv::Mat valid;    ///< This is empty, or 0 where nodata or the mask band leaves a pixel out.
  /// White has this value, which is 1 for floats and 0 (unknown) for signed integers.
  double maximum = 0;
  std::vector<int> bands;  ///< These are the chosen bands' numbers, or none for plain RGB or gray.
  std::optional<double> nodata;
  bool has_unread_mask = false;
  std::vector<std::string> warnings;
  std::string note;
};

/// Returns the bands to read, with alpha last if `has_alpha` is set. It records them in `decoded`.
struct ChosenBands {
  std::vector<int> numbers;
  bool has_alpha = false;
};
ChosenBands choose_bands(const FileSource& source, const BandRoles& roles, const BandChoice& choice,
                         Decoded& decoded);
/// Fills `decoded`'s samples and alpha from these channels of `stored`, which count from 1.
void take_channels(const cv::Mat& stored, const ChosenBands& channels, Decoded& decoded);

struct RasterFormat {
  const char* name;
  Header (*read_header)(const FileSource& source, Index page);
  Decoded (*decode)(const FileSource& source, const Header& header, const BandChoice& choice);
  bool is_lossy = false;  ///< Only formats that are always lossy count.
  bool has_geotags = false;
};

/// Tells the format from the file's first bytes.
/// @throws FileError that names the format, if it is not one of the documented ones.
RasterFormat format_of(const FileSource& source);

/// @throws FileError that names the limit which the image needs.
void require_within_limit(const std::filesystem::path& path, const Shape<2>& size,
                          Index max_pixels);

class RasterFile {
 public:
  /// Reads the header of one page, which counts from 1.
  explicit RasterFile(const std::filesystem::path& path, Index page = 1)
      : RasterFile(FileSource(path), page) {}
  RasterFile(FileSource source, Index page);

  const FileSource& source() const { return source_; }
  const RasterFormat& format() const { return format_; }
  const Header& header() const { return header_; }
  /// Returns the upright size.
  Shape<2> size() const;

  /// Returns the upright pixels. More than `max_pixels` are refused before they take any memory.
  Decoded decode(Index max_pixels, const BandChoice& choice = {}) const;

 private:
  FileSource source_;
  RasterFormat format_;
  Header header_;
};

/// Calls `visit(first)` with a pointer of the contiguous matrix's type.
template <class Visit>
void with_samples(const cv::Mat& samples, const Visit& visit) {
  switch (samples.depth()) {
    case CV_8U:
      return visit(samples.ptr<std::uint8_t>());
    case CV_8S:
      return visit(samples.ptr<std::int8_t>());
    case CV_16U:
      return visit(samples.ptr<std::uint16_t>());
    case CV_16S:
      return visit(samples.ptr<std::int16_t>());
    case CV_32S:
      return visit(samples.ptr<std::int32_t>());
    case CV_32F:
      return visit(samples.ptr<float>());
    default:
      return visit(samples.ptr<double>());
  }
}

}  // namespace damascene::detail
