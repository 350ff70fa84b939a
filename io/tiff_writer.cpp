// libtiff writes stacks, since GDAL reads through all earlier pages to append one.
#include <tiffio.h>

#include "core/portable.hpp"
#include "decoders/tiff_file.hpp"
#include "io/georeference.hpp"
#include "io/page_writer.hpp"

namespace damascene::detail {
namespace {

/// A `Tag` is one that libtiff does not know by itself.
struct Tag {
  std::uint32_t number;
  TIFFDataType type;
  std::string values;
};

/// Copies the GeoTIFF tags: the pixel's size, tie points, the matrix, and the keys with their
/// numbers and texts.
std::vector<Tag> geotags_in(const FileSource& source) {
  const TiffFile tiff(source);
  std::vector<Tag> tags;
  const auto add = [&](std::uint32_t number, TIFFDataType type, auto values) {
    if (values.empty()) return;
    const auto* first = reinterpret_cast<const char*>(values.data());
    tags.push_back({number, type, {first, values.size() * sizeof values[0]}});
  };
  for (const std::uint32_t number : {33550, 33922, 34264, 34736})
    add(number, TIFF_DOUBLE, tiff.list<double>(number));
  add(34735, TIFF_SHORT, tiff.list<std::uint16_t>(34735));
  add(34737, TIFF_ASCII, tiff.text(34737));
  return tags;
}

bool set_tag(TIFF* tiff, const Tag& tag) {
  if (TIFFFindField(tiff, tag.number, TIFF_ANY) == nullptr) {
    static char name[] = "";
    const TIFFFieldInfo field{
        tag.number, TIFF_VARIABLE,          TIFF_VARIABLE, tag.type, FIELD_CUSTOM,
        1,          tag.type != TIFF_ASCII, name};
    TIFFMergeFieldInfo(tiff, &field, 1);
  }
  if (tag.type == TIFF_ASCII) return TIFFSetField(tiff, tag.number, tag.values.c_str()) != 0;
  const int count = static_cast<int>(tag.values.size()) / TIFFDataWidth(tag.type);
  return TIFFSetField(tiff, tag.number, count, tag.values.data()) != 0;
}

using TiffHandle = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

TiffHandle open_quietly(const PendingFile& file, const char* mode) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  const auto ignore = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), ignore, nullptr);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), ignore, nullptr);
  TiffHandle tiff(TIFFOpenExt(file.temporary().c_str(), mode, options.get()), TIFFClose);
  if (!tiff) file.fail();
  return tiff;
}

class TiffPageWriter final : public PageWriter {
 public:
  TiffPageWriter(MapFile file, const Pages& pages)
      : PageWriter(file, pages), description_(std::move(file)) {
    if constexpr (has_gdal) {
      if (description_.georeference) {
        gdal::GeoTiff place = gdal::tiff_of_place(description_);
        tags_ = geotags_in(FileSource(description_.path, std::move(place.bytes)));
        notes_ = std::move(place.notes);
      }
    }
    if (description_.geotiff) tags_ = geotags_in(*description_.geotiff);
    if (pages.are_labels) tags_.push_back({TIFFTAG_GDAL_NODATA, TIFF_ASCII, "0"});
    Index directory_bytes = 1024;
    for (const Tag& tag : tags_) directory_bytes += std::ssize(tag.values);
    mode_ = pages.bytes() + pages.count * directory_bytes > INT32_MAX ? "w8" : "w";
    tiff_ = open_quietly(file_, mode_);
  }

 private:
  void write(std::string_view samples, MaskView mask) override {
    if (!mask.empty() && !std::exchange(has_masks_, true) && written_ > 0) mask_earlier_pages();
    write_page(samples, mask);
    ++written_;
  }

  void close() override { tiff_.reset(); }

  void write_sidecars() override {
    has_gdal ? renew_sidecars(description_, notes_) : renew_sidecars(description_);
  }

  /// GDAL takes a file's first mask for that of its first page, so all pages have one or none.
  void mask_earlier_pages() {
    tiff_.reset();
    PendingFile unmasked(description_.path, PendingFile::Filled::by_name);
    std::filesystem::copy_file(file_.temporary(), unmasked.temporary(),
                               std::filesystem::copy_options::overwrite_existing);
    const TiffHandle earlier = open_quietly(unmasked, "rm");
    tiff_ = open_quietly(file_, mode_);
    std::string samples(pages_.bytes() / pages_.count, '\0');
    for (Index page = 0; page < written_; ++page, TIFFReadDirectory(earlier.get())) {
      tmsize_t done = 0;
      for (std::uint32_t strip = 0; strip < TIFFNumberOfStrips(earlier.get()); ++strip) {
        const tmsize_t count = TIFFReadEncodedStrip(earlier.get(), strip, &samples[done], -1);
        if (count < 0) file_.fail();
        done += count;
      }
      write_page(samples, {});
    }
  }

  void write_page(std::string_view samples, MaskView mask) {
    TIFF* tiff = tiff_.get();
    errno = 0;
    const int channels = pages_.picture_channels;
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, channels > 0 ? 8 : 32);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 channels > 0        ? SAMPLEFORMAT_UINT
                 : pages_.are_labels ? SAMPLEFORMAT_INT
                                     : SAMPLEFORMAT_IEEEFP);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 channels > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    for (const Tag& tag : tags_) {
      if (!set_tag(tiff, tag)) file_.fail();
    }
    write_directory(samples, std::max(channels, 1));
    if (!has_masks_) return;
    const auto [height, width] = pages_.size;
    const Index row_bytes = (width + 7) / 8;
    std::string bits(height * row_bytes, '\xff');
    for (Index y = 0; y < mask.shape(0); ++y) {
      for (Index x = 0; x < width; ++x) {
        char& byte = bits[y * row_bytes + x / 8];
        if (mask(y, x) == 0) byte = static_cast<char>(byte & ~(0x80 >> x % 8));
      }
    }
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_MASK);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MASK);
    write_directory(bits, 1);
  }

  void write_directory(std::string_view bytes, int channels) {
    TIFF* tiff = tiff_.get();
    const auto [height, width] = pages_.size;
    const Index row_bytes = std::ssize(bytes) / height;
    const Index rows = min((Index{256} << 10) / row_bytes + 1, height);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(height));
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(width));
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(rows));
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, 1);
    for (std::uint32_t strip = 0; strip * rows < height; ++strip) {
      const std::string_view part = bytes.substr(strip * rows * row_bytes, rows * row_bytes);
      if (TIFFWriteEncodedStrip(tiff, strip, const_cast<char*>(part.data()), std::ssize(part)) < 0)
        file_.fail();
    }
    if (TIFFWriteDirectory(tiff) == 0) file_.fail();
  }

  MapFile description_;
  std::vector<Tag> tags_;
  std::string notes_;
  const char* mode_;
  TiffHandle tiff_{nullptr, TIFFClose};
  Index written_ = 0;
  bool has_masks_ = false;
};

}  // namespace

std::unique_ptr<PageWriter> tiff_writer(const MapFile& file, const Pages& pages) {
  return std::make_unique<TiffPageWriter>(file, pages);
}

}  // namespace damascene::detail
