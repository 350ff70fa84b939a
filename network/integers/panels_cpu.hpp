// A convolution in integers first gathers or transforms a few pixels' inputs into panels, which
// the one kernel then multiplies with the weights.
#pragma once
#include "core/pair_products.hpp"
#include "packing_cpu.hpp"

namespace damascene::detail::cpu {

/// A panel holds the inputs of this many items, as [pair / 16][item][pair % 16]. An item is a
/// pixel, or one of Winograd's blocks of 2x2 pixels.
inline constexpr int items_per_panel = 12;
inline constexpr int panel_words = items_per_panel * line_words;

/// A `Stretch` is a task's items in one row, of which the first is its `item`th.
struct Stretch {
  int image, y, x, item, count;
};

/// `IntegerTasks` divides a convolution into runs of items, and those into parts of the outputs.
struct IntegerTasks {
  IntegerTasks(const Context& context, const IntegerPacking& layer, const Tensor& output)
      : across(divide_up(output.width, layer.floats.uses_winograd ? 2 : 1)),
        down(divide_up(output.height, layer.floats.uses_winograd ? 2 : 1)),
        items(Index{output.images} * down * across),
        matrices(layer.matrices),
        depth(layer.depth) {
    // A part's weights stay in the second cache, and a run's panels share them in the first.
    constexpr Index part_bytes = 1 << 20, max_panels = 2;
    const Index threads = context.state().threads;
    parts = min(divide_up(layer.bytes(), part_bytes), layer.blocks);
    panels = static_cast<int>(
        std::clamp<Index>(items * parts / items_per_panel / (4 * threads), 1, max_panels));
    runs = divide_up(items, run_items());
    // A small tensor has too few items for all threads.
    parts = std::clamp<Index>(threads / runs, parts, layer.blocks);
  }

  Index run_items() const { return Index{panels} * items_per_panel; }
  int items_of(Index run) const {
    return static_cast<int>(min(items - run * run_items(), run_items()));
  }

  template <class Visit>
  void for_each_stretch(Index run, const Visit& visit) const {
    const Index first = run * run_items(), row = first / across;
    Stretch at{static_cast<int>(row / down), static_cast<int>(row % down),
               static_cast<int>(first % across), 0, 0};
    for (const int count = items_of(run); at.item < count; at.item += at.count, at.x = 0) {
      at.count = min(count - at.item, across - at.x);
      visit(at);
      if (++at.y < down) continue;
      at.y = 0;
      ++at.image;
    }
  }

  /// The gap keeps the matrices' starts in different sets of the cache.
  Index matrix_words() const { return run_items() * depth + line_words; }
  Index product_words() const { return run_items() * block_words + line_words; }
  std::size_t scratch_bytes() const {
    return sizeof(Word) * matrices * (matrix_words() + product_words());
  }

  int across, down;
  Index items;
  int matrices, depth, panels = 0;
  Index runs = 0, parts = 0;
};

/// A `Slot` walks over the places of one pair of inputs in the panels, from item to item.
class Slot {
 public:
  Slot(Word* panels, int depth, unsigned item, unsigned pair)
      : place(panels + Index{item / items_per_panel} * depth * items_per_panel +
              pair / line_words * panel_words + item % items_per_panel * line_words +
              pair % line_words),
        left_(items_per_panel - item % items_per_panel),
        jump_(Index{depth} * items_per_panel - panel_words) {}

  void advance() {
    place += line_words;
    if (--left_ > 0) return;
    left_ = items_per_panel;
    place += jump_;
  }

  Word* place;

 private:
  unsigned left_;
  Index jump_;
};

inline Word* words_at(const Tensor& tensor, int image, int y) {
  return reinterpret_cast<Word*>(integers_at(tensor, image, y, 0));
}

/// Copies the inputs under each tap, or zeros beyond the border.
template <int Lanes>
void gather_inputs(const ConvolutionProblem& problem, const IntegerPacking& layer, const Stretch at,
                   Word* panels) {
  const int kernel = problem.filter.kernel, pairs = layer.pairs, stride = problem.stride;
  for (int index = 0; index < layer.floats.tap_count(); ++index) {
    const int tap = layer.floats.tap(index), y = at.y * stride + tap / kernel - kernel / 2;
    const int width = within(y, problem.input.height) ? problem.input.width : 0;
    const Word* row = words_at(problem.input, at.image, width == 0 ? 0 : y);
    const int first = at.x * stride + tap % kernel - kernel / 2, end = first + at.count * stride;
    for (int pair = 0; pair < pairs; pair += Lanes) {
      Slot slot(panels, layer.depth, at.item, index * pairs + pair);
      for (int x = first; x < end; x += stride, slot.advance()) {
        store(slot.place, within(x, width) ? load<Words<Lanes>>(row + Index{x} * pairs + pair)
                                           : Words<Lanes>{});
      }
    }
  }
}

/// Computes B^T d B for the 4x4 inputs d of each block. Neighbours share two of their columns.
template <int Lanes>
void transform_inputs(const Tensor input, bool is_unsigned, const Stretch at, Index step,
                      Word* panels) {
  using Vector = Shorts<2 * Lanes>;
  struct Column {
    Vector rows[4];
  };
  const int pairs = input.channels / 2, y = 2 * at.y;
  const Index pitch = Index{input.width} * pairs;
  const Word* row = words_at(input, at.image, y);
  const auto offset = splat<Vector>(is_unsigned ? 0x80008000U : 0U);
  for (int pair = 0; pair < pairs; pair += Lanes) {
    const auto column = [&](int x) {
      if (!within(x, input.width)) return Column{};
      const Word* own = row + Index{x} * pairs + pair;
      const Vector d0 = y > 0 ? load<Vector>(own - pitch) : Vector{}, d1 = load<Vector>(own);
      const Vector d2 = y + 1 < input.height ? load<Vector>(own + pitch) : Vector{};
      const Vector d3 = y + 2 < input.height ? load<Vector>(own + 2 * pitch) : Vector{};
      return Column{{d0 - d2, d1 + d2, d2 - d1, d1 - d3}};
    };
    Column a = column(2 * at.x - 1), b = column(2 * at.x);
    Slot slot(panels, pairs, at.item, pair);
    for (int x = at.x; x < at.x + at.count; ++x, slot.advance()) {
      const Column c = column(2 * x + 1), d = column(2 * x + 2);
      Word* place = slot.place;
      DAMASCENE_UNROLL
      for (int r = 0; r < 4; ++r, place += 4 * step) {
        const Vector sum = b.rows[r] + c.rows[r];
        store(place, a.rows[r] - c.rows[r]);
        store(place + step, 4 * r + 1 == summing_product ? sum + offset : sum);
        store(place + 2 * step, c.rows[r] - b.rows[r]);
        store(place + 3 * step, b.rows[r] - d.rows[r]);
        a.rows[r] = c.rows[r];
        b.rows[r] = d.rows[r];
      }
    }
  }
}

/// Writes a vector of sums from each of `Lines` lines for each item of a panel, as [item][line].
/// Meanwhile it fetches as many lines from `ahead` on as the panel is deep.
template <class Unit, bool Vnni, int Lines>
DAMASCENE_PORTABLE void multiply_panel(const Word* panel, const Word* weights, int depth,
                                       Word* products, const Word* ahead) {
  using Vector = Words<Unit::lanes>;
  using Sums = PairSums<Unit::lanes>;
  constexpr int rows =
      Unit::registers * sizeof(Vector) >= 32 * sizeof(Sums) ? items_per_panel : items_per_panel / 2;
  for (int first = 0; first < items_per_panel; first += rows) {
    Sums sums[rows][Lines] = {};
    const Word* values = panel + first * line_words;
    const Word* factors = weights;
    for (int group = 0; group < depth / line_words; ++group, values += panel_words) {
      DAMASCENE_KEEP_LOOP
      for (int pair = 0; pair < line_words; ++pair, factors += block_words) {
        // Only the widest unit multiplies faster than the processor fetches by itself.
        if constexpr (Unit::lanes == line_words) {
          __builtin_prefetch(ahead + (group * line_words + pair) * line_words);
          __builtin_prefetch(values + panel_words + pair * line_words);
        }
        Vector columns[Lines];
        DAMASCENE_UNROLL
        for (int line = 0; line < Lines; ++line)
          columns[line] = load<Vector>(factors + line * line_words);
        DAMASCENE_UNROLL
        for (int row = 0; row < rows; ++row) {
          const auto inputs = splat<Vector>(load<Word>(values + row * line_words + pair));
          DAMASCENE_UNROLL
          for (int line = 0; line < Lines; ++line)
            add_pair_products<Vnni>(sums[row][line], inputs, columns[line]);
        }
      }
    }
    DAMASCENE_UNROLL
    for (int row = 0; row < rows; ++row) {
      DAMASCENE_UNROLL
      for (int line = 0; line < Lines; ++line)
        store(products + (first + row) * block_words + line * line_words, sums[row][line]);
    }
  }
}

}  // namespace damascene::detail::cpu
