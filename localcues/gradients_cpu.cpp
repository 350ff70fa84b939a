// The CPU counts by prefix sums. With one bin's pixels summed down each column, a wedge's count
// takes a difference of two rows per column, and a vector of bytes serves up to 64 pixels.
#include <algorithm>
#include <new>

#include "core/context_state.hpp"
#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "core/workspace.hpp"
#include "gradients.hpp"

namespace damascene::detail::cpu {
namespace {

/// A tile's row is one vector of bytes, or this many float vectors that each hold every 4th pixel.
constexpr int phases = sizeof(float);
constexpr Index widest_tile = 64;
constexpr Index tile_height = 8;
constexpr Index pitch = round_up(widest_tile + 2 * max_radius, widest_tile);
constexpr Index max_rows = tile_height + 2 * max_radius;

/// `Terms` lists offsets from the disc's centre into the prefix sums.
struct Terms {
  std::vector<std::int32_t> added;
  std::vector<std::int32_t> subtracted;
};

/// Moves what `first` and `second` have in common to the result.
std::vector<std::int32_t> take_common(std::vector<std::int32_t>& first,
                                      std::vector<std::int32_t>& second) {
  std::vector<std::int32_t> common;
  std::erase_if(first, [&](std::int32_t offset) {
    if (std::erase(second, offset) == 0) return false;
    common.push_back(offset);
    return true;
  });
  return common;
}

/// Where one wedge's column ends the next one's begins, so the two share their border's terms.
/// A wedge's count is its own terms, plus its border's, minus those of the border before.
struct DiscTerms {
  DiscTerms(Context& /*context*/, int radius) {
    const auto offsets = ring_offsets(-1, radius);
    for (int wedge = 0; wedge < wedges; ++wedge) {
      for (const auto [dy, dx] : offsets[wedge]) {
        own[wedge].subtracted.push_back(dy * pitch + dx);
        own[wedge].added.push_back((dy + 1) * pitch + dx);
      }
      take_common(own[wedge].added, own[wedge].subtracted);
    }
    for (int wedge = 0; wedge + 1 < wedges; ++wedge) {
      borders[wedge] = {take_common(own[wedge].added, own[wedge + 1].subtracted),
                        take_common(own[wedge].subtracted, own[wedge + 1].added)};
    }
  }

  std::array<Terms, wedges> own;
  std::array<Terms, wedges> borders;
};

Shape<2> padded_size(const Shape<2>& region, Index halo) {
  return {round_up(region[0], tile_height) + 2 * halo, round_up(region[1], widest_tile) + pitch};
}

/// Returns the region's labels inside their mirrored halo, rounded up to whole tiles.
Array<std::uint8_t, 2> padded_labels(Context& context, const GradientProblem& problem) {
  const Index halo = problem.halo();
  const Rect& region = problem.region;
  Array<std::uint8_t, 2> padded(context, padded_size({region.height, region.width}, halo));
  parallel_pieces(context, padded.shape(0), 4, [&](Index first, Index end) {
    const GradientProblem own = problem;  // A byte store could alias the original.
    const Index width = padded.shape(1);
    for (Index row = first; row < end; ++row) {
      std::uint8_t* out = &padded(row, 0);
      for (Index column = 0; column < width; ++column)
        out[column] = static_cast<std::uint8_t>(own.label(row - halo, column - halo));
    }
  });
  return padded;
}

/// A `Tile` lives in a thread's scratch memory, because it is too large for some stacks.
template <int Lanes>
class Tile {
 public:
  static constexpr Index width = Index{phases} * Lanes;

  Tile(const GradientProblem& problem, const std::vector<DiscTerms>& discs,
       View<const std::uint8_t, 2> padded, Index y, Index x)
      : problem_(problem),
        discs_(discs),
        labels_(&padded(y, x)),
        label_pitch_(padded.stride(0)),
        y_(y),
        x_(x) {
    const Index both_halos = 2 * problem.halo();
    for (Index row = 0; row < tile_height + both_halos; ++row) {
      const std::uint8_t* labels = labels_ + row * label_pitch_;
      for (Index column = 0; column < width + both_halos; ++column) present_[labels[column]] = true;
    }
  }

  void plain_gradients() {
    std::memset(sums_, 0, problem_.radius_count * sizeof sums_[0]);
    for (int bin = 0; bin < problem_.smoothing.bins; ++bin) {
      if (!present_[bin]) continue;
      sum_columns(bin, column_sums_[0]);
      for (int radius = 0; radius < problem_.radius_count; ++radius) {
        count_wedges(radius, column_sums_[0], 0);
        for (Index row = 0; row < tile_height; ++row)
          add_row(counts_[row], problem_.wedge_scales[radius], sums_[radius][row]);
      }
    }
    for (int radius = 0; radius < problem_.radius_count; ++radius) {
      for (Index row = 0; row < rows(); ++row) {
        for (auto& sums : sums_[radius][row]) {
          for (Values& sum : sums) sum = finish_gradient(sum);
        }
        write(radius, row, sums_[radius][row]);
      }
    }
  }

  template <int Bins, int SmoothingRadius>
  void smoothed_gradients() {
    unsigned occupied = 0;
    for (int bin = 0; bin < Bins; ++bin) {
      if (!present_[bin]) continue;
      occupied |= 1U << (bin / bins_per_word);
      sum_columns(bin, column_sums_[bin]);
    }
    for (int bin = 0; bin < Bins; ++bin) {
      if (!present_[bin] && (occupied >> (bin / bins_per_word) & 1) != 0) clear_counts(bin);
    }
    const SmoothedHistograms<Bins, SmoothingRadius, Values> histograms(problem_.smoothing,
                                                                       occupied);
    for (int radius = 0; radius < problem_.radius_count; ++radius) {
      for (int bin = 0; bin < Bins; ++bin) {
        if (present_[bin]) count_wedges(radius, column_sums_[bin], bin);
      }
      for (Index row = 0; row < rows(); ++row) {
        RowValues gradients;
        for (int phase = 0; phase < phases; ++phase) {
          histograms.gradients(
              [&](int wedge, int bin) { return to_floats(counts_[row][wedge][bin], phase); },
              [&](int orientation, Values values) { gradients[phase][orientation] = values; });
        }
        write(radius, row, gradients);
      }
    }
  }

 private:
  using Values = Floats<Lanes>;
  using Counts = Bytes<width>;
  /// A padding bin keeps a bin's counters from all falling into the same few cache sets.
  using RowCounts = Counts[wedges][max_smoothed_bins + 1];
  using RowValues = Values[phases][orientations];

  Index rows() const { return min(problem_.region.height - y_, tile_height); }

  static Values to_floats(const Counts& counts, int phase) {
    return __builtin_convertvector(load<Ints<Lanes>>(&counts) >> (8 * phase) & 0xff, Values);
  }

  static void add_row(const RowCounts& counts, const float* scales, RowValues& sums) {
    Counts any{};
    for (const auto& bins : counts) any |= bins[0];
    std::uint64_t words[width / sizeof(std::uint64_t)];
    store(words, any);
    std::uint64_t any_word = 0;
    for (const std::uint64_t word : words) any_word |= word;
    if (any_word == 0) return;
    for (int phase = 0; phase < phases; ++phase) {
      Values fractions[wedges];
      DAMASCENE_UNROLL
      for (int wedge = 0; wedge < wedges; ++wedge)
        fractions[wedge] = to_floats(counts[wedge][0], phase) * scales[wedge];
      add_bin(fractions, sums[phase]);
    }
  }

  /// Writes one bin's prefix sums down each column: row r counts the bin's pixels above row r.
  void sum_columns(int bin, std::uint8_t* sums) const {
    const Counts wanted = Counts{} + static_cast<std::uint8_t>(bin);
    const Index both_halos = 2 * problem_.halo();
    const Index label_pitch = label_pitch_;
    for (Index column = 0; column < width + both_halos; column += width) {
      const std::uint8_t* labels = labels_ + column;
      Counts sum{};
      store(sums + column, sum);
      for (Index row = 0; row < tile_height + both_halos; ++row) {
        sum = load<Counts>(labels + row * label_pitch) == wanted ? sum + 1 : sum;
        store(sums + (row + 1) * pitch + column, sum);
      }
    }
  }

  static void add_terms(const Terms& terms, const std::uint8_t* centre,
                        Counts (&counts)[tile_height]) {
    for (const Index offset : terms.added) {
      DAMASCENE_UNROLL
      for (Index row = 0; row < tile_height; ++row)
        counts[row] += load<Counts>(centre + offset + row * pitch);
    }
    for (const Index offset : terms.subtracted) {
      DAMASCENE_UNROLL
      for (Index row = 0; row < tile_height; ++row)
        counts[row] -= load<Counts>(centre + offset + row * pitch);
    }
  }

  /// Counts one bin in each wedge. The bytes wrap around on the way, but every final count fits.
  void count_wedges(int radius, const std::uint8_t* sums, int bin) {
    const std::uint8_t* centre = sums + problem_.halo() * (pitch + 1);
    const DiscTerms& disc = discs_[radius];
    Counts counts[tile_height] = {};
    for (int wedge = 0; wedge < wedges; ++wedge) {
      add_terms(disc.own[wedge], centre, counts);
      DAMASCENE_UNROLL
      for (Index row = 0; row < tile_height; ++row)
        counts_[row][wedge][bin] = std::exchange(counts[row], Counts{});
      add_terms(disc.borders[wedge], centre, counts);
      DAMASCENE_UNROLL
      for (Index row = 0; row < tile_height; ++row) {
        counts_[row][wedge][bin] += counts[row];
        counts[row] = -counts[row];
      }
    }
  }

  void clear_counts(int bin) {
    for (RowCounts& row : counts_) {
      for (auto& bins : row) bins[bin] = Counts{};
    }
  }

  void write(int radius, Index row, const RowValues& values) const {
    for (int orientation = 0; orientation < orientations; ++orientation) {
      float by_phase[phases][Lanes];
      for (int phase = 0; phase < phases; ++phase)
        store(by_phase[phase], values[phase][orientation]);
      float in_order[width];
      DAMASCENE_KEEP_LOOP
      for (int lane = 0; lane < Lanes; ++lane) {
        DAMASCENE_UNROLL
        for (int phase = 0; phase < phases; ++phase)
          in_order[lane * phases + phase] = by_phase[phase][lane];
      }
      write_run<width>(in_order, problem_.region.width - x_,
                       &problem_.gradients(radius, orientation, y_ + row, x_),
                       problem_.gradients.stride(3));
    }
  }

  const GradientProblem& problem_;
  const std::vector<DiscTerms>& discs_;
  const std::uint8_t* labels_;  ///< `labels_` points to the top-left corner of the tile's halo.
  Index label_pitch_;
  Index y_;
  Index x_;
  bool present_[256] = {};
  // Without smoothing one bin is counted at a time, as bin 0.
  alignas(64) std::uint8_t column_sums_[max_smoothed_bins][(max_rows + 1) * pitch];
  alignas(64) RowCounts counts_[tile_height];
  alignas(64) RowValues sums_[max_radii][tile_height];
};

constexpr std::size_t tile_bytes = sizeof(Tile<widest_tile / phases>);

Index tile_count(const Shape<2>& region) {
  return divide_up(region[0], tile_height) * divide_up(region[1], widest_tile);
}

/// Calls `compute(tile)` for each tile of the region.
template <class Compute>
void for_each_tile(Context& context, const GradientProblem& problem, const Compute& compute) {
  std::vector<DiscTerms> discs;
  discs.reserve(problem.radius_count);
  for (int i = 0; i < problem.radius_count; ++i)
    discs.push_back(resource<DiscTerms>(context, problem.radii[i]));
  const Array<std::uint8_t, 2> padded = padded_labels(context, problem);
  const Index across = divide_up(problem.region.width, widest_tile);
  parallel_with_scratch(context, tile_count({problem.region.height, problem.region.width}),
                        tile_bytes, [&](Index task, void* scratch) {
                          const Index y = task / across * tile_height;
                          const Index first = task % across * widest_tile;
                          const Index end = min(first + widest_tile, problem.region.width);
                          vectorised([&]<class Unit>(Unit) {
                            using UnitTile = Tile<Unit::lanes>;
                            for (Index x = first; x < end; x += UnitTile::width)
                              compute(*new (scratch) UnitTile(problem, discs, padded, y, x));
                          });
                        });
}

template <int Bins, int SmoothingRadius>
void smoothed_gradients(Context& context, const GradientProblem& problem) {
  for_each_tile(context, problem,
                [](auto& tile) { tile.template smoothed_gradients<Bins, SmoothingRadius>(); });
}

}  // namespace

Index gradients_bytes(const Context& context, const Shape<2>& region, Index halo) {
  return plane_bytes<std::uint8_t>(padded_size(region, halo)) +
         scratch_bytes(context, tile_count(region), tile_bytes);
}

void compute_gradients(Context& context, const GradientProblem& problem) {
  const HistogramSmoothing& smoothing = problem.smoothing;
  if (smoothing.radius == 0) {
    for_each_tile(context, problem, [](auto& tile) { tile.plain_gradients(); });
  } else if (smoothing.bins > colour_bins) {
    smoothed_gradients<max_smoothed_bins, max_smoothing_radius>(context, problem);
  } else if (smoothing.radius > short_smoothing_radius) {
    smoothed_gradients<colour_bins, max_smoothing_radius>(context, problem);
  } else {
    smoothed_gradients<colour_bins, short_smoothing_radius>(context, problem);
  }
}

}  // namespace damascene::detail::cpu
