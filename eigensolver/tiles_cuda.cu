// Tiles pass their rims to each other through mailboxes in global memory. A value travels in one
// word of 16 bytes with its step's number, so a step needs neither a fence nor a grid barrier.
//
// Two mailboxes for each node are enough: a tile writes step s + 2 only once it has its neighbours'
// step s + 1, which they wrote after they had read its step s.
#include "coarse_tiles.hpp"
#include "core/launch.cuh"
#include "core/rect.hpp"
#include "sparse.hpp"

namespace damascene::detail::cuda {
namespace {

struct alignas(TileLayout::lane_bytes) Letter {
  float values[TileLayout::columns_per_lane];
  int step;
};

// PTX promises not to tear a `.b128` word. Before CUDA 12.3 it has no such type, but compiles a
// vector to the same instruction.
__device__ __forceinline__ void post(Letter* mailbox, const Letter& letter) {
  asm volatile(
#if CUDART_VERSION >= 12030
      "{.reg .b128 word; mov.b128 word, {%1,%2,%3,%4}; st.relaxed.gpu.global.b128 [%0], word;}"
#else
      "st.volatile.global.v4.b32 [%0], {%1,%2,%3,%4};"
#endif
      ::"l"(mailbox),
      "f"(letter.values[0]), "f"(letter.values[1]), "f"(letter.values[2]), "r"(letter.step));
}

__device__ __forceinline__ Letter look_into(const Letter* mailbox) {
  Letter letter;
  asm volatile(
#if CUDART_VERSION >= 12030
      "{.reg .b128 word; ld.relaxed.gpu.global.b128 word, [%4]; mov.b128 {%0,%1,%2,%3}, word;}"
#else
      "ld.volatile.global.v4.b32 {%0,%1,%2,%3}, [%4];"
#endif
      : "=f"(letter.values[0]), "=f"(letter.values[1]), "=f"(letter.values[2]), "=r"(letter.step)
      : "l"(mailbox));
  return letter;
}

struct TileArguments {
  SparseView matrix;
  Recurrence recurrence;
  Tiling tiling;
};

class TileThread {
 public:
  static constexpr int lanes = TileLayout::lanes, columns = TileLayout::columns_per_lane;
  static constexpr int rows = RowGroup::max_rows, halo = TileLayout::halo_per_thread;

  __device__ explicit TileThread(const TileArguments& args) : args_(args) {
    const Tiling& tiling = args.tiling;
    const Rect tile = tiling.rect(blockIdx.x), outer = with_halo(tile, 1, tiling.cells);
    const auto pitch = static_cast<int>(outer.width + 1);
    auto* table = shared_at<std::int32_t>(layout().table_at());
    for (int i = threadIdx.x; i < outer.height * pitch; i += blockDim.x) {
      const Index cell = (outer.y + i / pitch) * tiling.cells[1] + outer.x + i % pitch;
      table[i] = cell < tiling.first_nodes.size() ? tiling.first_nodes(cell) : args.matrix.nodes;
    }
    for (int i = threadIdx.x; i < layout().table_at() / sizeof(uint4); i += blockDim.x)
      shared_at<uint4>(0)[i] = {};
    __syncthreads();

    const TileMap map(tile, outer, table, pitch);
    const RowGroup group = map.group(threadIdx.x / lanes);
    const Recurrence& recurrence = args.recurrence;
    rows_ = group.rows.length;
    rim_rows_ = group.is_on_rim ? rows_ : 0;
    own_ = seat_of(group.rows);
    DAMASCENE_UNROLL
    for (int row = 0; row < rows; ++row) {
      if (row >= rows_) break;
      const int node = group.rows.first_node + row;
      x_[row] = read(recurrence.blocks[0], node);
      if (recurrence.factors[0].before != 0) before_[row] = read(recurrence.blocks[1], node);
      if (recurrence.source != nullptr) source_[row] = read(recurrence.source, node);
    }
    Letter first_values[halo] = {};
    DAMASCENE_UNROLL
    for (int i = 0; i < halo; ++i) {
      const RowGroup::Run other = map.halo_node((threadIdx.x + i * blockDim.x) / lanes);
      halo_[i] = seat_of(other);
      halo_nodes_ += other.length;
      if (other.length > 0) first_values[i] = read(recurrence.blocks[0], other.first_node);
    }
    spread_weights(group);
    keep_own(0);
    keep_halo(0, first_values);
  }

  __device__ void take_step(int step) {
    float sums[rows][columns] = {};
    const float4* weights = shared_at<float4>(weights_);
    DAMASCENE_UNROLL
    for (const Columns& run : runs_) {
      const float4* values = shared_at<float4>(layout().values_at(step) + run.first_value);
#pragma unroll 1
      for (const float4* end = shared_at<float4>(run.end_of_weights); weights != end;) {
        DAMASCENE_UNROLL
        for (int i = 0; i < RowGroup::run_step; ++i, ++weights, values += lanes) {
          const float4 w = *weights, x = *values;
          const float by_row[] = {w.x, w.y, w.z, w.w}, by_column[] = {x.x, x.y, x.z};
          DAMASCENE_UNROLL
          for (int k = 0; k < rows * columns; ++k)
            sums[k / columns][k % columns] += by_row[k / columns] * by_column[k % columns];
        }
      }
    }
    const Recurrence::Factors factors = args_.recurrence.factors[step];
    DAMASCENE_UNROLL
    for (int k = 0; k < rows * columns; ++k) {
      const int row = k / columns, column = k % columns;
      const float own = x_[row].values[column];
      x_[row].values[column] = factors.a * (own - sums[row][column]) + factors.x * own +
                               factors.before * before_[row].values[column] +
                               factors.source * source_[row].values[column];
      before_[row].values[column] = own;
    }
  }

  /// Makes the values after `steps` steps ready for the next one, once the block has synchronised.
  __device__ void exchange(int steps) {
    // The mailboxes are [step % 2][node][lane].
    Letter* mail = static_cast<Letter*>(args_.matrix.mail) + steps % 2 * args_.matrix.nodes * lanes;
    DAMASCENE_UNROLL
    for (int row = 0; row < rows; ++row) {
      x_[row].step = steps;
      if (row < rim_rows_) post(mail + own_.mailbox + row * lanes, x_[row]);
    }
    keep_own(steps);
    Letter letters[halo];
    DAMASCENE_UNROLL
    for (int i = 0; i < halo; ++i) letters[i].step = i < halo_nodes_ ? 0 : steps;
    for (bool waits = true; __any_sync(full_warp, waits);) {
      DAMASCENE_UNROLL
      for (int i = 0; i < halo; ++i) {
        if (letters[i].step != steps) letters[i] = look_into(mail + halo_[i].mailbox);
      }
      waits = false;
      DAMASCENE_UNROLL
      for (const Letter& letter : letters) waits |= letter.step != steps;
    }
    keep_halo(steps, letters);
  }

  __device__ void store() const {
    const Recurrence& recurrence = args_.recurrence;
    DAMASCENE_UNROLL
    for (int row = 0; row < rows; ++row) {
      if (row >= rows_) break;
      write(recurrence.blocks[recurrence.steps % 2], row, x_[row]);
      // After one step it lies there already, and other tiles may still be loading it.
      if (recurrence.steps > 1)
        write(recurrence.blocks[1 - recurrence.steps % 2], row, before_[row]);
    }
  }

 private:
  /// A `Seat` says where a lane's values of a node lie: among the mail, and in a step's bytes.
  struct Seat {
    int mailbox, value;
  };
  /// Both are bytes.
  struct Columns {
    int first_value, end_of_weights;
  };

  static __device__ Seat seat_of(const RowGroup::Run& run) {
    return {run.first_node * lanes + lane(), (run.place * lanes + lane()) * int{sizeof(Letter)}};
  }

  /// Two lanes take each row, and put its weights among the zeros of the group's runs.
  __device__ void spread_weights(const RowGroup& group) {
    constexpr int sharers = lanes / rows, column_bytes = sizeof(float4);
    if (lane() == 0) weights_ = atomicAdd(shared_at<int>(layout().counter_at()), group.weights());
    weights_ = layout().weights_at() + __shfl_sync(full_warp, weights_, 0, lanes) * column_bytes;
    int end = weights_;
    DAMASCENE_UNROLL
    for (int i = 0; i < 3; ++i) {
      end += round_up(group.columns[i].length, RowGroup::run_step) * column_bytes;
      runs_[i] = {seat_of(group.columns[i]).value, end};
    }
    const int row = lane() / sharers;
    if (row >= rows_) return;
    const SparseRow links = args_.matrix.rows[group.rows.first_node + row];
    const auto* entries = reinterpret_cast<const int2*>(args_.matrix.entries + links.first);
    constexpr int batch = 8;
    for (unsigned first = lane() % sharers; first < links.count; first += batch * sharers) {
      int2 some[batch];
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i)
        some[i] = __ldg(entries + min(first + i * sharers, links.count - 1));
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i) {
        int place = 0;
        DAMASCENE_UNROLL
        for (int run = 0; run < 3; ++run) {
          const int column = some[i].x - group.columns[run].first_node;
          if (column >= 0 && column < group.columns[run].length)
            place = (run == 0 ? weights_ : runs_[run - 1].end_of_weights) + column * column_bytes;
        }
        if (first + i * sharers < links.count)
          shared_at<float>(place)[row] = __int_as_float(some[i].y);
      }
    }
  }

  __device__ void keep_own(int steps) const {
    DAMASCENE_UNROLL
    for (int row = 0; row < rows; ++row) {
      if (row < rows_)
        shared_at<Letter>(layout().values_at(steps) + own_.value)[row * lanes] = x_[row];
    }
  }

  __device__ void keep_halo(int steps, const Letter (&letters)[halo]) const {
    DAMASCENE_UNROLL
    for (int i = 0; i < halo; ++i) {
      if (i < halo_nodes_)
        *shared_at<Letter>(layout().values_at(steps) + halo_[i].value) = letters[i];
    }
  }

  __device__ Letter read(const float* block, int node) const {
    Letter letter{};
    DAMASCENE_UNROLL
    for (int i = 0; i < columns; ++i) {
      if (i * lanes < args_.recurrence.width)
        letter.values[i] = block[node * args_.recurrence.width + i * lanes + lane()];
    }
    return letter;
  }

  __device__ void write(float* block, int row, const Letter& letter) const {
    float* own = block + (own_.mailbox / lanes + row) * args_.recurrence.width + lane();
    DAMASCENE_UNROLL
    for (int i = 0; i < columns; ++i) {
      if (i * lanes < args_.recurrence.width) own[i * lanes] = letter.values[i];
    }
  }

  static __device__ int lane() {
    return threadIdx.x % lanes;
  }
  __device__ const TileLayout& layout() const {
    return args_.tiling.layout;
  }

  const TileArguments& args_;
  int rows_, rim_rows_, halo_nodes_ = 0, weights_ = 0;
  Seat own_, halo_[halo];
  Columns runs_[3];
  Letter x_[rows] = {}, before_[rows] = {}, source_[rows] = {};
};

__global__ void __launch_bounds__(TileLayout::max_threads, 1)
    tiled_recurrence(const __grid_constant__ TileArguments args) {
  TileThread thread(args);
  for (int step = 0; step < args.recurrence.steps; ++step) {
    if (step > 0) thread.exchange(step);
    __syncthreads();
    thread.take_step(step);
  }
  thread.store();
}

}  // namespace

bool run_in_tiles(Context& context, const SparseView& matrix, const Recurrence& recurrence) {
  const TiledGraph* tiled = matrix.tiled;
  if (tiled == nullptr || recurrence.width > TileLayout::max_width ||
      !limits_of(context).cooperative_launches)
    return false;
  executor_of(context).fill(matrix.mail, 0, mailbox_bytes(matrix.nodes));
  return launch(context, tiled->launch, tiled_recurrence,
                TileArguments{matrix, recurrence, tiled->tiling});
}

}  // namespace damascene::detail::cuda
