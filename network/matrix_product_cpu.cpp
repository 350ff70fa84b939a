#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "matrix_product.hpp"

namespace damascene::detail::cpu {
namespace {

constexpr int task_rows = 48;
/// This many rows of the right matrix stay in the first-level cache while a task's rows pass by.
constexpr Index depth_step = 128;

/// Adds the products from `first` to `end` of the inner index to a block of `sums`.
template <int Lanes, int Rows, int Vectors>
void multiply_block(const MatrixProduct& product, View<float, 2> sums, Index row, Index column,
                    Index first, Index end, bool is_first) {
  using Vector = Floats<Lanes>;
  // Rows past the end repeat the last one, and are not written.
  const Index last = sums.shape(0) - 1;
  const float* lefts[Rows];
  Vector block[Rows][Vectors] = {};
  DAMASCENE_UNROLL
  for (int i = 0; i < Rows; ++i) lefts[i] = &product.left(min(row + i, last), 0);
  const Index left_step = product.left.stride(1), right_step = product.right.stride(0);
  const float* right = &product.right(0, column) + first * right_step;
  for (Index at = first * left_step; at < end * left_step; at += left_step, right += right_step) {
    Vector factors[Vectors];
    DAMASCENE_UNROLL
    for (int v = 0; v < Vectors; ++v) factors[v] = in_register(load<Vector>(right + v * Lanes));
    DAMASCENE_UNROLL
    for (int i = 0; i < Rows; ++i) {
      DAMASCENE_UNROLL
      for (int v = 0; v < Vectors; ++v) block[i][v] += lefts[i][at] * factors[v];
    }
  }
  DAMASCENE_UNROLL
  for (int i = 0; i < Rows * Vectors; ++i) {
    if (row + i / Vectors > last) break;
    float* place = &sums(row + i / Vectors, column + i % Vectors * Lanes);
    store(place, block[i / Vectors][i % Vectors] + (is_first ? Vector{} : load<Vector>(place)));
  }
}

template <class Unit>
void multiply_rows(const MatrixProduct& product, Index run, Index first_row) {
  constexpr int lanes = Unit::lanes;
  constexpr int rows = Unit::registers >= 32 ? 8 : 6;
  const View<float, 2> sums = product.result[run];
  const Index length = divide_up(product.left.shape(1), product.result.shape(0));
  const Index start = run * length, stop = min(start + length, product.left.shape(1));
  for (Index first = start; first == start || first < stop; first += depth_step) {
    const Index end = min(first + depth_step, stop);
    for (Index column = 0; column < sums.shape(1); column += 2 * lanes) {
      for (Index row = first_row; row < min(first_row + task_rows, sums.shape(0)); row += rows) {
        if (column + lanes == sums.shape(1)) {
          multiply_block<lanes, rows, 1>(product, sums, row, column, first, end, first == start);
        } else {
          multiply_block<lanes, rows, 2>(product, sums, row, column, first, end, first == start);
        }
      }
    }
  }
}

}  // namespace

void multiply_matrices(Context& context, const MatrixProduct& product) {
  const Index tasks = divide_up(product.result.shape(1), task_rows);
  parallel_for(context, product.result.shape(0) * tasks, [&](Index index) {
    vectorised([&]<class Unit>(Unit) {
      multiply_rows<Unit>(product, index / tasks, index % tasks * task_rows);
    });
  });
}

}  // namespace damascene::detail::cpu
