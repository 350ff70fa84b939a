#include "small_dense.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/simd.hpp"

namespace damascene::detail {
namespace {

/// Columns are padded to a multiple of this, so that no loop over rows has a remainder.
constexpr Index row_step = 8;
using Doubles = double __attribute__((vector_size(4 * sizeof(double))));
constexpr Index doubles = 4;

struct Columns {
  explicit Columns(Matrix& padded) : data(padded.data()), pitch(padded.rows()) {}
  double* operator[](Index column) const { return data + column * pitch; }

  double* data;
  Index pitch;
};

Matrix padded(const Matrix& matrix) {
  Matrix copy = Matrix::Zero(round_up(matrix.rows(), row_step), matrix.cols());
  copy.topRows(matrix.rows()) = matrix;
  return copy;
}

/// Adds to `sum` the first `count` columns, each times its factor.
DAMASCENE_PORTABLE void add_columns(Columns columns, const double* factors, Index count, Index rows,
                                    double* sum) {
  const auto add = [&](Index first, auto batch) DAMASCENE_INLINED {
    double taken[batch];
    std::copy_n(factors + first, batch(), taken);
    for (Index row = 0; row < rows; row += doubles) {
      auto total = load<Doubles>(sum + row);
      for (Index i = 0; i < batch; ++i) total += taken[i] * load<Doubles>(columns[first + i] + row);
      store(sum + row, total);
    }
  };
  Index first = 0;
  for (; first + 4 <= count; first += 4) add(first, std::integral_constant<Index, 4>());
  for (; first < count; ++first) add(first, std::integral_constant<Index, 1>());
}

DAMASCENE_PORTABLE double dot(const double* a, const double* b, Index rows) {
  Doubles sums{};
  for (Index row = 0; row < rows; row += doubles)
    sums += load<Doubles>(a + row) * load<Doubles>(b + row);
  return sums[0] + sums[1] + sums[2] + sums[3];
}

/// Tridiagonalises by Householder reflections, from the last column to the second. Each column of
/// `matrix` ends as its reflection's v, scaled so that the reflection is I - v v^T.
DAMASCENE_PORTABLE void tridiagonalise(Columns matrix, Index order, double* diagonal,
                                       double* beside, double* w) {
  for (Index size = order - 1; size >= 0; --size) {
    double* v = matrix[size];
    diagonal[size] = v[size];
    std::fill(v + size, v + matrix.pitch, 0.0);
    if (size == 0) break;
    const double last = v[size - 1];
    const double length = std::sqrt(dot(v, v, size));
    beside[size - 1] = -std::copysign(length, last);
    v[size - 1] -= beside[size - 1];
    const double scale = length > 1e-100 ? 1 / std::sqrt(length * (length + std::abs(last))) : 0;
    for (Index row = 0; row < size; ++row) v[row] *= scale;

    std::fill_n(w, matrix.pitch, 0.0);
    add_columns(matrix, v, size, size, w);
    const double half_energy = dot(v, w, size) / 2;
    for (Index row = 0; row < size; ++row) w[row] -= half_energy * v[row];
    for (Index column = 0; column < size; ++column) {
      const double v_here = v[column];
      const double w_here = w[column];
      double* entries = matrix[column];
      for (Index row = 0; row < size; row += doubles) {
        store(entries + row, load<Doubles>(entries + row) - w_here * load<Doubles>(v + row) -
                                 v_here * load<Doubles>(w + row));
      }
    }
  }
}

/// Turns the identity into the transpose of the reflections' product.
DAMASCENE_PORTABLE void multiply_reflections(Columns reflections, Index order, Columns product,
                                             double* image) {
  for (Index size = 1; size < order; ++size) {
    const double* v = reflections[size];
    std::fill_n(image, product.pitch, 0.0);
    add_columns(product, v, size, size, image);
    for (Index column = 0; column < size; ++column) {
      const double factor = v[column];
      double* entries = product[column];
      for (Index row = 0; row < size; row += doubles)
        store(entries + row, load<Doubles>(entries + row) - factor * load<Doubles>(image + row));
    }
  }
}

/// Takes one implicit QR step with Wilkinson's shift on the rows `first` to `last`.
DAMASCENE_PORTABLE void chase_bulge(Index first, Index last, double* diagonal, double* beside,
                                    Columns vectors) {
  const double half_gap = (diagonal[last - 1] - diagonal[last]) / 2;
  const double coupling = beside[last - 1] * beside[last - 1];
  const double root = std::copysign(std::sqrt(half_gap * half_gap + coupling), half_gap);
  double lead = diagonal[first] - diagonal[last] + coupling / (half_gap + root);
  double bulge = beside[first];
  double upper = diagonal[first];
  double between = beside[first];
  for (Index k = first; k < last; ++k) {
    // The square root and the reciprocal run in parallel, because this dependency chain is most of
    // the dense solver's time.
    const double squared = lead * lead + bulge * bulge;
    const double length = std::sqrt(squared);
    const double inverse = 1 / squared;
    const bool vanished = squared < 1e-280;
    const double cos = vanished ? 1 : lead * inverse * length;
    const double sin = vanished ? 0 : bulge * inverse * length;
    if (k > first) beside[k - 1] = length;
    const double turn = sin * (diagonal[k + 1] - upper) + cos * (2 * between);
    diagonal[k] = upper + sin * turn;
    upper = diagonal[k + 1] - sin * turn;
    lead = cos * turn - between;
    bulge = sin * beside[k + 1];
    between = cos * beside[k + 1];

    double* left = vectors[k];
    double* right = vectors[k + 1];
    for (Index row = 0; row < vectors.pitch; row += doubles) {
      const auto a = load<Doubles>(left + row);
      const auto b = load<Doubles>(right + row);
      store(left + row, cos * a + sin * b);
      store(right + row, cos * b - sin * a);
    }
  }
  diagonal[last] = upper;
  beside[last - 1] = lead;
}

DAMASCENE_PORTABLE void diagonalise(Index order, double negligible, double* diagonal,
                                    double* beside, Columns vectors) {
  // About two steps find an eigenvalue.
  Index steps_left = 30 * order;
  for (Index last = order - 1; last > 0 && steps_left > 0;) {
    Index first = last;
    while (first > 0 && std::abs(beside[first - 1]) > negligible) --first;
    if (first == last) {
      --last;
    } else {
      chase_bulge(first, last, diagonal, beside, vectors);
      --steps_left;
    }
  }
}

/// Computes matrix = matrix U^-1, given the columns of -U.
DAMASCENE_PORTABLE void divide_columns(Columns matrix, Index order, Columns negated_upper) {
  for (Index column = 0; column < order; ++column) {
    add_columns(matrix, negated_upper[column], column, order, matrix[column]);
    const double scale = -1 / negated_upper[column][column];
    for (Index row = 0; row < order; ++row) matrix[column][row] *= scale;
  }
}

}  // namespace

Eigenpairs small_eigenpairs(const Matrix& symmetric) {
  const Index order = symmetric.rows();
  Matrix reflections = padded(symmetric);
  Vector diagonal(order);
  Vector beside = Vector::Zero(order);
  Vector scratch(reflections.rows());
  Matrix vectors = Matrix::Identity(reflections.rows(), order);
  vectorised<InstructionSet::avx2>([&](auto /*unit*/) {
    tridiagonalise(Columns(reflections), order, diagonal.data(), beside.data(), scratch.data());
    multiply_reflections(Columns(reflections), order, Columns(vectors), scratch.data());
  });
  vectors.topRows(order).transposeInPlace();
  const double negligible = 1e-15 * symmetric.norm();
  vectorised<InstructionSet::avx2>([&](auto /*unit*/) {
    diagonalise(order, negligible, diagonal.data(), beside.data(), Columns(vectors));
  });

  std::vector<Index> ascending(order);
  std::iota(ascending.begin(), ascending.end(), 0);
  std::ranges::stable_sort(ascending, {}, [&](Index pair) { return diagonal(pair); });
  return {diagonal(ascending), vectors(Eigen::seqN(0, order), ascending)};
}

Matrix reduce_by_factor(const Matrix& symmetric, const Matrix& factor) {
  const Index order = symmetric.rows();
  Matrix negated_upper = -factor.transpose();
  Matrix reduced = padded(symmetric);
  const auto divide = [&] {
    vectorised<InstructionSet::avx2>(
        [&](auto /*unit*/) { divide_columns(Columns(reduced), order, Columns(negated_upper)); });
  };
  divide();
  reduced.topRows(order).transposeInPlace();
  divide();
  return reduced.topRows(order);
}

}  // namespace damascene::detail
