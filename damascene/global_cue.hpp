// sPb for an image of any size: from one eigenproblem, from a reduced one, or from many windows.
#pragma once
#include <functional>

#include <damascene/detector.hpp>

#include "core/stage_timer.hpp"
#include "damascene/global_cue_ops.hpp"

namespace damascene::detail {

/// A window's place along one axis.
struct Span {
  Index first;
  Index length;
  Fade fade;  ///< Counted from `first`.
};

struct SpectralLayout {
  SpectralLayout(const Shape<2>& size, const DetectorOptions& options);

  bool has_windows() const { return rows.size() * columns.size() > 1; }
  /// The grid of each eigenproblem.
  Shape<2> problem_size() const {
    return {divide_up(rows[0].length, reduction), divide_up(columns[0].length, reduction)};
  }
  /// Reads that grid at a window's pixels.
  Sampling sampling() const;

  std::vector<Span> rows;
  std::vector<Span> columns;
  Index reduction = 1;
};

struct GlobalCue {
  Context& context;
  StageTimer& timer;
  const DetectorOptions& options;
  const SpectralLayout& layout;
  Report& report;  ///< Receives the eigenvalues, and whether they converged.
  /// Receives each problem's rescaled vectors after the constant one. Those that it lacks are 0.
  std::function<void(View<const float, 3>)> on_vectors;

  /// Adds `weight` times sPb to `sum` [8][y][x], unless that is empty.
  void add(View<const float, 2> thinned_mpb, float weight, View<float, 3> sum) const;
};

}  // namespace damascene::detail
