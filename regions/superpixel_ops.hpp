// These functors move the borders of superpixels, first by large blocks and at last by pixels.
#pragma once
#include "crack_ops.hpp"

namespace damascene::detail {

/// A `Code` places a pixel in a space where regions lie as far apart as their border is strong.
struct alignas(8) Code {
  static constexpr int size = 8;
  std::int8_t values[size];
};

struct CodePixels {
  static constexpr KernelName name{"superpixels", "code_pixels"};
  View<const std::int32_t, 2> leaves;
  const Code* of_leaves;
  View<Code, 2> codes;
  View<std::uint8_t, 2> valid;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const std::int32_t leaf = leaves(y, x);
    codes(y, x) = leaf == no_leaf ? Code{} : of_leaves[leaf];
    valid(y, x) = leaf == no_leaf ? 0 : 1;
  }
};

/// A `Level` divides the image into square blocks, and masks those without a valid pixel.
struct LevelViews {
  View<Code, 2> codes;
  View<std::uint8_t, 2> valid;
};

/// A block takes the code of its most typical quarter. With their mean, the blocks on a boundary
/// would form slivers of their own.
struct HalveLevel {
  static constexpr KernelName name{"superpixels", "halve_level"};
  LevelViews fine, coarse;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    Code codes[4];
    bool is_valid[4];
    DAMASCENE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Index row = min(2 * y + i / 2, fine.codes.shape(0) - 1),
                  column = min(2 * x + i % 2, fine.codes.shape(1) - 1);
      codes[i] = fine.codes(row, column);
      is_valid[i] = fine.valid(row, column) != 0;
    }
    Code typical{};
    int least = INT32_MAX;
    DAMASCENE_UNROLL
    for (int i = 0; i < 4; ++i) {
      int distance = 0;
      DAMASCENE_UNROLL
      for (int j = 0; j < 4 * Code::size; ++j)
        distance += is_valid[j / Code::size] ? abs(codes[i].values[j % Code::size] -
                                                   codes[j / Code::size].values[j % Code::size])
                                             : 0;
      if (!is_valid[i] || distance >= least) continue;
      least = distance;
      typical = codes[i];
    }
    coarse.codes(y, x) = typical;
    coarse.valid(y, x) = least < INT32_MAX ? 1 : 0;
  }
};

/// Gives each block its label on the level above or, without one, that of its place in a grid.
struct StartLabels {
  static constexpr KernelName name{"superpixels", "start_labels"};
  View<const std::uint8_t, 2> valid;
  View<const std::int32_t, 2> coarser;
  Index rows, cells;  ///< The grid's rows share its cells as evenly as they can.
  View<std::int32_t, 2> labels;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    Index label = 0;
    if (coarser.data() != nullptr) {
      label = coarser(y / 2, x / 2);
    } else {
      const Index row = (2 * y + 1) * rows / (2 * labels.shape(0)), first = row * cells / rows;
      label = first + (2 * x + 1) * ((row + 1) * cells / rows - first) / (2 * labels.shape(1));
    }
    labels(y, x) = valid(y, x) != 0 ? static_cast<std::int32_t>(label) : no_leaf;
  }
};

/// `Totals` sums a superpixel's blocks in integers, which gives the same in any order.
struct Totals {
  static constexpr int y = Code::size, x = y + 1, blocks = x + 1, size = blocks + 1;
  std::int64_t sums[size];
};

struct SumSuperpixels {
  static constexpr KernelName name{"superpixels", "sum_superpixels"};
  static constexpr Index run = 16;
  View<const Code, 2> codes;
  View<const std::int32_t, 2> labels;
  Totals* totals;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index part) const {
    const Index end = min((part + 1) * run, labels.shape(1));
    for (Index x = part * run; x < end;) {
      const std::int32_t label = labels(y, x);
      Totals own{};
      for (; x < end && labels(y, x) == label; ++x) {
        const Code code = codes(y, x);
        for (int i = 0; i < Code::size; ++i) own.sums[i] += code.values[i];
        own.sums[Totals::y] += y;
        own.sums[Totals::x] += x;
        ++own.sums[Totals::blocks];
      }
      for (int i = 0; i < Totals::size && label != no_leaf; ++i)
        atomic::add(totals[label].sums[i], own.sums[i]);
    }
  }
};

/// Lets a quarter of the blocks, no two of which touch, join a neighbour that suits them better.
struct MoveBlocks {
  static constexpr KernelName name{"superpixels", "move_blocks"};
  /// These weigh the distance from the centre, the border's length and the size against the codes.
  /// They were tuned on BSDS train.
  static constexpr float compactness = 700, smoothness = 100, evenness = 400;
  View<const Code, 2> codes;
  View<std::int32_t, 2> labels;
  const Totals* totals;
  int quarter;
  float usual_blocks;
  float block_side;

  /// The ring runs clockwise from the neighbour above. A superpixel stays connected without the
  /// block if exactly one stretch of it on the ring touches one of the block's sides.
  static DAMASCENE_PORTABLE bool can_leave(std::int32_t label, const std::int32_t (&ring)[8]) {
    int stretches = 0;
    DAMASCENE_UNROLL
    for (int i = 0; i < 8; i += 2)
      stretches +=
          ring[i] == label && !(ring[i + 1] == label && ring[(i + 2) % 8] == label) ? 1 : 0;
    return stretches == 1;
  }

  DAMASCENE_PORTABLE float cost(std::int32_t label, Index y, Index x,
                                const std::int32_t (&ring)[8]) const {
    const Totals& all = totals[label];
    const auto blocks = static_cast<float>(all.sums[Totals::blocks]);
    const float fraction = 1 / blocks;
    const auto gap = [&](int part, Index value) {
      const float difference =
          static_cast<float>(value) - static_cast<float>(all.sums[part]) * fraction;
      return difference * difference;
    };
    const Code code = codes(y, x);
    float sum = compactness * (gap(Totals::y, y) + gap(Totals::x, x)) / usual_blocks;
    for (int i = 0; i < Code::size; ++i) sum += gap(i, code.values[i]);
    for (const std::int32_t other : ring) sum += other == label ? 0 : smoothness / block_side;
    return sum + evenness * (blocks / usual_blocks - usual_blocks * fraction);
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index row, Index column) const {
    const Index y = 2 * row + quarter / 2, x = 2 * column + quarter % 2;
    const auto at = [&](Index i, Index j) {
      return within(i, labels.shape(0)) && within(j, labels.shape(1)) ? labels(i, j) : no_leaf;
    };
    const std::int32_t own = at(y, x);
    const std::int32_t ring[8] = {at(y - 1, x), at(y - 1, x + 1), at(y, x + 1), at(y + 1, x + 1),
                                  at(y + 1, x), at(y + 1, x - 1), at(y, x - 1), at(y - 1, x - 1)};
    if (own == no_leaf || !can_leave(own, ring)) return;
    float least = cost(own, y, x, ring);
    DAMASCENE_UNROLL
    for (int i = 0; i < 8; i += 2) {
      if (ring[i] == own || ring[i] == no_leaf) continue;
      if (const float other = cost(ring[i], y, x, ring); other < least) {
        least = other;
        labels(y, x) = ring[i];
      }
    }
  }
};

struct CrackLabels {
  static constexpr KernelName name{"superpixels", "crack_labels"};
  View<const std::int32_t, 2> labels;
  CrackViews cracks;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    cracks.above(y, x) = labels(y, x) != labels(max(y - 1, 0), x) ? 1 : 0;
    cracks.left(y, x) = labels(y, x) != labels(y, max(x - 1, 0)) ? 1 : 0;
  }
};

struct CountFromOne {
  static constexpr KernelName name{"superpixels", "count_from_one"};
  View<std::int32_t, 2> labels;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const { ++labels(y, x); }
};

}  // namespace damascene::detail
