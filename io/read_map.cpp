#include "io/read_map.hpp"

#include <cmath>
#include <span>

#include <fmt/format.h>

#include "io/files.hpp"
#include "raster_file.hpp"

namespace damascene::detail {
namespace {

/// Returns a number for each pixel, which `of_pixel(y, x, samples, opacity)` makes.
template <class OfPixel>
Array<double, 2> each_pixel(const StoredImage& image, const OfPixel& of_pixel) {
  Array<double, 2> numbers(image.size());
  const Array<float, 2> opacities = opacities_of(image);
  std::vector<double> pixel(image.bands());
  const auto fill = [&](const auto& samples) {
    for (Index y = 0; y < numbers.shape(0); ++y) {
      for (Index x = 0; x < numbers.shape(1); ++x) {
        std::copy_n(&samples(y, x, 0), pixel.size(), pixel.begin());
        numbers(y, x) = of_pixel(y, x, pixel, opacities.empty() ? 1 : opacities(y, x));
      }
    }
  };
  std::visit(fill, image.samples);
  return numbers;
}

StoredPage decode_map(const RasterFile& file) {
  StoredPage image = file.decode(most_map_pixels);
  if (!image.note.empty()) file.source().fail("the file has several bands, and a map has one");
  return image;
}

template <class Pixel>
double label_of(const Pixel& samples) {
  double label = 0;
  for (const double sample : samples) label = 65536 * label + sample;
  return label;
}

/// Returns the label of a palette's first entry, or 0 if the palette has no colours.
double first_colour_label(const std::vector<Rgba>& palette) {
  const auto is_gray = [](const Rgba& one) { return one[0] == one[1] && one[1] == one[2]; };
  return std::ranges::all_of(palette, is_gray) ? 0 : label_of(std::span(palette[0]).first(3));
}

}  // namespace

SizeCheck size_check(const std::filesystem::path& path, const char* subject,
                     const Shape<2>& image) {
  return [=](const Shape<2>& found) {
    if (found == image) return;
    throw_file_error(path, fmt::format("{} {}x{}, but the image is {}x{}", subject, found[1],
                                       found[0], image[1], image[0]));
  };
}

MapSamples read_map(const std::filesystem::path& path, const SizeCheck& check,
                    std::optional<Index> page) {
  const std::string extension = lower_case_extension(path);
  if (extension == ".npy") return read_npy(path, NpyTypes::strengths, check);
  if (extension == ".pb") return read_pb(path, check);

  const RasterFile file = open_companion(path, page);
  if (check) check(file.size());
  StoredPage image = decode_map(file);
  if (image.maximum == 0)
    file.source().fail("the samples are signed integers; save the image as unsigned or float");
  // A NaN among strengths is a fault of their maker, which the caller reports.
  image.nan_is_nodata = image.nodata && std::isnan(*image.nodata);
  const auto strength = [&](Index y, Index x, std::span<const double> pixel, float opacity) {
    if (opacity == 0) return 0.0;
    if (!std::isnan(pixel[0]) && std::ranges::count(pixel, pixel[0]) < std::ssize(pixel)) {
      throw_file_error(
          path,
          fmt::format("a map must be gray, but the pixel at row {}, column {} has a colour", y, x));
    }
    return opacity * (holds_floats(image.samples) ? static_cast<float>(pixel[0]) : pixel[0]);
  };
  return {each_pixel(image, strength), image.maximum, file.format().is_lossy};
}

Array<double, 2> read_labels(const std::filesystem::path& path, std::optional<Index> page) {
  if (lower_case_extension(path) == ".npy") return read_npy(path, NpyTypes::any_numbers).samples;
  const RasterFile file = open_companion(path, page);
  if (file.format().is_lossy)
    throw_file_error(path, "a JPEG smears labels and lines; save them as PNG");
  const double first_entry = first_colour_label(file.header().palette);
  return each_pixel(
      decode_map(file),
      [&](Index /*y*/, Index /*x*/, std::span<const double> pixel, float opacity) -> double {
        if (opacity == 0) return NAN;
        // The label 0 often marks what nobody labelled, which in a palette is the first entry.
        const double label = label_of(pixel);
        return label == first_entry ? 0 : label == 0 ? first_entry : label;
      });
}

}  // namespace damascene::detail
