#include <cooperative_groups.h>

#include "core/launch.cuh"
#include "eigensolver/plans.hpp"
#include "eigensolver/quad.cuh"

namespace damascene::detail::cuda {
namespace {

/// A batch's loads are all in flight together; their latency is most of a step's time.
__device__ __forceinline__ Quad weighted_sum(const SparseEntry* entries, unsigned count,
                                             const float* x, int width) {
  constexpr unsigned batch = 8;
  Quad sum{};
  for (unsigned first = 0; first < count; first += batch) {
    SparseEntry links[batch];
    Quad values[batch];
    DAMASCENE_UNROLL
    for (unsigned i = 0; i < batch; ++i)
      links[i] = first + i < count ? entries[first + i] : SparseEntry{};
    DAMASCENE_UNROLL
    for (unsigned i = 0; i < batch; ++i)
      values[i] = first + i < count ? Quad::load(x + Index{links[i].node} * width) : Quad{};
    DAMASCENE_UNROLL
    for (unsigned i = 0; i < batch; ++i) sum = sum + links[i].weight * values[i];
  }
  return sum;
}

/// A thread is a quad of a node. Waiting for the grid empties the first-level cache, so each block
/// keeps its first nodes' entries in shared memory; for a photograph those are all.
__global__ void __launch_bounds__(RecurrenceLayout::max_threads)
    sparse_recurrence(const SparseView matrix, const __grid_constant__ Recurrence recurrence,
                      const RecurrenceLayout layout, int first_step, int end_step) {
  const unsigned quads = recurrence.width / quad_floats;
  const unsigned slot = threadIdx.x / quads;
  const int column = threadIdx.x % quads * quad_floats;
  const Index first_node = Index{blockIdx.x} * layout.nodes + slot;
  const bool has_node = slot < layout.nodes && first_node < matrix.nodes;
  const SparseRow first_row = has_node ? matrix.rows[first_node] : SparseRow{};
  const unsigned kept = smaller(first_row.count, layout.entries_per_node);
  SparseEntry* kept_entries = shared_at<SparseEntry>(layout.entries_at(slot));
  for (unsigned i = threadIdx.x % quads; i < kept; i += quads)
    kept_entries[i] = matrix.entries[first_row.first + i];
  __syncthreads();

  for (int step = first_step; step < end_step; ++step) {
    if (step > first_step) cooperative_groups::this_grid().sync();
    const Product product = recurrence.product(step);
    for (Index node = first_node; has_node && node < matrix.nodes;
         node += Index{gridDim.x} * layout.nodes) {
      const SparseRow row = node == first_node ? first_row : matrix.rows[node];
      const unsigned near = node == first_node ? kept : 0;
      const float* x = product.x + column;
      const Quad own = Quad::load(x + node * product.width);
      const Quad without_links = product.result<Quad>(node, column, own, own);
      const Quad links =
          weighted_sum(kept_entries, near, x, product.width) +
          weighted_sum(matrix.entries + row.first + near, row.count - near, x, product.width);
      Quad::store(product.out + node * product.width + column,
                  without_links - product.a_factor * links);
    }
  }
}

}  // namespace

void run_recurrence(Context& context, const SparseView& matrix, const Recurrence& recurrence) {
  const RecurrencePlan plan = plan_recurrence(matrix.nodes, recurrence.width, limits_of(context));
  const int steps_per_launch = plan.launch.cooperative ? recurrence.steps : 1;
  for (int step = 0; step < recurrence.steps; step += steps_per_launch) {
    launch(context, plan.launch, sparse_recurrence, matrix, recurrence, plan.layout, step,
           step + steps_per_launch);
  }
}

}  // namespace damascene::detail::cuda
