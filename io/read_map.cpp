#include "io/read_map.hpp"

#include <cmath>
#include <span>

#include <fmt/format.h>

#include "io/files.hpp"
#include "pixels.hpp"

namespace damascene::detail {
namespace {

/// Returns a number for each pixel, which `of_pixel(y, x, samples)` makes from its samples.
template <class OfPixel>
Array<double, 2> each_pixel(const cv::Mat& samples, const OfPixel& of_pixel) {
  Array<double, 2> numbers({samples.rows, samples.cols});
  cv::Mat row;
  for (int y = 0; y < samples.rows; ++y) {
    samples.row(y).convertTo(row, CV_64F);
    for (int x = 0; x < samples.cols; ++x)
      numbers(y, x) = of_pixel(y, x, std::span(row.ptr<double>(0, x), samples.channels()));
  }
  return numbers;
}

Decoded decode_without_doubt(const RasterFile& file) {
  Decoded image = file.decode(most_map_pixels);
  if (!image.note.empty()) file.source().fail("the file has several bands, and a map has one");
  refuse_if_doubtful(file.source().path(), image.warnings);
  return image;
}

template <class Samples>
double label_of(const Samples& samples) {
  double label = 0;
  for (const double sample : samples) label = 65536 * label + sample;
  return label;
}

/// Returns the label of a palette's first entry, or 0 if the palette has no colours.
double first_colour_label(const std::vector<cv::Vec3b>& palette) {
  const auto is_gray = [](const cv::Vec3b& one) { return one[0] == one[1] && one[1] == one[2]; };
  return std::ranges::all_of(palette, is_gray) ? 0 : label_of(palette[0].val);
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
  const Decoded image = decode_without_doubt(file);
  // A mask band that cannot be read is no loss, as our maps hold 0 under theirs.
  const cv::Mat& valid = image.valid;
  const auto strength = [&](int y, int x, std::span<const double> pixel) {
    if (!valid.empty() && valid.at<uchar>(y, x) == 0) return 0.0;
    if (!std::isnan(pixel[0]) && std::ranges::count(pixel, pixel[0]) < std::ssize(pixel)) {
      throw_file_error(
          path,
          fmt::format("a map must be gray, but the pixel at row {}, column {} has a colour", y, x));
    }
    return image.maximum == 1 ? static_cast<float>(pixel[0]) : pixel[0];
  };
  const double maximum = full_range(file.source(), image).high;
  return {each_pixel(image.samples, strength), maximum, file.format().is_lossy};
}

Array<double, 2> read_labels(const std::filesystem::path& path, std::optional<Index> page) {
  if (lower_case_extension(path) == ".npy") return read_npy(path, NpyTypes::any_numbers).samples;
  const RasterFile file = open_companion(path, page);
  if (file.format().is_lossy)
    throw_file_error(path, "a JPEG smears labels and lines; save them as PNG");
  const Decoded image = decode_without_doubt(file);
  const cv::Mat valid = valid_pixels(file.source(), image);
  const double first_entry = first_colour_label(file.header().palette);
  return each_pixel(image.samples, [&](int y, int x, std::span<const double> pixel) -> double {
    if (!valid.empty() && valid.at<uchar>(y, x) == 0) return NAN;
    // The label 0 often marks what nobody labelled, which in a palette is the first entry.
    const double label = label_of(pixel);
    return label == first_entry ? 0 : label == 0 ? first_entry : label;
  });
}

}  // namespace damascene::detail
