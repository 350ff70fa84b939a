#include <fmt/format.h>

#include "core/advice.hpp"
#include "io/files.hpp"
#include "io/photo.hpp"
#include "io/read_map.hpp"
#include "pixels.hpp"

namespace damascene {
namespace detail {
namespace {

namespace fs = std::filesystem;

cv::Mat read_mask(const fs::path& path, const Shape<2>& size, std::optional<Index> page,
                  std::vector<std::string>& warnings) {
  const SizeCheck check = size_check(path, "the mask is", size);
  cv::Mat mask;
  const auto keep_bright = [&](const auto* pixel, int bands) {
    mask.create(static_cast<int>(size[0]), static_cast<int>(size[1]), CV_8U);
    for (uchar& kept : std::span(mask.data, mask.total())) {
      kept = *std::max_element(pixel, pixel + bands) > 0 ? 255 : 0;
      pixel += bands;
    }
  };
  if (lower_case_extension(path) == ".npy") {
    keep_bright(read_npy(path, NpyTypes::any_numbers, check).samples.data(), 1);
    return mask;
  }
  const RasterFile file = open_companion(path, page.value_or(1));
  if (!page && file.header().pages > 1)
    warnings.push_back(
        fmt::format("of the mask's {} pages only the first is used", file.header().pages));
  if (file.format().is_lossy)
    throw_file_error(path, "a JPEG smears a mask's black; save it as PNG");
  check(file.size());
  const Decoded image = file.decode(INT64_MAX);
  with_samples(image.samples,
               [&](const auto* first) { keep_bright(first, image.samples.channels()); });
  if (const cv::Mat valid = valid_pixels(file.source(), image); !valid.empty()) mask &= valid;
  for (const std::string& warning : image.warnings)
    warnings.push_back(fmt::format("{}: {}", path.string(), warning));
  return mask;
}

/// Returns 1 for the valid pixels, or an empty array if that is all of them.
Array<std::uint8_t, 2> mask_of(const cv::Mat& valid) {
  if (valid.empty() || std::count(valid.datastart, valid.dataend, 0) == 0) return {};
  Array<std::uint8_t, 2> mask({valid.rows, valid.cols});
  std::transform(valid.datastart, valid.dataend, mask.data(), [](uchar flag) { return flag != 0; });
  return mask;
}

/// Sets the photo's pixels, and warns where they will be too faint.
void scale(const FileSource& source, const Decoded& image, const cv::Mat& valid,
           const std::optional<ValueRange>& given, int threads, Form form, Photo& photo) {
  const ValueRange found =
      extremes_of(image.samples, form == Form::unmasked_floats && !given ? cv::Mat() : valid);
  const std::string cure = fmt::format("its values run from {:g} to {:g}: {}", found.low,
                                       found.high, advice::give_a_range);
  const std::vector<ValueRange> ranges =
      given && given->in_percent ? percentiles_of(image.samples, valid, *given)
      : !given                   ? std::vector{full_range(source, image, cure)}
                                 : std::vector{given->low < given->high ? *given : found};
  if (form == Form::bytes_if_plain && !given && image.samples.depth() == CV_8U &&
      image.maximum == 255) {
    const cv::Mat& stored = image.samples;
    photo.bytes = {stored.data, {stored.rows, stored.cols, stored.channels()}};
    photo.owner_of_bytes = std::make_shared<cv::Mat>(stored);
  } else {
    photo.pixels =
        to_unit(image.samples, ranges, form == Form::unmasked_floats ? cv::Mat() : valid, threads);
  }
  if (given) {
    for (const ValueRange& range : ranges) {
      if (image.maximum > 0)
        photo.shown.push_back({range.low / image.maximum, range.high / image.maximum});
    }
    for (float& value : std::span(photo.pixels.data(), photo.pixels.size()))
      value = std::clamp(value, 0.0F, 1.0F);
  }
  if (image.maximum == 1 || found.high > ranges[0].high)
    require_unit_range(source.path(), photo.pixels, "; " + cure);
  if (!given && found.low < found.high && 4 * (found.high - found.low) <= image.maximum) {
    photo.warnings.push_back(
        fmt::format("the image uses a sliver of the range 0 to {:g}, so contours will be faint; {}",
                    image.maximum, cure));
  }
}

Array<float, 3> stored_values(const Decoded& image, int threads) {
  Array<float, 3> values = to_unit(image.samples, {{0, 1}}, cv::Mat(), threads);
  if (image.nodata)
    std::replace(values.data(), values.data() + values.size(), static_cast<float>(*image.nodata),
                 NAN);
  return values;
}

Photo photo_in(FileSource source, const RasterOptions& options, int threads, Form form) {
  if (options.range) check_range(*options.range);
  const RasterFile file(std::move(source), options.page.value_or(1));
  const Decoded image = file.decode(options.max_pixels, {options.bands, options.all_bands});
  const std::optional<TiffDirectory>& tiff = file.header().tiff;
  Photo photo{{.pages = file.header().pages, .warnings = image.warnings},
              {},
              image.bands,
              options.page,
              tiff && (tiff->has(TiffTag::tie_points) || tiff->has(TiffTag::camera_model)),
              image.note};
  if (!options.page && photo.pages > 1) {
    photo.warnings.push_back(fmt::format("of its {} pages only the first is used; {}", photo.pages,
                                         advice::choose_pages));
  }

  const bool needs_mask = form != Form::unmasked_floats || !image.has_unread_mask;
  cv::Mat valid = needs_mask ? valid_pixels(file.source(), image) : cv::Mat();
  if (!options.mask.empty()) {
    const cv::Mat kept = read_mask(options.mask, file.size(), options.page, photo.warnings);
    valid = valid.empty() ? kept : valid & kept;
  }
  photo.mask = mask_of(valid);
  if (photo.mask.empty()) valid.release();
  scale(file.source(), image, valid, options.range, threads, form, photo);
  if (form == Form::floats_and_stored)
    photo.stored = stored_values(file.decode(options.max_pixels, {.all = true}), threads);
  if (form == Form::unmasked_floats) {
    if (!image.valid.empty() && !photo.mask.empty())
      photo.warnings.push_back(
          fmt::format("some pixels are declared empty; {}", advice::take_the_mask));
  } else if (!valid.empty() && cv::countNonZero(valid) == 0) {
    photo.warnings.emplace_back("alpha, nodata or the mask leaves out every pixel");
  }
  return photo;
}

}  // namespace

void check_range(const ValueRange& range) {
  if (!(range.low <= range.high && std::isfinite(range.high - range.low)))
    throw InvalidArgument("io: the range must run from a finite value up to another");
  if (range.in_percent && !(range.low >= 0 && range.low < range.high && range.high <= 100))
    throw InvalidArgument("io: the range's percentiles must ascend, and lie from 0 to 100");
}

Index count_pages(const fs::path& path) {
  return RasterFile(path).header().pages;
}

Photo read_photo(const fs::path& path, const RasterOptions& options, int threads, Form form) {
  return photo_in(FileSource(path), options, threads, form);
}

Photo read_photo(const std::string& name, std::string bytes, const RasterOptions& options) {
  return photo_in(FileSource(name, std::move(bytes)), options, 1, Form::bytes_if_plain);
}

}  // namespace detail

Array<float, 3> read_image(const std::filesystem::path& path, Index max_pixels) {
  detail::Photo photo =
      detail::read_photo(path, {.max_pixels = max_pixels}, 1, detail::Form::unmasked_floats);
  detail::refuse_if_doubtful(path, photo.warnings);
  return std::move(photo.pixels);
}

Raster read_raster(const std::filesystem::path& path, const RasterOptions& options) {
  detail::Photo photo = detail::read_photo(path, options);
  if (!photo.note.empty()) photo.warnings.push_back(photo.note);
  photo.georeference = read_georeference(path);
  return std::move(static_cast<Raster&>(photo));
}

}  // namespace damascene
