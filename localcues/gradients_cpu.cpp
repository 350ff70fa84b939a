// Counts by running sums: with one bin's pixels summed down each column, a wedge's count is a
// difference of two rows for each of its columns, and a vector of bytes serves 32 pixels.
#include <bitset>

#include "core/context_state.hpp"
#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "localcues/gradients.hpp"

namespace damascene::detail::cpu {
namespace {

constexpr Index tile_width = 32;
constexpr Index tile_height = 8;
constexpr Index pitch = round_up(tile_width + 2 * max_radius, tile_width);
constexpr Index max_rows = tile_height + 2 * max_radius;
/// A row of the tile is taken as this many vectors of floats: every fourth pixel in each.
constexpr int phases = tile_width / lanes;

using Bytes = std::uint8_t __attribute__((vector_size(tile_width), aligned(1)));

struct ColumnRun {
  Index top;  ///< Offsets from the centre into the running sums.
  Index bottom;
};

struct WedgeRuns {
  WedgeRuns(Context& /*context*/, int radius) {
    const auto offsets = ring_offsets(-1, radius);
    for (int wedge = 0; wedge < wedges; ++wedge) {
      for (const auto [dy, dx] : offsets[wedge]) {
        const Index top = dy * pitch + dx;
        if (runs[wedge].empty() || runs[wedge].back().bottom != top)
          runs[wedge].push_back({top, top});
        runs[wedge].back().bottom += pitch;
      }
    }
  }
  std::array<std::vector<ColumnRun>, wedges> runs;
};

struct BinCounts {
  Bytes counts[tile_height][wedges];
};

/// One thread's scratch. The counts are [radius][bin].
class Tile {
 public:
  Tile(const GradientProblem& problem, const std::vector<WedgeRuns>& discs)
      : problem_(problem),
        discs_(discs),
        counts_(problem.smoothing.reach > 0 ? discs.size() * max_smoothed_bins : 1) {}

  void load(Index y, Index x) {
    y_ = y;
    x_ = x;
    present_.reset();
    const Index reach = problem_.reach();
    for (Index row = 0; row < tile_height + 2 * reach; ++row) {
      for (Index column = 0; column < tile_width + 2 * reach; ++column) {
        const int label = problem_.label(y + row - reach, x + column - reach);
        labels_[row * pitch + column] = static_cast<std::uint8_t>(label);
        present_[label] = true;
      }
    }
  }

  DAMASCENE_PORTABLE void plain_gradients() {
    Floats sums[max_radii][tile_height][phases][orientations] = {};
    for (int bin = 0; bin < problem_.smoothing.bins; ++bin) {
      if (!present_[bin]) continue;
      sum_columns(bin);
      for (int radius = 0; radius < problem_.radius_count; ++radius) {
        count_wedges(radius, counts_[0]);
        for (Index row = 0; row < tile_height; ++row) {
          add_row(counts_[0].counts[row], problem_.wedge_scales[radius], sums[radius][row]);
        }
      }
    }
    for_each_vector([&](int radius, Index row, int phase) {
      for (int orientation = 0; orientation < orientations; ++orientation) {
        write(radius, orientation, row, phase,
              finish_gradient(sums[radius][row][phase][orientation]));
      }
    });
  }

  template <int Bins, int Reach>
  DAMASCENE_PORTABLE void smoothed_gradients() {
    unsigned occupied = 0;
    for (int bin = 0; bin < Bins; ++bin)
      occupied |= (present_[bin] ? 1U : 0U) << (bin / bins_per_word);
    for (int bin = 0; bin < Bins; ++bin) {
      if ((occupied >> (bin / bins_per_word) & 1) == 0) continue;
      sum_columns(bin);
      for (int radius = 0; radius < problem_.radius_count; ++radius) {
        count_wedges(radius, counts_[radius * max_smoothed_bins + bin]);
      }
    }
    const SmoothedHistograms<Bins, Reach, Floats> histograms(problem_.smoothing, occupied);
    for_each_vector([&](int radius, Index row, int phase) {
      const BinCounts* bins = &counts_[radius * max_smoothed_bins];
      histograms.gradients(
          [&](int wedge, int bin) { return to_floats(bins[bin].counts[row][wedge], phase); },
          [&](int orientation, Floats values) { write(radius, orientation, row, phase, values); });
    });
  }

 private:
  static DAMASCENE_PORTABLE Floats to_floats(const Bytes& counts, int phase) {
    return __builtin_convertvector(detail::load<Ints>(&counts) >> (8 * phase) & 0xff, Floats);
  }

  static DAMASCENE_PORTABLE void add_row(const Bytes (&counts)[wedges], const float* scales,
                                         Floats (&sums)[phases][orientations]) {
    Bytes any{};
    for (const Bytes& count : counts) any |= count;
    const auto words = detail::load<std::array<std::uint64_t, 4>>(&any);
    if ((words[0] | words[1] | words[2] | words[3]) == 0) return;
    for (int phase = 0; phase < phases; ++phase) {
      Floats shares[wedges];
      DAMASCENE_UNROLL
      for (int wedge = 0; wedge < wedges; ++wedge)
        shares[wedge] = to_floats(counts[wedge], phase) * scales[wedge];
      add_bin(shares, sums[phase]);
    }
  }

  /// Row r of the sums counts the rows above r.
  DAMASCENE_PORTABLE void sum_columns(int bin) {
    const Bytes wanted = Bytes{} + static_cast<std::uint8_t>(bin);
    for (Index column = 0; column < pitch; column += tile_width) {
      Bytes sum{};
      for (Index row = 0; row < tile_height + 2 * problem_.reach(); ++row) {
        sum -= static_cast<Bytes>(detail::load<Bytes>(&labels_[row * pitch + column]) == wanted);
        store(&column_sums_[(row + 1) * pitch + column], sum);
      }
    }
  }

  DAMASCENE_PORTABLE void count_wedges(int radius, BinCounts& out) const {
    const std::uint8_t* centre = &column_sums_[problem_.reach() * (pitch + 1)];
    for (int wedge = 0; wedge < wedges; ++wedge) {
      Bytes counts[tile_height] = {};
      for (const ColumnRun& run : discs_[radius].runs[wedge]) {
        DAMASCENE_UNROLL
        for (Index row = 0; row < tile_height; ++row) {
          counts[row] += detail::load<Bytes>(centre + run.bottom + row * pitch) -
                         detail::load<Bytes>(centre + run.top + row * pitch);
        }
      }
      DAMASCENE_UNROLL
      for (Index row = 0; row < tile_height; ++row) out.counts[row][wedge] = counts[row];
    }
  }

  template <class Visit>
  DAMASCENE_PORTABLE void for_each_vector(const Visit& visit) const {
    for (int radius = 0; radius < problem_.radius_count; ++radius) {
      for (Index row = 0; row < smaller(problem_.region.height - y_, tile_height); ++row) {
        for (int phase = 0; phase < phases; ++phase) visit(radius, row, phase);
      }
    }
  }

  DAMASCENE_PORTABLE void write(int radius, int orientation, Index row, int phase,
                                Floats values) const {
    float* out = &problem_.gradients(radius, orientation, y_ + row, 0);
    const Index step = problem_.gradients.stride(3);
    for (Index lane = 0, x = x_ + phase; lane < lanes && x < problem_.region.width;
         ++lane, x += phases) {
      out[x * step] = values[lane];
    }
  }

  const GradientProblem& problem_;
  const std::vector<WedgeRuns>& discs_;
  std::vector<BinCounts> counts_;
  Index y_ = 0;
  Index x_ = 0;
  std::bitset<256> present_;
  std::uint8_t labels_[max_rows * pitch] = {};
  std::uint8_t column_sums_[(max_rows + 1) * pitch] = {};
};

DAMASCENE_VECTORISED void compute_tile(Tile& tile, const HistogramSmoothing& smoothing) {
  if (smoothing.reach == 0) {
    tile.plain_gradients();
  } else if (smoothing.bins > colour_bins) {
    tile.smoothed_gradients<max_smoothed_bins, max_smoothing_reach>();
  } else if (smoothing.reach > short_smoothing_reach) {
    tile.smoothed_gradients<colour_bins, max_smoothing_reach>();
  } else {
    tile.smoothed_gradients<colour_bins, short_smoothing_reach>();
  }
}

}  // namespace

void compute_gradients(Context& context, const GradientProblem& problem) {
  std::vector<WedgeRuns> discs;
  discs.reserve(problem.radius_count);
  for (int i = 0; i < problem.radius_count; ++i)
    discs.push_back(resource<WedgeRuns>(context, problem.radii[i]));
  parallel_for(context, divide_up(problem.region.height, tile_height), [&](Index band) {
    Tile tile(problem, discs);
    for (Index x = 0; x < problem.region.width; x += tile_width) {
      tile.load(band * tile_height, x);
      compute_tile(tile, problem.smoothing);
    }
  });
}

}  // namespace damascene::detail::cpu
