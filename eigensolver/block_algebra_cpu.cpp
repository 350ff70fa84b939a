#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "eigensolver/block_algebra.hpp"

namespace damascene::detail::cpu {
namespace {

/// Few enough rows that all blocks' stay in the first-level cache, and float sums stay accurate.
constexpr Index slab_rows = 64;

DAMASCENE_VECTORISED void add_gram(const GramProblem& problem, Index first, Index end,
                                   double* sums) {
  const Index width = problem.width;
  for (int pair = 0; pair < problem.pair_count; ++pair) {
    const float* left = problem.blocks[problem.pairs[pair].left];
    const float* right = problem.blocks[problem.pairs[pair].right];
    for (Index row = 0; row < width; row += lanes) {
      for (Index column = 0; column < width; column += lanes) {
        Floats tile[lanes] = {};
        for (Index node = first; node < end; ++node) {
          const Floats values = load(right + node * width + column);
          DAMASCENE_UNROLL
          for (int i = 0; i < lanes; ++i) tile[i] += left[node * width + row + i] * values;
        }
        float spilled[lanes][lanes];
        DAMASCENE_UNROLL
        for (int i = 0; i < lanes; ++i) store(spilled[i], tile[i]);
        for (int i = 0; i < lanes; ++i) {
          double* out = sums + (pair * width + row + i) * width + column;
          for (int j = 0; j < lanes; ++j) out[j] += spilled[i][j];
        }
      }
    }
  }
}

/// Up to `lanes` nodes, through `scratch` because outputs may be inputs.
DAMASCENE_VECTORISED void combine_nodes(const CombineProblem& problem, Index first, Index count,
                                        float* scratch) {
  const Index width = problem.width;
  const Index out_width = problem.output_count * width;
  Index rows[lanes];
  for (Index i = 0; i < lanes; ++i) rows[i] = (first + smaller(i, count - 1)) * width;
  for (Index column = 0; column < out_width; column += lanes) {
    Floats sums[lanes] = {};
    const float* coefficients = problem.coefficients + column;
    for (int input = 0; input < problem.input_count; ++input) {
      const float* values = problem.inputs[input];
      for (Index k = 0; k < width; ++k, coefficients += out_width) {
        const Floats factors = load(coefficients);
        DAMASCENE_UNROLL
        for (int i = 0; i < lanes; ++i) sums[i] += values[rows[i] + k] * factors;
      }
    }
    DAMASCENE_UNROLL
    for (Index i = 0; i < lanes; ++i) store(scratch + i * out_width + column, sums[i]);
  }
  for (int output = 0; output < problem.output_count; ++output) {
    for (Index i = 0; i < count; ++i) {
      for (Index column = 0; column < width; column += lanes) {
        store(problem.outputs[output] + rows[i] + column,
              load(scratch + i * out_width + output * width + column));
      }
    }
  }
}

}  // namespace

std::vector<double> gram(Context& context, const GramProblem& problem) {
  constexpr Index most_pieces = 64;
  const Index size = Index{problem.pair_count} * problem.width * problem.width;
  const Index piece = round_up(divide_up(problem.nodes, most_pieces), 8 * slab_rows);
  std::vector<double> partial_sums(divide_up(problem.nodes, piece) * size);
  parallel_pieces(context, problem.nodes, piece, [&](Index first, Index end) {
    double* sums = &partial_sums[first / piece * size];
    for (; first < end; first += slab_rows)
      add_gram(problem, first, smaller(first + slab_rows, end), sums);
  });
  for (Index i = std::ssize(partial_sums) - 1; i >= size; --i)
    partial_sums[i - size] += partial_sums[i];
  partial_sums.resize(size);
  return partial_sums;
}

void combine(Context& context, const CombineProblem& problem) {
  parallel_pieces(context, problem.nodes, 1024, [&](Index first, Index end) {
    std::vector<float> scratch(Index{lanes} * problem.output_count * problem.width);
    for (; first < end; first += lanes)
      combine_nodes(problem, first, smaller(end - first, lanes), scratch.data());
  });
}

}  // namespace damascene::detail::cpu
