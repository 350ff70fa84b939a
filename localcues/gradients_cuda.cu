// Each pixel has byte counters of its own in shared memory. A warp takes 32 neighbouring pixels
// that walk the same offsets, and the radii are nested, so each adds only its ring.
#include "core/launch.cuh"
#include "gradients.hpp"
#include "gradients_plan.hpp"

namespace damascene::detail::cuda {
namespace {

constexpr int word_bytes = GradientLayout::word_bytes;

/// `Rings` lists each wedge's offsets in each ring, as byte offsets into the tile of labels.
struct Rings {
  const int4* offsets;
  short first[max_radii][wedges];  ///< `first` indexes `offsets`, so it counts groups of four.
  short count[max_radii][wedges];
};

struct RingTable {
  RingTable(Context& context, const std::vector<int>& radii) {
    const int pitch = GradientLayout{.halo = radii.back()}.pitch();
    std::vector<int> table;
    for (std::size_t ring = 0; ring < radii.size(); ++ring) {
      const auto offsets = ring_offsets(ring > 0 ? radii[ring - 1] : -1, radii[ring]);
      for (int wedge = 0; wedge < wedges; ++wedge) {
        rings.first[ring][wedge] = static_cast<short>(table.size() / 4);
        rings.count[ring][wedge] = static_cast<short>(offsets[wedge].size());
        for (const DiscOffset& offset : offsets[wedge]) {
          table.push_back((offset.dy * pitch + offset.dx) * int{sizeof(std::uint16_t)});
        }
        table.resize(round_up(table.size(), 4));
      }
    }
    storage = upload_vector(context, table);
    rings.offsets = reinterpret_cast<const int4*>(storage.data());
  }

  Array<int, 1> storage;
  Rings rings{};
};

struct Arguments {
  GradientProblem problem;
  GradientLayout layout;
  Rings rings;
  int first_bin;
  int bins;
};

struct Corner {
  Index y, x;
};

__device__ Corner tile_corner(const Arguments& args) {
  const auto across = static_cast<unsigned>(divide_up(args.problem.region.width, warp_size));
  return {Index{blockIdx.x / across} * args.layout.rows, Index{blockIdx.x % across} * warp_size};
}

/// A tile holds each label as its counter's word offset plus its byte's shift.
__device__ std::uint16_t counter_of(unsigned bin) {
  return bin / bins_per_word * word_bytes + bin % bins_per_word * 8;
}

/// Fills the tile with `encode(label)`.
template <class Encode>
__device__ void load_tile(const Arguments& args, const Corner& corner, const Encode& encode) {
  constexpr int batch = 4;
  const GradientLayout& layout = args.layout;
  const GradientProblem& problem = args.problem;
  auto* tile = shared_at<std::uint16_t>(layout.labels_at());
  for (int column = threadIdx.x; column < layout.pitch(); column += warp_size) {
    for (int first = threadIdx.y * batch; first < layout.tile_rows(); first += blockDim.y * batch) {
      int labels[batch];
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i)
        labels[i] = problem.label(corner.y + min(first + i, layout.tile_rows() - 1) - layout.halo,
                                  corner.x + column - layout.halo);
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (first + i < layout.tile_rows())
          tile[(first + i) * layout.pitch() + column] = encode(labels[i]);
      }
    }
  }
}

/// `counters` is the byte offset of this pixel's first word for this wedge.
__device__ void count_ring(const Arguments& args, int ring, int wedge, int row, int counters) {
  const GradientLayout& layout = args.layout;
  const int centre =
      layout.labels_at() + int{sizeof(std::uint16_t)} *
                               ((row + layout.halo) * layout.pitch() + layout.halo + threadIdx.x);
  const auto label_at = [&](int offset) -> unsigned {
    return *shared_at<std::uint16_t>(centre + offset);
  };
  // No other thread touches the counter. An atomic is used because nothing waits for its result.
  const auto count = [&](unsigned label) {
    atomicAdd(shared_at<unsigned>(counters + (label & ~(word_bytes - 1))), 1U << (label & 31));
  };
  const int4* offsets = args.rings.offsets + args.rings.first[ring][wedge];
  int left = args.rings.count[ring][wedge];
  for (; left >= 8; left -= 8, offsets += 2) {
    const int4 a = __ldg(offsets);
    const int4 b = __ldg(offsets + 1);
    const unsigned labels[] = {label_at(a.x), label_at(a.y), label_at(a.z), label_at(a.w),
                               label_at(b.x), label_at(b.y), label_at(b.z), label_at(b.w)};
    DAMASCENE_UNROLL
    for (const unsigned label : labels) count(label);
  }
  for (; left > 0; left -= 4, ++offsets) {
    const int4 a = __ldg(offsets);
    const unsigned labels[] = {label_at(a.x), label_at(a.y), label_at(a.z), label_at(a.w)};
    DAMASCENE_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (i < left) count(labels[i]);
    }
  }
}

/// Converts a byte through the mantissa of 2^23, because the conversion instruction is much slower.
__device__ __forceinline__ float byte_as_float(unsigned word, int byte) {
  return __uint_as_float(__byte_perm(word, 0x4b000000, 0x7440 + byte)) - 0x1p23F;
}

/// Computes this thread's pixel from `words` words of counters, whose first is the histograms' bin
/// `margin`.
template <class Histograms>
__device__ __forceinline__ void smooth_pixel(const Arguments& args, Index y, Index x, int words,
                                             int margin, const Histograms& histograms) {
  const GradientLayout& layout = args.layout;
  const int counters =
      layout.counters_at() + threadIdx.y * layout.row_counter_bytes() + threadIdx.x * 4;
  const int wedge_bytes = words * word_bytes;
  for (int word = 0; word < wedges * words; ++word)
    *shared_at<unsigned>(counters + word * word_bytes) = 0;
  for (int ring = 0; ring < args.problem.radius_count; ++ring) {
    for (int wedge = 0; wedge < wedges; ++wedge) {
      count_ring(args, ring, wedge, threadIdx.y, counters + wedge * wedge_bytes);
    }
    histograms.gradients(
        [&](int wedge, int bin) {
          const int word =
              counters + wedge * wedge_bytes + (bin - margin) / bins_per_word * word_bytes;
          return byte_as_float(*shared_at<unsigned>(word), bin % bins_per_word);
        },
        [&](int orientation, float value) {
          args.problem.gradients(ring, orientation, y, x) = value;
        });
  }
}

/// Takes a tile whose labels all lie within `Words` words of bins from `first_bin` on.
template <int Words, int Radius>
__device__ __forceinline__ void smooth_pixel_in_window(const Arguments& args, Index y, Index x,
                                                       int first_bin) {
  static_assert(Radius % bins_per_word == 0);
  constexpr unsigned occupied = ((1U << Words) - 1) << Radius / bins_per_word;
  smooth_pixel(args, y, x, Words, Radius,
               SmoothedHistograms<Words * bins_per_word + 2 * Radius, Radius, float>(
                   args.problem.smoothing, occupied, first_bin - Radius));
}

/// A thread computes one pixel, with all of its histogram arithmetic in registers. Most tiles of a
/// photograph's colours have a narrow range of labels, and so get code for few bins.
template <int Bins, int Radius>
__global__ void __launch_bounds__(warp_size* GradientLayout::max_smoothed_rows, 2)
    smoothed_gradients(const __grid_constant__ Arguments args) {
  const GradientLayout& layout = args.layout;
  const Corner corner = tile_corner(args);
  auto* in_tile = shared_at<unsigned>(layout.exchange_at());
  if (threadIdx.x == 0 && threadIdx.y == 0) *in_tile = 0;
  __syncthreads();
  unsigned seen = 0;
  load_tile(args, corner, [&](int label) {
    seen |= 1U << label;
    return label;
  });
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    seen |= __shfl_xor_sync(full_warp, seen, distance);
  }
  if (threadIdx.x == 0) atomicOr(in_tile, seen);
  __syncthreads();

  seen = *in_tile;
  const int lowest = __ffs(seen) - 1;
  const int words = divide_up(warp_size - __clz(seen) - lowest, bins_per_word);
  constexpr int max_words = 3;
  const int first_bin =
      words > max_words ? 0 : min(lowest, max_smoothed_bins - words * bins_per_word);
  auto* tile = shared_at<std::uint16_t>(layout.labels_at());
  for (int i = threadIdx.y * warp_size + threadIdx.x; i < layout.pitch() * layout.tile_rows();
       i += blockDim.y * warp_size)
    tile[i] = counter_of(tile[i] - first_bin);
  __syncthreads();

  const Index y = corner.y + threadIdx.y;
  const Index x = corner.x + threadIdx.x;
  if (y >= args.problem.region.height || x >= args.problem.region.width) return;
  if (words == 1) return smooth_pixel_in_window<1, Radius>(args, y, x, first_bin);
  if (words == 2) return smooth_pixel_in_window<2, Radius>(args, y, x, first_bin);
  if (words == 3) return smooth_pixel_in_window<3, Radius>(args, y, x, first_bin);
  unsigned occupied = 0;
  for (int word = 0; word < layout.words; ++word)
    occupied |= (seen >> word * bins_per_word & 0xf) != 0 ? 1U << word : 0;
  smooth_pixel(args, y, x, layout.words, 0,
               SmoothedHistograms<Bins, Radius, float>(args.problem.smoothing, occupied));
}

__device__ void add_word(const Arguments& args, int ring, int counters,
                         float (&sums)[orientations]) {
  unsigned counts[wedges];
  unsigned any = 0;
  DAMASCENE_UNROLL
  for (int wedge = 0; wedge < wedges; ++wedge) {
    counts[wedge] = *shared_at<unsigned>(counters + wedge * args.layout.words * word_bytes);
    any |= counts[wedge];
  }
  DAMASCENE_UNROLL
  for (int byte = 0; byte < bins_per_word; ++byte) {
    if ((any >> (8 * byte) & 0xff) == 0) continue;
    float fractions[wedges];
    DAMASCENE_UNROLL
    for (int wedge = 0; wedge < wedges; ++wedge) {
      fractions[wedge] =
          byte_as_float(counts[wedge], byte) * args.problem.wedge_scales[ring][wedge];
    }
    add_bin(fractions, sums);
  }
}

/// Many bins leave room for few pixels, so eight warps share each pixel: first by wedge, then by
/// word of bins, then by orientation.
__global__ void __launch_bounds__(warp_size* GradientLayout::plain_warps, 4)
    plain_gradients(const __grid_constant__ Arguments args) {
  constexpr int warps = GradientLayout::plain_warps;
  const GradientLayout& layout = args.layout;
  const Corner corner = tile_corner(args);
  const int warp = threadIdx.y;
  const int counters = layout.counters_at() + threadIdx.x * 4;
  float* partial_sums = shared_at<float>(layout.exchange_at()) + threadIdx.x;
  const Index x = corner.x + threadIdx.x;
  load_tile(args, corner, [&](int label) {
    const int bin = label - args.first_bin;
    return counter_of(within(bin, args.bins) ? bin : (layout.words - 1) * bins_per_word);
  });
  __syncthreads();

  for (int row = 0; row < layout.rows && corner.y + row < args.problem.region.height; ++row) {
    for (int ring = 0; ring < args.problem.radius_count; ++ring) {
      for (int wedge = warp; wedge < wedges; wedge += warps) {
        const int own = counters + wedge * layout.words * word_bytes;
        for (int word = 0; ring == 0 && word < layout.words; ++word) {
          *shared_at<unsigned>(own + word * word_bytes) = 0;
        }
        count_ring(args, ring, wedge, row, own);
      }
      __syncthreads();

      float sums[orientations] = {};
      for (int word = warp; word * bins_per_word < args.bins; word += warps) {
        add_word(args, ring, counters + word * word_bytes, sums);
      }
      DAMASCENE_UNROLL
      for (int orientation = 0; orientation < orientations; ++orientation) {
        partial_sums[(orientation * warps + warp) * warp_size] = sums[orientation];
      }
      __syncthreads();

      float sum = 0;
      DAMASCENE_UNROLL
      for (int other = 0; other < warps; ++other)
        sum += partial_sums[(warp * warps + other) * warp_size];
      if (x < args.problem.region.width) {
        float& gradient = args.problem.gradients(ring, warp, corner.y + row, x);
        gradient = finish_gradient(sum) + (args.first_bin > 0 ? gradient : 0.0F);
      }
    }
  }
}

auto choose_kernel(const HistogramSmoothing& smoothing) -> void (*)(Arguments) {
  if (smoothing.radius == 0) return plain_gradients;
  if (smoothing.bins > colour_bins)
    return smoothed_gradients<max_smoothed_bins, max_smoothing_radius>;
  if (smoothing.radius > short_smoothing_radius)
    return smoothed_gradients<colour_bins, max_smoothing_radius>;
  return smoothed_gradients<colour_bins, short_smoothing_radius>;
}

}  // namespace

void compute_gradients(Context& context, const GradientProblem& problem) {
  const int bins = problem.smoothing.bins;
  const GradientPlan plan =
      plan_gradients({problem.region.height, problem.region.width}, bins, problem.halo(),
                     problem.smoothing.radius > 0, limits_of(context));
  const std::vector<int> radii(problem.radii, problem.radii + problem.radius_count);
  const Rings& rings = resource<RingTable>(context, radii).rings;
  for (int first = 0; first < bins; first += plan.bins_per_launch) {
    launch(context, plan.launch, choose_kernel(problem.smoothing),
           Arguments{problem, plan.layout, rings, first, min(plan.bins_per_launch, bins - first)});
  }
}

}  // namespace damascene::detail::cuda
