// These functions compute Gram matrices and linear combinations of tall blocks.
#pragma once
#include <vector>

#include "core/launch_plan.hpp"
#include "product.hpp"

namespace damascene::detail {

/// A `GramProblem` asks for the Gram matrices left^T right of several pairs among a few blocks,
/// which are read only once.
struct GramProblem {
  static constexpr int max_blocks = 4;
  static constexpr int max_pairs = 9;
  struct Pair {
    int left, right;
  };

  Index nodes;
  int width;
  int block_count;
  const float* blocks[max_blocks];
  int pair_count;
  Pair pairs[max_pairs];
};

/// A `CombineProblem` asks for outputs = inputs x coefficients, where each side's blocks stand side
/// by side. Outputs may alias inputs.
struct CombineProblem {
  static constexpr int max_inputs = 3;
  static constexpr int max_outputs = 2;

  Index nodes;
  int width;
  int input_count;
  const float* inputs[max_inputs];
  int output_count;
  float* outputs[max_outputs];
  /// The coefficients lie in the context's memory, as [input column][output column].
  const float* coefficients;
};

// `gram` waits for the device, and returns [pair][left column][right column].
namespace cpu {
Index block_algebra_bytes(const Context& context, Index nodes, Index width);
std::vector<double> gram(Context& context, const GramProblem& problem);
void combine(Context& context, const CombineProblem& problem);
}  // namespace cpu
namespace cuda {
Index block_algebra_bytes(const Context& context, Index nodes, Index width);
std::vector<double> gram(Context& context, const GramProblem& problem);
void combine(Context& context, const CombineProblem& problem);
/// Does not wait, and writes `sums` where the GPU can reach it.
void queue_gram(Context& context, const GramProblem& problem, double* sums);
}  // namespace cuda

}  // namespace damascene::detail
