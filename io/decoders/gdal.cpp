// GDAL reads JPEG 2000, HEIC, AVIF and GIF, with their bands' roles, nodata and mask band.
#include <fmt/format.h>

#include "decoders/decoder.hpp"
#include "gdal_scope.hpp"

namespace damascene::detail::gdal {
namespace {

/// An `OpenRaster` is a file as a dataset. GDAL is shown none of the files beside it, since those
/// can name further ones.
class OpenRaster {
 public:
  explicit OpenRaster(const FileSource& source) : source_(source) {
    if (!source.can_be_reopened()) lent_.emplace(source.head());
    const std::string name = lent_ ? lent_->name() : name_of(source.path());
    const std::string own = std::filesystem::path(name).filename();
    const Names drivers{"JP2OpenJPEG", "HEIF", "AVIF", "JPEG", "GIF", nullptr},
        siblings{own.c_str(), nullptr};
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
  int width() const { return GDALGetRasterXSize(get()); }
  int height() const { return GDALGetRasterYSize(get()); }

  void check(CPLErr status) const {
    if (status != CE_None || !scope_.failure().empty()) fail();
  }

  /// Returns nothing unless the file has a mask band of its own.
  Array<std::uint8_t, 2> mask() const {
    if (GDALGetMaskFlags(band(1)) != GMF_PER_DATASET) return {};
    Array<std::uint8_t, 2> flags({height(), width()});
    check(GDALRasterIO(GDALGetMaskBand(band(1)), GF_Read, 0, 0, width(), height(), flags.data(),
                       width(), height(), GDT_Byte, 0, 0));
    return flags;
  }

 private:
  [[noreturn]] void fail() const {
    source_.fail(
        fmt::format("this system's GDAL cannot read the {} ({}); if other programs open the file, "
                    "save it as PNG "
                    "or TIFF with one of them, or install a later GDAL",
                    format_of_labels(source_).name,
                    scope_.failure().empty() ? "it has no driver for it" : scope_.failure()));
  }

  const FileSource& source_;
  Scope scope_;
  std::optional<MemoryFile> lent_;
  Dataset dataset_;
};

template <class T>
Decoded read_bands(const OpenRaster& raster, std::vector<int> bands, GDALDataType type) {
  Decoded decoded{.bands = Decoded::Bands::chosen};
  const View<T, 3> samples =
      decoded.allocate<T>({raster.height(), raster.width()}, std::ssize(bands));
  constexpr GSpacing bytes = sizeof(T);
  raster.check(GDALDatasetRasterIOEx(
      raster.get(), GF_Read, 0, 0, raster.width(), raster.height(), samples.data(), raster.width(),
      raster.height(), type, static_cast<int>(bands.size()), bands.data(),
      samples.stride(1) * bytes, samples.stride(0) * bytes, bytes, nullptr));
  return decoded;
}

}  // namespace

Header read_header(const FileSource& source, Index /*page*/) {
  const OpenRaster raster(source);
  Header header{{raster.height(), raster.width()}, {GDALGetRasterCount(raster.get())}};
  const auto find = [&](GDALColorInterp role) -> std::optional<int> {
    for (int band = 1; band <= header.bands.count; ++band) {
      if (GDALGetRasterColorInterpretation(raster.band(band)) == role) return band;
    }
    return std::nullopt;
  };
  const auto red = find(GCI_RedBand), green = find(GCI_GreenBand), blue = find(GCI_BlueBand);
  if (red && green && blue) header.bands.rgb = {*red, *green, *blue};
  header.bands.alpha = find(GCI_AlphaBand);
  // The driver for HEIC and AVIF names no roles.
  const std::string_view driver = GDALGetDriverShortName(GDALGetDatasetDriver(raster.get()));
  if (driver == "HEIF") header.bands = BandRoles::of_picture(header.bands.count);
  header.is_lossy = driver == "HEIF" || driver == "AVIF";
  if (driver == "GIF" && header.bands.count > 1)
    source.fail("the format is animated GIF; save its frames as single files");
  if (GDALColorTableH table = GDALGetRasterColorTable(raster.band(1))) {
    for (int index = 0; index < GDALGetColorEntryCount(table); ++index) {
      const GDALColorEntry& entry = *GDALGetColorEntry(table, index);
      const auto byte = [](short value) { return static_cast<std::uint8_t>(value); };
      header.palette.push_back({byte(entry.c1), byte(entry.c2), byte(entry.c3), byte(entry.c4)});
    }
    header.bands = BandRoles::of_picture(4);
  }
  int has_nodata = 0;
  const double nodata = GDALGetRasterNoDataValue(raster.band(1), &has_nodata);
  // The driver for GIF reports the transparent colour as nodata.
  if (has_nodata != 0 && driver != "GIF") header.nodata = nodata;
  const GDALDataType type = GDALGetRasterDataType(raster.band(1));
  header.sample_bytes = type == GDT_Byte ? 1 : type == GDT_UInt16 ? 2 : 4;
  std::array<double, 6> transform{};
  header.is_georeferenced = GDALGetGCPCount(raster.get()) > 0 ||
                            GDALGetGeoTransform(raster.get(), transform.data()) == CE_None;
  return header;
}

Decoded decode(const FileSource& source, const Header& header, Chosen chosen) {
  const OpenRaster raster(source);
  const std::vector<int> bands =
      header.palette.empty() ? std::vector(chosen.begin(), chosen.end()) : std::vector{1};
  const GDALDataType type = GDALGetRasterDataType(raster.band(1));
  Decoded decoded = type == GDT_Byte     ? read_bands<std::uint8_t>(raster, bands, type)
                    : type == GDT_UInt16 ? read_bands<std::uint16_t>(raster, bands, type)
                    : type == GDT_UInt32 ? read_bands<std::uint32_t>(raster, bands, type)
                                         : read_bands<std::int32_t>(raster, bands, GDT_Int32);
  if (!header.palette.empty()) decoded.bands = Decoded::Bands::indices;
  if (const char* bits = GDALGetMetadataItem(raster.band(1), "NBITS", "IMAGE_STRUCTURE");
      bits != nullptr && decoded.maximum > 0)
    decoded.maximum = std::ldexp(1, std::atoi(bits)) - 1;
  decoded.mask = keep(raster.mask(), decoded.owners);
  return decoded;
}

Array<std::uint8_t, 2> read_jpeg_mask(const FileSource& source) {
  return OpenRaster(source).mask();
}

}  // namespace damascene::detail::gdal
