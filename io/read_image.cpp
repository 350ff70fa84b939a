#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/context_state.hpp"
#include "detector/models.hpp"
#include "filesystem/file_bytes.hpp"
#include "io/georeference.hpp"
#include "io/photo.hpp"
#include "read_mask.hpp"
#include "text/hints.hpp"

namespace damascene {
namespace detail {
namespace {

namespace fs = std::filesystem;

/// Calls `work`, and names the file in what it has to say of the pixels.
template <class Work>
auto about_file(const FileSource& source, const Work& work) {
  try {
    return work();
  } catch (const InvalidArgument& error) {
    source.fail(error.what());
  }
}

BandChoice bands_for(const RasterOptions& options) {
  const bool takes_models = options.bands.empty() && !options.all_bands && options.model;
  return {takes_models ? options.model->bands : options.bands, options.all_bands};
}

RangeRule rule_for(const RasterOptions& options, const RasterFile& file, const StoredPage& page) {
  if (options.model) return {options.model->input, options.range};
  const bool may_be_a_map = file.format().read_header == png_header &&
                            file.header().bands.count == 1 && page.maximum == UINT16_MAX;
  return {{.stretches = !may_be_a_map}, options.range};
}

StoredPage stored_page(const RasterFile& file, const RasterOptions& options) {
  StoredPage page = file.decode(options.max_pixels, bands_for(options));
  if (options.model && !takes_bands(*options.model, page.bands())) {
    file.source().fail(fmt::format("the image has {} bands, and the model takes {}; {}",
                                   page.bands(), text_of_bands(*options.model),
                                   text_of(Hint::name_bands)));
  }
  if (!options.mask.empty())
    page.mask =
        kept_by_both(page.mask, keep(read_mask(options.mask, file), page.owners), page.owners);
  return page;
}

/// A stack's pages share their range, unless they differ in size or type.
Levels levels_of_page(const RasterFile& file, const RasterOptions& options, const StoredPage& page,
                      const RangeRule& rule) {
  const Index pages = file.header().pages, pixels = page.size()[0] * page.size()[1];
  Survey survey(page, rule, pages * pixels);
  if (pages == 1 || !survey.may_stretch()) return choose_levels(nullptr, page, rule);
  const auto kind_of = [](const StoredPage& one) {
    return fmt::format("{} {} {} {}", one.numbers, shape_of(one.samples), one.samples.index(),
                       one.maximum);
  };
  const std::string mask = options.mask.empty() ? "" : FileSource(options.mask).version();
  return *file.source().remembered<Levels>(kind_of(page) + mask, [&] {
    for (Index number = 1; number <= pages; ++number) {
      const RasterFile other(file.source(), number);
      if (other.size() != file.size() || other.header().bands.count != file.header().bands.count)
        continue;
      if (const StoredPage its = stored_page(other, options); kind_of(its) == kind_of(page))
        survey.add(nullptr, its);
    }
    return survey.levels();
  });
}

/// What shows through a transparent picture counts in its means, as it does in its contours.
Array<float, 3> stored_values(const StoredPage& page, const Levels& levels) {
  const auto [height, width] = page.size();
  Array<float, 3> values({height, width, page.bands()});
  const auto nodata = static_cast<float>(page.nodata.value_or(NAN));
  const ValueRange& range = levels.ranges.front();
  const double ground = std::lerp(range.low, range.high, static_cast<double>(levels.ground));
  const auto fill = [&](const auto& samples) {
    for (Index pixel = 0; pixel < values.shape(0) * values.shape(1); ++pixel) {
      const Index y = pixel / values.shape(1), x = pixel % values.shape(1);
      const double opacity = page.alpha == Alpha::transparency
                                 ? static_cast<double>(samples(y, x, page.bands())) / levels.opaque
                                 : 1;
      for (Index band = 0; band < values.shape(2); ++band) {
        const auto value = static_cast<double>(samples(y, x, band));
        values(y, x, band) = static_cast<float>(value) == nodata ? NAN
                             : opacity < 1 ? static_cast<float>(std::lerp(ground, value, opacity))
                                           : static_cast<float>(value);
      }
    }
  };
  std::visit(fill, page.samples);
  return values;
}

Photo photo_of(const RasterFile& file, const RasterOptions& options, const StoredPage& page,
               const RangeRule& rule, const Levels& levels, int threads, Form form) {
  Photo photo{{.pages = file.header().pages},
              {},
              page.is_plain ? std::vector<int>() : page.numbers,
              options.page,
              page.note};
  const Workplace where{.threads = threads};
  Prepared prepared = (form == Form::bytes_if_plain ? prepare : classify)(where, page, levels);
  if (form != Form::bytes_if_plain) photo.pixels = render(where, page, levels, prepared);
  if (holds_floats(page.samples) && !levels.clamps) {
    about_file(file.source(), [&] {
      require_unit_range(std::get<View<const float, 3>>(prepared.pixels), prepared.mask);
    });
  }
  if (const MaskView mask = prepared.mask; !mask.empty()) {
    photo.mask = Array<std::uint8_t, 2>(mask.shape());
    const std::span flags(photo.mask.data(), photo.mask.size());
    std::transform(mask.data(), mask.data() + mask.size(), flags.begin(),
                   [](std::uint8_t flag) { return flag != 0; });
    prepared.shows_nothing |= std::ranges::count(flags, 1) == 0;
    if (std::ranges::count(flags, 0) == 0) {
      photo.mask = {};
      prepared.mask = {};
    }
  }
  if (prepared.shows_nothing)
    photo.warnings.emplace_back("alpha, nodata or the mask leaves out every pixel");
  if (form == Form::floats_and_stored)
    photo.stored = stored_values(file.decode(options.max_pixels, {.all = true}), levels);
  photo.pixels.provenance = photo.provenance = std::make_shared<Provenance>(
      Provenance{page, rule, levels, std::move(prepared),
                 page.is_plain && !options.all_bands ? page.numbers : std::vector<int>(),
                 photo.pages > 1, form != Form::bytes_if_plain});
  return photo;
}

Photo read_page(const FileSource& source, const RasterOptions& options,
                const std::optional<InputRules>& rules, int threads, Form form) {
  if (options.range) check_range(*options.range);
  const RasterFile file(source, options.page.value_or(1));
  if (!options.page && file.header().pages > 1) {
    source.fail(fmt::format("the file is a stack of {} pages, and only one can be taken here; {}",
                            file.header().pages, text_of(Hint::choose_pages)));
  }
  if (form == Form::floats_and_stored) file.check_size(options.max_pixels, {.all = true});
  const StoredPage page = stored_page(file, options);
  const RangeRule rule = rules ? RangeRule{*rules, options.range} : rule_for(options, file, page);
  const Levels levels =
      about_file(source, [&] { return levels_of_page(file, options, page, rule); });
  return photo_of(file, options, page, rule, levels, threads, form);
}

}  // namespace

Image Photo::image() const {
  Image image;
  image.samples = provenance->prepared.samples();
  image.provenance = provenance;
  return image;
}

Index Photo::bytes() const {
  const auto bytes_in = []<class T>(const View<T, 3>& view) {
    return view.size() * Index{sizeof(T)};
  };
  const auto* floats = std::get_if<View<const float, 3>>(&provenance->prepared.pixels);
  return std::visit(bytes_in, provenance->stored.samples) + bytes_in(stored) +
         (floats != nullptr ? bytes_in(*floats) : 0);
}

Photo read_photo(const FileSource& source, const RasterOptions& options, int threads, Form form) {
  return read_page(source, options, {}, threads, form);
}

Photo read_photo(const FileSource& source, const RasterOptions& options, const InputRules& rules) {
  return read_page(source, options, rules, 1, Form::floats);
}

std::vector<Shape<2>> page_sizes(const FileSource& source) {
  const RasterFile first(source, 1);
  std::vector<Shape<2>> sizes{first.size()};
  for (Index page = 2; page <= first.header().pages; ++page)
    sizes.push_back(RasterFile(source, page).size());
  return sizes;
}

Shape<2> page_size(const FileSource& source, Index page) {
  return RasterFile(source, page).size();
}

bool is_tiff(const FileSource& source) {
  return format_of(source).read_header == tiff_header;
}

Index count_pages(const FileSource& source) {
  return format_of(source).may_have_pages ? RasterFile(source, 1).header().pages : 1;
}

std::function<Photo()> Video::next(const FileSource& frame) {
  const RasterFile file(frame, 1);
  const bool is_deep =
      frame.size() >= 2 * file.size()[0] * file.size()[1] * file.header().bands.count;
  if (!is_deep || options_.range)
    return [frame, this] { return read_photo(frame, options_, 1, Form::bytes_if_plain); };
  const StoredPage page = stored_page(file, options_);
  const RangeRule rule = rule_for(options_, file, page);
  Levels levels = choose_levels(nullptr, page, rule);
  if (Survey(page, rule, 1).may_stretch() && !is_blank(page.samples)) {
    levels.ranges.resize(page.bands(), levels.ranges.front());
    if (ranges_.size() != levels.ranges.size()) ranges_ = levels.ranges;
    for (std::size_t band = 0; band < ranges_.size(); ++band) {
      ValueRange& kept = ranges_[band];
      const ValueRange& needed = levels.ranges[band];
      const double slack = (kept.high - kept.low) / 8;
      if (needed.low < kept.low - slack) kept.low = needed.low;
      if (needed.high > kept.high + slack) kept.high = needed.high;
    }
    levels.clamps |= levels.ranges != ranges_;
    levels.ranges = ranges_;
  }
  return
      [=, this] { return photo_of(file, options_, page, rule, levels, 1, Form::bytes_if_plain); };
}

}  // namespace detail

Array<float, 3> read_image(const std::filesystem::path& path, Index max_pixels) {
  return std::move(detail::read_photo(detail::FileSource(path), {.max_pixels = max_pixels}).pixels);
}

Raster read_raster(const std::filesystem::path& path, const RasterOptions& options) {
  const detail::FileSource source(path);
  detail::Photo photo = detail::read_photo(source, options);
  if (!photo.note.empty()) photo.warnings.push_back(photo.note);
  photo.georeference = detail::georeference_of(source);
  if (detail::needs_gdal_for_place(source))
    photo.warnings.push_back(std::string("the georeference is lost, since it is read through ") +
                             detail::gdal_is_missing);
  return std::move(static_cast<Raster&>(photo));
}

Index count_pages(const std::filesystem::path& path) {
  return detail::count_pages(detail::FileSource(path));
}

}  // namespace damascene
