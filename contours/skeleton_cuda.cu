// One kernel runs all passes, so that the host need not ask whether another is needed.
#include "core/atomics.hpp"
#include "core/for_each.cuh"
#include "skeleton.hpp"

namespace damascene::detail::cuda {
namespace {

/// A round takes every tile through several passes. Each step spoils one more pixel of the margin.
struct ThinningTile {
  static constexpr int passes = 4;
  static constexpr int margin = passes * thinning_steps;
  static constexpr int threads = 256;  ///< Each has one row, with a word of margin on each side.
  static constexpr int rows = threads - 2 * margin;
  static constexpr int words = 2;
  static_assert(margin == pixels_per_word);
  using Row = unsigned __int128;
};

struct Rounds {
  unsigned long long taken, done;  ///< These count the tiles of all rounds.
  unsigned last;                   ///< This round is needed, since the one before did not settle.
};

struct Thinning {
  View<std::uint32_t, 4>
      bits;  ///< The round r reads the batch `bits[r % 2]`, and writes the other.
  Rounds* rounds;
  unsigned across, down;
};

/// A warp takes a few words of a row, with a lane for each pixel.
constexpr int words_per_warp = 8;

struct PackRows {
  static constexpr KernelName name{"thinning", "pack_rows"};
  View<const float, 3> maps;
  Thinning thinning;

  __device__ void operator()(Index image, Index y, Index thread) const {
    if (image + y + thread == 0) *thinning.rounds = {};
    const Index lane = thread % warp_size, first = thread / warp_size * words_per_warp;
    bool is_set[words_per_warp];
    DAMASCENE_UNROLL
    for (int word = 0; word < words_per_warp; ++word) {
      const Index x = (first + word) * pixels_per_word + lane;
      is_set[word] = x < maps.shape(2) && maps(image, y, x) != 0;
    }
    unsigned own = 0;
    DAMASCENE_UNROLL
    for (int word = 0; word < words_per_warp; ++word) {
      const unsigned packed = __ballot_sync(full_warp, is_set[word]);
      if (lane == word) own = packed;
    }
    if (lane < words_per_warp && first + lane < thinning.bits.shape(3))
      thinning.bits(0, image, y, first + lane) = own;
  }
};

struct KeepRows {
  static constexpr KernelName name{"thinning", "keep_rows"};
  View<const float, 3> maps;
  Thinning thinning;
  View<float, 3> thin;

  __device__ void operator()(Index image, Index y, Index thread) const {
    const Index lane = thread % warp_size, first = thread / warp_size * words_per_warp;
    const std::uint32_t* bits = &thinning.bits((thinning.rounds->last + 1) % 2, image, y, first);
    float values[words_per_warp];
    DAMASCENE_UNROLL
    for (int word = 0; word < words_per_warp; ++word) {
      const Index x = (first + word) * pixels_per_word + lane;
      values[word] = x < maps.shape(2) && (bits[word] >> lane & 1) != 0 ? maps(image, y, x) : 0;
    }
    DAMASCENE_UNROLL
    for (int word = 0; word < words_per_warp; ++word) {
      const Index x = (first + word) * pixels_per_word + lane;
      if (x < maps.shape(2)) thin(image, y, x) = values[word];
    }
  }
};

template <int Step = 0>
__device__ __forceinline__ ThinningTile::Row after_pass(
    ThinningTile::Row row, ThinningTile::Row (&shared)[2][ThinningTile::threads]) {
  shared[Step % 2][threadIdx.x] = row;
  __syncthreads();
  // The window's first and last rows lie in the margin, so any neighbour serves them.
  row = after_step<Step>(shared[Step % 2][(threadIdx.x - 1) % ThinningTile::threads], row,
                         shared[Step % 2][(threadIdx.x + 1) % ThinningTile::threads]);
  if constexpr (Step + 1 < thinning_steps) row = after_pass<Step + 1>(row, shared);
  return row;
}

/// Returns whether the round's last pass has changed this thread's part of the tile.
__device__ bool thin_tile(const Thinning& thinning, unsigned round, unsigned tile) {
  using Tile = ThinningTile;
  __shared__ Tile::Row shared[2][Tile::threads];
  const unsigned band = tile / thinning.across, image = band / thinning.down;
  const Index y = Index{band % thinning.down} * Tile::rows + threadIdx.x - Tile::margin;
  const Index first = Index{tile % thinning.across} * Tile::words - 1;
  const auto exists = [&](int word) {
    return within(y, thinning.bits.shape(2)) && within(first + word, thinning.bits.shape(3));
  };
  Tile::Row row = 0, changes = 0;
  DAMASCENE_UNROLL
  for (int word = 0; word < Tile::words + 2; ++word) {
    // Another multiprocessor has written the word, so this one's cache must not answer.
    if (exists(word))
      row |= Tile::Row{__ldcg(&thinning.bits(round % 2, image, y, first + word))} << 32 * word;
  }
  for (int pass = 0; pass < Tile::passes; ++pass) {
    const Tile::Row before = row;
    row = after_pass(row, shared);
    changes = row ^ before;
    if (__syncthreads_or(changes != 0) == 0) break;
  }
  if (threadIdx.x - Tile::margin >= Tile::rows) return false;
  DAMASCENE_UNROLL
  for (int word = 1; word <= Tile::words; ++word) {
    if (exists(word))
      thinning.bits(1 - round % 2, image, y, first + word) =
          static_cast<unsigned>(row >> 32 * word);
  }
  return static_cast<std::uint64_t>(changes >> Tile::margin) != 0;
}

/// Blocks take the rounds' tiles in order, and wait only for tiles that running blocks hold. So the
/// blocks need not all run at once.
__global__ void __launch_bounds__(ThinningTile::threads)
    thinning_kernel(const __grid_constant__ Thinning thinning, unsigned tiles) {
  __shared__ unsigned round, tile;
  Rounds& rounds = *thinning.rounds;
  for (bool is_needed = true; is_needed;) {
    if (threadIdx.x == 0) {
      const unsigned long long number = atomicAdd(&rounds.taken, 1);
      round = number / tiles;
      tile = number % tiles;
      while (atomic::load(rounds.done) < number - tile) continue;
      __threadfence();
    }
    is_needed = __syncthreads_or(threadIdx.x == 0 && round <= atomic::load(rounds.last)) != 0;
    if (is_needed && thin_tile(thinning, round, tile)) atomic::store(rounds.last, round + 1);
    __syncthreads();
    if (threadIdx.x == 0) {
      __threadfence();
      atomicAdd(&rounds.done, 1);
    }
  }
}

}  // namespace

void thin_maps(Context& context, View<const float, 3> maps, View<float, 3> thin) {
  const auto [images, height, width] = maps.shape();
  const Index words = divide_up(width, pixels_per_word);
  const Array<std::uint32_t, 4> bits(context, {2, images, height, words});
  const Array<Rounds, 1> rounds(context, {1});
  const Thinning thinning{bits, rounds.data(),
                          static_cast<unsigned>(divide_up(words, ThinningTile::words)),
                          static_cast<unsigned>(divide_up(height, ThinningTile::rows))};
  const Index tiles = images * thinning.across * thinning.down;
  const Shape<3> threads{images, height, divide_up(words, words_per_warp) * warp_size};
  cuda::for_each(context, threads, PackRows{maps, thinning});
  launch(context,
         {{"thinning", "thinning"},
          {min<Index>(tiles, 4 * limits_of(context).multiprocessors), 1, 1},
          {ThinningTile::threads, 1}},
         thinning_kernel, thinning, static_cast<unsigned>(tiles));
  cuda::for_each(context, threads, KeepRows{maps, thinning, thin});
}

}  // namespace damascene::detail::cuda
