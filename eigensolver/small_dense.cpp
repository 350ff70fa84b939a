#include "small_dense.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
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

/// Multiplies each row of `product` by the reflections, which undoes the tridiagonal form.
DAMASCENE_PORTABLE void reflect_rows(Columns reflections, Index order, Columns product,
                                     double* image) {
  for (Index size = 1; size < order; ++size) {
    const double* v = reflections[size];
    std::fill_n(image, product.pitch, 0.0);
    add_columns(product, v, size, product.pitch, image);
    for (Index column = 0; column < size; ++column) {
      const double factor = v[column];
      double* entries = product[column];
      for (Index row = 0; row < product.pitch; row += doubles)
        store(entries + row, load<Doubles>(entries + row) - factor * load<Doubles>(image + row));
    }
  }
}

/// `Rotations` records the QR steps. Undone in reverse, they cost work only for the wanted vectors.
struct Rotations {
  struct Sweep {
    Index first, last;
  };
  struct Turn {
    double cos, sin;
  };

  /// The rows are taken in strips that stay in registers from one turn to the next.
  static constexpr Index strip = 6 * doubles;

  DAMASCENE_PORTABLE void undo(Columns vectors) const {
    constexpr Index parts = strip / doubles;
    for (Index top = 0; top < vectors.pitch; top += strip) {
      const Turn* turn = turns.data() + turns.size();
      for (auto sweep = sweeps.rbegin(); sweep != sweeps.rend(); ++sweep) {
        Doubles later[parts];
        double* column = vectors[sweep->last] + top;
        DAMASCENE_UNROLL
        for (Index i = 0; i < parts; ++i) later[i] = load<Doubles>(column + i * doubles);
        for (Index k = sweep->last; k > sweep->first; --k, column -= vectors.pitch) {
          const auto [cos, sin] = *--turn;
          DAMASCENE_UNROLL
          for (Index i = 0; i < parts; ++i) {
            const auto earlier = load<Doubles>(column - vectors.pitch + i * doubles);
            store(column + i * doubles, sin * earlier + cos * later[i]);
            later[i] = cos * earlier - sin * later[i];
          }
        }
        DAMASCENE_UNROLL
        for (Index i = 0; i < parts; ++i) store(column + i * doubles, later[i]);
      }
    }
  }

  std::vector<Sweep> sweeps;
  std::vector<Turn> turns;
};

/// Takes one implicit QR step with Wilkinson's shift on the rows `first` to `last`.
DAMASCENE_PORTABLE void chase_bulge(Index first, Index last, double* diagonal, double* beside,
                                    Rotations::Turn* turns) {
  const double half_gap = (diagonal[last - 1] - diagonal[last]) / 2;
  const double coupling = beside[last - 1] * beside[last - 1];
  const double root = std::copysign(std::sqrt(half_gap * half_gap + coupling), half_gap);
  double lead = diagonal[first] - diagonal[last] + coupling / (half_gap + root);
  double bulge = beside[first];
  double upper = diagonal[first];
  double between = beside[first];
  for (Index k = first; k < last; ++k) {
    // This chain of dependencies is most of the dense solver's time. So the square root and the
    // reciprocal run in parallel, and each result is a single product away from one of them.
    const double squared = lead * lead + bulge * bulge;
    const double length = std::sqrt(squared);
    if (k > first) beside[k - 1] = length;
    if (squared < 1e-280) [[unlikely]] {
      *turns++ = {1, 0};
      diagonal[k] = std::exchange(upper, diagonal[k + 1]);
      lead = std::exchange(between, beside[k + 1]);
      bulge = 0;
      continue;
    }
    const double inverse = 1 / squared, next = beside[k + 1];
    const double turn = bulge * (diagonal[k + 1] - upper) + lead * (2 * between);
    const double moved = bulge * turn * inverse;
    *turns++ = {lead * inverse * length, bulge * inverse * length};
    diagonal[k] = upper + moved;
    upper = diagonal[k + 1] - moved;
    const double next_lead = lead * turn * inverse - between;
    between = lead * next * inverse * length;
    bulge = bulge * next * inverse * length;
    lead = next_lead;
  }
  diagonal[last] = upper;
  beside[last - 1] = lead;
}

DAMASCENE_PORTABLE void diagonalise(Index order, double negligible, double* diagonal,
                                    double* beside, Rotations& rotations) {
  // About two steps find an eigenvalue.
  rotations.sweeps.reserve(3 * order);
  rotations.turns.reserve(3 * order * order / 2);
  for (Index last = order - 1; last > 0 && std::ssize(rotations.sweeps) < 30 * order;) {
    Index first = last;
    while (first > 0 && std::abs(beside[first - 1]) > negligible) --first;
    if (first == last) {
      --last;
      continue;
    }
    rotations.sweeps.push_back({first, last});
    rotations.turns.resize(rotations.turns.size() + last - first);
    chase_bulge(first, last, diagonal, beside, &rotations.turns.back() + 1 - (last - first));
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

Eigenpairs small_eigenpairs(const Matrix& symmetric, Index wanted) {
  const Index order = symmetric.rows(), count = min(wanted, order);
  Matrix reflections = padded(symmetric);
  Vector diagonal(order);
  Vector beside = Vector::Zero(order);
  Matrix rows = Matrix::Zero(round_up(count, Rotations::strip), order);
  Vector scratch(max(reflections.rows(), rows.rows()));
  const double negligible = 1e-15 * symmetric.norm();
  Rotations rotations;
  vectorised<InstructionSet::avx2>([&](auto /*unit*/) {
    tridiagonalise(Columns(reflections), order, diagonal.data(), beside.data(), scratch.data());
    diagonalise(order, negligible, diagonal.data(), beside.data(), rotations);
  });

  std::vector<Index> ascending(order);
  std::iota(ascending.begin(), ascending.end(), 0);
  std::ranges::stable_sort(ascending, {}, [&](Index pair) { return diagonal(pair); });
  for (Index pair = 0; pair < count; ++pair) rows(pair, ascending[pair]) = 1;
  vectorised<InstructionSet::avx2>([&](auto /*unit*/) {
    rotations.undo(Columns(rows));
    reflect_rows(Columns(reflections), order, Columns(rows), scratch.data());
  });
  return {diagonal(ascending), rows.topRows(count).transpose()};
}

PivotedFactor pivoted_factor(const Matrix& gram, Index preferred, double min_fraction) {
  const Index count = gram.rows();
  Matrix factor = Matrix::Zero(round_up(count, row_step), count);
  Vector left = gram.diagonal(), negated(count);
  PivotedFactor result;
  std::vector<Index>& order = result.order;
  order.reserve(count);
  vectorised<InstructionSet::avx2>([&](auto /*unit*/) {
    const Columns columns(factor);
    for (const Index limit : {preferred, count}) {
      result.preferred_used = std::ssize(order);
      while (true) {
        Index next = -1;
        double best = min_fraction;
        for (Index column = 0; column < limit; ++column) {
          if (left(column) > best * gram(column, column)) {
            best = left(column) / gram(column, column);
            next = column;
          }
        }
        if (next < 0) break;
        const Index rank = std::ssize(order);
        double* added = columns[rank];
        for (Index earlier = 0; earlier < rank; ++earlier)
          negated(earlier) = -columns[earlier][next];
        std::copy_n(&gram(0, next), count, added);
        add_columns(columns, negated.data(), rank, count, added);
        const double scale = 1 / std::sqrt(left(next));
        for (Index row = 0; row < count; ++row) {
          added[row] *= scale;
          left(row) -= added[row] * added[row];
        }
        left(next) = 0;
        order.push_back(next);
      }
    }
  });
  result.lower = factor(order, Eigen::seqN(0, std::ssize(order)));
  return result;
}

Matrix solve_transposed(const Matrix& factor, const Matrix& right) {
  const Index order = factor.rows();
  Matrix rows = Matrix::Zero(round_up(right.cols(), row_step), order);
  rows.topRows(right.cols()) = right.transpose();
  const Matrix negated = -factor;
  vectorised<InstructionSet::avx2>([&](auto /*unit*/) {
    for (Index k = order - 1; k >= 0; --k) {
      Columns later(rows);
      double* own = later[k];
      later.data = later[k + 1];
      add_columns(later, &negated(k, k) + 1, order - 1 - k, later.pitch, own);
      const double scale = 1 / factor(k, k);
      for (Index row = 0; row < later.pitch; ++row) own[row] *= scale;
    }
  });
  return rows.topRows(right.cols()).transpose();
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
