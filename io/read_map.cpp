#include "io/read_map.hpp"

#include <cmath>
#include <span>

#include <fmt/format.h>
#include <opencv2/imgcodecs.hpp>

#include "decode.hpp"
#include "io/files.hpp"
#include "pixels.hpp"

namespace damascene::detail {
namespace {

void require_one_page(const std::filesystem::path& path) {
  if (has_tiff_extension(path) && cv::imcount(path.string(), cv::IMREAD_UNCHANGED) > 1)
    throw_file_error(path, "the file has several pages, and a map has one; save each on its own");
}

}  // namespace

MapSamples read_map(const std::filesystem::path& path) {
  const std::string extension = lower_case_extension(path);
  if (extension == ".npy") return read_npy(path, NpyTypes::strengths);
  if (extension == ".pb") return read_pb(path);

  const auto [values, maximum, is_jpeg] = read_pixels(path);
  require_one_page(path);
  MapSamples map{Array<double, 2>({values.shape(0), values.shape(1)}), maximum};
  for (Index y = 0; y < values.shape(0); ++y) {
    for (Index x = 0; x < values.shape(1); ++x) {
      const double value = values(y, x, 0);
      for (Index channel = 1; channel < values.shape(2); ++channel) {
        if (values(y, x, channel) == value || std::isnan(value)) continue;
        throw_file_error(
            path, fmt::format("a map must be gray, but the pixel at row {}, column {} has a colour",
                              y, x));
      }
      // Rounding restores the stored integer, so that ties with a threshold go as in float64.
      map.samples(y, x) = maximum > 1 ? std::round(value * maximum) : value;
    }
  }
  return map;
}

Array<double, 2> read_labels(const std::filesystem::path& path) {
  if (lower_case_extension(path) == ".npy") return read_npy(path, NpyTypes::any_numbers).samples;
  const Decoded image = decode_image(path, INT64_MAX);
  if (image.is_jpeg) throw_file_error(path, "a JPEG smears labels and lines; save them as PNG");
  require_one_page(path);
  Array<double, 2> labels({image.samples.rows, image.samples.cols});
  cv::Mat row;
  for (int y = 0; y < image.samples.rows; ++y) {
    image.samples.row(y).convertTo(row, CV_64F);
    for (int x = 0; x < image.samples.cols; ++x) {
      const double* pixel = row.ptr<double>(0, x);
      double& label = labels(y, x);
      for (const double sample : std::span(pixel, image.colours())) label = 65536 * label + sample;
      if (image.has_alpha() && pixel[image.colours()] == 0) label = NAN;
    }
  }
  return labels;
}

}  // namespace damascene::detail
