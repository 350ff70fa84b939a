// The affinity falls as the contour grows, so a path's affinity is the least of its pixels'.
#pragma once
#include <utility>

#include <damascene/eigensolver.hpp>

#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

inline constexpr int link_radius = 5;
inline constexpr int link_count = 40;

/// Returns a link's offset. The links are the disc's offsets after its centre, in row order.
constexpr Offset link_offset(int link) {
  for (int dy = 0;; ++dy) {
    for (int dx = dy == 0 ? 1 : -link_radius; dx <= link_radius; ++dx) {
      if (dy * dy + dx * dx <= link_radius * link_radius && link-- == 0) return {dy, dx};
    }
  }
}

/// Returns the offset on a window's border whose direction is nearest to `target`'s. All offsets
/// here are absolute values, and `room` is how far the window extends on the target's side.
constexpr Offset border_towards(Offset target, Offset room) {
  const bool leaves_by_a_row = target.dy > 0 && target.dy * room.dx >= target.dx * room.dy;
  const Offset before = leaves_by_a_row ? Offset{room.dy, room.dy * target.dx / target.dy}
                                        : Offset{room.dx * target.dy / target.dx, room.dx};
  const Offset after{min(before.dy + 1, room.dy), min(before.dx + 1, room.dx)};
  const auto alignment = [&](Offset border, Offset other) {
    const int dot = border.dy * target.dy + border.dx * target.dx;
    return dot * dot * (other.dy * other.dy + other.dx * other.dx);
  };
  return alignment(after, before) > alignment(before, after) ? after : before;
}

/// Visits the pixels whose contours the path from `start` to `start + target` crosses. The path
/// heads for the border of the 11x11 window, and a contour lies below and to the right of its
/// pixel.
template <class Visit>
constexpr void for_each_crossing(Offset start, Offset target, Offset room, const Visit& visit) {
  const Offset size{max(target.dy, -target.dy), max(target.dx, -target.dx)};
  const Offset border = border_towards(size, room);
  const int border_steps = max(border.dy, border.dx);
  const auto advance = [&](int step, int towards, int sign) {
    const int distance = (2 * step * towards + border_steps - 1) / (2 * border_steps);
    return sign < 0 ? -distance : distance;
  };
  Offset from = start;
  for (int step = 1; step <= max(size.dy, size.dx); ++step) {
    const Offset to{start.dy + advance(step, border.dy, target.dy),
                    start.dx + advance(step, border.dx, target.dx)};
    const Offset corner{min(from.dy, to.dy), min(from.dx, to.dx)};
    visit(corner);
    if (from.dy != to.dy && from.dx != to.dx) {
      visit({corner.dy, corner.dx + 1});
      visit({corner.dy + 1, corner.dx});
    }
    from = to;
  }
}

struct Crossings {
  int count = 0;
  Offset pixels[3 * link_radius];
};

/// Returns a path's crossings for a window that the image's border does not clip.
constexpr Crossings crossings(Offset start, Offset target) {
  Crossings crossed;
  for_each_crossing(start, target, {link_radius, link_radius},
                    [&](Offset pixel) { crossed.pixels[crossed.count++] = pixel; });
  return crossed;
}

/// Writes the affinity across each pixel's own contour, padded so that paths need no bounds test.
struct PixelAffinity {
  static constexpr KernelName name{"affinities", "pixel_affinity"};
  View<const float, 2> thinned_mpb;
  View<float, 2> padded;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index column) const {
    const Index x = column - link_radius;
    float affinity = 0;
    if (y < thinned_mpb.shape(0) && within(x, thinned_mpb.shape(1))) {
      const float same_region = 1 / (1 + expf(-1.8682F + 1.3113F / 0.3130F * thinned_mpb(y, x)));
      affinity = expf((same_region - 1) / 0.1F);
    }
    padded(y, column) = affinity;
  }
};

struct LinkAffinities {
  static constexpr KernelName name{"affinities", "link_affinities"};
  View<const float, 2> pixels;  ///< This view excludes the padding.
  View<float, 3> weights;

  /// The paths are constants, so the compiler loads each pixel once for all of them.
  template <int Link, bool Back, int... Crossing>
  static DAMASCENE_PORTABLE float along_path(const float* centre, Index pitch,
                                             std::integer_sequence<int, Crossing...> /*indices*/) {
    constexpr Offset link = link_offset(Link);
    constexpr Crossings path = Back ? crossings(link, {-link.dy, -link.dx}) : crossings({}, link);
    float least = 1;
    ((least = Crossing < path.count
                  ? min(least, centre[path.pixels[Crossing].dy * pitch + path.pixels[Crossing].dx])
                  : least),
     ...);
    return least;
  }

  template <int Link>
  DAMASCENE_PORTABLE float link_weight(Index y, Index x) const {
    constexpr Offset link = link_offset(Link);
    constexpr auto all = std::make_integer_sequence<int, 3 * link_radius>();
    const float* centre = &pixels(y, x);
    const float mean = (along_path<Link, false>(centre, pixels.stride(0), all) +
                        along_path<Link, true>(centre, pixels.stride(0), all)) /
                       2;
    return y + link.dy < pixels.shape(0) && within(x + link.dx, pixels.shape(1)) ? mean : 0.0F;
  }

  template <int... Link>
  DAMASCENE_PORTABLE void write_links(Index y, Index x,
                                      std::integer_sequence<int, Link...> /*links*/) const {
    const float values[] = {link_weight<Link>(y, x)...};
    ((weights(Link, y, x) = values[Link]), ...);
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    write_links(y, x, std::make_integer_sequence<int, link_count>());
  }
};

/// Recomputes the links of the image's frame with the paths that a clipped window gives.
/// On a small image those paths move the eigenvalues by more than 1 %.
struct BorderAffinities {
  static constexpr KernelName name{"affinities", "border_affinities"};
  View<const float, 2> pixels;
  View<float, 3> weights;
  Offset links[link_count];

  constexpr Index frame_rows() const { return min(pixels.shape(0), 2 * link_radius); }
  constexpr Index frame_columns() const { return min(pixels.shape(1), 2 * link_radius); }
  /// The frame's whole rows come first, and then the ends of the others.
  constexpr Index frame_pixels() const {
    return frame_rows() * pixels.shape(1) + (pixels.shape(0) - frame_rows()) * frame_columns();
  }

  DAMASCENE_PORTABLE float along_path(Index y, Index x, Offset target) const {
    const auto room = [](Index position, Index size, int towards) {
      return static_cast<int>(min(towards < 0 ? position : size - 1 - position, link_radius));
    };
    float least = 1;
    for_each_crossing(
        {}, target, {room(y, pixels.shape(0), target.dy), room(x, pixels.shape(1), target.dx)},
        [&](Offset pixel) { least = min(least, pixels(y + pixel.dy, x + pixel.dx)); });
    return least;
  }

  DAMASCENE_PORTABLE void operator()(Index link, Index /*y*/, Index number) const {
    const auto [height, width] = pixels.shape();
    const Index beyond_rows = number - frame_rows() * width;
    const auto skip_inside = [](Index index, Index inside) {
      return index < link_radius ? index : index + inside;
    };
    const Index y = beyond_rows < 0 ? skip_inside(number / width, height - frame_rows())
                                    : link_radius + beyond_rows / frame_columns();
    const Index x = beyond_rows < 0
                        ? number % width
                        : skip_inside(beyond_rows % frame_columns(), width - frame_columns());
    const Offset to = links[link];
    if (y + to.dy >= pixels.shape(0) || !within(x + to.dx, pixels.shape(1))) return;
    weights(link, y, x) =
        (along_path(y, x, to) + along_path(y + to.dy, x + to.dx, {-to.dy, -to.dx})) / 2;
  }
};

}  // namespace damascene::detail
