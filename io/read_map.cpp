#include "io/read_map.hpp"

#include <cmath>
#include <set>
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

StoredPage decode_map(const RasterFile& file, const BandChoice& choice = {}) {
  StoredPage image = file.decode(max_map_pixels, choice);
  if (!image.note.empty()) file.source().fail("the file has several bands, and a map has one");
  return image;
}

/// A gray keeps its value, and each colour gets a number that no gray has.
double label_of(std::span<const double> samples) {
  if (std::ranges::count(samples, samples[0]) == std::ssize(samples)) return samples[0];
  double label = 0;
  for (const double sample : samples) label = 65536 * (label + sample);
  return label;
}

/// Programs that shrink a gray picture give it a palette, whose order means nothing.
bool stands_for_grays(const std::vector<Rgba>& palette, const Array<double, 2>& indices) {
  std::set<double> used;
  std::set<int> grays;
  for (Index pixel = 0; pixel < indices.size(); ++pixel) {
    const double index = indices.data()[pixel];
    if (std::isnan(index) || (pixel > 0 && index == indices.data()[pixel - 1])) continue;
    if (!used.insert(index).second) continue;
    if (index >= static_cast<double>(palette.size())) return false;
    const Rgba& colour = palette[static_cast<std::size_t>(index)];
    if (colour[0] != colour[1] || colour[1] != colour[2] || !grays.insert(colour[0]).second)
      return false;
  }
  return true;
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

Array<double, 2> read_labels(const std::filesystem::path& path, std::optional<Index> page,
                             bool* are_declared) {
  if (lower_case_extension(path) == ".npy") return read_npy(path, NpyTypes::any_numbers).samples;
  const RasterFile file = open_companion(path, page, format_of_labels);
  if (file.format().is_lossy || file.header().is_lossy) {
    throw_file_error(path, fmt::format("a {}{} smears labels and lines; save them as PNG",
                                       file.header().is_lossy ? "lossy " : "", file.format().name));
  }
  if (are_declared != nullptr) *are_declared = file.header().holds_labels;
  const StoredPage image = decode_map(file, {.indices = true});
  const bool may_be_transparent = image.alpha == Alpha::transparency;
  bool is_transparent = false;
  Array<double, 2> labels = each_pixel(
      image, [&](Index /*y*/, Index /*x*/, std::span<const double> pixel, float opacity) -> double {
        is_transparent |= may_be_transparent && opacity == 0;
        return opacity == 0 ? NAN : label_of(pixel);
      });
  const std::span values(labels.data(), labels.size());
  const std::vector<Rgba>& palette = file.header().palette;
  if (!palette.empty() && stands_for_grays(palette, labels)) {
    for (double& value : values) {
      if (!std::isnan(value)) value = palette[static_cast<std::size_t>(value)][0];
    }
  }
  // A layer's transparent pixels are its ground, and black is then a label like any other.
  constexpr double black = 65537;
  if (is_transparent) {
    for (double& value : values) value = std::isnan(value) ? 0 : value == 0 ? black : value;
  }
  return labels;
}

}  // namespace damascene::detail
