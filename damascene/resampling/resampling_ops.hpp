#pragma once
#include "core/launch_plan.hpp"
#include "core/sampling.hpp"

namespace damascene::detail {

/// The two arrays may be the same.
struct SnapFloats {
  static constexpr KernelName name{"upload", "snap_floats"};
  const float* given;
  float* floats;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index sample) const {
    floats[sample] = unit_value(given[sample]);
  }
};

struct BytesToFloats {
  static constexpr KernelName name{"upload", "bytes_to_floats"};
  const std::uint8_t* bytes;
  float* floats;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index sample) const {
    floats[sample] = unit_value(bytes[sample]);
  }
};

/// Calls `visit(y, x, area)` for the pixels of a `large` grid that a `small` grid's pixel covers.
template <class Visit>
DAMASCENE_PORTABLE void for_each_covered(const Shape<2>& large, const Shape<2>& small, Index y,
                                         Index x, const Visit& visit) {
  const auto overlap = [&](int axis, Index outer, Index inner) {
    return static_cast<float>(min((outer + 1) * large[axis], (inner + 1) * small[axis]) -
                              max(outer * large[axis], inner * small[axis]));
  };
  const Index first_column = x * large[1] / small[1];
  for (Index row = y * large[0] / small[0]; row * small[0] < (y + 1) * large[0]; ++row) {
    for (Index column = first_column; column * small[1] < (x + 1) * large[1]; ++column)
      visit(row, column, overlap(0, y, row) * overlap(1, x, column));
  }
}

struct ReduceMask {
  static constexpr KernelName name{"upload", "reduce_mask"};
  View<const std::uint8_t, 2> mask;
  View<std::uint8_t, 2> reduced;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    std::uint8_t any = 0;
    for_each_covered(mask.shape(), reduced.shape(), y, x,
                     [&](Index row, Index column, float /*area*/) { any |= mask(row, column); });
    reduced(y, x) = any;
  }
};

struct WeightedMean {
  float sum = 0, weights = 0;
  float lowest = INFINITY, highest = -INFINITY;

  DAMASCENE_PORTABLE void add(float sample, float weight) {
    sum = fmaf(weight, sample, sum);
    weights += weight;
    lowest = min(lowest, sample);
    highest = max(highest, sample);
  }
  /// Rounding must not give a flat patch a texture, and a sample outside [0, 1] must survive so
  /// that it is reported.
  DAMASCENE_PORTABLE float value(bool takes_maximum = false) const {
    const float mean = min(max(sum / weights, lowest), highest);
    return weights == 0 ? 0 : lowest < 0 ? lowest : highest > 1 || takes_maximum ? highest : mean;
  }
};

/// Takes the mean of the valid pixels, or for an edge map their maximum,
/// so that thin edges do not fade.
template <class Sample>
struct ReduceImage {
  static constexpr KernelName name{"upload", "reduce_image"};
  View<const Sample, 3> image;
  View<const std::uint8_t, 2> mask;
  View<float, 3> reduced;
  bool takes_maximum;

  /// Each plane stands for this many channels, which share the work of finding their pixels.
  static constexpr int group = 3;

  DAMASCENE_PORTABLE void operator()(Index plane, Index y, Index x) const {
    const Index first = group * plane, count = image.shape(2) - first;
    WeightedMean means[group];
    for_each_covered({image.shape(0), image.shape(1)}, {reduced.shape(0), reduced.shape(1)}, y, x,
                     [&](Index row, Index column, float area) DAMASCENE_INLINED {
                       if (mask.data() != nullptr && mask(row, column) == 0) return;
                       DAMASCENE_UNROLL
                       for (int channel = 0; channel < group; ++channel) {
                         if (channel < count)
                           means[channel].add(unit_value(image(row, column, first + channel)),
                                              area);
                       }
                     });
    DAMASCENE_UNROLL
    for (int channel = 0; channel < group; ++channel) {
      if (channel < count) reduced(y, x, first + channel) = means[channel].value(takes_maximum);
    }
  }
};

/// Interpolates bilinearly between the valid pixels.
template <class Sample>
struct EnlargeImage {
  static constexpr KernelName name{"upload", "enlarge_image"};
  View<const Sample, 3> image;
  View<const std::uint8_t, 2> mask;
  Shape<2> size;
  View<float, 3> enlarged;
  Index top = 0, left = 0;  ///< `enlarged` begins at this pixel of the whole, which has the `size`.

  DAMASCENE_PORTABLE void operator()(Index channel, Index y, Index x) const {
    const auto place = [&](Index pixel, int axis) {
      const float step = static_cast<float>(image.shape(axis)) / static_cast<float>(size[axis]);
      return Sampling::place_of(pixel, {step, (step - 1) / 2}, image.shape(axis));
    };
    const Sampling::Place row = place(top + y, 0), column = place(left + x, 1);
    WeightedMean mean;
    for (int corner = 0; corner < 4; ++corner) {
      const Index i = corner < 2 ? row.before : row.after,
                  j = corner % 2 == 0 ? column.before : column.after;
      if (mask.data() != nullptr && mask(i, j) == 0) continue;
      mean.add(unit_value(image(i, j, channel)),
               (corner < 2 ? 1 - row.fraction : row.fraction) *
                       (corner % 2 == 0 ? 1 - column.fraction : column.fraction) +
                   1e-6F);
    }
    enlarged(y, x, channel) = mean.value();
  }
};

/// A `ShrinkAxis` says which of the source's values lie nearest to each pixel's anchor.
struct ShrinkAxis {
  Index source_length, length;
  Anchor anchor;

  DAMASCENE_PORTABLE Index first_of(Index pixel) const {
    const auto halves = static_cast<Index>(anchor);
    const Index from = (2 * pixel - 1 + halves) * source_length - halves * length;
    return min(divide_up(max(from, 0), 2 * length), source_length - 1);
  }
};

/// Gives each pixel the greatest of those values.
struct Shrink {
  static constexpr KernelName name{"download", "shrink"};
  ShrinkAxis rows, columns;
  View<const float, 3> planes;
  View<float, 3> shrunk;
  Index source_top = 0, top = 0;  ///< The two views begin at these rows of their wholes.

  DAMASCENE_PORTABLE void operator()(Index plane, Index y, Index x) const {
    const Index first_row = rows.first_of(top + y) - source_top;
    const Index end_row = rows.first_of(top + y + 1) - source_top;
    const Index first_column = columns.first_of(x), end_column = columns.first_of(x + 1);
    float most = planes(plane, first_row, first_column);
    for (Index row = first_row; row < end_row; ++row) {
      for (Index column = first_column; column < end_column; ++column)
        most = max(most, planes(plane, row, column));
    }
    shrunk(plane, y, x) = most;
  }
};

struct Enlarge {
  static constexpr KernelName name{"download", "enlarge"};
  View<const float, 3> planes;
  Sampling sampling;
  View<float, 3> enlarged;

  DAMASCENE_PORTABLE void operator()(Index plane, Index y, Index x) const {
    enlarged(plane, y, x) = sampling.read(planes[plane], y, x);
  }
};

struct EnlargeLabels {
  static constexpr KernelName name{"download", "enlarge_labels"};
  View<const std::uint8_t, 2> labels;
  View<std::uint8_t, 2> enlarged;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    enlarged(y, x) = labels((2 * y + 1) * labels.shape(0) / (2 * enlarged.shape(0)),
                            (2 * x + 1) * labels.shape(1) / (2 * enlarged.shape(1)));
  }
};

/// Joins neighbouring contour pixels by straight lines, so that contours stay one pixel wide.
struct EnlargeContours {
  static constexpr KernelName name{"download", "enlarge_contours"};
  View<const float, 2> map;
  View<float, 2> enlarged;

  /// A `Gap` places an enlarged pixel along one axis. It lies `offset` past the position of the
  /// map's pixel `before`, and the map's next pixel lies `length` past that position.
  struct Gap {
    Index before, offset, length;
  };

  DAMASCENE_PORTABLE Gap gap_of(int axis, Index pixel) const {
    const auto place = [&](Index i) {
      return divide_up(i * enlarged.shape(axis), map.shape(axis));
    };
    const Index before = pixel * map.shape(axis) / enlarged.shape(axis);
    return {before, pixel - place(before), place(before + 1) - place(before)};
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const Gap row = gap_of(0, y);
    const Gap column = gap_of(1, x);
    const auto corner = [&](Index dy, Index dx) {
      return row.before + dy < map.shape(0) && column.before + dx < map.shape(1)
                 ? map(row.before + dy, column.before + dx)
                 : 0.0F;
    };
    const auto link = [](float a, float b) { return a > 0 && b > 0 ? (a + b) / 2 : 0.0F; };
    const Gap along = row.length >= column.length ? row : column;
    const Gap across = row.length >= column.length ? column : row;
    const Index falling = (2 * along.offset * across.length + along.length) / (2 * along.length);
    const auto lies_at = [&](Index offset) {
      return along.offset > 0 && across.offset == min(offset, across.length - 1);
    };

    float value = 0;
    if (row.offset == 0)
      value = column.offset == 0 ? corner(0, 0) : link(corner(0, 0), corner(0, 1));
    if (row.offset > 0 && column.offset == 0) value = link(corner(0, 0), corner(1, 0));
    if (lies_at(falling) && corner(0, 1) == 0 && corner(1, 0) == 0)
      value = link(corner(0, 0), corner(1, 1));
    if (lies_at(across.length - falling) && corner(0, 0) == 0 && corner(1, 1) == 0)
      value = link(corner(0, 1), corner(1, 0));
    enlarged(y, x) = value;
  }
};

template <class T>
struct ClearMasked {
  static constexpr KernelName name{"download", "clear_masked"};
  View<const std::uint8_t, 2> mask;
  View<T, 2> map;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    if (mask(y, x) == 0) map(y, x) = 0;
  }
};

}  // namespace damascene::detail
