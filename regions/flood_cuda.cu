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

constexpr int tile_side = warp_size;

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
  /// Each tile, and a border of tiles, has the number of the last pass that must look at it.
  std::int32_t* due;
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

__global__ void __launch_bounds__(tile_side* tile_side) relax_tile(const Relaxation all, int pass) {
  constexpr int pitch = tile_side + 2;
  __shared__ State::Word tile[pitch * pitch];
  __shared__ bool row_changed[pitch];
  const int across = divide_up(all.pitch - 2, tile_side);
  const int row = blockIdx.x / across, column = blockIdx.x % across;
  std::int32_t* due = all.due + (row + 1) * (across + 2) + column + 1;
  if (__syncthreads_or(atomic::load(*due) >= pass) == 0) return;

  const int thread = threadIdx.y * tile_side + threadIdx.x;
  for (int i = thread; i < pitch * pitch; i += tile_side * tile_side) {
    tile[i] = atomic::load(all.states[min(row * tile_side + i / pitch, all.height - 1) * all.pitch +
                                      min(column * tile_side + i % pitch, all.pitch - 1)]);
  }
  if (thread < pitch) row_changed[thread] = within(thread - 1, tile_side);
  const int y = 1 + row * tile_side + threadIdx.y, x = 1 + column * tile_side + threadIdx.x;
  const Pixel pixel = y * all.pitch + x;
  const bool is_free =
      y + 1 < all.height && x + 1 < all.pitch && all.drains[all.plateaus[pixel]] != 0;
  const State::Word at_height = is_free ? State::at_height(all.relief[pixel]) : 0;
  __syncthreads();

  State::Word* own = tile + (threadIdx.y + 1) * pitch + threadIdx.x + 1;
  const State::Word before = *own;
  State::Word state = before;
  while (true) {
    const bool* rows = row_changed + threadIdx.y;
    const State::Word judged =
        is_free && (rows[0] | rows[1] | rows[2]) ? judge(own, pitch, at_height) : state;
    const bool changes = judged != state;
    if (__syncthreads_or(changes) == 0) break;
    if (changes) *own = state = judged;
    const bool any = __any_sync(~0U, changes);
    if (threadIdx.x == 0) row_changed[threadIdx.y + 1] = any;
    __syncthreads();
  }
  if (state == before) return;
  atomic::store(all.states[pixel], state);
  const auto beyond = [](unsigned index) {
    return index == 0 ? -1 : index == tile_side - 1 ? 1 : 0;
  };
  const int down = beyond(threadIdx.y) * (across + 2), right = beyond(threadIdx.x);
  for (const int other : {down, right, down + right}) {
    if (other != 0) due[other] = *all.last_due = pass + 1;
  }
}

struct KeepBasins {
  static constexpr KernelName name{"regions", "keep_basins"};
  const State::Word* states;
  std::uint32_t* basins;
  std::int32_t* too_far;

  __device__ void operator()(Index /*plane*/, Index /*y*/, Index pixel) const {
    basins[pixel] = states[pixel] & State::basin_mask;
    if (State::is_too_far(states[pixel])) raise_flag(*too_far);
  }
};

/// Returns nothing for reliefs with wide terraces or mazes, which a queue floods sooner.
Array<std::uint32_t, 2> relax(Context& context, View<const float, 2> relief) {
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

  const Index down = divide_up(height - 2, tile_side), across = divide_up(pitch - 2, tile_side);
  const auto flags = zeros<std::int32_t, 1>(context, {2 + (down + 2) * (across + 2)});
  const Relaxation all{relief.data(), plateaus.data(), drains.data(), states.data(),
                       height,        pitch,           &flags(2),     &flags(0)};
  const LaunchPlan plan{{"regions", "relax_tile"}, {down * across, 1, 1}, {tile_side, tile_side}};
  Array<std::uint32_t, 2> basins(context, relief.shape());
  // Passes run in batches, because one costs less than asking the device whether it is needed.
  constexpr int batch = 16, max_passes = 16 * batch;
  for (int pass = 0; pass < max_passes;) {
    for (int i = 0; i < batch; ++i) launch(context, plan, relax_tile, all, pass++);
    fill_bytes(context, flags.slice(0, 1, 1), 0);
    cuda::for_each(context, all_pixels, KeepBasins{states.data(), basins.data(), &flags(1)});
    const std::vector<std::int32_t> seen = download_vector(context, flags.slice(0, 0, 2));
    if (seen[0] < pass) return seen[1] == 0 ? std::move(basins) : Array<std::uint32_t, 2>();
  }
  return {};
}

}  // namespace

Array<std::uint32_t, 2> flood(Context& context, View<const float, 2> relief) {
  if (relief.size() <= Index{State::basin_mask}) {
    Array<std::uint32_t, 2> basins = relax(context, relief);
    if (!basins.empty()) return basins;
  }
  return upload(context, cpu::flood(host_context(context), on_host(context, relief)));
}

Index flood_bytes(const Context& /*context*/, const Shape<2>& with_border) {
  return plane_bytes(with_border, 4) + plane_bytes<std::uint8_t>(with_border) +
         plane_bytes({with_border[0] / tile_side + 4, with_border[1] / tile_side + 3});
}

}  // namespace damascene::detail::cuda
