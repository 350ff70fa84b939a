#include "input/plausibility.hpp"

#include <algorithm>

#include "nodata.hpp"

namespace damascene::detail {
namespace {

/// A `MaskCensus` counts what tells a mask from other pictures.
struct MaskCensus {
  Index pixels = 0, black = 0, faint = 0, bright = 0, white = 0;
  /// So many pixels differ from their left neighbour at all, in being black, and in being bright.
  Index changes = 0, black_changes = 0, bright_changes = 0;
  bool has_hidden_drawing = false;
};

template <class T>
MaskCensus keep_bright(const StoredImage& picture, View<std::uint8_t, 2> mask) {
  const LeftOut<T> is_empty(picture);
  const Index bands = picture.bands();
  const auto [height, width] = mask.shape();
  // Labels have no white, and may be small numbers.
  const double white = picture.maximum > 0 ? picture.maximum : INFINITY;
  MaskCensus census{.pixels = mask.size()};
  std::vector<double> first, last(bands);
  Index empty = 0;
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      const double left = std::ranges::max(last);
      const bool is_out = is_empty(y, x);
      empty += is_out ? 1 : 0;
      bool differs = false;
      for (Index band = 0; band < bands; ++band) {
        const double value = is_out ? 0 : static_cast<double>(is_empty.samples(y, x, band));
        differs |= std::exchange(last[band], value) != value;
      }
      const double value = std::ranges::max(last);
      mask(y, x) = value > 0 ? 1 : 0;
      ++(!(value > 0) ? census.black : value < white / 8 ? census.faint : census.bright);
      census.white += value > white * 7 / 8 ? 1 : 0;
      if (x == 0 && y == 0) continue;
      census.changes += differs ? 1 : 0;
      census.black_changes += (left > 0) != (value > 0) ? 1 : 0;
      census.bright_changes += (left > white / 2) != (value > white / 2) ? 1 : 0;
    }
  }
  census.has_hidden_drawing = census.black == census.pixels && empty > 0 && empty < census.pixels;
  return census;
}

/// Returns the fraction of the bright points that are the centres of wholly bright squares.
double fraction_in_areas(View<const float, 3> grid, MaskView mask, float bright, Index radius) {
  const auto [height, width, bands] = grid.shape();
  const auto is_bright = [&](Index y, Index x) {
    return grid(y, x, 0) > bright && (mask.empty() || mask(y, x) != 0);
  };
  Index all = 0, inner = 0;
  for (Index y = radius; y < height - radius; ++y) {
    for (Index x = radius; x < width - radius; ++x) {
      if (!is_bright(y, x)) continue;
      const Index side = 2 * radius + 1;
      Index point = 0;
      while (point < side * side && is_bright(y - radius + point / side, x - radius + point % side))
        ++point;
      ++all;
      inner += point == side * side ? 1 : 0;
    }
  }
  return static_cast<double>(inner) / static_cast<double>(max(all, 1));
}

/// Returns why a grid of these pixels is no edge map, or null.
const char* fault_of_edges(Context* context, View<const float, 3> edges, MaskView mask,
                           Index step) {
  const auto [height, width, bands] = edges.shape();
  // Contours may be 20 pixels thick, and those of a large image's reduced copy thicker still.
  const Index radius = max(18 / step, 5);
  const StoredImage map{.samples = edges, .mask = mask};
  const StoredImage sample = sample_of(context, map, {{0, 0, height, width}, step, step});
  const auto grid = std::get<View<const float, 3>>(sample.samples);
  float low = INFINITY, high = -INFINITY;
  double sum = 0, count = 0;
  for (Index y = 0; y < grid.shape(0); ++y) {
    for (Index x = 0; x < grid.shape(1); ++x) {
      if (!sample.mask.empty() && sample.mask(y, x) == 0) continue;
      low = min(low, grid(y, x, 0));
      high = max(high, grid(y, x, 0));
      sum += grid(y, x, 0);
      ++count;
    }
  }
  if (!(low < high)) return nullptr;
  // Lines of 0 and 1, or of 0 and 255 in 16 bits, would be too faint to give any region.
  for (const float level : {1 / 255.0F, 1 / 65535.0F, 255 / 65535.0F}) {
    if (low == 0 && std::abs(high - level) < 1e-5F * level) {
      return "the edge map's values do not span their type, so it is nearly black; scale it so "
             "that the strongest edges are white";
    }
  }
  if (sum > std::lerp(low, high, 0.6) * count) {
    return "the edge map is mostly bright, but edges must be bright on black; invert it";
  }
  if (fraction_in_areas(grid, sample.mask, std::lerp(low, high, 0.25F), radius) > 0.2) {
    return "the edge map has large filled areas, as labels, a mask or a photograph do; give their "
           "outlines";
  }
  return nullptr;
}

}  // namespace

void require_mask_leaves_out(MaskView mask) {
  bool varies = false;
  for (Index y = 0; y < mask.shape(0); ++y) {
    for (Index x = 0; x < mask.shape(1); ++x) {
      if (mask(y, x) == 0) return;
      varies |= mask(y, x) != mask(0, 0);
    }
  }
  if (varies) throw InvalidArgument(mask_leaves_nothing_out);
}

Array<std::uint8_t, 2> mask_in(const StoredImage& picture) {
  Array<std::uint8_t, 2> mask(picture.size());
  const MaskCensus census = std::visit(
      [&]<class T>(const View<const T, 3>& /*view*/) { return keep_bright<T>(picture, mask); },
      picture.samples);
  if (census.black == 0 && census.changes > 0) throw InvalidArgument(mask_leaves_nothing_out);
  if (census.has_hidden_drawing) {
    throw InvalidArgument(
        "the mask is drawn in black on a transparent ground, so it would leave out every pixel; "
        "make the pixels to keep white");
  }
  constexpr Index enough_to_judge = 1000;
  if (census.pixels < enough_to_judge) return mask;
  if (2 * census.changes > census.pixels && 100 * census.black < census.pixels) {
    throw InvalidArgument(
        "the mask has continuous tones and hardly any black, as a photograph or a probability "
        "does; threshold it");
  }
  // Lossy compression sprinkles the black with faint specks, and may lift all of it a little.
  if (census.bright_changes > 0 && census.faint > 0 &&
      census.black_changes > 2 * census.bright_changes &&
      census.changes > 3 * census.bright_changes && census.faint > census.black_changes / 4 &&
      census.bright > census.faint / 4 && 2 * census.white > census.bright) {
    throw InvalidArgument(
        "the mask's black has faint specks, as if it had once been a JPEG; threshold it");
  }
  return mask;
}

void require_edge_map(Context* context, View<const float, 3> edges, MaskView mask) {
  const Index step = max<Index>(min(edges.shape(0), edges.shape(1)) / 150, 1);
  const char* fault = fault_of_edges(context, edges, mask, step);
  // Regular lines may fall in with one step, but not with the next as well.
  if (fault != nullptr && (step == 1 || fault_of_edges(context, edges, mask, step + 1) != nullptr))
    throw InvalidArgument(fault);
}

}  // namespace damascene::detail
