// The watershed lines are split into nearly straight arcs, and each pixel gets a bit for the
// orientation of each arc through it. One thread takes all arcs that begin at a vertex.
#pragma once
#include "core/atomics.hpp"
#include "core/launch_plan.hpp"
#include "flood.hpp"

namespace damascene::detail {

/// A `Role` says what part a pixel plays in the watershed lines.
enum class Role : std::uint8_t { none, between, vertex };

/// Both views exclude their borders.
struct MarkVertices {
  static constexpr KernelName name{"regions", "mark_vertices"};
  View<const std::uint8_t, 2> lines;
  View<Role, 2> roles;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const std::uint8_t* row = lines.data() + y * lines.stride(0) + x;
    const std::uint8_t* above = row - lines.stride(0);
    const std::uint8_t* below = row + lines.stride(0);
    const auto block = [&](const std::uint8_t* other) {
      return other[0] & ((row[-1] & other[-1]) | (row[1] & other[1]));
    };
    const int is_junction = above[0] + below[0] + row[-1] + row[1] != 2 ? 1 : 0;
    roles.data()[y * roles.stride(0) + x] =
        static_cast<Role>(row[0] + (row[0] & (is_junction | block(above) | block(below))));
  }
};

/// The planes have a border.
struct ArcPlanes {
  const Role* roles;
  std::uint8_t* bits;
  Pixel pitch;
  Pixel* points;  ///< Each line takes room here for the pixels between its ends.
  Pixel* used_points;

  constexpr Pixel pixel_at(Index y, Index x) const {
    return static_cast<Pixel>((y + 1) * pitch + x + 1);
  }
  constexpr std::array<Pixel, 4> sides_of(Pixel at) const {
    return {at - pitch, at - 1, at + 1, at + pitch};
  }

  /// The next pixel is the sum of the two neighbours on the line, minus the previous one.
  constexpr Pixel after(Pixel previous, Pixel at) const {
    const auto is_line = [&](Pixel step) { return roles[at + step] != Role::none ? 1 : 0; };
    return 2 * at - previous + pitch * (is_line(pitch) - is_line(-pitch)) + is_line(1) -
           is_line(-1);
  }
};

/// A `Line` runs from one vertex to the next. Its points count from 0 to `last`.
struct Line {
  Pixel start, end, last;
  /// A point in here is negated once the line is split at it.
  Pixel* between;

  constexpr Pixel operator[](Pixel index) const {
    return index == 0 ? start : index == last ? end : inner(index);
  }
  constexpr Pixel inner(Pixel index) const { return max(between[index - 1], -between[index - 1]); }
};

/// An `Arc` is a part of a line, with both ends included.
struct Arc {
  Line line;
  Pixel first, last;
  Pixel farthest = 0;  ///< The point with this index lies farthest from the chord.
  double squared_deviation = 0;
  bool is_straight = true;
};

class ArcTracer {
 public:
  DAMASCENE_PORTABLE ArcTracer(const ArcPlanes& planes, Pixel start)
      : planes_(planes), start_(start) {}

  DAMASCENE_PORTABLE void orient_arcs() {
    for (const Pixel next : planes_.sides_of(start_)) {
      if (planes_.roles[next] != Role::none) trace(next);
    }
    // Arcs with the same ends would get one orientation, so all but the straightest are split.
    for (int i = 0; i < rivals_; ++i) {
      const Arc& arc = rival_[i];
      bool is_split = false;
      for (int other = 0; other < rivals_; ++other) {
        const double difference = rival_[other].squared_deviation - arc.squared_deviation;
        is_split |= far_end(rival_[other]) == far_end(arc) &&
                    (difference < 0 || (difference == 0 && other < i));
      }
      if (is_split && arc.squared_deviation > 0) {
        orient(arc.line, arc.first, arc.farthest);
        orient(arc.line, arc.farthest, arc.last);
      } else {
        orient(arc.line, arc.first, arc.last);
      }
    }
  }

 private:
  constexpr Pixel far_end(const Arc& arc) const {
    return arc.line[arc.first] + arc.line[arc.last] - start_;
  }

  /// Both ends of a line find it, and the earlier one takes it.
  DAMASCENE_PORTABLE void trace(Pixel next) {
    Line line{start_, next, 1, nullptr};
    Pixel previous = start_;
    for (; line.end != start_ && planes_.roles[line.end] == Role::between; ++line.last) {
      const Pixel following = planes_.after(previous, line.end);
      previous = line.end;
      line.end = following;
    }
    if (line.end < start_ || (line.end == start_ && previous < next)) return;
    if (line.last > 1)
      line.between = planes_.points + atomic::add(*planes_.used_points, line.last - 1);
    previous = start_;
    for (Pixel index = 1; index < line.last; ++index) {
      line.between[index - 1] = next;
      next = planes_.after(previous, next);
      previous = line.between[index - 1];
    }
    split(line);
  }

  DAMASCENE_PORTABLE void split(const Line& line) {
    for (Pixel first = 0, last = line.last; first < line.last;) {
      const Arc arc = measured({line, first, last});
      if (!arc.is_straight) {
        last = arc.farthest;
        line.between[last - 1] *= -1;
        continue;
      }
      // Only an arc that touches the vertex can have the ends of another.
      if (line[first] == start_ || line[last] == start_) {
        rival_[rivals_++] = arc;
      } else {
        orient(line, first, last);
      }
      first = last++;
      while (last < line.last && line.between[last - 1] > 0) ++last;
    }
  }

  DAMASCENE_PORTABLE Arc measured(Arc arc) const {
    constexpr double min_bulge = 2;
    constexpr double fraction_of_chord = 0.05;
    const Step whole = step_of(arc.line[arc.first], arc.line[arc.last]);
    const double chord = whole.y * whole.y + whole.x * whole.x;
    // Squared distances times `scale` are whole numbers, so ties are exact.
    const double scale = max(chord, 1.0);
    double most = 0;
    const Pixel origin = arc.line[arc.first];
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (Pixel i = arc.first + 1; i < arc.last; ++i) {
      const auto [y, x] = step_of(origin, arc.line.inner(i));
      const double along = y * whole.y + x * whole.x;
      const double across = y * whole.x - x * whole.y;
      const double beyond = along - min(max(along, 0.0), chord);
      const double distance = chord > 0 ? across * across + beyond * beyond : y * y + x * x;
      arc.is_straight &= chord > 0 && beyond == 0;
      arc.farthest = distance > most ? i : arc.farthest;
      most = max(most, distance);
    }
    arc.squared_deviation = most / scale;
    arc.is_straight &= arc.squared_deviation <=
                       max(min_bulge * min_bulge, fraction_of_chord * fraction_of_chord * chord);
    return arc;
  }

  DAMASCENE_PORTABLE void orient(const Line& line, Pixel first, Pixel last) const {
    // The slopes tan((k + 1/2) pi / 8) separate the orientations.
    constexpr double slopes[] = {0.19891236737965800, 0.66817863791929892, 1.4966057626654890,
                                 5.0273394921258481};
    const auto [dy, dx] = step_of(line[first], line[last]);
    int steps = 0;
    for (const double slope : slopes) steps += fabs(dx) > slope * fabs(dy) ? 1 : 0;
    const unsigned bit = 1U << (dy * dx < 0 ? orientations - steps : steps) % orientations;
    // No load may pass an atomic, so a few points are read together.
    constexpr Pixel batch = 4;
    for (Pixel from = first; from <= last; from += batch) {
      Pixel pixels[batch];
      for (Pixel i = 0; i < batch; ++i) pixels[i] = line[min(from + i, last)];
      for (Pixel i = 0; i < batch && from + i <= last; ++i)
        atomic::set_bits(planes_.bits[pixels[i]], bit);
    }
  }

  struct Step {
    double y, x;
  };
  constexpr Step step_of(Pixel from, Pixel to) const {
    const Pixel down = to / planes_.pitch - from / planes_.pitch;
    return {static_cast<double>(down), static_cast<double>(to - from - down * planes_.pitch)};
  }

  const ArcPlanes& planes_;
  Pixel start_;
  Arc rival_[4];
  int rivals_ = 0;
};

struct OrientArcs {
  static constexpr KernelName name{"regions", "orient_arcs"};
  ArcPlanes planes;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const Pixel pixel = planes.pixel_at(y, x);
    if (planes.roles[pixel] == Role::vertex) ArcTracer(planes, pixel).orient_arcs();
  }
};

/// The lines that still have no orientation are loops without a vertex. Each begins at its last
/// pixel.
struct OrientLoops {
  static constexpr KernelName name{"regions", "orient_loops"};
  ArcPlanes planes;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const Pixel pixel = planes.pixel_at(y, x);
    // Only a loop's own last pixel goes on to set its bits, so no other needs a fresh value.
    if (atomic::load(planes.bits[pixel]) != 0 || planes.roles[pixel] != Role::between ||
        planes.roles[pixel - 1] == Role::none || planes.roles[pixel - planes.pitch] == Role::none)
      return;
    Pixel at = pixel - 1;
    for (Pixel previous = pixel; at < pixel;) {
      const Pixel following = planes.after(previous, at);
      previous = at;
      at = following;
    }
    if (at == pixel) ArcTracer(planes, pixel).orient_arcs();
  }
};

}  // namespace damascene::detail
