// Tiles pass their rims to each other through mailboxes in global memory. A value travels in one
// word of 16 bytes with its step's number, so a step needs neither a fence nor a grid barrier.
//
// Two mailboxes for each node are enough: a tile writes step s + 2 only once it has its neighbours'
// step s + 1, which they wrote after they had read its step s.
#include "coarse_tiles.hpp"
#include "core/launch.cuh"
#include "sparse.hpp"

namespace damascene::detail::cuda {
namespace {

struct alignas(TileLayout::lane_bytes) Letter {
  float values[TileLayout::columns_per_lane];
  int step;
};

__device__ __forceinline__ void post(Letter* mailbox, const Letter& letter) {
  asm volatile("st.volatile.global.v4.b32 [%0], {%1,%2,%3,%4};" ::"l"(mailbox),
               "f"(letter.values[0]), "f"(letter.values[1]), "f"(letter.values[2]),
               "r"(letter.step));
}

__device__ __forceinline__ Letter look_into(const Letter* mailbox) {
  Letter letter;
  asm volatile("ld.volatile.global.v4.b32 {%0,%1,%2,%3}, [%4];"
               : "=f"(letter.values[0]), "=f"(letter.values[1]), "=f"(letter.values[2]),
                 "=r"(letter.step)
               : "l"(mailbox));
  return letter;
}

struct TileArguments {
  SparseView matrix;
  Recurrence recurrence;
  TileLayout layout;
  const CoarseTile* tiles;
  const RowGroup* groups;
  const HaloNode* halo;
  Letter* mail;  ///< The mailboxes are [step % 2][node][lane].
};

class TileThread {
 public:
  static constexpr int lanes = TileLayout::lanes, columns = TileLayout::columns_per_lane;
  static constexpr int rows = RowGroup::max_rows;

  __device__ explicit TileThread(const TileArguments& args)
      : args_(args), tile_(args.tiles[blockIdx.x]) {
    if (slot() < tile_.groups) group_ = args.groups[tile_.first_group + slot()];
    for (int i = threadIdx.x; i < args.layout.halo_at() / sizeof(uint4); i += blockDim.x)
      shared_at<uint4>(0)[i] = {};
  }

  __device__ void load() {
    const Recurrence& recurrence = args_.recurrence;
    DAMASCENE_UNROLL
    for (int row = 0; row < rows; ++row) {
      if (row >= group_.rows.length) break;
      const int node = group_.rows.first_node + row;
      x_[row] = read(recurrence.blocks[0], node);
      if (recurrence.factors[0].before != 0) before_[row] = read(recurrence.blocks[1], node);
      if (recurrence.source != nullptr) source_[row] = read(recurrence.source, node);
    }
    for (int i = slot(); i < tile_.halo_nodes; i += slots()) {
      const HaloNode other = args_.halo[tile_.first_halo_node + i];
      if (lane() == 0) halo()[i] = other;
      value(0, other.place) = read(recurrence.blocks[0], other.node);
    }
    spread_weights();
    keep(0);
  }

  __device__ void take_step(int step) {
    float sums[rows][columns] = {};
    const float4* weights = shared_at<float4>(args_.layout.weights_at()) + group_.first_weight;
    DAMASCENE_UNROLL
    for (const RowGroup::Run& run : group_.columns) {
      const Letter* values = &value(step, run.place);
#pragma unroll 1
      for (int left = run.length; left > 0; left -= RowGroup::run_step) {
        DAMASCENE_UNROLL
        for (int i = 0; i < RowGroup::run_step; ++i, ++weights, values += lanes) {
          const float4 w = *weights, x = *reinterpret_cast<const float4*>(values);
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
    Letter* mail = args_.mail + steps % 2 * args_.matrix.nodes * lanes + lane();
    DAMASCENE_UNROLL
    for (int row = 0; row < rows; ++row) {
      x_[row].step = steps;
      if (group_.is_on_rim && row < group_.rows.length)
        post(mail + (group_.rows.first_node + row) * lanes, x_[row]);
    }
    keep(steps);

    constexpr int batch = 3;
    for (int first = slot(); first < tile_.halo_nodes; first += batch * slots()) {
      HaloNode others[batch];
      Letter letters[batch];
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i) {
        const bool exists = first + i * slots() < tile_.halo_nodes;
        others[i] = exists ? halo()[first + i * slots()] : HaloNode{0, -1};
        letters[i].step = exists ? 0 : steps;
      }
      for (bool waits = true; waits;) {
        DAMASCENE_UNROLL
        for (int i = 0; i < batch; ++i) {
          if (letters[i].step != steps) letters[i] = look_into(mail + others[i].node * lanes);
        }
        waits = false;
        DAMASCENE_UNROLL
        for (const Letter& letter : letters) waits |= letter.step != steps;
      }
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (others[i].place >= 0) value(steps, others[i].place) = letters[i];
      }
    }
  }

  __device__ void store() const {
    const Recurrence& recurrence = args_.recurrence;
    DAMASCENE_UNROLL
    for (int row = 0; row < rows; ++row) {
      if (row >= group_.rows.length) break;
      write(recurrence.blocks[recurrence.steps % 2], row, x_[row]);
      // After one step it lies there already, and other tiles may still be loading it.
      if (recurrence.steps > 1)
        write(recurrence.blocks[1 - recurrence.steps % 2], row, before_[row]);
    }
  }

 private:
  /// Two lanes take each row, and put its weights among the zeros of the group's runs.
  __device__ void spread_weights() const {
    constexpr int sharers = lanes / rows;
    const int row = lane() / sharers;
    if (row >= group_.rows.length) return;
    const SparseRow links = args_.matrix.rows[group_.rows.first_node + row];
    float* weights = shared_at<float>(args_.layout.weights_at()) + group_.first_weight * rows + row;
#pragma unroll 8
    for (unsigned i = lane() % sharers; i < links.count; i += sharers) {
      const int2 link =
          __ldg(reinterpret_cast<const int2*>(args_.matrix.entries + links.first + i));
      int column = 0, before = 0;
      DAMASCENE_UNROLL
      for (const RowGroup::Run& run : group_.columns) {
        if (run.length > 0 && link.x >= run.first_node) column = before + link.x - run.first_node;
        before += round_up<int>(run.length, RowGroup::run_step);
      }
      weights[column * rows] = __int_as_float(link.y);
    }
  }

  __device__ void keep(int steps) const {
    DAMASCENE_UNROLL
    for (int row = 0; row < rows; ++row) {
      if (row < group_.rows.length) value(steps, group_.rows.place + row) = x_[row];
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
    float* own = block + (group_.rows.first_node + row) * args_.recurrence.width + lane();
    DAMASCENE_UNROLL
    for (int i = 0; i < columns; ++i) {
      if (i * lanes < args_.recurrence.width) own[i * lanes] = letter.values[i];
    }
  }

  static __device__ int lane() {
    return threadIdx.x % lanes;
  }
  static __device__ int slot() {
    return threadIdx.x / lanes;
  }
  static __device__ int slots() {
    return blockDim.x / lanes;
  }
  __device__ HaloNode* halo() const {
    return shared_at<HaloNode>(args_.layout.halo_at());
  }
  __device__ Letter& value(int steps, int place) const {
    return shared_at<Letter>(args_.layout.values_at(steps))[place * lanes + lane()];
  }

  const TileArguments& args_;
  CoarseTile tile_;
  RowGroup group_{};
  Letter x_[rows] = {}, before_[rows] = {}, source_[rows] = {};
};

__global__ void __launch_bounds__(TileLayout::max_threads, 1)
    tiled_recurrence(const __grid_constant__ TileArguments args) {
  TileThread thread(args);
  __syncthreads();
  thread.load();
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
  const auto mail = zeros<Letter, 3>(context, {2, matrix.nodes, TileLayout::lanes});
  return launch(context, tiled->launch, tiled_recurrence,
                TileArguments{matrix, recurrence, tiled->layout, tiled->tiles.data(),
                              tiled->groups.data(), tiled->halo.data(), mail.data()});
}

}  // namespace damascene::detail::cuda
