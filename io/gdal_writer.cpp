#include "gdal_writer.hpp"

#include <cpl_conv.h>

#include "core/context_state.hpp"
#include "core/file_bytes.hpp"
#include "gdal_scope.hpp"

namespace damascene::detail::gdal {
namespace {

/// A `Setting` holds one of GDAL's configuration options on this thread.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_(name) {
    CPLSetThreadLocalConfigOption(name, value);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { CPLSetThreadLocalConfigOption(name_, nullptr); }

 private:
  const char* name_;
};

Names options_for(const cv::Mat& page, bool is_first, bool is_huge) {
  constexpr int longest_untiled_side = 1024;
  // Every reader has Deflate. Maps are mostly zeros, so its higher levels would gain little.
  Names options{"COMPRESS=DEFLATE", "ZLEVEL=1", is_huge ? "BIGTIFF=YES" : "BIGTIFF=NO"};
  if (std::max(page.rows, page.cols) > longest_untiled_side) options.push_back("TILED=YES");
  if (!is_first) options.push_back("APPEND_SUBDATASET=YES");
  options.push_back(nullptr);
  return options;
}

bool write_mask(GDALDatasetH dataset, View<const std::uint8_t, 2> mask) {
  const auto height = static_cast<int>(mask.shape(0)), width = static_cast<int>(mask.shape(1));
  const cv::Mat flags = cv::Mat(height, width, CV_8U, converted<std::uint8_t>(mask).data()) != 0;
  return GDALCreateDatasetMaskBand(dataset, GMF_PER_DATASET) == CE_None &&
         GDALRasterIO(GDALGetMaskBand(GDALGetRasterBand(dataset, 1)), GF_Write, 0, 0, width, height,
                      flags.data, width, height, GDT_Byte, 0, 0) == CE_None;
}

bool write_page(const std::string& name, const MapFile& file, const std::vector<cv::Mat>& pages,
                Index number, std::optional<double> nodata) {
  const cv::Mat& page = pages[number];
  const GDALDataType type = page.depth() == CV_8U    ? GDT_Byte
                            : page.depth() == CV_32S ? GDT_Int32
                                                     : GDT_Float32;
  const bool is_huge = pages.size() * page.total() * page.elemSize() > INT32_MAX;
  const Dataset dataset(GDALCreate(GDALGetDriverByName("GTiff"), name.c_str(), page.cols, page.rows,
                                   page.channels(), type,
                                   options_for(page, number == 0, is_huge).data()));
  if (!dataset) return false;
  if (file.georeference) {
    std::array<double, 6> transform = file.georeference->transform;
    if (GDALSetGeoTransform(dataset.get(), transform.data()) != CE_None ||
        GDALSetProjection(dataset.get(), file.georeference->wkt.c_str()) != CE_None)
      return false;
  }
  if (nodata) GDALSetRasterNoDataValue(GDALGetRasterBand(dataset.get(), 1), *nodata);
  if (!nodata && !file.masks.empty() &&
      !write_mask(dataset.get(), file.masks[number % file.masks.shape(0)]))
    return false;
  int colour_bands[] = {3, 2, 1, 4};
  return GDALDatasetRasterIOEx(
             dataset.get(), GF_Write, 0, 0, page.cols, page.rows, page.data, page.cols, page.rows,
             type, page.channels(), page.channels() < 3 ? nullptr : colour_bands,
             static_cast<GSpacing>(page.elemSize()), static_cast<GSpacing>(page.step[0]),
             static_cast<GSpacing>(page.elemSize1()), nullptr) == CE_None;
}

}  // namespace

void write_tiff(const MapFile& file, const std::vector<cv::Mat>& pages,
                std::optional<double> nodata) {
  const Scope scope;
  // Either would otherwise go into a second file.
  const Setting inside("GDAL_TIFF_INTERNAL_MASK", "YES");
  const Setting alone("GDAL_PAM_ENABLED", "NO");
  // GDAL does not notice a disk that fills while it closes a file.
  const MemoryFile tiff;
  for (Index number = 0; number < std::ssize(pages); ++number) {
    if (!write_page(tiff.name(), file, pages, number, nodata) || !scope.failure().empty())
      throw_file_error(file.path, "cannot be written: " + scope.failure());
  }
  write_file(file.path, tiff.bytes());
}

}  // namespace damascene::detail::gdal
