// A build without GDAL reads TIFFs through OpenCV, which misreads many kinds without a word.
#include <set>

#include <fmt/format.h>

#include "decoders.hpp"

namespace damascene::detail {
namespace {

/// Returns what keeps OpenCV from reading the page rightly, or null.
const char* obstacle_in(const TiffDirectory& tiff) {
  constexpr Index unsigned_integer = 1, floating_point = 3, separate = 2;
  const Index bits = tiff.number(TiffTag::bits, 1);
  const Index samples = tiff.number(TiffTag::samples, 1);
  const Index format = tiff.number(TiffTag::sample_format, unsigned_integer);
  const Photometric photometric = tiff.photometric();
  const bool is_gray = photometric <= Photometric::black_is_zero;
  if (samples > 4 || (samples > 1 && is_gray)) return "several bands that are not tagged as RGB";
  if (format > floating_point) return "complex samples";
  if (format == floating_point && bits < 32) return "floats of fewer than 32 bits";
  if (format != floating_point && bits > (format == unsigned_integer ? 16 : 32))
    return "integers of this width";
  if (bits <= 8) return format == unsigned_integer ? nullptr : "signed bytes";
  if (samples > 1 && tiff.number(TiffTag::planar, 1) == separate) return "separate planes";
  if (photometric == Photometric::white_is_zero) return "0 for white";
  if (!is_gray && photometric != Photometric::rgb) return "a palette or colours other than RGB";
  return nullptr;
}

bool has_partial_alpha(const Decoded& decoded) {
  return !decoded.alpha.empty() &&
         cv::countNonZero((decoded.alpha > 0) & (decoded.alpha < decoded.maximum)) > 0;
}

}  // namespace

Decoded decode_tiff_without_gdal(const FileSource& source, const Header& header,
                                 const BandChoice& choice) {
  const auto refuse = [&](std::string_view feature) {
    source.fail(
        fmt::format("a TIFF with {} is read through GDAL, and this build has none", feature));
  };
  const TiffDirectory tiff(source);
  if (header.tiff && header.tiff->offset() != tiff.offset()) refuse("further pages");
  if (const char* obstacle = obstacle_in(tiff)) refuse(obstacle);
  tiff.require_whole();

  // OpenCV turns some types of sample wrongly, so it is told that the page is stored upright.
  std::string bytes = source.read(0, source.size());
  tiff.overwrite(TiffTag::orientation, 1, bytes);
  std::vector<std::string> warnings;
  cv::Mat stored = opencv_decode(source, bytes, warnings);
  const Index bits = tiff.number(TiffTag::bits, 1);
  // A codec that libtiff lacks gives a black picture.
  const std::set<std::string> built_in{"none", "CCITT", "LZW", "JPEG", "Deflate", "PackBits"};
  if (stored.empty() || (!built_in.contains(tiff.codec()) && cv::norm(stored, cv::NORM_INF) == 0)) {
    refuse(fmt::format("{}-bit {} and the compression {}", bits,
                       tiff.has(TiffTag::tile_offsets) ? "tiles" : "strips", tiff.codec()));
  }
  // OpenCV shifts packed samples up to 16 bits.
  const bool is_packed = bits > 8 && bits < 16;
  if (is_packed) stored.convertTo(stored, CV_16U, 1.0 / (1 << (16 - bits)));

  const auto extra = static_cast<ExtraSample>(
      tiff.number(TiffTag::extra_samples, static_cast<Index>(ExtraSample::alpha)));
  Decoded decoded = from_opencv(source, stored, choice, extra != ExtraSample::data);
  if (is_packed) decoded.maximum = (1 << bits) - 1;
  // libtiff multiplies 8-bit colours by their alpha.
  if (has_partial_alpha(decoded) && tiff.has(TiffTag::extra_samples) &&
      (bits == 8 || extra == ExtraSample::premultiplied_alpha))
    refuse("partial alpha");
  if (tiff.has(TiffTag::nodata)) {
    if (!header.palette.empty() || bits < 8) refuse("nodata and a palette");
    decoded.nodata = std::strtod(tiff.text(TiffTag::nodata).c_str(), nullptr);
  }
  decoded.has_unread_mask = header.mask_band.has_value();
  decoded.warnings = std::move(warnings);
  return decoded;
}

}  // namespace damascene::detail
