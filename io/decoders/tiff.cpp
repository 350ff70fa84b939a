// This file says what a TIFF's samples mean.
#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "decoders/metadata.hpp"
#include "decoders/tiff_pages.hpp"
#include "input/transfer_curve.hpp"

namespace damascene::detail {
namespace {

constexpr std::uint32_t tie_points_tag = 33922, transformation_tag = 34264;
constexpr std::uint32_t gdal_metadata_tag = 42112, nodata_tag = 42113;
/// The tag holds a satellite's rational polynomial coefficients.
constexpr std::uint32_t camera_model_tag = 50844;

/// `Colours` says how a page's samples become its bands.
enum class Colours { as_stored, inverted, palette, inks, by_libtiff };

int photometric_of(const TiffFile& tiff) {
  return tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
}

int samples_of(const TiffFile& tiff) {
  return tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
}

/// Also asks the JPEG codec for RGB.
Colours colours_in(const TiffFile& tiff, const TiffPage& page) {
  switch (photometric_of(tiff)) {
    case PHOTOMETRIC_MINISWHITE:
      return Colours::inverted;
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_MASK:
      return Colours::as_stored;
    case PHOTOMETRIC_PALETTE:
      // A channel's palette only tints it on the screen.
      return page.planes.size() == 1 ? Colours::palette : Colours::as_stored;
    case PHOTOMETRIC_SEPARATED:
      return samples_of(tiff) >= 4 ? Colours::inks : Colours::inverted;
    case PHOTOMETRIC_YCBCR:
      if (tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
          tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
        TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        return Colours::as_stored;
      }
      [[fallthrough]];
    default:
      return Colours::by_libtiff;
  }
}

/// Returns the sample that is alpha, from 0, and whether the colours are multiplied by it.
std::pair<std::optional<int>, bool> alpha_in(const TiffFile& tiff) {
  const std::span<const std::uint16_t> extras = tiff.list<std::uint16_t>(TIFFTAG_EXTRASAMPLES);
  const int first_extra = samples_of(tiff) - static_cast<int>(extras.size());
  for (int extra = 0; extra < std::ssize(extras) && first_extra > 0; ++extra) {
    if (extras[extra] != EXTRASAMPLE_UNSPECIFIED)
      return {first_extra + extra, extras[extra] == EXTRASAMPLE_ASSOCALPHA};
  }
  // OpenCV writes alpha without saying what the fourth band is.
  const bool is_rgba =
      extras.empty() && samples_of(tiff) == 4 && photometric_of(tiff) == PHOTOMETRIC_RGB;
  return {is_rgba ? std::optional(3) : std::nullopt, false};
}

std::vector<Rgba> palette_in(const TiffFile& tiff) {
  const int bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  std::array<std::uint16_t*, 3> tables{};
  if (bits > 16 ||
      TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &tables[0], &tables[1], &tables[2]) == 0)
    tiff.source().fail("the TIFF is damaged: its palette is missing");
  std::vector<Rgba> palette(std::size_t{1} << bits, {0, 0, 0, UINT8_MAX});
  // Old programs wrote 8-bit values into these tables of 16.
  const bool is_wide = std::ranges::any_of(tables, [&](const std::uint16_t* table) {
    return *std::max_element(table, table + palette.size()) > UINT8_MAX;
  });
  for (std::size_t index = 0; index < palette.size(); ++index) {
    for (int colour = 0; colour < 3; ++colour)
      palette[index][colour] =
          static_cast<std::uint8_t>(tables[colour][index] >> (is_wide ? 8 : 0));
  }
  return palette;
}

std::vector<float> transfer_function_in(const TiffFile& tiff) {
  std::array<std::uint16_t*, 3> tables{};
  const int bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  if (bits > 16 ||
      TIFFGetField(tiff.get(), TIFFTAG_TRANSFERFUNCTION, &tables[0], &tables[1], &tables[2]) == 0)
    return {};
  std::vector<float> intensities(tables[0], tables[0] + (std::size_t{1} << bits));
  for (float& intensity : intensities) intensity /= UINT16_MAX;
  return curve_of_intensities(std::move(intensities));
}

void require_codec(const TiffFile& tiff) {
  const auto code = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(code) != 0) return;
  const std::map<int, const char*> foreign{
      {22610, "JPEG XR"},   {33003, "JPEG 2000"}, {33004, "JPEG 2000"},
      {33005, "JPEG 2000"}, {34712, "JPEG 2000"}, {34933, "PNG"},
      {34934, "JPEG XR"},   {50002, "JPEG XL"},   {52546, "JPEG XL"}};
  const TIFFCodec* known = TIFFFindCODEC(code);
  tiff.source().fail(
      fmt::format("the TIFF's compression is {}, which this system's libtiff lacks; save it with "
                  "Deflate or LZW",
                  foreign.contains(code) ? foreign.at(code)
                  : known != nullptr     ? known->name
                                         : fmt::format("number {}", code)));
}

/// libtiff turns YCbCr, CIELab and LogLuv into RGB.
Decoded decode_through_rgba(TiffFile& tiff) {
  std::array<char, 1024> why{};
  TIFFRGBAImage image{};
  if (TIFFRGBAImageOK(tiff.get(), why.data()) == 0 ||
      TIFFRGBAImageBegin(&image, tiff.get(), 1, why.data()) == 0) {
    tiff.source().fail(
        fmt::format("the TIFF's colours are of a rare kind; save it as RGB. {}", why.data()));
  }
  const std::unique_ptr<TIFFRGBAImage, decltype(&TIFFRGBAImageEnd)> end(&image, TIFFRGBAImageEnd);
  // The page is turned later, with its mask.
  image.req_orientation = image.orientation;
  Decoded decoded;
  const View<std::uint8_t, 3> rgba = decoded.allocate<std::uint8_t>(tiff.size(), 4);
  tiff.begin_decoding();
  tiff.check(TIFFRGBAImageGet(&image, reinterpret_cast<std::uint32_t*>(rgba.data()), image.width,
                              image.height) != 0);
  return decoded;
}

/// Calls `change(pixel)` with a span of each pixel's samples.
template <class Change>
void change_pixels(const Decoded& decoded, const Change& change) {
  const auto each = [&]<class T>(const View<const T, 3>& samples) {
    for (Index at = 0; at < samples.size(); at += samples.shape(2))
      change(std::span(const_cast<T*>(samples.data()) + at, samples.shape(2)));
  };
  std::visit(each, decoded.samples);
}

template <class T>
void assign_rounded(T& sample, double value) {
  sample = static_cast<T>(std::is_integral_v<T> ? std::round(value) : value);
}

/// Turns cyan, magenta, yellow and black into RGB, and moves any alpha up behind it.
void turn_inks_into_rgb(const Decoded& decoded) {
  const double full = decoded.maximum;
  change_pixels(decoded, [&](auto pixel) {
    const double paper = 1 - static_cast<double>(pixel[3]) / full;
    for (auto& ink : pixel.first(3)) assign_rounded(ink, (full - static_cast<double>(ink)) * paper);
    pixel[3] = pixel.back();
  });
}

/// The alpha is the last channel.
void divide_by_alpha(const Decoded& decoded) {
  const double full = decoded.maximum;
  change_pixels(decoded, [&](auto pixel) {
    const auto alpha = static_cast<double>(pixel.back());
    if (!(alpha > 0)) return;
    for (auto& colour : pixel.first(pixel.size() - 1))
      assign_rounded(colour, std::min(static_cast<double>(colour) * full / alpha, full));
  });
}

/// A sparse file's missing blocks hold the stored nodata.
double stored_nodata(const TiffFile& tiff) {
  return nodata_in(tiff.text(nodata_tag)).value_or(0);
}

Decoded decode_bands(TiffFile& tiff, const TiffPage& page, const Header& header, Chosen bands) {
  Decoded decoded{.bands = Decoded::Bands::chosen};
  const double nodata = stored_nodata(tiff);
  if (page.planes.size() == 1) {
    std::vector<int> samples(bands.begin(), bands.end());
    for (int& sample : samples) --sample;
    decode_tiff_samples(tiff, page.planes[0], samples, nodata, 0, std::ssize(bands), decoded);
    return decoded;
  }
  const int per_plane = header.bands.count / static_cast<int>(page.planes.size());
  for (Index channel = 0; channel < std::ssize(bands); ++channel) {
    const TiffPlane& plane = page.planes[(bands[channel] - 1) / per_plane];
    TiffFile own(tiff.source(), plane.directory);
    colours_in(own, page);
    decode_tiff_samples(own, plane, {(bands[channel] - 1) % per_plane}, nodata, channel,
                        std::ssize(bands), decoded);
  }
  return decoded;
}

Decoded decode_page(TiffFile& tiff, const TiffPage& page, const Header& header, Chosen bands) {
  const Colours colours = colours_in(tiff, page);
  if (colours == Colours::by_libtiff) return decode_through_rgba(tiff);
  const auto [alpha, is_premultiplied] = alpha_in(tiff);
  Decoded decoded;
  if (colours == Colours::palette || colours == Colours::inks) {
    std::vector<int> samples = colours == Colours::inks ? std::vector{0, 1, 2, 3} : std::vector{0};
    if (alpha) samples.push_back(*alpha);
    decode_tiff_samples(tiff, page.planes[0], samples, stored_nodata(tiff), 0, std::ssize(samples),
                        decoded);
    if (colours == Colours::palette) decoded.bands = Decoded::Bands::indices;
  } else {
    decoded = decode_bands(tiff, page, header, bands);
  }
  if (decoded.maximum == 0 && colours != Colours::as_stored)
    tiff.source().fail("the samples are signed integers, and neither gray levels nor RGB");
  const bool has_alpha = alpha && (colours == Colours::inks ||
                                   (bands.size() > 1 && bands.back() == header.bands.alpha));
  if (has_alpha && is_premultiplied && colours != Colours::palette && decoded.maximum > 0)
    divide_by_alpha(decoded);
  if (colours == Colours::inks) turn_inks_into_rgb(decoded);
  if (colours != Colours::inverted) return decoded;
  change_pixels(decoded, [&](auto pixel) {
    for (auto& sample : pixel.first(pixel.size() - (has_alpha ? 1 : 0)))
      assign_rounded(sample, decoded.maximum - static_cast<double>(sample));
  });
  return decoded;
}

}  // namespace

Header tiff_header(const FileSource& source, Index page) {
  const auto pages = tiff_pages(source);
  require_page(source, page, std::ssize(*pages));
  const TiffPage& own = (*pages)[page - 1];
  const TiffFile tiff(source, own.planes[0].directory);
  if (tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1)
    source.fail("the TIFF holds a volume in one directory; save it with a page for each plane");
  Header header{
      .size = tiff.size(),
      .orientation = std::clamp<int>(tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1, 8),
      .page = page,
      .pages = std::ssize(*pages),
      .nodata = nodata_in(tiff.text(nodata_tag))};
  const Colours colours = colours_in(tiff, own);
  const std::optional<int> alpha = alpha_in(tiff).first;
  if (colours == Colours::as_stored || colours == Colours::inverted) {
    header.bands.count =
        samples_of(tiff) * static_cast<int>(std::min<std::size_t>(own.planes.size(), 1 << 15));
    const bool is_rgb =
        photometric_of(tiff) == PHOTOMETRIC_RGB || photometric_of(tiff) == PHOTOMETRIC_YCBCR;
    if (is_rgb && samples_of(tiff) >= 3) header.bands.rgb = {1, 2, 3};
    if (alpha) header.bands.alpha = *alpha + 1;
    header.bands.are_channels = own.planes.size() > 1;
  } else {
    header.bands = BandRoles::of_picture(alpha && colours != Colours::by_libtiff ? 4 : 3);
  }
  if (colours == Colours::palette) header.palette = palette_in(tiff);
  if (colours == Colours::inverted && header.nodata) {
    const bool has_floats = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP;
    const int bits = has_floats ? 1 : tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    header.nodata = std::ldexp(1, bits) - 1 - *header.nodata;
  }
  const std::span<const char> profile = tiff.list<char>(TIFFTAG_ICCPROFILE);
  header.colour_profile.assign(profile.begin(), profile.end());
  if (colours != Colours::palette) header.transfer_curve = transfer_function_in(tiff);
  header.is_georeferenced =
      tiff.has(tie_points_tag) || tiff.has(camera_model_tag) || tiff.has(transformation_tag);
  // Half floats and signed bytes are widened.
  const int stored_bytes = (tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) + 7) / 8;
  const bool is_unsigned = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_UINT;
  header.sample_bytes = is_unsigned && stored_bytes <= 2 ? stored_bytes : std::max(stored_bytes, 4);
  header.is_lossy = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG;
  header.has_mask_band = own.mask_band.has_value();
  if (colours != Colours::inks) apply_gdal_metadata(tiff.text(gdal_metadata_tag), header);
  return header;
}

Decoded decode_tiff(const FileSource& source, const Header& header, Chosen bands) {
  const auto pages = tiff_pages(source);
  const TiffPage& page = pages->at(header.page - 1);
  TiffFile tiff(source, page.planes[0].directory);
  require_codec(tiff);
  Decoded decoded = decode_page(tiff, page, header, bands);
  if (!page.mask_band) return decoded;
  TiffFile band(source, page.mask_band);
  if (band.size() != header.size)
    source.fail("the TIFF's mask band has another size than its pixels");
  Decoded mask;
  decode_tiff_samples(band, {*page.mask_band}, {0}, 0, 0, 1, mask);
  const auto* flags = std::get_if<View<const std::uint8_t, 3>>(&mask.samples);
  if (flags == nullptr) source.fail("the TIFF's mask band has more than 8 bits");
  decoded.mask = {flags->data(), header.size};
  decoded.owners.push_back(mask.owners.front());
  return decoded;
}

}  // namespace damascene::detail
