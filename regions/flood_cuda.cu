// A chain of pixels that wait for each other can be thousands long, so a GPU does not wait. Each
// pixel starts in the basin of its steepest descent, and is then judged again whenever a neighbour
// changes. The only state in which nothing changes is the flooding's result.
#include "components.hpp"
#include "core/for_each.cuh"
#include "core/workspace.hpp"
#include "flood.hpp"
#include "watershed.hpp"

namespace damascene::detail::cuda {
namespace {

/// Tiles are told in patches where to look. A patch lies within one tile in each of three tilings.
constexpr int tile_side = warp_size, patch_side = tile_side / 4, tile_warps = 8;

/// A `State` is one word, so that a tile may read its neighbours' while they work. From the top it
/// holds the level, the steps and the basin.
struct State {
  using Word = unsigned long long;
  static constexpr int basin_bits = 27;
  /// Pixels that only hold each other up count their steps to this, and then let go.
  static constexpr Word max_steps = 31;
  static constexpr Word one_step = Word{1} << basin_bits, basin_mask = one_step - 1;
  static constexpr Word dry = ~basin_mask;

  static __device__ Word at_height(float height) { return Word{sort_key(height)} << 32; }
  static constexpr bool is_too_far(Word state) {
    return state != dry && (state >> basin_bits & max_steps) == max_steps;
  }
};

struct Plateaus {
  static constexpr bool has_diagonals = true;
  View<const float, 2> relief;

  __host__ __device__ bool has(Index y, Index x) const { return relief(y, x) == relief(y, x); }
  __host__ __device__ bool joins(Index y, Index x, int dy, int dx) const {
    return relief(y, x) == relief(y + dy, x + dx);
  }
};

/// Points each pixel to its lowest neighbour, and marks the roots of plateaus that are no minima.
struct Descend {
  static constexpr KernelName name{"regions", "descend"};
  const float* relief;
  const Pixel* plateaus;
  Pixel pitch;
  Pixel* below;
  std::uint8_t* drains;

  __device__ void operator()(Index /*plane*/, Index /*y*/, Index index) const {
    const auto pixel = static_cast<Pixel>(index);
    Pixel lowest = pixel;
    float least = relief[pixel];
    if (least == least) {
      DAMASCENE_UNROLL
      for (const Pixel other : neighbours_of(pixel, pitch)) {
        lowest = relief[other] < least ? other : lowest;
        least = fminf(least, relief[other]);
      }
    }
    below[pixel] = lowest;
    if (lowest != pixel) drains[plateaus[pixel]] = 1;
  }
};

struct GuessBasins {
  static constexpr KernelName name{"regions", "guess_basins"};
  const float* relief;
  const Pixel* plateaus;
  const Pixel* ends;
  const std::uint8_t* drains;
  State::Word* states;

  __device__ void operator()(Index /*plane*/, Index /*y*/, Index pixel) const {
    const Pixel plateau = plateaus[ends[pixel]];
    states[pixel] = plateau == no_component || drains[plateau] != 0
                        ? State::dry
                        : State::at_height(relief[pixel]) | plateau;
  }
};

struct Relaxation {
  const float* relief;
  const Pixel* plateaus;
  const std::uint8_t* drains;
  State::Word* states;
  int height, pitch;
  /// Each patch has the number of the last pass that must look at it.
  View<std::int32_t, 2> due;
  std::int32_t* last_due;
};

__device__ State::Word judge(const State::Word* own, int pitch, State::Word at_height) {
  State::Word around[8], first = State::dry;
  const std::array<Pixel, 8> offsets = neighbours_of(0, pitch);
  DAMASCENE_UNROLL
  for (int i = 0; i < 8; ++i) {
    around[i] = own[offsets[i]];
    if ((around[i] & State::basin_mask) != 0) first = min(first, around[i]);
  }
  if (first == State::dry) return State::dry;
  const State::Word turn = max(at_height, (first & State::dry) + State::one_step);
  if (State::is_too_far(turn)) return turn;
  Verdict verdict;
  DAMASCENE_UNROLL
  for (int i = 0; i < 8; ++i) {
    // The first four neighbours come earlier in row order, and so win a tie.
    if (around[i] < (i < 4 ? turn + State::one_step : turn))
      verdict.add(around[i] & State::basin_mask);
  }
  return turn | verdict.basin();
}

/// A `FloodTile` judges the pixels whose neighbours have changed. These are soon few, so it lists
/// them. A warp looks after four rows, whose sets of pixels are bit masks.
struct FloodTile {
  static constexpr int pitch = tile_side + 2, rows = tile_side / tile_warps;
  static constexpr int threads = tile_side * tile_warps;

  State::Word states[pitch * pitch];
  std::uint32_t levels[tile_side * tile_side];
  std::uint16_t list[tile_side * tile_side];
  unsigned unsettled[pitch];
  int listed[2];

  __device__ State::Word& state(int y, int x) { return states[(y + 1) * pitch + x + 1]; }

  /// Moves the unsettled pixels among `free` to the list, and returns the list's length.
  __device__ int list_unsettled(const unsigned (&free)[rows], int sweep) {
    const int top = threadIdx.y * rows;
    unsigned masks[rows];
    int count = 0, first = 0;
    DAMASCENE_UNROLL
    for (int i = 0; i < rows; ++i) count += __popc(masks[i] = unsettled[top + i + 1] & free[i]);
    if (threadIdx.x == 0 && count > 0) first = atomicAdd(&listed[sweep % 2], count);
    first = __shfl_sync(full_warp, first, 0);
    DAMASCENE_UNROLL
    for (int i = 0; i < rows; ++i) {
      if ((masks[i] >> threadIdx.x & 1) != 0)
        list[first + __popc(masks[i] & ((1U << threadIdx.x) - 1))] =
            (top + i) * tile_side + threadIdx.x;
      first += __popc(masks[i]);
    }
    __syncthreads();
    if (threadIdx.x < rows) unsettled[top + threadIdx.x + 1] = 0;
    if (threadIdx.x == 0 && threadIdx.y == 0) listed[1 - sweep % 2] = 0;
    return listed[sweep % 2];
  }

  __device__ void judge_listed(int count) {
    const int thread = threadIdx.y * tile_side + threadIdx.x;
    State::Word judged[rows];
    DAMASCENE_UNROLL
    for (int i = 0; i < rows; ++i) {
      if (thread + i * threads >= count) break;
      const int pixel = list[thread + i * threads];
      judged[i] = judge(&state(pixel / tile_side, pixel % tile_side), pitch,
                        State::Word{levels[pixel]} << 32);
    }
    __syncthreads();
    DAMASCENE_UNROLL
    for (int i = 0; i < rows; ++i) {
      if (thread + i * threads >= count) break;
      const int y = list[thread + i * threads] / tile_side,
                x = list[thread + i * threads] % tile_side;
      const State::Word before = state(y, x);
      state(y, x) = judged[i];
      // Without a basin, a pixel means nothing to its neighbours.
      if (before == judged[i] || ((before | judged[i]) & State::basin_mask) == 0) continue;
      const unsigned own = 1U << x, beside = own << 1 | own >> 1;
      atomicOr(&unsettled[y], beside | own);
      atomicOr(&unsettled[y + 1], beside);
      atomicOr(&unsettled[y + 2], beside | own);
    }
    __syncthreads();
  }
};

/// Pixels that hold each other up across a tile's border would need a pass for each step, so the
/// tiles shift from pass to pass. A tile stops early, or all others would wait for the slowest.
__global__ void __launch_bounds__(FloodTile::threads) relax_tile(const Relaxation all, int pass) {
  follow_previous_kernel();
  constexpr int max_sweeps = 16, rows = FloodTile::rows, pitch = FloodTile::pitch;
  __shared__ FloodTile tile;
  const int shift = 1 + pass % 3 * patch_side, across = divide_up(all.pitch, tile_side) + 1;
  const int top = static_cast<int>(blockIdx.x) / across * tile_side + shift - tile_side;
  const int left = static_cast<int>(blockIdx.x) % across * tile_side + shift - tile_side;
  const int first_y = top + threadIdx.y * rows, x = left + threadIdx.x;
  const auto is_inside = [&](int row, int column) {
    return within(row - 1, all.height - 2) && within(column - 1, all.pitch - 2);
  };
  const auto due = [&](int row, int column) -> std::int32_t& {
    return all.due((row - 1) / patch_side, (column - 1) / patch_side);
  };
  const bool is_due = is_inside(first_y, x) && atomic::load(due(first_y, x)) >= pass;
  if (__syncthreads_or(is_due) == 0) return;

  const int thread = threadIdx.y * tile_side + threadIdx.x;
  DAMASCENE_UNROLL
  for (int first = 0; first < pitch * pitch; first += FloodTile::threads) {
    const int i = first + thread;
    if (i >= pitch * pitch) break;
    tile.states[i] =
        atomic::load(all.states[min(max(top - 1 + i / pitch, 0), all.height - 1) * all.pitch +
                                min(max(left - 1 + i % pitch, 0), all.pitch - 1)]);
  }
  bool is_free[rows];
  DAMASCENE_UNROLL
  for (int i = 0; i < rows; ++i) {
    const Pixel pixel = is_inside(first_y + i, x) ? (first_y + i) * all.pitch + x : all.pitch + 1;
    is_free[i] = is_inside(first_y + i, x) && all.drains[all.plateaus[pixel]] != 0;
    tile.levels[(threadIdx.y * rows + i) * tile_side + threadIdx.x] = sort_key(all.relief[pixel]);
  }
  unsigned free[rows];
  DAMASCENE_UNROLL
  for (int i = 0; i < rows; ++i) free[i] = __ballot_sync(full_warp, is_free[i]);
  const unsigned due_columns = __ballot_sync(full_warp, is_due);
  if (threadIdx.x < rows) tile.unsettled[threadIdx.y * rows + threadIdx.x + 1] = due_columns;
  if (thread < 2) tile.listed[thread] = 0;
  __syncthreads();
  State::Word before[rows];
  DAMASCENE_UNROLL
  for (int i = 0; i < rows; ++i) before[i] = tile.state(threadIdx.y * rows + i, threadIdx.x);

  for (int sweep = 0; sweep < max_sweeps; ++sweep) {
    const int count = tile.list_unsettled(free, sweep);
    if (count == 0) break;
    tile.judge_listed(count);
  }
  __syncthreads();

  const auto mark = [&](int row, int column) {
    if (is_inside(row, column)) due(row, column) = *all.last_due = pass + 1;
  };
  const auto beyond = [](int index) { return index == 0 ? -1 : index == tile_side - 1 ? 1 : 0; };
  DAMASCENE_UNROLL
  for (int i = 0; i < rows; ++i) {
    const int row = threadIdx.y * rows + i, y = first_y + i;
    if (is_free[i] && (tile.unsettled[row + 1] >> threadIdx.x & 1) != 0) mark(y, x);
    if (tile.state(row, threadIdx.x) == before[i]) continue;
    atomic::store(all.states[y * all.pitch + x], tile.state(row, threadIdx.x));
    for (int step = -1; step <= 1; ++step) {
      if (beyond(row) != 0) mark(y + beyond(row), x + step);
      if (beyond(threadIdx.x) != 0) mark(y + step, x + beyond(threadIdx.x));
    }
  }
}

struct KeepBasins {
  static constexpr KernelName name{"regions", "keep_basins"};
  const State::Word* states;
  std::uint32_t* basins;
  std::int32_t passes;
  std::int32_t* last_too_far;

  __device__ void operator()(Index /*plane*/, Index /*y*/, Index pixel) const {
    basins[pixel] = states[pixel] & State::basin_mask;
    if (State::is_too_far(states[pixel])) *last_too_far = passes;
  }
};

/// Returns nothing for reliefs with wide terraces or mazes, which a queue floods sooner.
Array<std::uint32_t, 2> relax(Context& context, View<const float, 2> relief,
                              View<std::int32_t, 1> not_finite) {
  const auto height = static_cast<int>(relief.shape(0)), pitch = static_cast<int>(relief.shape(1));
  const Shape<3> all_pixels{1, 1, relief.size()};
  const Array<Pixel, 2> plateaus = find_components(context, relief.shape(), Plateaus{relief});
  const auto drains = zeros<std::uint8_t, 2>(context, relief.shape());
  const Array<State::Word, 2> states(context, relief.shape());
  {
    const Array<Pixel, 2> below(context, relief.shape());
    cuda::for_each(context, all_pixels,
                   Descend{relief.data(), plateaus.data(), pitch, below.data(), drains.data()});
    cuda::for_each(context, all_pixels, PointToRoots{below.data()});
    cuda::for_each(
        context, all_pixels,
        GuessBasins{relief.data(), plateaus.data(), below.data(), drains.data(), states.data()});
  }

  const Shape<2> patches{divide_up(height - 2, patch_side), divide_up(pitch - 2, patch_side)};
  const auto flags = zeros<std::int32_t, 1>(context, {2 + patches[0] * patches[1]});
  const Relaxation all{relief.data(),
                       plateaus.data(),
                       drains.data(),
                       states.data(),
                       height,
                       pitch,
                       {&flags(2), patches, Memory::device},
                       &flags(0)};
  const Index tiles = Index{divide_up(height, tile_side) + 1} * (divide_up(pitch, tile_side) + 1);
  const LaunchPlan plan{{"regions", "relax_tile"}, {tiles, 1, 1}, {tile_side, tile_warps}};
  Array<std::uint32_t, 2> basins(context, relief.shape());
  // Passes run in batches, because one costs less than asking the device whether it is needed.
  constexpr int batch = 12, max_passes = 40 * batch;
  for (int pass = 0; pass < max_passes;) {
    for (int i = 0; i < batch; ++i) launch_closely(context, plan, relax_tile, all, pass++);
    cuda::for_each(context, all_pixels, KeepBasins{states.data(), basins.data(), pass, &flags(1)});
    const auto [seen, is_bad] = download_vectors(context, {}, flags.slice(0, 0, 2), not_finite);
    require_finite(is_bad[0]);
    if (seen[0] < pass) return seen[1] < pass ? std::move(basins) : Array<std::uint32_t, 2>();
  }
  return {};
}

}  // namespace

Array<std::uint32_t, 2> flood(Context& context, View<const float, 2> relief,
                              View<std::int32_t, 1> not_finite) {
  if (relief.size() <= Index{State::basin_mask}) {
    Array<std::uint32_t, 2> basins = relax(context, relief, not_finite);
    if (!basins.empty()) return basins;
  }
  return upload(context, cpu::flood(host_context(context), on_host(context, relief),
                                    download(context, not_finite)));
}

Index flood_bytes(const Context& /*context*/, const Shape<2>& with_border) {
  return plane_bytes(with_border, 4) + plane_bytes<std::uint8_t>(with_border) +
         plane_bytes({with_border[0] / patch_side + 2, with_border[1] / patch_side + 1});
}

}  // namespace damascene::detail::cuda
