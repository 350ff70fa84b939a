#include "pixels.hpp"

#include <fmt/format.h>

#include "core/advice.hpp"
#include "core/file_bytes.hpp"
#include "core/parallel.hpp"
#include "core/portable.hpp"

namespace damascene::detail {
namespace {

bool is_valid(const cv::Mat& valid, Index pixel) {
  return valid.empty() || valid.data[pixel] != 0;
}

template <class Sample>
bool is_finite(Sample sample) {
  return std::is_integral_v<Sample> || std::isfinite(static_cast<double>(sample));
}

/// Interpolates between the two nearest ranks, as NumPy does.
template <class Sample>
double percentile(std::vector<Sample>& values, double percent) {
  if (values.empty()) return 0;
  const double rank = percent / 100 * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<Index>(rank);
  std::nth_element(values.begin(), below, values.end());
  const Sample above =
      below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
  return std::lerp(static_cast<double>(*below), static_cast<double>(above),
                   rank - std::floor(rank));
}

float unit_value(double sample, const ValueRange& range) {
  return static_cast<float>((sample - range.low) /
                            (range.high > range.low ? range.high - range.low : 1));
}

}  // namespace

RasterFile open_companion(const std::filesystem::path& path, std::optional<Index> page) {
  RasterFile first(path);
  if (first.header().pages == 1) return first;
  if (page) return RasterFile(path, *page);
  first.source().fail(
      "the file has several pages, and a map has one; choose one, or save each on its own");
}

void refuse_if_doubtful(const std::filesystem::path& path,
                        const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    if (warning.ends_with(doubtful_pixels)) throw_file_error(path, warning);
  }
}

cv::Mat valid_pixels(const FileSource& source, const Decoded& image) {
  if (image.has_unread_mask)
    source.fail("a TIFF with a mask band is read through GDAL, and this build has none");
  cv::Mat valid = image.valid.clone();
  const auto leave_out = [&](const cv::Mat& matrix, const auto& is_empty) {
    if (valid.empty()) valid = cv::Mat(matrix.size(), CV_8U, 255);
    with_samples(matrix, [&](const auto* pixel) {
      for (uchar& flag : std::span(valid.data, valid.total())) {
        if (std::any_of(pixel, pixel + matrix.channels(), is_empty)) flag = 0;
        pixel += matrix.channels();
      }
    });
  };
  if (!image.alpha.empty()) leave_out(image.alpha, [](auto alpha) { return !(alpha > 0); });
  if (image.samples.depth() >= CV_32F)
    leave_out(image.samples, [](auto sample) { return std::isnan(sample); });
  return valid;
}

ValueRange extremes_of(const cv::Mat& samples, const cv::Mat& valid) {
  ValueRange range;
  with_samples(samples, [&]<class Sample>(const Sample* first) {
    Sample low = std::numeric_limits<Sample>::max();
    Sample high = std::numeric_limits<Sample>::lowest();
    // Without a mask all samples are one run, which the compiler vectorises.
    const auto pixels = static_cast<Index>(samples.total());
    const Index run = samples.channels() * (valid.empty() ? pixels : 1);
    for (Index pixel = 0; pixel < (valid.empty() ? 1 : pixels); ++pixel) {
      if (!is_valid(valid, pixel)) continue;
      for (const Sample sample : std::span(first + pixel * run, run)) {
        if (!is_finite(sample)) continue;
        low = smaller(low, sample);
        high = larger(high, sample);
      }
    }
    if (low <= high) range = {static_cast<double>(low), static_cast<double>(high)};
  });
  return range;
}

std::vector<ValueRange> percentiles_of(const cv::Mat& samples, const cv::Mat& valid,
                                       const ValueRange& percent) {
  std::vector<ValueRange> ranges;
  with_samples(samples, [&]<class Sample>(const Sample* first) {
    std::vector<Sample> values;
    values.reserve(samples.total());
    for (int band = 0; band < samples.channels(); ++band) {
      values.clear();
      for (Index pixel = 0; pixel < static_cast<Index>(samples.total()); ++pixel) {
        const Sample sample = first[pixel * samples.channels() + band];
        if (is_valid(valid, pixel) && is_finite(sample)) values.push_back(sample);
      }
      ValueRange range{percentile(values, percent.low), percentile(values, percent.high)};
      // A few bright spots on a flat ground may all lie beyond both percentiles.
      if (range.low == range.high) range = {percentile(values, 0), percentile(values, 100)};
      ranges.push_back(range);
    }
  });
  return ranges;
}

ValueRange full_range(const FileSource& source, const Decoded& image, std::string_view cure) {
  if (image.maximum == 0) source.fail(fmt::format("the samples are signed integers; {}", cure));
  return {0, image.maximum};
}

Array<float, 3> to_unit(const cv::Mat& samples, const std::vector<ValueRange>& ranges,
                        const cv::Mat& valid, int threads) {
  constexpr Index pixels_worth_threads = 2'000'000;
  const Index width = samples.cols, bands = samples.channels();
  Array<float, 3> values({samples.rows, width, bands});
  // Bytes are the commonest samples, and a table spares them a division each.
  std::array<float, 256> of_byte{};
  for (int byte = 0; byte < 256; ++byte) of_byte[byte] = unit_value(byte, ranges[0]);
  const bool uses_table = samples.depth() == CV_8U && ranges.size() == 1;
  with_samples(samples, [&](const auto* first) {
    const auto convert_row = [&](Index y) {
      float* row = &values(y, 0, 0);
      if (uses_table) {
        std::transform(samples.ptr(static_cast<int>(y)),
                       samples.ptr(static_cast<int>(y)) + width * bands, row,
                       [&](uchar byte) { return of_byte[byte]; });
      }
      for (Index band = 0; band < bands && !uses_table; ++band) {
        const ValueRange range = ranges[band % ranges.size()];
        for (Index i = band; i < width * bands; i += bands)
          row[i] = unit_value(first[y * width * bands + i], range);
      }
      for (Index x = 0; x < width && !valid.empty(); ++x) {
        if (!is_valid(valid, y * width + x)) std::fill_n(row + x * bands, bands, 0);
      }
    };
    parallel_for(samples.rows * width > pixels_worth_threads ? threads : 1, samples.rows,
                 convert_row);
  });
  return values;
}

void require_unit_range(const std::filesystem::path& path, View<const float, 3> values,
                        std::string_view cure) {
  const float* first = values.data();
  const float* last = first + values.size();
  const float* bad =
      std::find_if(first, last, [](float value) { return !(value >= 0 && value <= 1); });
  if (bad == last) return;
  const Index pixel = (bad - first) / values.shape(2);
  throw_file_error(
      path,
      fmt::format("the value at row {}, column {} is {}, and values must lie in [0, 1]{}",
                  pixel / values.shape(1), pixel % values.shape(1),
                  std::isnan(*bad) ? "NaN" : fmt::format("{}", *bad),
                  std::isnan(*bad) && !cure.empty() ? fmt::format("; {}", advice::take_the_mask)
                                                    : std::string(cure)));
}

}  // namespace damascene::detail
