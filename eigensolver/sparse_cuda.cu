#include <cooperative_groups.h>
#include <cuda_pipeline_primitives.h>

#include "core/launch.cuh"
#include "plans.hpp"
#include "quad.cuh"

namespace damascene::detail::cuda {
namespace {

/// Returns a row's weighted sum. A batch's loads are all in flight together, because their latency
/// is most of a step's time.
template <unsigned Batch>
__device__ __forceinline__ Quad weighted_sum(const SparseEntry* entries, unsigned count,
                                             const float* x, unsigned width) {
  Quad sum{};
  for (unsigned first = 0; first < count; first += Batch) {
    float weights[Batch];
    Quad values[Batch];
    DAMASCENE_UNROLL
    for (unsigned i = 0; i < Batch; ++i) {
      const SparseEntry link = entries[min(first + i, count - 1)];
      weights[i] = first + i < count ? link.weight : 0;
      values[i] = Quad::load(x + std::uint64_t{width} * static_cast<unsigned>(link.node));
    }
    DAMASCENE_UNROLL
    for (unsigned i = 0; i < Batch; ++i) sum = sum + weights[i] * values[i];
  }
  return sum;
}

/// Returns the first node of a thread block's share of the work. All its threads search together.
__device__ Index first_node_of(const SparseView& matrix, unsigned block) {
  constexpr Index row_cost = RecurrenceLayout::row_cost;
  const Index work_before = (matrix.entry_count + row_cost * matrix.nodes) * block / gridDim.x;
  Index first = 0;
  for (Index span = matrix.nodes; span > 1;) {
    span = divide_up(span, blockDim.x);
    const Index node = first + threadIdx.x * span;
    const int reached = __syncthreads_count(
        node < matrix.nodes && matrix.rows[node].first + row_cost * node <= work_before);
    first += (reached - 1) * span;
  }
  return block == gridDim.x ? matrix.nodes : first;
}

/// `KeptRows` holds as many of a block's rows in shared memory as fit.
class KeptRows {
 public:
  __device__ KeptRows(const SparseView& matrix, const RecurrenceLayout& layout, Index first_node,
                      Index end_node)
      : matrix_(matrix),
        layout_(layout),
        first_node_(first_node),
        nodes_(static_cast<unsigned>(end_node - first_node)),
        first_entry_(matrix.rows[first_node].first) {
    const Index end_entry =
        end_node < matrix.nodes ? matrix.rows[end_node].first : matrix.entry_count;
    const auto count = static_cast<unsigned>(min<Index>(end_entry - first_entry_, layout.entries));
    for (unsigned i = threadIdx.x; i < min(nodes_, layout.rows); i += blockDim.x)
      __pipeline_memcpy_async(rows() + i, matrix.rows + first_node + i, sizeof(SparseRow));
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
      __pipeline_memcpy_async(entries() + i, matrix.entries + first_entry_ + i,
                              sizeof(SparseEntry));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
  }

  /// A thread computes one quad of a node.
  __device__ void apply(const Product& product) const {
    const unsigned quads = product.width / quad_floats;
    const unsigned slots = blockDim.x / quads;
    const int column = threadIdx.x % quads * quad_floats;
    const float* x = product.x + column;
    if (threadIdx.x / quads >= slots) return;
    for (unsigned slot = threadIdx.x / quads; slot < nodes_; slot += slots) {
      const Index node = first_node_ + slot;
      const SparseRow row = slot < layout_.rows ? rows()[slot] : matrix_.rows[node];
      const Quad own = Quad::load(x + node * product.width);
      const Quad without_links = product.result<Quad>(node, column, own, own);
      const unsigned place = row.first - first_entry_;
      const Quad links =
          place + row.count <= layout_.entries
              ? weighted_sum<5>(entries() + place, row.count, x, product.width)
              : weighted_sum<4>(matrix_.entries + row.first, row.count, x, product.width);
      Quad::store(product.out + node * product.width + column,
                  without_links - product.a_factor * links);
    }
  }

 private:
  __device__ SparseRow* rows() const { return shared_at<SparseRow>(layout_.rows_at()); }
  __device__ SparseEntry* entries() const { return shared_at<SparseEntry>(layout_.entries_at()); }

  SparseView matrix_;
  RecurrenceLayout layout_;
  Index first_node_;
  unsigned nodes_, first_entry_;
};

/// A grid barrier empties the L1 cache, which is why the rows lie in shared memory.
__global__ void __launch_bounds__(RecurrenceLayout::max_threads, 1)
    sparse_recurrence(const SparseView matrix, const __grid_constant__ Recurrence recurrence,
                      const RecurrenceLayout layout) {
  const Index first = first_node_of(matrix, blockIdx.x);
  const KeptRows rows(matrix, layout, first, first_node_of(matrix, blockIdx.x + 1));
  for (int step = 0; step < recurrence.steps; ++step) {
    if (step > 0) cooperative_groups::this_grid().sync();
    rows.apply(recurrence.product(step));
  }
}

/// A matrix that does not fit on the chip takes a launch of many small blocks for each step.
__global__ void __launch_bounds__(RecurrenceLayout::max_threads, 1)
    sparse_step(const SparseView matrix, const Product product, const RecurrenceLayout layout) {
  const Index first = Index{blockIdx.x} * layout.rows;
  KeptRows(matrix, layout, first, min(first + layout.rows, matrix.nodes)).apply(product);
}

}  // namespace

void run_recurrence(Context& context, const SparseView& matrix, const Recurrence& recurrence) {
  if (run_in_tiles(context, matrix, recurrence)) return;
  const RecurrencePlan plan =
      plan_recurrence(matrix, recurrence.width, recurrence.steps, limits_of(context));
  if (plan.layout.is_streamed) {
    for (int step = 0; step < recurrence.steps; ++step)
      launch(context, plan.launch, sparse_step, matrix, recurrence.product(step), plan.layout);
    return;
  }
  if (!launch(context, plan.launch, sparse_recurrence, matrix, recurrence, plan.layout))
    cuda::run_recurrence(context, matrix, recurrence);
}

}  // namespace damascene::detail::cuda
