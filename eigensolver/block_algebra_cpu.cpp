#include <algorithm>

#include "block_algebra.hpp"
#include "columns_cpu.hpp"
#include "core/parallel.hpp"
#include "core/workspace.hpp"

namespace damascene::detail::cpu {
namespace {

/// With this few rows, all blocks' slabs stay in the L1 cache, and float sums stay accurate.
constexpr Index slab_rows = 64;

/// Adds to `sums` the products of all of `left`'s columns with `Width` of `right`'s. Meanwhile it
/// prefetches as many nodes from `upcoming` on.
template <class Unit, int Width>
void add_products(const float* left, const float* right, Index nodes, Index width, double* sums,
                  const float* upcoming) {
  using Sums = Columns<Unit::lanes, Width>;
  constexpr int rows = sums_at_once<Unit, Width>;
  for (Index row = 0; row < width; row += rows) {
    Sums tile[rows] = {};
    for (Index offset = 0; offset < nodes * width; offset += width, upcoming += rows) {
      prefetch<1>(upcoming);
      Sums values;
      values.hold(right + offset);
      DAMASCENE_UNROLL
      for (int i = 0; i < rows; ++i) tile[i].add(left[offset + row + i], values);
    }
    float spilled[rows][Width];
    DAMASCENE_UNROLL
    for (int i = 0; i < rows; ++i) tile[i].write(spilled[i]);
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < Width; ++j) sums[(row + i) * width + j] += spilled[i][j];
    }
  }
}

void add_gram(const GramProblem& problem, Index first, Index end, double* sums) {
  const Index width = problem.width;
  for (int pair = 0; pair < problem.pair_count; ++pair) {
    const float* left = problem.blocks[problem.pairs[pair].left] + first * width;
    const float* right = problem.blocks[problem.pairs[pair].right] + first * width;
    const float* upcoming = problem.blocks[pair % problem.block_count] + end * width;
    for_column_groups(problem.width, [&](int column, auto group) {
      vectorised([&]<class Unit>(Unit) {
        add_products<Unit, decltype(group)::value>(left, right + column, end - first, width,
                                                   sums + pair * width * width + column, upcoming);
      });
    });
  }
}

/// Computes `Width` columns of the concatenated outputs, for up to `slab_rows` nodes.
template <class Unit, int Width>
void combine_columns(const CombineProblem& problem, Index first, Index count, int column,
                     float* combined) {
  using Sums = Columns<Unit::lanes, Width>;
  constexpr int nodes = sums_at_once<Unit, Width>;
  const Index width = problem.width;
  const Index out_width = problem.output_count * width;
  for (Index node = 0; node < count; node += nodes) {
    Index rows[nodes];
    DAMASCENE_UNROLL
    for (int i = 0; i < nodes; ++i) rows[i] = (first + min(node + i, count - 1)) * width;
    Sums sums[nodes] = {};
    const float* coefficients = problem.coefficients + column;
    for (int input = 0; input < problem.input_count; ++input) {
      const float* values = problem.inputs[input];
      if (column == 0) prefetch<nodes * 3 * block_step>(values + rows[0] + slab_rows * width);
      for (Index k = 0; k < width; ++k, coefficients += out_width) {
        Sums factors;
        factors.hold(coefficients);
        DAMASCENE_UNROLL
        for (int i = 0; i < nodes; ++i) sums[i].add(values[rows[i] + k], factors);
      }
    }
    DAMASCENE_UNROLL
    for (int i = 0; i < nodes; ++i) sums[i].write(combined + (node + i) * out_width + column);
  }
}

/// Combines one slab through the buffer `combined`, because outputs may alias inputs.
template <class Unit>
void combine_slab(const CombineProblem& problem, Index first, Index count, float* combined) {
  const int out_width = problem.output_count * problem.width;
  constexpr int widest = 3 * Unit::lanes;
  int done = 0;
  if constexpr (widest > 3 * block_step) {
    for (; out_width - done >= widest; done += widest)
      combine_columns<Unit, widest>(problem, first, count, done, combined);
  }
  for_column_groups(out_width - done, [&](int column, auto group) {
    combine_columns<Unit, decltype(group)::value>(problem, first, count, done + column, combined);
  });
  for (int output = 0; output < problem.output_count; ++output) {
    const Index width = problem.width;
    float* out = problem.outputs[output] + first * width;
    for (Index node = 0; node < count; ++node) {
      for (Index column = 0; column < width; column += block_step) {
        Columns<Unit::lanes, block_step> values;
        values.read(combined + node * out_width + output * width + column);
        values.write(out + node * width + column);
      }
    }
  }
}

/// Returns the nodes per piece of `gram`. Each piece has `sums` partial sums of its own, so wide
/// blocks get fewer pieces.
Index gram_piece(Index nodes, Index sums) {
  constexpr Index max_sums = Index{1} << 19;
  const Index max_pieces = std::clamp<Index>(max_sums / sums, 64, 256);
  return round_up(divide_up(nodes, max_pieces), 4 * slab_rows);
}

constexpr Index combine_piece = 8 * slab_rows;

std::size_t slab_bytes(Index outputs, Index width) {
  return sizeof(float) * slab_rows * outputs * width;
}

}  // namespace

Index block_algebra_bytes(const Context& context, Index nodes, Index width) {
  Index most = scratch_bytes(context, divide_up(nodes, combine_piece),
                             slab_bytes(CombineProblem::max_outputs, width));
  for (Index pairs = 1; pairs <= GramProblem::max_pairs; ++pairs) {
    const Index sums = pairs * width * width;
    most = max(most, plane_bytes<double>({divide_up(nodes, gram_piece(nodes, sums)), sums}));
  }
  return most;
}

std::vector<double> gram(Context& context, const GramProblem& problem) {
  const Index size = Index{problem.pair_count} * problem.width * problem.width;
  const Index piece = gram_piece(problem.nodes, size);
  const Array<double, 2> partial_sums(context, {divide_up(problem.nodes, piece), size});
  parallel_pieces(context, problem.nodes, piece, [&](Index first, Index end) {
    double* sums = &partial_sums(first / piece, 0);
    std::fill_n(sums, size, 0.0);
    for (; first < end; first += slab_rows)
      add_gram(problem, first, min(first + slab_rows, end), sums);
  });
  std::vector<double> totals(size);
  parallel_pieces(context, size, 64, [&](Index first, Index end) {
    for (Index part = 0; part < partial_sums.shape(0); ++part) {
      const double* sums = &partial_sums(part, 0);
      for (Index i = first; i < end; ++i) totals[i] += sums[i];
    }
  });
  return totals;
}

void combine(Context& context, const CombineProblem& problem) {
  constexpr Index piece = combine_piece;
  const std::size_t bytes = slab_bytes(problem.output_count, problem.width);
  parallel_with_scratch(context, divide_up(problem.nodes, piece), bytes,
                        [&](Index index, void* scratch) {
                          const Index end = min((index + 1) * piece, problem.nodes);
                          vectorised([&]<class Unit>(Unit) {
                            for (Index first = index * piece; first < end; first += slab_rows)
                              combine_slab<Unit>(problem, first, min(end - first, slab_rows),
                                                 static_cast<float*>(scratch));
                          });
                        });
}

}  // namespace damascene::detail::cpu
