// Only the formats in this file reach a decoder, since others can name further files or servers.
#include <fmt/format.h>

#include "decoders/decoder.hpp"
#include "io/georeference.hpp"

namespace damascene::detail {
namespace {

using namespace std::string_view_literals;

constexpr const char* documented = "PNM, PNG, JPEG, TIFF, BMP, WebP, JPEG 2000, HEIC or AVIF";

struct Signature {
  std::string_view bytes;
  const char* name;
  std::size_t offset = 0;
};

/// These formats are only recognised so that the refusal can name them.
constexpr Signature other_formats[] = {{"GIF8", "GIF"},
                                       {"8BPS", "Photoshop"},
                                       {"%PDF", "PDF"},
                                       {"\xff\x0a", "JPEG XL"},
                                       {"JXL ", "JPEG XL", 4},
                                       {"II\xbc", "JPEG XR"},
                                       {"v/1\x01", "OpenEXR"},
                                       {"#?R", "Radiance HDR"},
                                       {"P7", "PAM"},
                                       {"PF", "PFM"},
                                       {"Pf", "PFM"},
                                       {"qoif", "QOI"},
                                       {"\x59\xa6\x6a\x95", "Sun raster"},
                                       {"DICM", "DICOM", 128},
                                       {"SIMPLE  =", "FITS"},
                                       {"NITF", "NITF"},
                                       {"EHFA", "Erdas Imagine"},
                                       {"\x89HDF", "HDF5"},
                                       {"CDF", "netCDF"},
                                       {"ZISRAW", "Zeiss CZI"},
                                       {"\xda\xce\xbe\x0a", "Nikon ND2"},
                                       {"\x93NUMPY", "NumPy"},
                                       {"MATLAB", "MATLAB"},
                                       {"PK\x03\x04", "ZIP"},
                                       {"ftyp", "MP4 or QuickTime", 4},
                                       {"<VRTDataset", "GDAL VRT"},
                                       {"<svg", "SVG"},
                                       {"<?xml", "XML"}};

RasterFormat through_gdal(const FileSource& source, const char* name) {
  if constexpr (has_gdal) return {name, gdal::read_header, gdal::decode, false, true};
  source.fail(fmt::format("{} is read through {}, or save the image as PNG or TIFF", name,
                          gdal_is_missing));
}

}  // namespace

RasterFormat format_of(const FileSource& source) {
  const std::string_view head = source.head();
  const auto has = [&](std::string_view bytes, std::size_t offset = 0) {
    return head.size() >= offset && head.substr(offset).starts_with(bytes);
  };
  if (head.size() > 2 && head[0] == 'P' && head[1] >= '1' && head[1] <= '6')
    return {.name = "PNM", .read_header = pnm_header, .decode = decode_pnm, .may_have_pages = true};
  if (has("\x89PNG\r\n\x1a\n")) return {"PNG", png_header, decode_png};
  if (has("\xff\xd8\xff")) return {"JPEG", jpeg_header, decode_jpeg, true};
  if (has("BM")) return {"BMP", bmp_header, decode_bmp};
  if (has("RIFF") && has("WEBP", 8)) return {"WebP", webp_header, decode_webp};
  if (has("II*\0"sv) || has("MM\0*"sv) || has("II+\0"sv) || has("MM\0+"sv))
    return {"TIFF", tiff_header, decode_tiff, false, true, true};
  if (has("jP  \r\n\x87\n", 4) || has("\xff\x4f\xff\x51")) return through_gdal(source, "JPEG 2000");
  if (has("ftyp", 4)) {
    const std::string brands = source.read(8, static_cast<unsigned char>(head[3]) - 8);
    if (brands.find("avi") != std::string::npos) return through_gdal(source, "AVIF");
    if (has("hei", 8) || has("hev", 8) || has("mif1", 8)) return through_gdal(source, "HEIC");
  }
  for (const Signature& other : other_formats) {
    if (has(other.bytes, other.offset))
      source.fail(fmt::format("the format is {}; save the image as PNG or TIFF", other.name));
  }
  constexpr std::size_t longest_signature = 12;
  source.fail(fmt::format("the file is {}no {} image",
                          head.size() < longest_signature ? "cut off, or is " : "", documented));
}

RasterFormat format_of_labels(const FileSource& source) {
  return source.head().starts_with("GIF8") ? through_gdal(source, "GIF") : format_of(source);
}

}  // namespace damascene::detail
