// On sm_90 a convolution runs over one long line of slots. The images are cut into upright strips,
// and the strips' rows are joined, with the zero padding in between. A tap is then a fixed distance
// along that line, and a tile is any run of slots, whatever the images' size and number.
#pragma once
#include <bit>
#include <optional>

#include "plans.hpp"

namespace damascene::detail {

/// A `Divisor` divides numbers below 2^31 with one product, which a GPU does far faster.
struct Divisor {
  unsigned value = 1;
  int shift = 31 + std::bit_width(value - 1);
  unsigned factor = static_cast<unsigned>(divide_up(std::uint64_t{1} << shift, value));

  constexpr unsigned divide(unsigned number) const {
    return static_cast<unsigned>(std::uint64_t{number} * factor >> shift);
  }
};

struct SlotLine {
  struct Pixel {
    int image, y, x;
    int column;  ///< It counts from the strip's left edge.
  };

  int columns;                  ///< A strip has this many pixels of the result in a row,
  Divisor pitch, rows, strips;  ///< and with its padding this many slots and rows.
  int images;

  SlotLine(const LayerShape& shape, int strip_count)
      : columns(static_cast<int>(divide_up(shape.size[1], strip_count))),
        // Beside a lone strip lie only zeros, and one slot of them serves two rows.
        pitch{static_cast<unsigned>(columns + shape.kernel / 2 *
                                                  (shape.stride == 1 && strip_count > 1 ? 2 : 1))},
        rows{static_cast<unsigned>(shape.size[0] + shape.kernel / 2)},
        strips{static_cast<unsigned>(strip_count)},
        images(static_cast<int>(shape.images)) {}

  constexpr Index slots() const { return Index{images} * strips.value * rows.value * pitch.value; }

  constexpr Pixel pixel_of(unsigned slot) const {
    const unsigned row = pitch.divide(slot), strip = rows.divide(row), image = strips.divide(strip);
    const auto column = static_cast<int>(slot - row * pitch.value);
    return {static_cast<int>(image), static_cast<int>(row - strip * rows.value),
            static_cast<int>(strip - image * strips.value) * columns + column, column};
  }
};

/// A block takes tiles in turn. One warpgroup loads groups of 16 inputs into a ring of stages, and
/// the others multiply. Shared memory holds the barriers, the weights and then the stages. With a
/// stride, a stage has a plane for each parity of row and column. Sizes count pieces of 16 bytes.
struct StripLayout {
  static constexpr int warpgroup = 4 * warp_size;
  static constexpr int product_rows = 64;
  static constexpr int output_step = 32;
  static constexpr int max_stages = 16;
  static constexpr int loads_per_thread = 6;

  int kernel, stride;
  int outputs;      ///< A tile has this many output channels.
  int products;     ///< A multiplying warpgroup has this many times `product_rows` slots of it.
  int multipliers;  ///< This many warpgroups multiply.
  int pitch;
  int stages;
  int kept_groups;  ///< If all groups' weights stay in shared memory, this counts them. Else it is
                    ///< 0.
  int depth;        ///< A stage holds this many groups, which then count as one.

  /// One product for each stage would spend most of a large 1x1 layer's time at the barriers.
  static constexpr int deep = 4;
  static constexpr int depth_for(const LayerShape& shape) {
    return shape.kernel == 1 && shape.input_groups >= 16 && shape.input_groups % deep == 0 ? deep
                                                                                           : 1;
  }

  constexpr int taps() const { return kernel * kernel * depth; }
  constexpr int tile() const { return multipliers * products * product_rows; }
  constexpr int reach() const { return kernel / 2 * pitch; }
  /// The rounding keeps the planes of a stride in different banks.
  constexpr int plane() const {
    return round_up(tile() + (stride == 1 ? 2 : 1) * (reach() + kernel / 2), 4) + 2 * (stride - 1);
  }
  constexpr bool can_load() const { return plane() * stride <= loads_per_thread * warpgroup; }
  constexpr int stage() const { return 2 * depth * stride * stride * plane(); }
  constexpr int group_weights() const { return 2 * taps() * outputs; }
  static constexpr int weights_at = max_stages;
  constexpr int stages_at() const {
    return weights_at + (kept_groups > 0 ? kept_groups : stages) * group_weights();
  }
  constexpr std::size_t bytes() const { return std::size_t{16} * (stages_at() + stages * stage()); }

  /// Returns where in a stage the tile's inputs begin for a tap.
  constexpr int tap_at(int tap) const {
    if (kernel == 1) return 2 * plane() * tap;
    const int dy = tap % kernel, dx = tap / kernel;
    if (stride == 1) return dy * pitch + dx;
    return 2 * plane() * ((dy == 1 ? 0 : 2) + (dx == 1 ? 0 : 1)) + min(dy, 1) * pitch + min(dx, 1);
  }

  /// Two blocks with few sums fit into a multiprocessor's registers.
  static constexpr int blocks_in_registers(int outputs, int products) {
    return outputs * products <= 64 ? 2 : 1;
  }
  /// Many sums leave no registers for an upsampled residual.
  static constexpr bool can_upsample(int outputs, int products) {
    return outputs * products <= 160;
  }
};

struct StripPlan {
  SlotLine line;
  StripLayout layout;
  int parts;  ///< A run of slots is this many tiles, each with other outputs.
  int tiles;
  LaunchPlan launch;
};

/// The kernel is compiled for these `outputs` and `products`.
inline constexpr std::array<std::array<int, 2>, 7> strip_tiles{
    {{32, 1}, {32, 2}, {64, 1}, {64, 2}, {96, 1}, {96, 2}, {160, 1}}};

/// Returns the launch that should be fastest, unless the layer or the GPU is better served by
/// `plan_layer`. All of them give the same bits.
std::optional<StripPlan> plan_strips(const LayerShape& shape, const DeviceLimits& limits);

}  // namespace damascene::detail
