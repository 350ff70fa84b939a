#include "raster_file.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/bands.hpp"
#include "core/portable.hpp"
#include "decoders/metadata.hpp"
#include "filesystem/file_bytes.hpp"
#include "input/alpha_census.hpp"
#include "input/prepare.hpp"
#include "io/georeference.hpp"
#include "text/hints.hpp"

namespace damascene::detail {
namespace {

using Owners = std::vector<std::shared_ptr<const void>>;

/// The orientations from 5 on swap the rows and the columns.
bool is_transposed(int orientation) {
  return orientation >= 5;
}

template <class T>
View<const T, 3> upright(View<const T, 3> stored, int orientation) {
  Shape<3> shape = stored.shape(), strides = stored.strides();
  if (is_transposed(orientation)) {
    std::swap(shape[0], shape[1]);
    std::swap(strides[0], strides[1]);
  }
  const int flips = (orientation - 1) % 4;
  const T* first = stored.data();
  for (const auto& [axis, is_reversed] :
       {std::pair(0, flips >= 2), {1, flips == 1 || flips == 2}}) {
    if (is_reversed) first += (shape[axis] - 1) * std::exchange(strides[axis], -strides[axis]);
  }
  return {first, shape, strides};
}

/// Returns these channels, which count from 1, upright and contiguous.
template <class T>
View<const T, 3> rearranged(View<const T, 3> stored, const std::vector<int>& channels,
                            int orientation, Owners& owners) {
  std::vector<int> in_order(stored.shape(2));
  std::iota(in_order.begin(), in_order.end(), 1);
  if (orientation == 1 && channels == in_order) return stored;
  const View<const T, 3> from = upright(stored, orientation);
  const Index height = from.shape(0), width = from.shape(1), step = from.stride(1);
  const Index count = std::ssize(channels);
  Array<T, 3> to({height, width, count});
  // Turning a column of tiles keeps the source's rows in the cache.
  const Index tile = is_transposed(orientation) ? 64 : width;
  for (Index left = 0; left < width; left += tile) {
    const Index columns = min(tile, width - left);
    for (Index y = 0; y < height; ++y) {
      for (Index channel = 0; channel < count; ++channel) {
        const T* in = &from(y, left, channels[channel] - 1);
        T* out = &to(y, left, channel);
        for (Index x = 0; x < columns; ++x) out[x * count] = in[x * step];
      }
    }
  }
  return keep(std::move(to), owners);
}

/// Returns the bands to read, with any alpha last, and records them in `page`.
std::vector<int> choose_bands(const FileSource& source, const BandRoles& roles,
                              const BandChoice& choice, StoredPage& page) {
  constexpr std::size_t max_bands = 511;
  std::vector<int>& numbers = page.numbers = choice.numbers;
  for (const int number : numbers) {
    if (number >= 1 && number <= roles.count) continue;
    source.fail(
        fmt::format("there is no band {}: the file has {}, counted from 1", number, roles.count));
  }
  page.is_plain = numbers.empty();
  if (numbers.empty()) {
    numbers = roles.rgb;
    for (int band = 1; band <= roles.count; ++band) {
      if (band != roles.alpha && std::ranges::count(roles.rgb, band) == 0) numbers.push_back(band);
    }
    if (numbers.empty()) source.fail("the file has no band but alpha");
    // Microscopists show two channels as magenta and green.
    if (roles.are_channels && numbers.size() == 2 && !choice.all) numbers.push_back(numbers[0]);
    const Index colours = colour_bands(std::ssize(numbers));
    page.is_plain = std::ssize(numbers) == colours || !choice.all;
    if (std::ssize(numbers) > colours && !choice.all && roles.rgb.empty()) {
      page.note =
          fmt::format("of its {} bands the first {}; {}", numbers.size(),
                      colours == 1 ? "is used" : "three are used", text_of(Hint::choose_bands));
    }
    if (page.is_plain) numbers.resize(colours);
  }
  if (numbers.size() > max_bands)
    source.fail(fmt::format("at most {} bands can be read at once", max_bands));
  // A band that is asked for is data, as when GDAL has tagged the fourth of four as alpha.
  std::vector<int> chosen = numbers;
  if (roles.alpha && std::ranges::count(numbers, *roles.alpha) == 0) chosen.push_back(*roles.alpha);
  return chosen;
}

/// Turns indices into RGBA, and the index that is nodata into a mask.
void apply_palette(const Header& header, Decoded& decoded) {
  Decoded colours{.mask = decoded.mask, .owners = decoded.owners};
  const View<std::uint8_t, 3> rgba = colours.allocate<std::uint8_t>(header.size, 4);
  Array<std::uint8_t, 2> mask(header.nodata ? header.size : Shape<2>{});
  const auto look_up = [&](const auto& indices) {
    for (Index y = 0; y < header.size[0]; ++y) {
      for (Index x = 0; x < header.size[1]; ++x) {
        const auto index = static_cast<std::size_t>(indices(y, x, 0));
        Rgba colour =
            index < header.palette.size() ? header.palette[index] : Rgba{0, 0, 0, UINT8_MAX};
        if (indices.shape(2) > 1)
          colour[3] = static_cast<std::uint8_t>(static_cast<double>(indices(y, x, 1)) * UINT8_MAX /
                                                decoded.maximum);
        std::ranges::copy(colour, &rgba(y, x, 0));
        if (!mask.empty())
          mask(y, x) = static_cast<double>(index) != header.nodata &&
                       (decoded.mask.empty() || decoded.mask(y, x) != 0);
      }
    }
  };
  std::visit(look_up, decoded.samples);
  if (!mask.empty()) colours.mask = keep(std::move(mask), colours.owners);
  decoded = std::move(colours);
}

MaskView read_mask_band(const std::filesystem::path& path, const Shape<2>& size, Owners& owners) {
  const FileSource source(path);
  if (format_of(source).read_header != tiff_header)
    source.fail("a mask band's file must be a TIFF");
  const Header header = tiff_header(source, 1);
  if (header.size != size) source.fail("the mask band has another size than its image");
  const Decoded band = decode_tiff(source, header, std::array{1});
  const auto* flags = std::get_if<View<const std::uint8_t, 3>>(&band.samples);
  if (flags == nullptr || flags->shape(2) != 1)
    source.fail("a mask band must be gray, with 8 bits");
  owners.push_back(band.owners.front());
  return {flags->data(), size};
}

}  // namespace

void require_page(const FileSource& source, Index page, Index pages) {
  if (page < 1 || page > pages)
    source.fail(fmt::format("there is no page {}: the file has {}, counted from 1", page, pages));
}

void require_within_limit(const std::filesystem::path& path, const Shape<2>& size,
                          Index max_pixels) {
  const auto [height, width] = size;
  if (height * width <= max_pixels) return;
  throw_file_error(
      path, fmt::format("the image is {}x{}, past the limit of {} pixels; {} {}", width, height,
                        max_pixels, text_of(Hint::raise_pixel_limit), height * width));
}

RasterFile::RasterFile(FileSource source, Index page,
                       RasterFormat (*find_format)(const FileSource&))
    : source_(std::move(source)),
      format_(find_format(source_)),
      header_(format_.read_header(source_, page)) {
  require_page(source_, page, header_.pages);
  if (std::ranges::min(header_.size) < 1 || std::ranges::max(header_.size) > INT32_MAX) {
    source_.fail(fmt::format("the header is damaged: it claims {}x{} pixels", header_.size[1],
                             header_.size[0]));
  }
  if (const auto metadata = sidecar(".aux.xml")) apply_gdal_metadata(read_file(*metadata), header_);
}

std::optional<std::filesystem::path> RasterFile::sidecar(const char* suffix) const {
  if (!source_.may_have_sidecars()) return {};
  const std::filesystem::path path = source_.path().string() + suffix;
  std::error_code error;
  const bool is_there = std::filesystem::file_size(path, error) > 0 && !error;
  return is_there ? std::optional(path) : std::nullopt;
}

Shape<2> RasterFile::size() const {
  const auto [height, width] = header_.size;
  return is_transposed(header_.orientation) ? Shape<2>{width, height} : header_.size;
}

void RasterFile::settle_alpha(const BandChoice& choice, StoredPage& page) const {
  page.alpha = page.is_georeferenced ? Alpha::mask : Alpha::transparency;
  if (!page.is_georeferenced && !format_.may_have_geotags) return;
  const AlphaCensus census = alpha_census(sample_of(nullptr, page, census_grid(page.size())));
  // Whoever names a TIFF's bands takes it for a raster, even if it lies on no map.
  const bool is_data = page.is_georeferenced    ? !census.is_mask()
                       : choice.numbers.empty() ? census.is_no_pictures_alpha()
                                                : census.partial > 0.5;
  if (!is_data) return;
  page.alpha = Alpha::none;
  if (choice.all && choice.numbers.empty()) {
    page.numbers.push_back(header_.bands.alpha.value_or(0));
    page.is_plain = false;
  } else {
    page.samples = channels_of(page.samples, 0, std::ssize(page.numbers));
  }
}

void RasterFile::check_size(Index max_pixels, const BandChoice& choice) const {
  require_within_limit(source_.path(), size(), max_pixels);
  constexpr int samples_per_pixel = 4;
  StoredPage page;
  const Index bands = std::ssize(choose_bands(source_, header_.bands, choice, page));
  const auto [height, width] = size();
  const double needed = std::ceil(static_cast<double>(height * width) * static_cast<double>(bands) /
                                  samples_per_pixel);
  if (needed <= static_cast<double>(max_pixels)) return;
  source_.fail(fmt::format(
      "{} bands of {}x{} are past the limit of {} pixels with {} bands each; {} {:.0f}", bands,
      width, height, max_pixels, samples_per_pixel, text_of(Hint::raise_pixel_limit), needed));
}

StoredPage RasterFile::decode(Index max_pixels, const BandChoice& choice) const {
  check_size(max_pixels, choice);
  StoredPage page;
  std::vector<int> chosen = choose_bands(source_, header_.bands, choice, page);
  Decoded decoded = format_.decode(source_, header_, chosen);
  if (const auto band = decoded.mask.empty() && header_.page == 1 ? sidecar(".msk") : std::nullopt)
    decoded.mask = read_mask_band(*band, header_.size, decoded.owners);
  const bool has_indices = decoded.bands == Decoded::Bands::indices;
  if (has_indices && choice.indices) chosen = page.numbers = {1};
  if (has_indices && !choice.indices) {
    apply_palette(header_, decoded);
  } else {
    page.nodata = header_.nodata;
  }
  if (decoded.bands == Decoded::Bands::chosen) std::iota(chosen.begin(), chosen.end(), 1);
  if (shape_of(decoded.samples)[2] < std::ranges::max(chosen))
    source_.fail("the file is damaged: its header and its pixels differ in their bands");

  const auto turn = [&](const auto& samples) -> Samples {
    return rearranged(samples, chosen, header_.orientation, page.owners);
  };
  page.samples = std::visit(turn, decoded.samples);
  // The samples as they were stored are let go, if they were copied.
  if (page.owners.empty() || !decoded.mask.empty())
    page.owners.insert(page.owners.end(), decoded.owners.begin(), decoded.owners.end());
  if (!decoded.mask.empty())
    page.mask = {rearranged(as_image(decoded.mask), {1}, header_.orientation, page.owners).data(),
                 size()};
  page.maximum = decoded.maximum;
  page.nan_is_nodata = true;
  page.is_georeferenced =
      header_.is_georeferenced || (source_.may_have_sidecars() && find_world_file(source_.path()));
  if (chosen.size() > page.numbers.size()) settle_alpha(choice, page);
  // A curve describes colours, and not further bands.
  if (std::ranges::max(page.numbers) <= 3) {
    page.transfer_curve = header_.colour_profile.empty()
                              ? header_.transfer_curve
                              : curve_of_profile(header_.colour_profile, page.maximum == UINT8_MAX);
  }
  return page;
}

RasterFile open_companion(const std::filesystem::path& path, std::optional<Index> page,
                          RasterFormat (*find_format)(const FileSource&)) {
  RasterFile first(FileSource(path), 1, find_format);
  if (first.header().pages == 1) return first;
  if (page) return {first.source(), *page};
  first.source().fail(
      "the file has several pages, and a map has one; choose one, or save each on its own");
}

Array<float, 2> opacities_of(const StoredImage& image) {
  const double opaque = image.maximum > 0 ? image.maximum : 1;
  const Prepared kinds = classify({}, image, {.opaque = opaque});
  if (kinds.mask.empty() && image.alpha != Alpha::transparency) return {};
  Array<float, 2> opacities(image.size());
  const auto fill = [&](const auto& samples) {
    for (Index y = 0; y < opacities.shape(0); ++y) {
      for (Index x = 0; x < opacities.shape(1); ++x) {
        if (!kinds.mask.empty() && kinds.mask(y, x) == 0) continue;
        const double alpha = image.alpha == Alpha::transparency
                                 ? static_cast<double>(samples(y, x, image.bands()))
                                 : opaque;
        opacities(y, x) = clamp_to_unit(static_cast<float>(alpha / opaque));
      }
    }
  };
  std::visit(fill, image.samples);
  return opacities;
}

}  // namespace damascene::detail
