#include "gdal_writer.hpp"

#include "core/context_state.hpp"
#include "filesystem/file_bytes.hpp"
#include "gdal_georeference.hpp"
#include "gdal_scope.hpp"
#include "io/georeference.hpp"

namespace damascene::detail::gdal {
namespace {

Names options_for(const Bitmap& page) {
  constexpr int longest_untiled_side = 1024;
  const bool is_huge = page.bytes() > INT32_MAX;
  // Every reader has Deflate. Maps are mostly zeros, so its higher levels would gain little.
  Names options{"COMPRESS=DEFLATE", "ZLEVEL=1", is_huge ? "BIGTIFF=YES" : "BIGTIFF=NO"};
  if (std::max(page.height, page.width) > longest_untiled_side) options.push_back("TILED=YES");
  options.push_back(nullptr);
  return options;
}

bool write_mask(GDALDatasetH dataset, View<const std::uint8_t, 2> mask) {
  const auto height = static_cast<int>(mask.shape(0)), width = static_cast<int>(mask.shape(1));
  const Array<std::uint8_t, 2> flags = converted<std::uint8_t>(mask);
  for (std::uint8_t& flag : std::span(flags.data(), flags.size())) flag = flag != 0 ? UINT8_MAX : 0;
  return GDALCreateDatasetMaskBand(dataset, GMF_PER_DATASET) == CE_None &&
         GDALRasterIO(GDALGetMaskBand(GDALGetRasterBand(dataset, 1)), GF_Write, 0, 0, width, height,
                      flags.data(), width, height, GDT_Byte, 0, 0) == CE_None;
}

bool write_dataset(const std::string& name, const MapFile& file, const Bitmap& page,
                   std::optional<double> nodata) {
  const GDALDataType type = page.holds_floats        ? GDT_Float32
                            : page.sample_bytes == 1 ? GDT_Byte
                                                     : GDT_Int32;
  const Dataset dataset(GDALCreate(GDALGetDriverByName("GTiff"), name.c_str(), page.width,
                                   page.height, page.channels, type, options_for(page).data()));
  if (!dataset || (file.georeference && !set_georeference(dataset.get(), *file.georeference)))
    return false;
  if (nodata) GDALSetRasterNoDataValue(GDALGetRasterBand(dataset.get(), 1), *nodata);
  if (!nodata && !file.mask.empty() && !write_mask(dataset.get(), file.mask)) return false;
  return GDALDatasetRasterIOEx(dataset.get(), GF_Write, 0, 0, page.width, page.height, page.data,
                               page.width, page.height, type, page.channels, nullptr,
                               page.pixel_bytes(), page.row_bytes(), page.sample_bytes,
                               nullptr) == CE_None;
}

/// Calls `take` with the TIFF's bytes and GDAL's notes. These are made in memory, since GDAL does
/// not notice a disk that fills while it closes a file.
template <class Take>
auto encode_tiff(const MapFile& file, const Bitmap& page, std::optional<double> nodata,
                 const Take& take) {
  const Scope scope;
  const Setting inside("GDAL_TIFF_INTERNAL_MASK", "YES");
  const Setting with_notes("GDAL_PAM_ENABLED", "YES");
  const MemoryFile tiff;
  if (!write_dataset(tiff.name(), file, page, nodata) || !scope.failure().empty())
    throw_file_error(file.path, "cannot be written: " + scope.failure());
  if (!tiff.notes().empty() && is_standard_stream(file.path)) {
    throw_file_error("stdout",
                     "this georeference needs an .aux.xml beside the TIFF; write to a folder");
  }
  return take(tiff.bytes(), tiff.notes());
}

}  // namespace

void write_tiff(const MapFile& file, const Bitmap& page, std::optional<double> nodata) {
  encode_tiff(file, page, nodata, [&](std::string_view bytes, std::string_view notes) {
    write_file(file.path, bytes, [&](bool /*replaces_a_file*/) { renew_sidecars(file, notes); });
  });
}

GeoTiff tiff_of_place(const MapFile& file) {
  return encode_tiff({file.path, file.format, file.georeference}, Array<std::uint8_t, 3>({1, 1, 1}),
                     {}, [](std::string_view bytes, std::string_view notes) {
                       return GeoTiff{std::string(bytes), std::string(notes)};
                     });
}

}  // namespace damascene::detail::gdal
