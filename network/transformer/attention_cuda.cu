// The scores never leave the registers: a warp takes 16 queries past all keys, a tile at a time,
// and rescales its sums whenever a higher score turns up.
#include "../convolution/pipeline.cuh"
#include "../convolution/warpgroup.cuh"
#include "core/launch.cuh"
#include "network/ops/attention.hpp"

namespace damascene::detail::cuda {
namespace {

/// A stage holds a tile's keys and then its values, as [octet][token]. Sizes count pieces.
struct AttentionLayout {
  static constexpr int warps = 8;
  static constexpr int queries = 16 * warps;
  static constexpr int keys = 64;
  static constexpr int octets = head_channels / 8;
  static constexpr int stage = 2 * octets * keys;
  /// Two tiles are on their way, while one's keys and the values of the one before are read.
  static constexpr int stages = 4;
};

/// A `Head` is the head `blockIdx.y` of the image `blockIdx.z`.
struct Head {
  const uint4* first;
  int tokens;

  /// `part` is 0 for the queries, 1 for the keys and 2 for the values.
  __device__ const uint4* piece(int part, int octet, int token) const {
    return first +
           ((part * gridDim.y * AttentionLayout::octets + octet) * tokens + min(token, tokens - 1));
  }
  __device__ int tiles() const { return divide_up(tokens, AttentionLayout::keys); }
};

__device__ uint4* attention_stage(unsigned tile) {
  return shared_at<uint4>(0) + tile % AttentionLayout::stages * AttentionLayout::stage;
}

/// With `CommonLoads`, all threads load each tile, and so go from one to the next together.
struct CommonLoads {
  using Layout = AttentionLayout;
  Head head;

  __device__ void start() const {
    load(0);
    load(1);
  }
  __device__ void await(int tile) const {
    await_copies(1);
    __syncthreads();
    load(tile + 2);
  }
  __device__ void release(int /*tile*/) const {}

  __device__ void load(int tile) const {
    constexpr int octets_at_once = warp_size * Layout::warps / Layout::keys;
    const unsigned thread = threadIdx.y * warp_size + threadIdx.x;
    const int token = tile * Layout::keys + thread % Layout::keys;
    DAMASCENE_UNROLL
    for (int octet = 0; octet < 2 * Layout::octets; octet += octets_at_once) {
      if (tile >= head.tiles()) break;
      start_copy(attention_stage(tile) + octet * Layout::keys + thread,
                 head.piece(1 + octet / Layout::octets,
                            octet % Layout::octets + thread / Layout::keys, token),
                 token < head.tokens);
    }
    commit_copies();
  }
};

/// With `BulkLoads`, one more warp feeds the copy engine. The warpgroups then drift apart, so that
/// one multiplies while the other makes its weights.
struct BulkLoads {
  using Layout = AttentionLayout;
  Head head;

  __device__ static Barrier filled(unsigned tile) {
    return {shared_address(shared_at<uint4>(0) + Layout::stages * Layout::stage +
                           tile % Layout::stages)};
  }
  __device__ static Barrier emptied(unsigned tile) { return {filled(tile).address + 8}; }

  /// What a short last tile leaves of its stage gets a weight of 0, and so must be finite.
  __device__ void prepare() const {
    const int thread = threadIdx.y * warp_size + threadIdx.x;
    for (int piece = thread; piece < Layout::stage; piece += blockDim.y * warp_size)
      attention_stage(head.tiles() - 1)[piece] = {};
    if (thread < Layout::stages) {
      filled(thread).initialise(2 * Layout::octets);
      emptied(thread).initialise(Layout::warps);
    }
    share_with_engines();
    __syncthreads();
  }

  __device__ void load_all() const {
    const int octet = threadIdx.x;
    for (int tile = 0; tile < head.tiles() && octet < 2 * Layout::octets; ++tile) {
      const int first = tile * Layout::keys;
      emptied(tile).await(tile / Layout::stages % 2 ^ 1);
      filled(tile).start_bulk_copy(
          attention_stage(tile) + octet * Layout::keys,
          head.piece(1 + octet / Layout::octets, octet % Layout::octets, first),
          16 * min(head.tokens - first, int{Layout::keys}));
      filled(tile).arrive();
    }
  }

  __device__ void start() const {}
  __device__ void await(unsigned tile) const { filled(tile).await(tile / Layout::stages % 2); }
  __device__ void release(int tile) const {
    if (threadIdx.x == 0) emptied(tile).arrive();
  }
};

template <bool OnWarpgroups>
class AttentionWarp {
 public:
  __device__ explicit AttentionWarp(const Head& head) : head_(head) {}

  __device__ void run(const Tensor& output) {
    const std::conditional_t<OnWarpgroups, BulkLoads, CommonLoads> loads{head_};
    loads.start();
    load_queries();
    loads.await(0);
    score(0);
    await<0>(scores_);
    weigh(0);
    keep_weights();
    for (int tile = 1; tile < head_.tiles(); ++tile) {
      loads.await(tile);
      score(tile);
      add_values(tile - 1);
      // On warpgroups, the last tile's values are added while this one's weights are made.
      await<1>(scores_);
      weigh(tile);
      await<0>(sums_);
      loads.release(tile - 1);
      DAMASCENE_UNROLL
      for (int i = 0; i < 32; ++i) sums_[i] *= fading_[i / 2 % 2];
      keep_weights();
    }
    add_values(head_.tiles() - 1);
    await<0>(sums_);
    write(output);
  }

 private:
  using Layout = AttentionLayout;

  __device__ static int query_of(int half) {
    return blockIdx.x * Layout::queries + threadIdx.y * 16 + threadIdx.x / 4 + 8 * half;
  }

  __device__ void load_queries() {
    const auto pair = [&](int octet, int half) {
      return reinterpret_cast<const unsigned*>(
          head_.piece(0, octet, query_of(half)))[threadIdx.x % 4];
    };
    DAMASCENE_UNROLL
    for (int i = 0; i < 4; ++i)
      queries_[i] = {pair(2 * i, 0), pair(2 * i, 1), pair(2 * i + 1, 0), pair(2 * i + 1, 1)};
  }

  /// Adds `left` times a tile's keys, or times its values, which lie the other way round.
  template <bool AreValues>
  __device__ static void multiply(uint4 (&left)[4], const uint4* right, float (&sums)[32]) {
    constexpr int keys = Layout::keys;
    if constexpr (OnWarpgroups) {
      const std::uint64_t tile = AreValues ? tile_at(right, 8, keys) : tile_at(right, keys, 8);
      pin(left);
      pin(sums);
      begin_products();
      DAMASCENE_UNROLL
      for (int i = 0; i < 4; ++i)
        start_product<AreValues>(left[i], tile + i * (AreValues ? 16 : 2 * keys), sums);
      commit_products();
    } else {
      const int line = threadIdx.x % 8, second = threadIdx.x / 8 % 2, later = threadIdx.x / 16;
      DAMASCENE_UNROLL
      for (int i = 0; i < 16; ++i) {
        const int step = i / 4, column = i % 4 * 2;
        const uint4 tiles =
            AreValues
                ? load_transposed(right + (column + later) * keys + 16 * step + 8 * second + line)
                : load_tiles(right + (2 * step + second) * keys + 8 * (column + later) + line);
        using Four = float(&)[4];
        multiply_add(left[step], {tiles.x, tiles.y}, reinterpret_cast<Four>(sums[4 * column]));
        multiply_add(left[step], {tiles.z, tiles.w}, reinterpret_cast<Four>(sums[4 * column + 4]));
      }
    }
  }

  template <int Batches>
  __device__ static void await(float (&sums)[32]) {
    if constexpr (OnWarpgroups) {
      await_products<Batches>();
      pin(sums);
    }
  }

  __device__ void score(int tile) {
    DAMASCENE_UNROLL
    for (int i = 0; i < 32; ++i) scores_[i] = 0;
    multiply<false>(queries_, attention_stage(tile), scores_);
  }

  __device__ void add_values(int tile) {
    multiply<true>(weights_, attention_stage(tile) + Layout::stage / 2, sums_);
  }

  __device__ static float power_of_two(float power) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
    return power;
  }

  __device__ void weigh(int tile) {
    static_assert(head_channels == 64);
    constexpr float scale = 1.44269504F / 8;
    if (const int left = head_.tokens - tile * Layout::keys; left < Layout::keys) {
      DAMASCENE_UNROLL
      for (int i = 0; i < 32; ++i) {
        if (i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2 >= left) scores_[i] = -INFINITY;
      }
    }
    DAMASCENE_UNROLL
    for (int half = 0; half < 2; ++half) {
      const auto own = [&](int i) -> float& { return scores_[i / 2 * 4 + 2 * half + i % 2]; };
      float highest = highest_[half];
      DAMASCENE_UNROLL
      for (int i = 0; i < 16; ++i) highest = fmaxf(highest, own(i));
      highest = fmaxf(highest, __shfl_xor_sync(full_warp, highest, 1));
      highest = fmaxf(highest, __shfl_xor_sync(full_warp, highest, 2));
      fading_[half] = power_of_two(scale * (highest_[half] - highest));
      highest_[half] = highest;
      totals_[half] *= fading_[half];
      DAMASCENE_UNROLL
      for (int i = 0; i < 16; ++i)
        totals_[half] += own(i) = power_of_two(fmaf(own(i), scale, -scale * highest));
    }
  }

  __device__ void keep_weights() {
    const auto pair = [&](int i) { return as_small_halves(scores_[i], scores_[i + 1]); };
    DAMASCENE_UNROLL
    for (int i = 0; i < 4; ++i)
      weights_[i] = {pair(8 * i), pair(8 * i + 2), pair(8 * i + 4), pair(8 * i + 6)};
  }

  __device__ void write(const Tensor& output) const {
    DAMASCENE_UNROLL
    for (int half = 0; half < 2; ++half) {
      float total = totals_[half];
      total += __shfl_xor_sync(full_warp, total, 1);
      total += __shfl_xor_sync(full_warp, total, 2);
      const float scale = 1 / total;
      DAMASCENE_UNROLL
      for (int octet = 0; octet < Layout::octets; ++octet) {
        if (query_of(half) >= head_.tokens) continue;
        uint4& piece =
            output.halves(blockIdx.z, 0, query_of(half), blockIdx.y * Layout::octets + octet);
        reinterpret_cast<unsigned*>(&piece)[threadIdx.x % 4] =
            as_halves(scale * sums_[4 * octet + 2 * half], scale * sums_[4 * octet + 2 * half + 1]);
      }
    }
  }

  const Head head_;
  uint4 queries_[4], weights_[4];
  float scores_[32], sums_[32] = {};
  float highest_[2] = {-INFINITY, -INFINITY}, totals_[2] = {}, fading_[2];
};

template <bool OnWarpgroups>
__global__ void __launch_bounds__(warp_size*(AttentionLayout::warps + OnWarpgroups))
    attention_kernel([[maybe_unused]] const __grid_constant__ Tensor input,
                     [[maybe_unused]] const __grid_constant__ Tensor output) {
  if constexpr (compiles_warpgroups || !OnWarpgroups) {
    const Head head{&input.halves(blockIdx.z, 0, 0, blockIdx.y * AttentionLayout::octets),
                    input.height * input.width};
    if constexpr (OnWarpgroups) BulkLoads{head}.prepare();
    await_previous_kernel();
    if constexpr (OnWarpgroups) {
      if (__shfl_sync(full_warp, threadIdx.y, 0) == AttentionLayout::warps)
        return BulkLoads{head}.load_all();
    }
    AttentionWarp<OnWarpgroups>(head).run(output);
  }
}

}  // namespace

void attend(Context& context, const Tensor& input, const Tensor& output) {
  using Layout = AttentionLayout;
  const bool on_warpgroups = has_warpgroups(context);
  launch(context,
         {.name = {"network", "attention"},
          .grid = {divide_up(input.height * input.width, Layout::queries),
                   output.channels / head_channels, input.images},
          .block = {warp_size, Layout::warps + on_warpgroups},
          .shared_bytes = sizeof(uint4) * Layout::stages * (Layout::stage + on_warpgroups),
          .awaits_previous = true},
         on_warpgroups ? attention_kernel<true> : attention_kernel<false>, input, output);
}

}  // namespace damascene::detail::cuda
