#include <cooperative_groups.h>

#include "band_recurrence.cuh"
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
      if (first + i >= count) continue;
      const SparseEntry link = entries[first + i];
      weights[i] = link.weight;
      values[i] = Quad::load(x + std::uint64_t{width} * static_cast<unsigned>(link.node));
    }
    DAMASCENE_UNROLL
    for (unsigned i = 0; i < Batch; ++i) {
      if (first + i < count) sum = sum + weights[i] * values[i];
    }
  }
  return sum;
}

/// Returns the first node of a thread block's share of the work. All its threads search together.
__device__ Index first_node_of(const SparseView& matrix, Index row_cost, unsigned block,
                               unsigned blocks) {
  const Index work_before = (matrix.entry_count + row_cost * matrix.nodes) * block / blocks;
  Index first = 0;
  for (Index span = matrix.nodes; span > 1;) {
    span = divide_up(span, blockDim.x);
    const Index node = first + threadIdx.x * span;
    const int reached = __syncthreads_count(
        node < matrix.nodes && matrix.rows[node].first + row_cost * node <= work_before);
    first += (reached - 1) * span;
  }
  return block == blocks ? matrix.nodes : first;
}

/// A thread computes one quad of a node. A grid barrier empties the L1 cache, so each block keeps
/// its first rows in shared memory; for a photograph, all its rows fit.
__global__ void __launch_bounds__(RecurrenceLayout::max_threads)
    sparse_recurrence(const SparseView matrix, const __grid_constant__ Recurrence recurrence,
                      const RecurrenceLayout layout, int first_step, int end_step,
                      const std::int32_t* is_due) {
  if (is_due != nullptr && *is_due == 0) return;
  const Index first_node = first_node_of(matrix, layout.row_cost, blockIdx.x, gridDim.x);
  const auto nodes = static_cast<unsigned>(
      first_node_of(matrix, layout.row_cost, blockIdx.x + 1, gridDim.x) - first_node);
  const unsigned first_entry = matrix.rows[first_node].first;
  auto* kept_rows = shared_at<SparseRow>(layout.rows_at());
  auto* kept_entries = shared_at<SparseEntry>(layout.entries_at());
  for (unsigned i = threadIdx.x; i < smaller(nodes, layout.rows); i += blockDim.x)
    kept_rows[i] = matrix.rows[first_node + i];
  for (unsigned i = threadIdx.x; i < layout.entries && first_entry + i < matrix.entry_count;
       i += blockDim.x)
    kept_entries[i] = matrix.entries[first_entry + i];
  __syncthreads();

  const unsigned quads = recurrence.width / quad_floats;
  const unsigned slots = blockDim.x / quads;
  const unsigned first_slot = threadIdx.x / quads < slots ? threadIdx.x / quads : nodes;
  const int column = threadIdx.x % quads * quad_floats;
  for (int step = first_step; step < end_step; ++step) {
    if (step > first_step) cooperative_groups::this_grid().sync();
    const Product product = recurrence.product(step);
    const float* x = product.x + column;
    for (unsigned slot = first_slot; slot < nodes; slot += slots) {
      const Index node = first_node + slot;
      const SparseRow row = slot < layout.rows ? kept_rows[slot] : matrix.rows[node];
      const Quad own = Quad::load(x + node * product.width);
      const Quad without_links = product.result<Quad>(node, column, own, own);
      const unsigned place = row.first - first_entry;
      const Quad links =
          place + row.count <= layout.entries
              ? weighted_sum<5>(kept_entries + place, row.count, x, product.width)
              : weighted_sum<4>(matrix.entries + row.first, row.count, x, product.width);
      Quad::store(product.out + node * product.width + column,
                  without_links - product.a_factor * links);
    }
  }
}

/// Does nothing but raise `has_failed` if any band is too large.
template <int Quads>
__global__ void __launch_bounds__(BandLayout::threads, Quads == 1 ? 2 : 1)
    band_recurrence(const SparseView matrix, const __grid_constant__ Recurrence recurrence,
                    const __grid_constant__ BandLayout layout, std::int32_t* has_failed) {
  const unsigned number = blockIdx.x % layout.bands;
  const auto first = static_cast<int>(first_node_of(matrix, layout.row_cost, number, layout.bands));
  const auto end =
      static_cast<int>(first_node_of(matrix, layout.row_cost, number + 1, layout.bands));
  Band<Quads> band(recurrence, layout, first, end - first,
                   blockIdx.x / layout.bands * layout.quads * quad_floats);
  if (!band.load(matrix)) *has_failed = 1;
  cooperative_groups::this_grid().sync();
  if (__ldcg(has_failed) == 0) band.run();
}

}  // namespace

void run_recurrence(Context& context, const SparseView& matrix, const Recurrence& recurrence) {
  // Only the card knows whether all bands fit, so the general kernel follows in any case.
  Array<std::int32_t, 1> is_due;
  if (const auto bands = plan_bands(matrix, recurrence.width, limits_of(context))) {
    is_due = zeros<std::int32_t, 1>(context, {1});
    launch(context, bands->launch,
           std::array{band_recurrence<1>, band_recurrence<2>,
                      band_recurrence<3>}[bands->layout.quads - 1],
           matrix, recurrence, bands->layout, is_due.data());
  }
  const RecurrencePlan plan = plan_recurrence(matrix, recurrence.width, limits_of(context));
  // This limit keeps a launch short enough for the watchdog of a card that drives a display.
  constexpr Index most_products = Index{1} << 32;
  const auto steps_per_launch =
      static_cast<int>(std::clamp<Index>(most_products / (matrix.entry_count * recurrence.width), 1,
                                         plan.launch.cooperative ? Recurrence::max_steps : 1));
  for (int step = 0; step < recurrence.steps; step += steps_per_launch) {
    launch(context, plan.launch, sparse_recurrence, matrix, recurrence, plan.layout, step,
           smaller(step + steps_per_launch, recurrence.steps), is_due.data());
  }
}

}  // namespace damascene::detail::cuda
