#include "input/working_size.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/bands.hpp"
#include "core/context_state.hpp"
#include "core/disjoint_sets.hpp"
#include "core/parallel.hpp"

namespace damascene::detail {
namespace {

constexpr Index tile_side = 128;

double ratio(Index part, Index whole) {
  return static_cast<double>(part) / static_cast<double>(max(whole, 1));
}

bool is_kept(const Patch& patch, Index y, Index x) {
  return patch.mask.empty() || patch.mask(y, x) != 0;
}

/// `Sharpness` describes the strong edges that some rows cross.
struct Sharpness {
  double abrupt = 0;       ///< This fraction of them is one pixel wide, which a lens hardly gives.
  double drawn = 0;        ///< This fraction is such a step beside one exact colour.
  Array<float, 2> detail;  ///< Each tile has this much contrast at a small scale.
};

Sharpness measure_sharpness(Context& context, const Shape<2>& size, const ReadPatch& read) {
  constexpr Index row_pixels = 400'000, window = 5;
  constexpr float edge = 40 / 255.0F, step = 24 / 255.0F, noise = 20 / 255.0F, most = 0.7F;
  const Index height = size[0], width = size[1];
  const Index row_step = max<Index>(height * width / row_pixels, 1);
  const Patch rows = read({{0, 0, height, width}, row_step, 1});
  const Index bands = rows.colours.shape(2);
  Sharpness sharpness{
      .detail = Array<float, 2>({divide_up(height, tile_side), divide_up(width, tile_side)})};
  std::atomic<Index> all_edges = 0, all_abrupt = 0, all_steps = 0, all_drawn = 0;
  const auto measure_row = [&](Index row) {
    Index edges = 0, abrupt = 0, steps = 0, drawn = 0;
    std::vector<float> gray(width);
    for (Index x = 0; x < width; ++x) {
      const float* pixel = &rows.colours(row, x, 0);
      // No comparison holds for NaN, so an edge beside a pixel that is left out does not count.
      gray[x] = !is_kept(rows, row, x) ? NAN
                : bands == 1           ? pixel[0]
                                       : (pixel[0] + pixel[1] + pixel[2]) / 3;
    }
    for (Index x = 0; x + window < width; ++x) {
      const float across = std::abs(gray[x + window] - gray[x]);
      const auto change = [&](Index at) { return std::abs(gray[x + at + 1] - gray[x + at]); };
      if (across > noise)
        sharpness.detail(row * row_step / tile_side, x / tile_side) += across - noise;
      if (across > edge) {
        ++edges;
        if (std::max({change(0), change(1), change(2), change(3), change(4)}) > most * across)
          ++abrupt;
      }
      if (change(2) >= step) {
        ++steps;
        if (change(2) > most * across && (change(0) + change(1) == 0 || change(3) + change(4) == 0))
          ++drawn;
      }
    }
    all_edges += edges;
    all_abrupt += abrupt;
    all_steps += steps;
    all_drawn += drawn;
  };
  // One task takes each row of tiles, so that their sums keep their order.
  parallel_for(context, sharpness.detail.shape(0), [&](Index tiles) {
    const Index end = min(divide_up((tiles + 1) * tile_side, row_step), rows.colours.shape(0));
    for (Index row = divide_up(tiles * tile_side, row_step); row < end; ++row) measure_row(row);
  });
  sharpness.abrupt = ratio(all_abrupt, all_edges);
  sharpness.drawn = ratio(all_drawn, all_steps);
  return sharpness;
}

Patch thumbnail_of(Context& context, const Shape<2>& size, const ReadPatch& read) {
  constexpr double thumbnail_pixels = 60'000;
  const Index step = max<Index>(
      std::llround(std::sqrt(static_cast<double>(size[0] * size[1]) / (4 * thumbnail_pixels))), 1);
  const Patch grid = read({{0, 0, size[0], size[1]}, step, step});
  const Index rows = grid.colours.shape(0), columns = grid.colours.shape(1),
              bands = grid.colours.shape(2);
  const Shape<2> half{divide_up(rows, 2), divide_up(columns, 2)};
  Patch thumbnail{Array<float, 3>({half[0], half[1], bands})};
  if (!grid.mask.empty()) thumbnail.mask = Array<std::uint8_t, 2>(half);
  parallel_for(context, half[0], [&](Index y) {
    for (Index x = 0; x < half[1]; ++x) {
      bool is_whole = true;
      for (int corner = 0; corner < 4; ++corner) {
        const Index row = min(2 * y + corner / 2, rows - 1);
        const Index column = min(2 * x + corner % 2, columns - 1);
        is_whole &= is_kept(grid, row, column);
        for (Index band = 0; band < bands; ++band)
          thumbnail.colours(y, x, band) += grid.colours(row, column, band) / 4;
      }
      if (!grid.mask.empty()) thumbnail.mask(y, x) = is_whole ? 1 : 0;
    }
  });
  return thumbnail;
}

/// Returns the tile with the most detail from each quarter of the image, side by side in a square.
Patch busiest_tiles(const Shape<2>& size, const ReadPatch& read, View<const float, 2> detail) {
  const Shape<2> tile{min(tile_side, size[0]), min(tile_side, size[1])};
  Context host({.backend = Backend::cpu, .threads = 1});
  Patch square;
  for (int quarter = 0; quarter < 4; ++quarter) {
    const Index down = quarter / 2, right = quarter % 2;
    const Rect cells{down * (detail.shape(0) / 2), right * (detail.shape(1) / 2),
                     max<Index>((detail.shape(0) + down) / 2, 1),
                     max<Index>((detail.shape(1) + right) / 2, 1)};
    const std::vector<float> amounts = download_vector(host, detail.crop(cells));
    const Index best = std::ranges::max_element(amounts) - amounts.begin();
    const Patch part = read(
        {{min((cells.y + best / cells.width) * tile_side, size[0] - tile[0]),
          min((cells.x + best % cells.width) * tile_side, size[1] - tile[1]), tile[0], tile[1]}});
    if (quarter == 0)
      square.colours = Array<float, 3>({2 * tile[0], 2 * tile[1], part.colours.shape(2)});
    const Rect place{down * tile[0], right * tile[1], tile[0], tile[1]};
    copy(host, part.colours, square.colours.slice(0, place.y, tile[0]).slice(1, place.x, tile[1]));
    if (part.mask.empty()) continue;
    if (square.mask.empty()) {
      square.mask = Array<std::uint8_t, 2>({2 * tile[0], 2 * tile[1]});
      std::fill_n(square.mask.data(), square.mask.size(), 1);
    }
    copy(host, part.mask, square.mask.crop(place));
  }
  return square;
}

void clear_seams(View<float, 2> thin) {
  constexpr Index margin = 4;
  const auto [height, width] = thin.shape();
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      if (std::abs(y - height / 2) <= margin || std::abs(x - width / 2) <= margin) thin(y, x) = 0;
    }
  }
}

/// `SmallObjects` are the small areas that contours enclose.
struct SmallObjects {
  Index count = 0;
  double fraction = 0;  ///< Their outlines are about this fraction of all contours.
};

SmallObjects find_small_objects(View<const float, 2> thin, float threshold, Index max_area) {
  constexpr Index min_area = 6;
  const auto [height, width] = thin.shape();
  const auto is_open = [&](Index pixel) { return !(thin.data()[pixel] > threshold); };
  const auto outside = static_cast<std::int32_t>(thin.size());
  DisjointSets areas(thin.size() + 1);
  Index contour_pixels = 0;
  for (std::int32_t y = 0, pixel = 0; y < height; ++y) {
    for (std::int32_t x = 0; x < width; ++x, ++pixel) {
      contour_pixels += is_open(pixel) ? 0 : 1;
      if (!is_open(pixel)) continue;
      if (y == 0 || x == 0 || y == height - 1 || x == width - 1) areas.join(pixel, outside);
      if (x > 0 && is_open(pixel - 1)) areas.join(pixel, pixel - 1);
      if (y > 0 && is_open(pixel - width))
        areas.join(pixel, static_cast<std::int32_t>(pixel - width));
    }
  }
  std::vector<std::int32_t> sizes(thin.size() + 1);
  for (std::int32_t pixel = 0; pixel < outside; ++pixel) ++sizes[areas.root_of(pixel)];
  sizes[areas.root_of(outside)] = 0;
  SmallObjects objects;
  for (const std::int32_t area : sizes) {
    if (area < min_area || area > max_area) continue;
    ++objects.count;
    // A disc's outline has about this many pixels.
    objects.fraction += 3.5 * std::sqrt(area) / static_cast<double>(contour_pixels);
  }
  return objects;
}

}  // namespace

bool may_be_reduced(const Shape<2>& size) {
  // Full HD has fewer pixels, and no camera has more.
  const Index pixels = size[0] * size[1];
  return pixels > 2'100'000 && pixels <= 250'000'000;
}

Index reduced_side(const Shape<2>& size) {
  // Counting pixels keeps a panorama from becoming a thin strip.
  constexpr double reduced_pixels = 640 * 427;
  return std::llround(static_cast<double>(max(size[0], size[1])) *
                      std::sqrt(reduced_pixels / static_cast<double>(size[0] * size[1])));
}

Patch patch_of(Context& context, const StoredImage& prepared) {
  const auto [height, width] = prepared.size();
  const Index bands = colour_bands(prepared.bands());
  Patch patch{Array<float, 3>({height, width, bands})};
  if (!prepared.mask.empty()) patch.mask = converted<std::uint8_t>(prepared.mask);
  const auto white = static_cast<float>(type_maximum(prepared.samples));
  const auto fill = [&](const auto& samples) {
    parallel_for(context, patch.colours.shape(0), [&](Index y) {
      float* out = patch.colours[y].data();
      for (Index x = 0; x < patch.colours.shape(1); ++x) {
        // A bad value is reported with its true place when the image itself is detected.
        for (Index band = 0; band < bands; ++band)
          *out++ = clamp_to_unit(static_cast<float>(samples(y, x, band)) / white);
      }
    });
  };
  std::visit(fill, prepared.samples);
  return patch;
}

// `benchmarks/working-size` shows which kinds of image these limits reduce.
bool gains_from_reducing(Context& context, const Shape<2>& size, const ReadPatch& read,
                         const FindContours& detect) {
  // Screenshots and drawings have their detail in single pixels.
  const Sharpness sharpness = measure_sharpness(context, size, read);
  if (sharpness.abrupt > 0.55 || sharpness.drawn > 0.08) return false;

  const Patch thumbnail = thumbnail_of(context, size, read);
  const Array<float, 2> overview = detect(thumbnail);
  const Index kept =
      thumbnail.mask.empty()
          ? overview.size()
          : std::count(thumbnail.mask.data(), thumbnail.mask.data() + thumbnail.mask.size(), 1);
  const double density = ratio(std::count_if(overview.data(), overview.data() + overview.size(),
                                             [](float strength) { return strength > 0.4F; }),
                               kept);
  // Nothing is gained where no large object appears.
  if (density < 0.001) return false;
  // Packed cells are more crowded than any scene, and a mosaic is both crowded and sharp.
  if (density > 0.06 || density * sharpness.abrupt > 0.009) return false;
  // Cells may still show in the thumbnail, or else only at the full size.
  const SmallObjects far = find_small_objects(overview, 0.25F, overview.size() / 150);
  if (far.count >= 60 || (far.count >= 10 && far.fraction > 0.4)) return false;
  const Array<float, 2> close_up = detect(busiest_tiles(size, read, sharpness.detail));
  clear_seams(close_up);
  const SmallObjects near = find_small_objects(close_up, 0.4F, tile_side * tile_side / 4);
  return near.count < 5 || near.fraction < 0.25;
}

}  // namespace damascene::detail
