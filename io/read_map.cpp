#include "io/read_map.hpp"

#include <cmath>

#include <fmt/format.h>
#include <opencv2/imgcodecs.hpp>

#include "io/files.hpp"
#include "io/pixels.hpp"

namespace damascene::detail {

MapSamples read_map(const std::filesystem::path& path) {
  const std::string extension = lower_case_extension(path);
  if (extension == ".npy") return read_npy(path);
  if (extension == ".pb") return read_pb(path);

  const auto [values, maximum, is_jpeg] = read_pixels(path);
  if (has_tiff_extension(path) && cv::imcount(path.string(), cv::IMREAD_UNCHANGED) > 1) {
    throw_file_error(path, "the file has several pages, and a map has one; save each on its own");
  }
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
      // The integer again, so that ties with a threshold go as they do in float64.
      map.samples(y, x) = maximum > 1 ? std::round(value * maximum) : value;
    }
  }
  return map;
}

}  // namespace damascene::detail
