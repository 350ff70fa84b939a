// The smallest eigenpairs of a graph's Laplacian, as spectral clustering needs them.
//
// Views lie in host memory or on the context's card.
#pragma once
#include <cstdint>
#include <vector>

#include <damascene/context.hpp>
#include <damascene/view.hpp>

namespace damascene {

struct Offset {
  int dy = 0;
  int dx = 0;
};

/// An undirected graph on a grid of pixels, with the weight matrix W.
struct StencilGraph {
  /// One of each pair of opposite offsets, at most 5 pixels long.
  std::vector<Offset> offsets;
  /// [offset][y][x]: the weight, finite and not negative, between a pixel and the one at that
  /// offset from it. Entries that lead outside the grid are ignored.
  View<const float, 3> weights;
  /// W's diagonal.
  float self_weight = 0;
};

/// Any undirected graph, as its weight matrix W in compressed sparse rows. W is symmetric, to 1e-4
/// of each weight, and its weights are finite and not negative.
struct CsrGraph {
  /// Where each node's links begin: 0 first, and their whole number last.
  View<const std::int32_t, 1> row_starts;
  View<const std::int32_t, 1> columns;  ///< Strictly ascending within a row.
  View<const float, 1> weights;
};

struct EigenOptions {
  /// A pair has converged when its residual is at most this times the largest wanted eigenvalue,
  /// or at most 1e-6, which is as much as float32 resolves.
  double tolerance = 0.05;
  int max_iterations = 100;
  std::uint64_t seed = 0;
};

struct [[nodiscard]] EigenResult {
  std::vector<double> eigenvalues;  ///< Ascending.
  /// The norm of (I - D^-1/2 W D^-1/2) z - eigenvalue z for each unit vector z = D^1/2 v.
  std::vector<double> residuals;
  int iterations = 0;
  /// If not, the pairs are the best that `max_iterations` gave.
  bool converged = false;
};

/// Solves (D - W) v = eigenvalue D v, where D holds W's row sums, for as many of the smallest
/// eigenvalues as `vectors` [pair][y][x] has planes: 1 to 256, and no more than there are pixels.
///
/// The vectors are D-orthonormal, and each one's largest entry in size is positive. A pixel without
/// any weight counts as linked to itself. Waits for the device.
EigenResult smallest_eigenpairs(Context& context, const StencilGraph& graph, View<float, 3> vectors,
                                const EigenOptions& options = {});

/// The same for any graph, with `vectors` [pair][node].
EigenResult smallest_eigenpairs(Context& context, const CsrGraph& graph, View<float, 2> vectors,
                                const EigenOptions& options = {});

}  // namespace damascene
