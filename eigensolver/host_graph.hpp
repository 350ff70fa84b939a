#pragma once
#include <functional>

#include <damascene/eigensolver.hpp>

#include "small_dense.hpp"

namespace damascene::detail {

/// A `HostGraph` is a copy of a valid graph, on which the host computes in float64.
class HostGraph {
 public:
  using Visitor = std::function<void(Index, Index, double)>;

  HostGraph(Context& context, const StencilGraph& graph);
  HostGraph(Context& context, const CsrGraph& graph);

  Index nodes() const { return root_degrees_.size(); }
  const Vector& root_degrees() const { return root_degrees_; }
  /// Calls `visit(a, b, weight)` for each weight above 0, which W has both at (a, b) and at (b, a).
  /// The weights of the same two nodes add up.
  void for_each_link(const Visitor& visit) const { links_(visit); }

  /// Returns each node's connected component. They are numbered from 0.
  std::vector<std::int32_t> pieces() const;
  /// Returns the normalised Laplacian times `block`.
  Matrix apply(const Matrix& block) const;

 private:
  void sum_degrees(Index nodes, double self_weight);

  std::function<void(const Visitor&)> links_;
  Vector root_degrees_;
};

}  // namespace damascene::detail
