// These functions find the smallest eigenpairs of a graph's Laplacian, for spectral clustering.
//
// Views lie in host memory or on the context's GPU.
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

/// A `StencilGraph` is an undirected graph on a grid of pixels, with the weight matrix W.
struct StencilGraph {
  /// `offsets` lists one of each pair of opposite offsets. Each is at most 5 pixels long.
  std::vector<Offset> offsets;
  /// `weights` [offset][y][x] gives the weight, finite and not negative, between a pixel and the
  /// one at that offset from it. Entries that lead outside the grid are ignored.
  View<const float, 3> weights;
  /// Every entry on W's diagonal has this value.
  float self_weight = 0;
};

/// A `CsrGraph` gives any undirected graph as its weight matrix W in compressed sparse rows. W is
/// symmetric, to 1e-4 of each weight, and its weights are finite and not negative.
struct CsrGraph {
  /// `row_starts` says where each node's links begin. It starts with 0 and ends with their total.
  View<const std::int32_t, 1> row_starts;
  View<const std::int32_t, 1> columns;  ///< The columns strictly ascend within a row.
  View<const float, 1> weights;
};

struct EigenOptions {
  /// A pair has converged when its residual is at most this times the largest wanted eigenvalue,
  /// or at most 1e-6, which is as much as float32 resolves. Eigenvalues that are too small for that
  /// are checked on the host in float64, and found anew there if need be.
  double tolerance = 0.05;
  int max_iterations = 100;
  std::uint64_t seed = 0;
};

struct [[nodiscard]] EigenResult {
  std::vector<double> eigenvalues;  ///< The eigenvalues ascend.
  /// Each residual is the norm of (I - D^-1/2 W D^-1/2) z - eigenvalue z, where z = D^1/2 v
  /// is a unit vector.
  std::vector<double> residuals;
  int iterations = 0;
  /// If `converged` is false, the pairs are the best found within `max_iterations`, or their
  /// eigenvalues are too small for float32 in a graph that is too large for the host.
  bool converged = false;
};

/// Solves (D - W) v = eigenvalue D v, where D holds W's row sums, for as many of the smallest
/// eigenvalues as `vectors` [pair][y][x] has planes: 1 to 256, and no more than there are pixels.
///
/// The vectors are D-orthonormal, and each one's entry of largest magnitude is positive. A pixel
/// without any weight counts as linked to itself. Waits for the device.
EigenResult smallest_eigenpairs(Context& context, const StencilGraph& graph, View<float, 3> vectors,
                                const EigenOptions& options = {});

/// Solves the same problem for any graph, and writes `vectors` as [pair][node].
EigenResult smallest_eigenpairs(Context& context, const CsrGraph& graph, View<float, 2> vectors,
                                const EigenOptions& options = {});

}  // namespace damascene
