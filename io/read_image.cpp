#include <fmt/format.h>

#include "core/advice.hpp"
#include "core/parallel.hpp"
#include "core/portable.hpp"
#include "decode.hpp"
#include "io/files.hpp"
#include "io/photo.hpp"
#include "io/read_map.hpp"
#include "pixels.hpp"

namespace damascene {
namespace detail {
namespace {

namespace fs = std::filesystem;
using Mask = Array<std::uint8_t, 2>;

/// Calls `visit(first)` with a pointer of the samples' type.
template <class Visit>
void with_samples(const cv::Mat& samples, const Visit& visit) {
  switch (samples.depth()) {
    case CV_8U:
      return visit(samples.ptr<std::uint8_t>());
    case CV_8S:
      return visit(samples.ptr<std::int8_t>());
    case CV_16U:
      return visit(samples.ptr<std::uint16_t>());
    case CV_16S:
      return visit(samples.ptr<std::int16_t>());
    case CV_32S:
      return visit(samples.ptr<std::int32_t>());
    case CV_32F:
      return visit(samples.ptr<float>());
    case CV_64F:
      return visit(samples.ptr<double>());
    default:
      throw FileError("the image's type of samples is not supported");
  }
}

bool is_valid(const Mask& mask, Index pixel) {
  return mask.data() == nullptr || mask.data()[pixel] != 0;
}

/// Returns the minimum and maximum of the valid pixels' finite colour samples.
SampleRange extremes_of(const Decoded& image, const Mask& mask) {
  SampleRange range{};
  with_samples(image.samples, [&]<class Sample>(const Sample* samples) {
    Sample low = std::numeric_limits<Sample>::max();
    Sample high = std::numeric_limits<Sample>::lowest();
    const auto take = [&](const Sample* first, Index count) {
      for (const Sample sample : std::span(first, count)) {
        if (std::is_floating_point_v<Sample> && !std::isfinite(static_cast<double>(sample)))
          continue;
        low = smaller(low, sample);
        high = larger(high, sample);
      }
    };
    const auto pixels = static_cast<Index>(image.samples.total());
    if (mask.empty() && !image.has_alpha()) {
      take(samples, pixels * image.colours());
    } else {
      for (Index pixel = 0; pixel < pixels; ++pixel) {
        if (is_valid(mask, pixel))
          take(samples + pixel * image.samples.channels(), image.colours());
      }
    }
    if (low <= high) range = {static_cast<double>(low), static_cast<double>(high)};
  });
  return range;
}

/// Converts the valid pixels' first `channels` to floats, and maps `range` to [0, 1].
Array<float, 3> convert(const Decoded& image, Index channels, SampleRange range, const Mask& mask,
                        int threads) {
  constexpr Index pixels_worth_threads = 2'000'000;
  const Index width = image.samples.cols;
  const Index stored = image.samples.channels();
  Array<float, 3> values({image.samples.rows, width, channels});
  const double span = range.high > range.low ? range.high - range.low : 1;
  with_samples(image.samples, [&](const auto* samples) {
    parallel_for(
        values.shape(0) * width > pixels_worth_threads ? threads : 1, values.shape(0),
        [&](Index y) {
          for (Index pixel = y * width; pixel < (y + 1) * width; ++pixel) {
            if (!is_valid(mask, pixel)) continue;
            for (Index channel = 0; channel < channels; ++channel) {
              values.data()[pixel * channels + channel] = static_cast<float>(
                  (samples[pixel * stored + opencv_channel(channel, channels)] - range.low) / span);
            }
          }
        });
  });
  return values;
}

SampleRange full_range(const fs::path& path, const Decoded& image, std::string_view cure) {
  if (image.maximum == 0)
    throw_file_error(path, fmt::format("the samples are signed integers; {}", cure));
  return {0, image.maximum};
}

Mask read_mask(const fs::path& path, const Shape<2>& size) {
  Mask mask;
  if (lower_case_extension(path) == ".npy") {
    const Array<double, 2> values = read_npy(path, NpyTypes::any_numbers).samples;
    mask = Mask(values.shape());
    std::transform(values.data(), values.data() + values.size(), mask.data(),
                   [](double value) { return value > 0; });
  } else {
    const Decoded image = decode_image(path, INT64_MAX);
    if (image.is_jpeg) throw_file_error(path, "a JPEG smears a mask's black; save it as PNG");
    mask = Mask({image.samples.rows, image.samples.cols});
    with_samples(image.samples, [&](const auto* pixel) {
      for (std::uint8_t& kept : std::span(mask.data(), mask.size())) {
        kept = *std::max_element(pixel, pixel + image.colours()) > 0 &&
               (!image.has_alpha() || pixel[image.colours()] > 0);
        pixel += image.samples.channels();
      }
    });
  }
  if (mask.shape() != size) {
    throw_file_error(path, fmt::format("the mask is {}x{}, but the image is {}x{}", mask.shape(1),
                                       mask.shape(0), size[1], size[0]));
  }
  return mask;
}

Mask valid_pixels(const Decoded& image, const fs::path& mask_file) {
  if (mask_file.empty() && !image.has_alpha()) return {};
  const Shape<2> size{image.samples.rows, image.samples.cols};
  Mask mask = mask_file.empty() ? Mask(size) : read_mask(mask_file, size);
  if (mask_file.empty()) std::fill_n(mask.data(), mask.size(), 1);
  with_samples(image.samples, [&](const auto* samples) {
    for (Index pixel = 0; pixel < mask.size() && image.has_alpha(); ++pixel) {
      if (samples[pixel * image.samples.channels() + image.colours()] == 0) mask.data()[pixel] = 0;
    }
  });
  return std::count(mask.data(), mask.data() + mask.size(), 0) > 0 ? std::move(mask) : Mask();
}

}  // namespace

Pixels read_pixels(const fs::path& path, Alpha alpha) {
  const Decoded image = decode_image(path, INT64_MAX);
  const Index channels =
      alpha == Alpha::keep && image.samples.channels() == 4 ? 4 : image.colours();
  const SampleRange range = full_range(path, image, "save the image as unsigned or float");
  return {convert(image, channels, range, {}, 1), image.maximum, image.is_jpeg};
}

void require_unit_range(const fs::path& path, View<const float, 3> values, std::string_view cure) {
  const float* first = values.data();
  const float* last = first + values.size();
  const float* bad =
      std::find_if(first, last, [](float value) { return !(value >= 0 && value <= 1); });
  if (bad == last) return;
  const Index pixel = (bad - first) / values.shape(2);
  throw_file_error(
      path, fmt::format("the value at row {}, column {} is {}, and values must lie in [0, 1]{}",
                        pixel / values.shape(1), pixel % values.shape(1),
                        std::isnan(*bad) ? "NaN" : fmt::format("{}", *bad),
                        std::isnan(*bad) && !cure.empty() ? fmt::format("; {}", advice::use_a_mask)
                                                          : std::string(cure)));
}

Photo read_photo(const fs::path& path, const PhotoOptions& options, const fs::path& mask) {
  const Decoded image = decode_image(path, options.max_pixels);
  Photo photo{.mask = valid_pixels(image, mask)};
  const SampleRange found = extremes_of(image, photo.mask);
  const std::string cure = fmt::format("its values run from {:g} to {:g}: {}", found.low,
                                       found.high, advice::give_a_range);
  const SampleRange range = !options.range ? full_range(path, image, cure)
                            : options.range->low < options.range->high ? *options.range
                                                                       : found;
  photo.pixels = convert(image, image.colours(), range, photo.mask, options.threads);
  if (options.range) {
    if (image.maximum > 0) photo.shown = {range.low / image.maximum, range.high / image.maximum};
    for (float& value : std::span(photo.pixels.data(), photo.pixels.size()))
      value = std::clamp(value, 0.0F, 1.0F);
  }
  if (image.maximum == 1 || found.high > range.high)
    require_unit_range(path, photo.pixels, "; " + cure);

  if (!photo.mask.empty() && std::count(photo.mask.data(), photo.mask.data() + photo.mask.size(),
                                        0) == photo.mask.size()) {
    photo.warning = "alpha or the mask leaves out every pixel";
  } else if (!options.range && found.low < found.high &&
             4 * (found.high - found.low) <= range.high) {
    photo.warning =
        fmt::format("the image uses a sliver of the range 0 to {:g}, so contours will be faint; {}",
                    range.high, cure);
  }
  return photo;
}

}  // namespace detail

Array<float, 3> read_image(const std::filesystem::path& path, Index max_pixels) {
  using namespace detail;
  const Decoded image = decode_image(path, max_pixels);
  const SampleRange range = full_range(path, image, "save the image as unsigned or float");
  Array<float, 3> values = convert(image, image.colours(), range, {}, 1);
  require_unit_range(path, values);
  return values;
}

}  // namespace damascene
