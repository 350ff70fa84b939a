// These functions turn a file's samples into masks and values in [0, 1].
#pragma once
#include <damascene/raster.hpp>

#include "raster_file.hpp"

namespace damascene::detail {

/// Maps and labels may be this large, whatever the limit for images is.
inline constexpr Index most_map_pixels = Index{1} << 30;

/// Opens a file that goes with one page of an image. A file of one page serves for every page.
/// @throws FileError if the file has several pages and `page` is not given.
RasterFile open_companion(const std::filesystem::path& path, std::optional<Index> page = {});

/// Readers that pass on no warnings call this. @throws FileError if one doubts the pixels.
void refuse_if_doubtful(const std::filesystem::path& path,
                        const std::vector<std::string>& warnings);

/// Returns 0 where the pixel is declared empty, transparent or NaN, or an empty matrix.
cv::Mat valid_pixels(const FileSource& source, const Decoded& image);

/// Returns the least and the greatest of the valid pixels' finite samples.
ValueRange extremes_of(const cv::Mat& samples, const cv::Mat& valid);
/// Returns each band's values at two percentiles of the valid pixels' finite samples.
std::vector<ValueRange> percentiles_of(const cv::Mat& samples, const cv::Mat& valid,
                                       const ValueRange& percent);
/// @throws FileError that ends in `cure` if the samples are signed, and so have no white.
ValueRange full_range(const FileSource& source, const Decoded& image,
                      std::string_view cure = "save the image as unsigned or float");

/// Maps each band's range to [0, 1], without clamping. One range may serve all bands. Pixels where
/// `valid` is 0 become 0.
Array<float, 3> to_unit(const cv::Mat& samples, const std::vector<ValueRange>& ranges,
                        const cv::Mat& valid = {}, int threads = 1);

/// @throws FileError that gives the first of the contiguous `values` that is NaN or outside [0, 1].
void require_unit_range(const std::filesystem::path& path, View<const float, 3> values,
                        std::string_view cure = {});

}  // namespace damascene::detail
