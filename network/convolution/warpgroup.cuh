// These instructions exist only in code for sm_90a. A warpgroup is four warps, which multiply tiles
// straight from shared memory while other warps fill it.
#pragma once
#include <cstdint>

#include "core/launch.cuh"
#include "network/tensor.hpp"

namespace damascene::detail::cuda {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool compiles_warpgroups = true;
#else
inline constexpr bool compiles_warpgroups = false;
#endif

/// Its bound tells the host which of the build's codes the GPU runs.
template <int Threads>
__global__ void __launch_bounds__(compiles_warpgroups ? Threads : 1) warpgroup_probe() {}

/// An sm_90 may run code for an older architecture, or for sm_90 without these instructions.
inline bool has_warpgroups(Context& context) {
  if (limits_of(context).architecture != 90) return false;
  static const bool has_code =
      cuda_executor_of(context)
          .attributes_of(reinterpret_cast<const void*>(warpgroup_probe<warp_size>))
          .maxThreadsPerBlock > 1;
  return has_code;
}

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// A `Barrier` lies in shared memory, and opens when all arrivals and all expected bytes are there.
struct Barrier {
  unsigned address;

  __device__ void initialise(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals)
                 : "memory");
  }
  __device__ void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }
  /// Arrives once this thread's copies so far have landed.
  __device__ void arrive_with_copies() const {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(address) : "memory");
  }
  /// Has the copy engine bring `bytes` to shared memory, and keeps the barrier shut until then.
  __device__ void start_bulk_copy(void* shared, const void* global, int bytes) const {
    asm volatile(
        "mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;\n"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%2], [%3], %1, [%0];"
        :
        : "r"(address), "r"(bytes), "r"(shared_address(shared)), "l"(global)
        : "memory");
  }
  /// Waits until the barrier has opened for a round of this parity.
  __device__ void await(unsigned parity) const {
    asm volatile(
        "{ .reg .pred open;\n"
        "again: mbarrier.try_wait.parity.shared::cta.b64 open, [%0], %1;\n"
        "@!open bra again; }" ::"r"(address),
        "r"(parity)
        : "memory");
  }
};

/// A `StageRing` is one thread's place in a ring of stages, whose barriers begin shared memory.
struct StageRing {
  int stage = 0;
  unsigned parity = 0;

  __device__ Barrier filled() const { return {shared_address(shared_at<uint4>(0) + stage)}; }
  __device__ Barrier emptied() const { return {filled().address + 8}; }
  __device__ void advance(int stages) {
    if (++stage < stages) return;
    stage = 0;
    parity ^= 1;
  }
};

/// Clamping after the rounding takes half the instructions of `as_halves`, and gives its bits.
__device__ __forceinline__ uint4 rounded_piece(const Octet& sums, bool relu) {
  const __half2 largest = __float2half2_rn(65504);
  const __half2 lowest = relu ? __float2half2_rn(0) : __hneg2(largest);
  const auto pair = [&](int first) {
    const __half2 rounded = __floats2half2_rn(sums[first], sums[first + 1]);
    const __half2 halves = __hmin2(__hmax2(rounded, lowest), largest);
    return *reinterpret_cast<const unsigned*>(&halves);
  };
  return {pair(0), pair(2), pair(4), pair(6)};
}

/// Works like `start_copy`, but through the L1 cache, which is a third faster for a stride.
__device__ __forceinline__ void start_cached_copy(uint4* shared, const uint4* global, bool exist) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(shared)),
               "l"(global), "r"(exist ? 16 : 0)
               : "memory");
}

/// Lets the tensor cores and the copy engine see what threads have written to shared memory.
__device__ __forceinline__ void share_with_engines() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// Describes a tile of float16 whose rows have two pieces of 16 bytes. Eight rows' pieces lie side
/// by side. The distances count pieces, as does anything that is added to the result.
__device__ __forceinline__ std::uint64_t tile_at(const void* shared, int to_second_piece,
                                                 int to_next_eight_rows) {
  return (shared_address(shared) & 0x3ffff) >> 4 | to_second_piece << 16 |
         static_cast<std::uint64_t>(to_next_eight_rows) << 32;
}

__device__ __forceinline__ void begin_products() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until at most the last `Batches` of committed products are under way.
template <int Batches>
__device__ __forceinline__ void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Batches) : "memory");
}

/// Keeps the compiler from moving a use of the sums across the wait for their products.
template <int Count>
__device__ __forceinline__ void pin(float (&sums)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) asm volatile("" : "+f"(sums[i])::"memory");
}

template <int Count>
__device__ __forceinline__ void pin(uint4 (&tiles)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i)
    asm volatile(""
                 : "+r"(tiles[i].x), "+r"(tiles[i].y), "+r"(tiles[i].z),
                   "+r"(tiles[i].w)::"memory");
}

// clang-format off
#define DAMASCENE_SUMS_16 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15"
#define DAMASCENE_SUMS_32 DAMASCENE_SUMS_16 ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define DAMASCENE_SUMS_48 DAMASCENE_SUMS_32 ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47"
#define DAMASCENE_SUMS_64 DAMASCENE_SUMS_48 ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define DAMASCENE_SUMS_80 DAMASCENE_SUMS_64 ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79"
#define DAMASCENE_SUMS_96 DAMASCENE_SUMS_80 ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"
#define DAMASCENE_SUMS_112 DAMASCENE_SUMS_96 ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111"
#define DAMASCENE_SUMS_128 DAMASCENE_SUMS_112 ",%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
#define DAMASCENE_4(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define DAMASCENE_16(i) DAMASCENE_4(i), DAMASCENE_4((i) + 4), DAMASCENE_4((i) + 8), DAMASCENE_4((i) + 12)
#define DAMASCENE_64(i) DAMASCENE_16(i), DAMASCENE_16((i) + 16), DAMASCENE_16((i) + 32), DAMASCENE_16((i) + 48)

/// `start_product` adds `left` (64x16) times the transpose of `right` (columns x 16) to the sums.
/// Each warp has 16 rows, and a lane has four sums in every 8 columns, as in `multiply_add`.
#define DAMASCENE_DEFINE_PRODUCT(columns, count, tiles, ...)                                      \
  __device__ __forceinline__ void start_product(std::uint64_t left, std::uint64_t right,          \
                                                float (&sums)[count]) {                           \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32.f16.f16 {"                 \
                 DAMASCENE_SUMS_##count "}, " tiles ", 1, 1, 1, 0, 0;"                            \
                 : __VA_ARGS__ : "l"(left), "l"(right));                                          \
  }
DAMASCENE_DEFINE_PRODUCT(32, 16, "%16, %17", DAMASCENE_16(0))
DAMASCENE_DEFINE_PRODUCT(64, 32, "%32, %33", DAMASCENE_16(0), DAMASCENE_16(16))
DAMASCENE_DEFINE_PRODUCT(96, 48, "%48, %49", DAMASCENE_16(0), DAMASCENE_16(16), DAMASCENE_16(32))
DAMASCENE_DEFINE_PRODUCT(160, 80, "%80, %81", DAMASCENE_64(0), DAMASCENE_16(64))
DAMASCENE_DEFINE_PRODUCT(192, 96, "%96, %97", DAMASCENE_64(0), DAMASCENE_16(64), DAMASCENE_16(80))
DAMASCENE_DEFINE_PRODUCT(256, 128, "%128, %129", DAMASCENE_64(0), DAMASCENE_64(64))

/// Takes `left` from registers, as `multiply_add` does. `right` may lie transposed, as 16 x columns.
template <bool IsTransposed>
__device__ __forceinline__ void start_product(const uint4& left, std::uint64_t right, float (&sums)[32]) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" DAMASCENE_SUMS_32 "}, "
               "{%32,%33,%34,%35}, %36, 1, 1, 1, %37;"
               : DAMASCENE_16(0), DAMASCENE_16(16)
               : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "l"(right), "n"(int{IsTransposed}));
}
// clang-format on

}  // namespace damascene::detail::cuda
