// These classes count a patch's labels by wedge. The radii are nested, so each adds only its ring.
//
// The tile holds each label as the place of its counters, plus its own position as if it were a
// lane. What must be added to that is the same for a whole warp, so a count is a load and an atomic
// addition, with no arithmetic between them.
#pragma once
#include "core/launch.cuh"
#include "gradients.hpp"
#include "gradients_plan.hpp"

namespace damascene::detail::cuda {

/// A `Tap` says how to count one offset of the disc. Both places are in bytes.
struct alignas(16) Tap {
  int label, counter;
  unsigned increment;

  static constexpr int position(int y, int x) {
    return (y * GradientLayout::patch_width + x) * int{sizeof(unsigned)};
  }
  static constexpr Tap at(int dy, int dx, int pitch) {
    const int wedge = wedge_of(dy, dx);
    return {(dy * pitch + dx) * int{sizeof(std::uint16_t)},
            wedge / GradientLayout::wedges_per_word * GradientLayout::word_bytes - position(dy, dx),
            1U << wedge % GradientLayout::wedges_per_word * 8};
  }
};

struct GradientArguments {
  GradientProblem problem;
  GradientLayout layout;
  const Tap* taps;  ///< Each ring's taps are padded to whole batches with some that add nothing.
  int first_tap[max_radii + 1];
  int first_bin, bins;

  __device__ Index top() const {
    return Index{blockIdx.x / across()} * GradientLayout::tile_height;
  }
  __device__ Index left() const {
    return Index{blockIdx.x % across()} * GradientLayout::tile_width;
  }
  __device__ unsigned across() const {
    return static_cast<unsigned>(divide_up(problem.region.width, GradientLayout::tile_width));
  }
};

/// Returns the warp's number in a way that tells the compiler that its lanes agree.
__device__ __forceinline__ int own_warp() {
  return __shfl_sync(full_warp, threadIdx.y, 0);
}

/// Fills the tile. A label outside the launch's bins gets the layout's last one.
__device__ inline void load_tile(const GradientArguments& args) {
  const GradientLayout& layout = args.layout;
  const View<const std::uint8_t, 2>& labels = args.problem.labels;
  const Index top = args.problem.region.y + args.top() - layout.halo;
  const Index left = args.problem.region.x + args.left() - layout.halo;
  const bool is_inside = top >= 0 && top + layout.tile_rows() <= labels.shape(0);
  const int warps = blockDim.y;
  for (int x = threadIdx.x; x < GradientLayout::tile_width + 2 * layout.halo; x += warp_size) {
    const std::uint8_t* column = &labels(0, mirror(left + x, labels.shape(1)));
    auto* target = shared_at<std::uint16_t>(layout.labels_at()) + x;
    const auto keep = [&](int y, int label) {
      const unsigned bin = min(label, args.problem.smoothing.bins - 1) - args.first_bin;
      target[y * layout.pitch()] =
          min(bin, layout.bins - 1U) * GradientLayout::bin_bytes + Tap::position(y, x);
    };
    if (is_inside) {
      const std::uint8_t* source = column + (top + threadIdx.y) * labels.stride(0);
#pragma unroll 6
      for (int y = threadIdx.y; y < layout.tile_rows();
           y += warps, source += warps * labels.stride(0))
        keep(y, __ldg(source));
    } else {
      for (int y = threadIdx.y; y < layout.tile_rows(); y += warps)
        keep(y, __ldg(column + mirror(top + y, labels.shape(0)) * labels.stride(0)));
    }
  }
}

class Patch {
 public:
  /// `counters` is the byte at which the patch's counters begin.
  __device__ Patch(const GradientArguments& args, int patch, int counters) : counters_(counters) {
    const int top = patch / 2 * GradientLayout::patch_height;
    const int left = patch % 2 * GradientLayout::patch_width;
    const int row = top + threadIdx.x / GradientLayout::patch_width;
    const int column = left + threadIdx.x % GradientLayout::patch_width;
    const int halo = args.layout.halo;
    const Rect& region = args.problem.region;
    centre_ = ((row + halo) * args.layout.pitch() + column + halo) * int{sizeof(std::uint16_t)};
    origin_ = Tap::position(top + halo, left + halo);
    // Its lanes are seen to agree on this, so the compiler makes it part of each address.
    base_ =
        __shfl_sync(full_warp, __cvta_generic_to_shared(shared_at<char>(counters - origin_)), 0);
    is_empty = args.top() + top >= region.height || args.left() + left >= region.width;
    if (args.top() + row < region.height && args.left() + column < region.width)
      output = &args.problem.gradients(0, 0, args.top() + row, args.left() + column);
  }

  __device__ int label(int offset) const { return *shared_at<std::uint16_t>(centre_ + offset); }
  /// Returns a number that grows with the bin of the label at an offset.
  __device__ int rank(int dy, int dx, int pitch) const {
    return label(Tap::at(dy, dx, pitch).label) - Tap::position(dy, dx);
  }
  __device__ int bin_at(int rank) const { return (rank - origin_) / GradientLayout::bin_bytes; }
  /// An atomic is used because nothing waits for its result.
  template <int Counter = 0>
  __device__ __forceinline__ void count(int label, unsigned increment) const {
    asm volatile("red.shared.add.u32 [%0 + %1], %2;" ::"r"(base_ + label), "n"(Counter),
                 "r"(increment)
                 : "memory");
  }

  /// The bins from `first` on, at this step, are this warp's to clear.
  __device__ void clear(int first, int step, int bins) const {
    for (int bin = first; bin < bins; bin += step)
      shared_at<uint4>(counters_ + bin * GradientLayout::bin_bytes)[threadIdx.x] = {};
  }
  __device__ const std::uint8_t* counters(int bin) const {
    return shared_at<std::uint8_t>(counters_ + bin * GradientLayout::bin_bytes) +
           threadIdx.x * sizeof(unsigned);
  }

  bool is_empty;
  float* output = nullptr;  ///< This is the lane's first gradient, if its pixel exists.

 private:
  int counters_, centre_, origin_;
  unsigned base_;
};

/// `BinCounts` holds one bin's counts. They are read as the bits of floats, which makes them
/// multiples of 2^-149 for less than a conversion costs.
struct BinCounts {
  /// A count times `large` is the count times `unit`.
  static constexpr float large = 0x1p126F, unit = 0x1p-23F;

  __device__ explicit BinCounts(const std::uint8_t* counters) {
    DAMASCENE_UNROLL
    for (int i = 0; i < wedges / GradientLayout::wedges_per_word; ++i)
      words[i] = *reinterpret_cast<const unsigned*>(counters + i * GradientLayout::word_bytes);
  }
  __device__ bool any() const { return (words[0] | words[1] | words[2] | words[3]) != 0; }
  __device__ float operator[](int wedge) const {
    return __uint_as_float(__byte_perm(words[wedge / 4], 0, 0x4440 + wedge % 4));
  }

  unsigned words[wedges / GradientLayout::wedges_per_word];
};

/// `ListedRings` counts any radii, from the arguments' taps.
struct ListedRings {
  static constexpr int batch = 8;

  /// `Parts` warps share the ring, and this one takes `part`.
  template <int Parts>
  static __device__ void count(const GradientArguments& args, const Patch& patch, int ring,
                               int part) {
    for (int first = args.first_tap[ring] + part * batch; first < args.first_tap[ring + 1];
         first += Parts * batch) {
      Tap taps[batch];
      int labels[batch];
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i)
        labels[i] = patch.label((taps[i] = args.taps[first + i]).label);
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i) patch.count(labels[i] + taps[i].counter, taps[i].increment);
    }
  }

  /// Calls `visit(rank)` for labels that, between all lanes, cover the ring's discs.
  template <class Visit>
  static __device__ void cover(const GradientArguments& args, const Patch& patch, int ring,
                               const Visit& visit) {
    cover_square(patch, args.problem.radii[ring], args.layout.pitch(), visit);
  }

  template <class Visit>
  static __device__ __forceinline__ void cover_square(const Patch& patch, int radius, int pitch,
                                                      const Visit& visit) {
    constexpr int down = GradientLayout::patch_height, across = GradientLayout::patch_width;
    DAMASCENE_UNROLL
    for (int dy = -radius; dy < radius + down; dy += down) {
      DAMASCENE_UNROLL
      for (int dx = -radius; dx < radius + across; dx += across)
        visit(patch.rank(min(dy, radius), min(dx, radius), pitch));
    }
  }
};

/// `KnownRings` does the same for three radii that the compiler knows, and so needs no list.
template <int Small, int Middle, int Large>
struct KnownRings {
  static constexpr int pitch = GradientLayout{.halo = Large}.pitch();

  static bool matches(const GradientProblem& problem) {
    return std::ranges::equal(std::span(problem.radii, problem.radius_count),
                              std::array{Small, Middle, Large});
  }

  template <int Parts>
  static __device__ void count(const GradientArguments& /*args*/, const Patch& patch, int ring,
                               int part) {
    if (ring == 0) count_ring<-1, Small, Parts>(patch, part);
    if (ring == 1) count_ring<Small, Middle, Parts>(patch, part);
    if (ring == 2) count_ring<Middle, Large, Parts>(patch, part);
  }

  template <class Visit>
  static __device__ void cover(const GradientArguments& /*args*/, const Patch& patch, int ring,
                               const Visit& visit) {
    if (ring == 0) ListedRings::cover_square(patch, Small, pitch, visit);
    if (ring == 1) ListedRings::cover_square(patch, Middle, pitch, visit);
    if (ring == 2) ListedRings::cover_square(patch, Large, pitch, visit);
  }

 private:
  template <int Count, class Visit>
  static __device__ __forceinline__ void for_constants(const Visit& visit) {
    [&]<int... Number>(std::integer_sequence<int, Number...>) {
      (visit(std::integral_constant<int, Number>()), ...);
    }
    (std::make_integer_sequence<int, Count>());
  }

  template <int Inner, int Radius, int Parts>
  static __device__ __forceinline__ void count_ring(const Patch& patch, int part) {
    for_constants<Parts>([&]<int Part>(std::integral_constant<int, Part>) {
      if (part != Part) return;
      for_constants<(2 * Radius + Parts - Part) / Parts>(
          [&]<int Turn>(std::integral_constant<int, Turn>) {
            count_row<Inner, Radius, Turn * Parts + Part - Radius>(patch);
          });
    });
  }

  /// A row's loads all come first, since none may pass an atomic.
  template <int Inner, int Radius, int Dy>
  static __device__ __forceinline__ void count_row(const Patch& patch) {
    int labels[2 * Radius + 1];
    DAMASCENE_UNROLL
    for (int dx = -Radius; dx <= Radius; ++dx) {
      if (is_in_ring(Dy, dx, Inner, Radius))
        labels[dx + Radius] = patch.label(Tap::at(Dy, dx, pitch).label);
    }
    for_constants<2 * Radius + 1>([&]<int Column>(std::integral_constant<int, Column>) {
      constexpr Tap tap = Tap::at(Dy, Column - Radius, pitch);
      if constexpr (is_in_ring(Dy, Column - Radius, Inner, Radius))
        patch.count<tap.counter>(labels[Column], tap.increment);
    });
  }
};

}  // namespace damascene::detail::cuda
