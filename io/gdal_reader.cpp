// GDAL reads TIFF, JPEG 2000, HEIC and AVIF, with their bands' roles, nodata and mask band.
#include <numeric>

#include <fmt/format.h>

#include "core/advice.hpp"
#include "decoders.hpp"
#include "gdal_scope.hpp"

namespace damascene::detail::gdal {
namespace {

/// GDAL would open a mask file in any format, so it is only told of one that is a TIFF.
bool has_mask_file(const std::filesystem::path& image) {
  const std::filesystem::path file = image.string() + ".msk";
  std::error_code ignored;
  if (!is_regular_file(file, ignored)) return false;
  const FileSource mask(file);
  if (format_of(mask).read_header != tiff_header) mask.fail("a mask band's file must be a TIFF");
  return true;
}

/// An `OpenPage` is one page of a file as a dataset. A pipe's bytes are lent to GDAL.
class OpenPage {
 public:
  OpenPage(const FileSource& source, const std::optional<TiffDirectory>& tiff)
      : source_(source), tiff_(tiff) {
    // libtiff flips each strip by itself while it turns inks or CIELab into RGB, unless it is told
    // that the page is upright.
    if (tiff && tiff->photometric() > Photometric::mask && tiff->orientation() != 1) {
      changed_ = source.read(0, source.size());
      tiff->overwrite(TiffTag::orientation, 1, changed_);
      lent_.emplace(changed_);
    } else if (!source.can_be_reopened()) {
      lent_.emplace(source.head());
    }
    std::string name = lent_ ? lent_->name() : name_of(source.path());
    const std::string own = source.path().filename(), aux = own + ".aux.xml", mask = own + ".msk";
    const Names siblings{own.c_str(), aux.c_str(),
                         has_mask_file(source.path()) ? mask.c_str() : nullptr, nullptr};
    if (tiff && tiff->offset() != TiffDirectory(source).offset())
      name = fmt::format("GTIFF_DIR:off:{}:{}", tiff->offset(), name);
    const Names drivers =
        tiff ? Names{"GTiff", nullptr} : Names{"JP2OpenJPEG", "HEIF", "AVIF", nullptr};
    dataset_.reset(
        GDALOpenEx(name.c_str(), GDAL_OF_RASTER, drivers.data(), nullptr, siblings.data()));
    if (!dataset_ || GDALGetRasterCount(get()) < 1) fail();
    // GDAL would open that file, in any format, while it looks for the mask band.
    if (GDALGetMetadataItem(get(), "OVERVIEW_FILE", "OVERVIEWS") != nullptr)
      source.fail("the file's metadata names another file, for its overviews");
    scope_.forget_messages();
  }

  GDALDatasetH get() const { return dataset_.get(); }
  GDALRasterBandH band(int number) const { return GDALGetRasterBand(get(), number); }
  const Scope& scope() const { return scope_; }

  std::string structure(const char* item) const {
    const char* value = GDALGetMetadataItem(band(1), item, "IMAGE_STRUCTURE");
    return value != nullptr ? value : "";
  }

  void check(CPLErr status) const {
    if (status == CE_None && scope_.failure().empty()) return;
    if (tiff_) tiff_->require_whole();
    source_.fail(fmt::format("the {}'s pixels cannot be decoded: {}", format_of(source_).name,
                             scope_.failure()));
  }

 private:
  [[noreturn]] void fail() const {
    if (tiff_) tiff_->require_whole();
    source_.fail(
        fmt::format("this system's GDAL cannot read the {}{}: {}", format_of(source_).name,
                    tiff_ ? fmt::format(", whose compression is {}", tiff_->codec()) : "",
                    scope_.failure().empty() ? "it has no driver for it" : scope_.failure()));
  }

  const FileSource& source_;
  const std::optional<TiffDirectory>& tiff_;
  Scope scope_;
  std::string changed_;
  std::optional<MemoryFile> lent_;
  Dataset dataset_;
};

struct SampleType {
  GDALDataType read_as;
  int depth;
  double maximum;
};

SampleType sample_type_of(const FileSource& source, const OpenPage& page) {
  const GDALDataType type = GDALGetRasterDataType(page.band(1));
  if (GDALDataTypeIsComplex(type) != 0) source.fail("the samples are complex numbers");
  if (GDALDataTypeIsFloating(type) != 0)
    return type == GDT_Float64 ? SampleType{type, CV_64F, 1} : SampleType{GDT_Float32, CV_32F, 1};
  if (page.structure("PIXELTYPE") == "SIGNEDBYTE") return {type, CV_8S, 0};
  if (type == GDT_Int32) return {type, CV_32S, 0};
  const int stored_bits = GDALGetDataTypeSizeBytes(type) * 8;
  if (GDALDataTypeIsSigned(type) != 0)
    return stored_bits <= 16 ? SampleType{GDT_Int16, CV_16S, 0}
                             : SampleType{GDT_Float64, CV_64F, 0};
  const int bits = std::atoi(page.structure("NBITS").c_str());
  const double maximum = std::ldexp(1, bits > 0 ? bits : stored_bits) - 1;
  if (stored_bits > 16) return {GDT_Float64, CV_64F, maximum};
  return {type, stored_bits == 8 ? CV_8U : CV_16U, maximum};
}

BandRoles roles_of(const OpenPage& page, const std::optional<TiffDirectory>& tiff) {
  BandRoles roles{GDALGetRasterCount(page.get())};
  const auto find = [&](GDALColorInterp role) -> std::optional<int> {
    for (int band = 1; band <= roles.count; ++band) {
      if (GDALGetRasterColorInterpretation(page.band(band)) == role) return band;
    }
    return std::nullopt;
  };
  const auto red = find(GCI_RedBand), green = find(GCI_GreenBand), blue = find(GCI_BlueBand);
  if (red && green && blue) roles.rgb = {*red, *green, *blue};
  roles.alpha = find(GCI_AlphaBand);
  // OpenCV writes alpha without saying what the fourth band is.
  if (tiff && roles.count == 4 && tiff->photometric() == Photometric::rgb &&
      !tiff->has(TiffTag::extra_samples))
    roles.alpha = 4;
  return roles;
}

cv::Mat read_bands(const OpenPage& page, std::vector<int> bands, const SampleType& type) {
  const auto count = static_cast<int>(bands.size());
  const int width = GDALGetRasterXSize(page.get()), height = GDALGetRasterYSize(page.get());
  cv::Mat stored(height, width, CV_MAKETYPE(type.depth, count));
  page.check(GDALDatasetRasterIOEx(
      page.get(), GF_Read, 0, 0, width, height, stored.data, width, height, type.read_as, count,
      bands.data(), static_cast<GSpacing>(stored.elemSize()), static_cast<GSpacing>(stored.step[0]),
      static_cast<GSpacing>(stored.elemSize1()), nullptr));
  return stored;
}

/// Returns RGBA. A TIFF's own `palette` wins, since GDAL darkens those of ImageJ and Pillow.
cv::Mat colours_of(const cv::Mat& indices, GDALColorTableH table,
                   const std::vector<cv::Vec3b>& palette) {
  std::vector<cv::Vec4b> entries;
  for (int index = 0; index < GDALGetColorEntryCount(table); ++index) {
    const GDALColorEntry& entry = *GDALGetColorEntry(table, index);
    cv::Vec4b& colour = entries.emplace_back(cv::Vec4s(entry.c1, entry.c2, entry.c3, entry.c4));
    if (index < std::ssize(palette)) std::copy_n(palette[index].val, 3, colour.val);
  }
  cv::Mat colours(indices.size(), CV_8UC4);
  std::transform(
      indices.begin<int>(), indices.end<int>(), colours.begin<cv::Vec4b>(),
      [&](std::size_t index) { return index < entries.size() ? entries[index] : cv::Vec4b(); });
  return colours;
}

Decoded decode_palette(const FileSource& source, const OpenPage& page, const Header& header,
                       const BandRoles& roles, const BandChoice& choice) {
  const SampleType integers{GDT_Int32, CV_32S, 0};
  const cv::Mat colours = colours_of(read_bands(page, {1}, integers),
                                     GDALGetRasterColorTable(page.band(1)), header.palette);
  Decoded decoded{.maximum = 255};
  take_channels(colours, choose_bands(source, {4, {1, 2, 3}, 4}, choice, decoded), decoded);
  if (roles.alpha) decoded.valid = read_bands(page, {*roles.alpha}, integers) != 0;
  return decoded;
}

void divide_by_alpha(Decoded& decoded) {
  cv::Mat alphas;
  cv::merge(std::vector(decoded.samples.channels(), decoded.alpha), alphas);
  cv::divide(decoded.samples, alphas, decoded.samples, decoded.maximum);
}

/// GDAL and rasterio tag the last of four 8-bit bands as alpha, whatever it holds. True alpha is
/// mostly opaque or transparent.
void doubt_alpha(Decoded& decoded, const BandChoice& choice) {
  const auto pixels = static_cast<int>(decoded.alpha.total());
  if (cv::countNonZero((decoded.alpha > 0) & (decoded.alpha < decoded.maximum)) <= pixels / 2)
    return;
  if (!choice.numbers.empty()) return decoded.alpha.release();
  if (choice.all || cv::countNonZero(decoded.alpha) < pixels) {
    decoded.warnings.push_back(fmt::format(
        "the last band is tagged as alpha, but looks like data, such as infrared; if it is, {}",
        advice::name_bands));
  }
}

Decoded decode_bands(const FileSource& source, const OpenPage& page, const Header& header,
                     const BandRoles& roles, const BandChoice& choice) {
  const Photometric photometric = header.tiff ? header.tiff->photometric() : Photometric::rgb;
  if (photometric > Photometric::mask && roles.rgb.empty() && choice.numbers.empty()) {
    source.fail(
        fmt::format("the TIFF's colours are {}, which is read only at 8 bits; save it as RGB",
                    photometric == Photometric::cmyk    ? "CMYK"
                    : photometric == Photometric::ycbcr ? "YCbCr"
                                                        : "CIELab or a camera's own"));
  }
  const SampleType type = sample_type_of(source, page);
  Decoded decoded{.maximum = type.maximum};
  ChosenBands chosen = choose_bands(source, roles, choice, decoded);
  int has_nodata = 0;
  const double nodata = GDALGetRasterNoDataValue(page.band(chosen.numbers[0]), &has_nodata);
  if (has_nodata != 0) decoded.nodata = nodata;
  const cv::Mat stored = read_bands(page, chosen.numbers, type);
  std::iota(chosen.numbers.begin(), chosen.numbers.end(), 1);
  take_channels(stored, chosen, decoded);

  if (photometric == Photometric::white_is_zero) {
    decoded.samples.convertTo(decoded.samples, -1, -1, decoded.maximum);
    if (has_nodata != 0) decoded.nodata = decoded.maximum - nodata;
  }
  if (chosen.has_alpha && header.tiff &&
      std::ranges::count(header.tiff->numbers(TiffTag::extra_samples),
                         static_cast<Index>(ExtraSample::premultiplied_alpha)) > 0)
    divide_by_alpha(decoded);
  if (chosen.has_alpha && header.tiff) doubt_alpha(decoded, choice);
  return decoded;
}

}  // namespace

Header read_header(const FileSource& source, Index /*page*/) {
  const std::optional<TiffDirectory> no_tiff;
  const OpenPage page(source, no_tiff);
  return {{GDALGetRasterYSize(page.get()), GDALGetRasterXSize(page.get())}};
}

Decoded decode(const FileSource& source, const Header& header, const BandChoice& choice) {
  const OpenPage page(source, header.tiff);
  const BandRoles roles = roles_of(page, header.tiff);
  // GDAL invents palettes for bitmaps and for a TIFF whose 0 is white.
  const bool has_palette =
      GDALGetRasterColorTable(page.band(1)) != nullptr && (!header.tiff || !header.palette.empty());
  Decoded decoded = has_palette ? decode_palette(source, page, header, roles, choice)
                                : decode_bands(source, page, header, roles, choice);

  const int flags = GDALGetMaskFlags(page.band(1));
  if (header.mask_band) {
    // GDAL finds only the first page's mask band by itself.
    const OpenPage mask(source, header.mask_band);
    decoded.valid = read_bands(mask, {1}, {GDT_Byte, CV_8U, 1}) != 0;
    if (decoded.valid.size() != decoded.samples.size())
      source.fail("the TIFF's mask band has another size than its pixels");
  } else if ((flags & (GMF_PER_DATASET | GMF_ALPHA)) == GMF_PER_DATASET ||
             (has_palette && flags == GMF_NODATA)) {
    const cv::Size size = decoded.samples.size();
    cv::Mat valid(size, CV_8U);
    page.check(GDALRasterIO(GDALGetMaskBand(page.band(1)), GF_Read, 0, 0, size.width, size.height,
                            valid.data, size.width, size.height, GDT_Byte, 0, 0));
    decoded.valid = valid != 0;
  }
  if (!page.scope().warning().empty())
    decoded.warnings.push_back(fmt::format("the decoder says \"{}\"", page.scope().warning()));
  if (page.scope().warning().find("Corrupt") != std::string::npos)
    decoded.warnings.back() += doubtful_pixels;
  return decoded;
}

}  // namespace damascene::detail::gdal
