#include <damascene/scribbles.hpp>

#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "core/checks.hpp"
#include "core/context_state.hpp"
#include "core/disjoint_sets.hpp"
#include "core/portable.hpp"
#include "io/files.hpp"
#include "io/photo.hpp"
#include "io/read_map.hpp"
#include "raster_file.hpp"
#include "text/escaping.hpp"

namespace damascene {
namespace {

using detail::Colour;
using detail::throw_file_error;

/// A `PackedRgb` packs red, green and blue, with 16 bits for each.
using PackedRgb = std::int64_t;
constexpr PackedRgb unmarked = -1;
constexpr PackedRgb full = 65535;
constexpr std::size_t max_labels = 1000;

PackedRgb paint_at(View<const float, 3> picture, Index pixel) {
  const float* values = picture.data() + pixel * picture.stride(1);
  PackedRgb paint = 0;
  for (Index channel = 0; channel < 3; ++channel)
    paint = paint << 16 | std::lround(values[picture.shape(2) < 3 ? 0 : channel] * full);
  return paint;
}

Colour paint_colour(PackedRgb paint) {
  const auto channel = [&](int shift) { return static_cast<float>(paint >> shift & full) / full; };
  return {channel(32), channel(16), channel(0)};
}

float contrast(PackedRgb a, PackedRgb b) {
  float most = 0;
  for (int channel = 0; channel < 3; ++channel)
    most = std::max(most, std::abs(paint_colour(a)[channel] - paint_colour(b)[channel]));
  return most;
}

template <class Number>
PackedRgb commonest(const std::map<PackedRgb, Number>& counts) {
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

struct Mark {
  PackedRgb paint = unmarked;
  float contrast = 0;  ///< The contrast is measured against the background.
};

/// A `Backdrop` is the photograph that the scribbles may have been painted over.
struct Backdrop {
  View<const float, 3> colours;
  detail::MaskView visible;  ///< Both are contiguous, but for the bands that are no colours.
  /// Each band spans this part of the file's full range. Empty means all of it.
  std::vector<ValueRange> shown;
  std::optional<Index> page;

  Colour at(Index pixel) const { return paint_colour(paint_at(colours, pixel)); }
};

// Two programs' decodings of one JPEG differ by less than this contrast.
constexpr float min_contrast_to_photograph = 0.1F;

bool is_gray(PackedRgb paint) {
  return paint == (paint & full) * 0x100010001;
}

/// Returns each pixel's difference from a copy of the photograph, whose channels run over these
/// ranges. Each way of making a gray copy gives a value between the channels.
std::vector<float> contrasts_to(const Backdrop& photo, const std::vector<ValueRange>& ranges,
                                bool is_gray_copy, View<const float, 3> picture) {
  std::vector<float> contrasts(picture.shape(0) * picture.shape(1));
  for (Index pixel = 0; pixel < std::ssize(contrasts); ++pixel) {
    const PackedRgb paint = paint_at(picture, pixel);
    Colour colour = photo.at(pixel);
    for (std::size_t channel = 0; channel < colour.size(); ++channel) {
      const ValueRange& range = ranges[channel % ranges.size()];
      colour[channel] = detail::clamp_to_unit(
          static_cast<float>(std::lerp(range.low, range.high, colour[channel])));
    }
    if (is_gray_copy) {
      const auto [darkest, brightest] = std::ranges::minmax(colour);
      colour.fill(std::clamp(paint_colour(paint)[1], darkest, brightest));
    }
    contrasts[pixel] = contrast(paint, paint_at({colour.data(), {1, 1, 3}}, 0));
  }
  return contrasts;
}

/// Returns the range that a dimmed or faded copy gives the photograph. The second fit leaves out
/// the strokes, which lie far from the first.
ValueRange fit_range(const Backdrop& photo, View<const float, 3> picture,
                     const std::vector<Index>& pixels) {
  const auto mean_of = [](const Colour& colour) {
    return (colour[0] + colour[1] + colour[2]) / 3.0;
  };
  ValueRange range{0, 1};
  for (const double reach : {1.0, 0.2}) {
    double count = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (const Index pixel : pixels) {
      const double from = mean_of(photo.at(pixel)),
                   to = mean_of(paint_colour(paint_at(picture, pixel)));
      if (std::abs(to - std::lerp(range.low, range.high, from)) > reach) continue;
      count += 1;
      x += from;
      y += to;
      xx += from * from;
      xy += from * to;
    }
    if (count * xx - x * x <= 0) break;
    const double slope = (count * xy - x * y) / (count * xx - x * x);
    range.low = (y - slope * x) / count;
    range.high = range.low + slope;
  }
  return range;
}

/// The photograph counts as it is seen or as it is stored, or as a gray, dimmed or faded copy,
/// whichever the picture resembles most.
std::vector<float> contrasts_to(const Backdrop& photo, View<const float, 3> picture,
                                const std::vector<Index>& pixels, bool may_be_changed) {
  std::vector<float> best = contrasts_to(photo, {{0, 1}}, false, picture);
  const auto misfits = [&](const std::vector<float>& contrasts) {
    return std::ranges::count_if(
        pixels, [&](Index pixel) { return contrasts[pixel] > min_contrast_to_photograph; });
  };
  const auto try_copy = [&](const std::vector<ValueRange>& ranges, bool is_gray_copy) {
    std::vector<float> contrasts = contrasts_to(photo, ranges, is_gray_copy, picture);
    if (5 * misfits(contrasts) < 4 * misfits(best)) best = std::move(contrasts);
  };
  if (!photo.shown.empty()) try_copy(photo.shown, false);
  if (!may_be_changed) return best;
  const bool is_gray_copy =
      2 * std::ranges::count_if(pixels,
                                [&](Index pixel) {
                                  return contrast(paint_at(picture, pixel),
                                                  (paint_at(picture, pixel) & full) * 0x100010001) <
                                         0.02F;
                                }) >
      std::ssize(pixels);
  if (is_gray_copy) try_copy({{0, 1}}, true);
  const ValueRange fitted = fit_range(photo, picture, pixels);
  if (std::abs(fitted.high - fitted.low) > min_contrast_to_photograph)
    try_copy({fitted}, is_gray_copy);
  return best;
}

enum class Ground { transparent, plain, photograph, recompressed_photograph };

struct Marks {
  std::vector<Mark> each;
  Ground ground;
};

Marks find_marks(View<const float, 3> picture, View<const float, 2> opacities,
                 const Backdrop& photo) {
  const auto opacity = [&](Index pixel) { return opacities.empty() ? 1 : opacities.data()[pixel]; };
  std::vector<Index> kept;
  std::vector<Mark> marks(picture.shape(0) * picture.shape(1));
  for (Index pixel = 0; pixel < std::ssize(marks); ++pixel) {
    if (photo.visible.empty() || photo.visible.data()[pixel] != 0) kept.push_back(pixel);
  }
  const bool is_transparent =
      std::ranges::any_of(kept, [&](Index pixel) { return opacity(pixel) == 0; });
  std::map<PackedRgb, Index> counts{{unmarked, 0}};
  std::vector<float> to_photograph;
  Index as_photograph = 0;
  if (!is_transparent) {
    // Paint is opaque, so such pixels are the photograph's own.
    std::erase_if(kept, [&](Index pixel) { return opacity(pixel) < 1 && !photo.visible.empty(); });
    for (const Index pixel : kept) ++counts[paint_at(picture, pixel)];
    constexpr std::size_t few_colours = 16;
    const bool has_tones =
        counts.size() > few_colours && 2 * counts.at(commonest(counts)) < std::ssize(kept);
    to_photograph = contrasts_to(photo, picture, kept, has_tones);
    as_photograph = std::ranges::count_if(
        kept, [&](Index pixel) { return to_photograph[pixel] < min_contrast_to_photograph; });
  }
  const PackedRgb ground = commonest(counts);
  // Such a picture is neither the photograph nor one of labels.
  const bool is_foreign = counts.size() > 32 && 2 * as_photograph < std::ssize(kept) &&
                          10 * counts.at(ground) < std::ssize(kept);
  const bool is_plain = !is_transparent && !is_foreign && counts.at(ground) >= as_photograph;
  for (const Index pixel : kept) {
    const PackedRgb paint = paint_at(picture, pixel);
    const float strength = is_transparent ? opacity(pixel)
                           : is_plain     ? contrast(paint, ground)
                                          : to_photograph[pixel];
    if (strength > (is_transparent || is_plain ? 0 : min_contrast_to_photograph))
      marks[pixel] = {paint, strength};
  }
  if (is_transparent || is_plain) return {marks, is_plain ? Ground::plain : Ground::transparent};
  // Soft brushes leave about as many faint differences as marks, and compression far more.
  const auto count_within = [&](float least, float most) {
    return std::ranges::count_if(kept, [&](Index pixel) {
      return to_photograph[pixel] > least && to_photograph[pixel] <= most;
    });
  };
  const bool is_recompressed =
      is_foreign || count_within(0.002F, min_contrast_to_photograph) >
                        std::max(std::ssize(kept) / 10, count_within(0.3F, 1));
  return {marks, is_recompressed ? Ground::recompressed_photograph : Ground::photograph};
}

/// Compression moves some pixels as far as paint does, but never many to exactly one colour.
/// Returns nothing if strong marks lie away from those colours, as when the strokes were compressed
/// too.
std::set<PackedRgb> colours_among_artefacts(const std::vector<Mark>& marks) {
  constexpr float strong = 0.3F, distinct = 0.1F;
  constexpr Index min_pixels = 5;
  std::map<PackedRgb, Index> counts;
  for (const Mark& mark : marks) {
    if (mark.contrast > strong) ++counts[mark.paint];
  }
  Index explained = 0, unexplained = 0;
  std::set<PackedRgb> brushes;
  std::vector<std::pair<PackedRgb, Index>> by_count(counts.begin(), counts.end());
  std::ranges::stable_sort(by_count, std::greater(), &std::pair<PackedRgb, Index>::second);
  for (const auto& entry : by_count) {
    const auto is_near = [&](PackedRgb brush) { return contrast(brush, entry.first) < distinct; };
    const bool is_brush = entry.second >= min_pixels && std::ranges::none_of(brushes, is_near);
    if (is_brush) brushes.insert(entry.first);
    (is_brush ? explained : unexplained) += entry.second;
  }
  return unexplained <= 2 * explained ? brushes : std::set<PackedRgb>();
}

/// Returns the brushes' indices if the picture is one of indexed labels, whose ground is index 0.
std::map<PackedRgb, std::int32_t> palette_labels(const std::set<PackedRgb>& brushes,
                                                 const std::vector<detail::Rgba>& palette) {
  std::map<PackedRgb, std::int32_t> labels;
  for (std::size_t index = palette.size(); index-- > 0;) {
    const detail::Rgba& colour = palette[index];
    const PackedRgb paint =
        257 * (PackedRgb{colour[0]} << 32 | PackedRgb{colour[1]} << 16 | colour[2]);
    if (index > 0 && brushes.contains(paint)) labels[paint] = static_cast<std::int32_t>(index);
  }
  if (labels.size() < brushes.size()) labels.clear();
  return labels;
}

/// Returns the brushes' colours. A soft brush blends with the background, so among many colours
/// only each stroke's main one counts, and any that fills 3x3 pixels.
std::set<PackedRgb> brush_colours(const std::vector<Mark>& marks, const Shape<2>& size) {
  constexpr std::size_t max_hard_colours = 8;
  std::set<PackedRgb> all;
  for (const Mark& mark : marks) all.insert(mark.paint);
  all.erase(unmarked);
  if (all.size() <= max_hard_colours) return all;

  const auto width = static_cast<std::int32_t>(size[1]);
  std::set<PackedRgb> brushes;
  detail::DisjointSets strokes(marks.size());
  for (std::int32_t pixel = 0; pixel < strokes.size(); ++pixel) {
    if (marks[pixel].paint == unmarked) continue;
    int alike = 0;
    for (int i = 0; i < 9; ++i) {
      const std::int32_t y = pixel / width + i / 3 - 1;
      const std::int32_t x = pixel % width + i % 3 - 1;
      if (!detail::within(y, size[0]) || !detail::within(x, width)) continue;
      const PackedRgb other = marks[y * width + x].paint;
      if (other != unmarked) strokes.join(pixel, y * width + x);
      alike += other == marks[pixel].paint ? 1 : 0;
    }
    if (alike == 9) brushes.insert(marks[pixel].paint);
  }
  std::map<std::int32_t, std::map<PackedRgb, double>> votes;
  for (std::int32_t pixel = 0; pixel < strokes.size(); ++pixel) {
    const Mark& mark = marks[pixel];
    if (mark.paint != unmarked)
      votes[strokes.root_of(pixel)][mark.paint] += std::pow(mark.contrast, 4);
  }
  for (const auto& stroke : votes) brushes.insert(commonest(stroke.second));
  return brushes;
}

Scribbles scribbles_over(const std::filesystem::path& path, const Backdrop& photo) {
  using namespace detail;
  const RasterFile file = open_companion(path, photo.page.value_or(1));
  if (file.format().is_lossy)
    throw_file_error(path, "a JPEG smears the scribbles' colours; save them as PNG");
  const Shape<2> size{photo.colours.shape(0), photo.colours.shape(1)};
  size_check(path, "the scribbles are", size)(file.size());
  StoredPage image = file.decode(INT64_MAX);
  // A GIS writes labels as signed integers.
  const double maximum = image.maximum == 0 ? static_cast<double>(full)
                                            : min(image.maximum, static_cast<double>(full));
  const Array<float, 2> opacities = opacities_of(image);
  // The paint counts as it is stored, and not as it is seen.
  if (image.alpha != Alpha::none) image.alpha = Alpha::mask;
  image.transfer_curve.clear();
  const Levels levels{{{0, maximum}}};
  Prepared prepared = classify({}, image, levels);
  const Array<float, 3> picture = render({}, image, levels, prepared);
  if (!std::all_of(picture.data(), picture.data() + picture.size(),
                   [](float value) { return value >= 0 && value <= 1; }))
    throw_file_error(path, fmt::format("the scribbles' values must lie from 0 to {}", maximum));

  const auto [marks, ground] = find_marks(picture, opacities, photo);
  const bool has_artefacts = ground == Ground::recompressed_photograph;
  const std::set<PackedRgb> brushes =
      has_artefacts ? colours_among_artefacts(marks) : brush_colours(marks, size);
  if (has_artefacts && brushes.size() < 2) {
    throw_file_error(
        path,
        "the scribbles lie on a recompressed or changed copy of the image, and fewer than "
        "two colours stand out from it; paint them on a transparent layer, or on the image itself");
  }
  if (brushes.size() < 2 || brushes.size() > max_labels) {
    throw_file_error(
        path,
        fmt::format("the number of the scribbles' colours is {}, and must be 2 to {}; give the "
                    "background and each object one, on a transparent or plain ground",
                    brushes.size(), max_labels));
  }

  const bool are_numbers = maximum > 1 && std::ranges::all_of(brushes, [](PackedRgb paint) {
                             return paint != 0 && is_gray(paint);
                           });
  Scribbles scribbles{Array<std::int32_t, 2>(size)};
  std::map<PackedRgb, std::int32_t> labels;
  if (!are_numbers && ground <= Ground::plain)
    labels = palette_labels(brushes, file.header().palette);
  for (const PackedRgb paint : brushes) {
    const auto label = static_cast<std::int32_t>(
        are_numbers ? std::lround(paint_colour(paint)[0] * maximum) : std::ssize(labels) + 1);
    scribbles.colours[labels.try_emplace(paint, label).first->second] = hex_of(paint_colour(paint));
  }
  std::ranges::transform(marks, scribbles.seeds.data(), [&](const Mark& mark) {
    return labels.contains(mark.paint) ? labels.at(mark.paint) : 0;
  });
  return scribbles;
}

}  // namespace

Scribbles detail::read_scribbles_over(const std::filesystem::path& path, const Photo& photo) {
  const Array<std::uint8_t, 2> visible = photo.visible();
  Backdrop backdrop{colours_of(photo.pixels), visible, {}, photo.page};
  const Provenance& origin = *photo.provenance;
  for (const ValueRange& range : origin.levels.ranges) {
    if (origin.levels.clamps && origin.stored.maximum > 0)
      backdrop.shown.push_back(
          {range.low / origin.stored.maximum, range.high / origin.stored.maximum});
  }
  return scribbles_over(path, backdrop);
}

Scribbles read_scribbles(const std::filesystem::path& path, View<const float, 3> image,
                         View<const std::uint8_t, 2> mask) {
  constexpr const char* stage = "scribbles";
  const auto [height, width, channels] = image.shape();
  detail::require_host_view(stage, "image", image, {height, width, channels == 1 ? 1 : 3});
  if (mask.data() != nullptr) detail::require_host_view(stage, "mask", mask, {height, width});
  Context host({.backend = Backend::cpu, .threads = 1});
  return scribbles_over(path, {download(host, image), download(host, mask)});
}

}  // namespace damascene
