#include "raster_file.hpp"

#include <span>

#include <fmt/format.h>

#include "core/advice.hpp"
#include "core/file_bytes.hpp"

namespace damascene::detail {
namespace {

/// The orientations from 5 on swap the rows and the columns.
bool is_transposed(int orientation) {
  return orientation >= 5;
}

cv::Mat upright(const cv::Mat& stored, int orientation) {
  if (orientation == 1 || stored.empty()) return stored;
  cv::Mat turned;
  // OpenCV transposes no pixels of more than four channels.
  if (stored.channels() > 4) {
    std::vector<cv::Mat> planes;
    cv::split(stored, planes);
    for (cv::Mat& plane : planes) plane = upright(plane, orientation);
    cv::merge(planes, turned);
    return turned;
  }
  if (is_transposed(orientation)) cv::transpose(stored, turned);
  constexpr int flip_codes[] = {1, -1, 0};
  if (const int flip = (orientation - 1) % 4; flip > 0)
    cv::flip(turned.empty() ? stored : turned, turned, flip_codes[flip - 1]);
  return turned;
}

/// A pure red has no green, so 0 or a byte empties only the pixels that have it in every band. Any
/// other value, such as -9999 or 65535, would spoil a pixel from one band.
void leave_out_nodata(Decoded& decoded, double nodata) {
  const int bands = decoded.samples.channels();
  const int needed = nodata == 0 || decoded.samples.depth() == CV_8U ? bands : 1;
  if (decoded.valid.empty()) decoded.valid = cv::Mat(decoded.samples.size(), CV_8U, 255);
  with_samples(decoded.samples, [&]<class Sample>(const Sample* pixel) {
    const auto is_empty = [&](Sample sample) {
      // The tag is a text, which may have more or fewer digits than a float.
      if constexpr (std::is_same_v<Sample, float>) {
        if (std::abs(sample - nodata) <= 5e-6 * std::abs(nodata) && std::isfinite(nodata))
          return true;
      }
      return sample == nodata || (std::isnan(nodata) && std::isnan(sample));
    };
    for (uchar& valid : std::span(decoded.valid.data, decoded.valid.total())) {
      if (std::count_if(pixel, pixel + bands, is_empty) >= needed) valid = 0;
      pixel += bands;
    }
  });
}

}  // namespace

ChosenBands choose_bands(const FileSource& source, const BandRoles& roles, const BandChoice& choice,
                         Decoded& decoded) {
  std::vector<int> numbers = choice.numbers;
  for (const int number : numbers) {
    if (number >= 1 && number <= roles.count) continue;
    source.fail(
        fmt::format("there is no band {}: the file has {}, counted from 1", number, roles.count));
  }
  decoded.bands = numbers;
  if (numbers.empty()) {
    numbers = roles.rgb;
    for (int band = 1; band <= roles.count; ++band) {
      if (band != roles.alpha && std::ranges::count(roles.rgb, band) == 0) numbers.push_back(band);
    }
    const std::size_t colours = numbers.size() < 3 ? 1 : 3;
    if (numbers.size() > colours && choice.all) {
      decoded.bands = numbers;
    } else if (numbers.size() > colours) {
      if (roles.rgb.empty()) {
        decoded.note =
            fmt::format("of its {} bands the first {}; {}", numbers.size(),
                        colours == 1 ? "is used" : "three are used", advice::choose_bands);
      }
      numbers.resize(colours);
    }
  }
  if (numbers.empty()) source.fail("the file has no band but alpha");
  if (numbers.size() >= CV_CN_MAX)
    source.fail(fmt::format("at most {} bands can be read at once", CV_CN_MAX - 1));
  // A band that is asked for is data, as when GDAL has tagged the fourth of four as alpha.
  const bool has_alpha = roles.alpha && std::ranges::count(numbers, *roles.alpha) == 0;
  if (roles.alpha && has_alpha) numbers.push_back(*roles.alpha);
  return {numbers, has_alpha};
}

void take_channels(const cv::Mat& stored, const ChosenBands& channels, Decoded& decoded) {
  const auto count = static_cast<int>(channels.numbers.size());
  std::vector<int> from_to;
  bool is_in_order = count == stored.channels() && !channels.has_alpha;
  for (int to = 0; to < count; ++to) {
    from_to.insert(from_to.end(), {channels.numbers[to] - 1, to});
    is_in_order &= channels.numbers[to] - 1 == to;
  }
  if (is_in_order) {
    decoded.samples = stored;
    return;
  }
  decoded.samples.create(stored.size(),
                         CV_MAKETYPE(stored.depth(), count - (channels.has_alpha ? 1 : 0)));
  if (channels.has_alpha) decoded.alpha.create(stored.size(), stored.depth());
  cv::Mat targets[] = {decoded.samples, decoded.alpha};
  cv::mixChannels(&stored, 1, targets, channels.has_alpha ? 2 : 1, from_to.data(), count);
}

void require_within_limit(const std::filesystem::path& path, const Shape<2>& size,
                          Index max_pixels) {
  const auto [height, width] = size;
  if (height * width <= max_pixels) return;
  throw_file_error(
      path, fmt::format("the image is {}x{}, past the limit of {} pixels; {} {}", width, height,
                        max_pixels, advice::raise_pixel_limit, height * width));
}

RasterFile::RasterFile(FileSource source, Index page)
    : source_(std::move(source)),
      format_(format_of(source_)),
      header_(format_.read_header(source_, page)) {
  if (page < 1 || page > header_.pages) {
    source_.fail(
        fmt::format("there is no page {}: the file has {}, counted from 1", page, header_.pages));
  }
  if (std::ranges::min(header_.size) < 1 || std::ranges::max(header_.size) > INT32_MAX) {
    source_.fail(fmt::format("the header is damaged: it claims {}x{} pixels", header_.size[1],
                             header_.size[0]));
  }
}

Shape<2> RasterFile::size() const {
  const auto [height, width] = header_.size;
  return is_transposed(header_.orientation) ? Shape<2>{width, height} : header_.size;
}

Decoded RasterFile::decode(Index max_pixels, const BandChoice& choice) const {
  require_within_limit(source_.path(), size(), max_pixels);
  try {
    Decoded decoded = format_.decode(source_, header_, choice);
    if (decoded.nodata) leave_out_nodata(decoded, *decoded.nodata);
    for (cv::Mat* matrix : {&decoded.samples, &decoded.alpha, &decoded.valid})
      *matrix = upright(*matrix, header_.orientation);
    if (Shape<2>{decoded.samples.rows, decoded.samples.cols} != size())
      source_.fail("the file is damaged: its header and its pixels differ in size");
    decoded.warnings.insert(decoded.warnings.end(), header_.warnings.begin(),
                            header_.warnings.end());
    return decoded;
  } catch (const cv::Exception& error) {
    source_.fail(fmt::format("the {} cannot be decoded: {}", format_.name,
                             error.func == "validateInputImageSize"
                                 ? "the format's limit is 2^30 pixels, and 2^20 a side"
                                 : error.err));
  }
}

}  // namespace damascene::detail
