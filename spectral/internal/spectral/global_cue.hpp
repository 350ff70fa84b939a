// For an image of any size, sPb is made from one eigenproblem, a reduced one, or many windows.
#pragma once
#include <functional>
#include <vector>

#include <damascene/context.hpp>

#include "core/sampling.hpp"
#include "core/stage_timer.hpp"

namespace damascene::detail {

struct SpectralOptions {
  int eigenvectors = 0;  ///< The count includes the constant eigenvector.
  double tolerance = 0;
  Index max_pixels = 0;  ///< A larger eigenproblem is reduced by a whole factor.
  Index window = 0;      ///< If not 0, overlapping squares of this side are solved at full scale.
};

struct SpectralResult {
  std::vector<double> eigenvalues;  ///< With several windows, these are the first solved one's.
  bool converged = true;
  Index reduction = 1;  ///< The image's sides are this many times the eigenproblem's.
};

/// A `Fade` is a window's blending weight along one axis.
/// It rises where the previous window's falls, so the weights sum to 1.
struct Fade {
  float rises_from = -INFINITY;
  float falls_from = INFINITY;
  float length = 1;

  DAMASCENE_PORTABLE float at(Index pixel) const {
    const auto place = static_cast<float>(pixel) + 0.5F;
    return clamp_to_unit((place - rises_from) / length) -
           clamp_to_unit((place - falls_from) / length);
  }
};

/// A `Span` places a window along one axis.
struct Span {
  Index first;
  Index length;
  Fade fade;  ///< The fade's positions count from `first`.
};

/// A `SpectralLayout` says which eigenproblems an image is divided into or reduced to.
struct SpectralLayout {
  SpectralLayout(const Shape<2>& size, const SpectralOptions& options);

  bool has_windows() const { return rows.size() * columns.size() > 1; }
  /// Returns the size of each eigenproblem's grid.
  Shape<2> problem_size() const {
    return {divide_up(rows[0].length, reduction), divide_up(columns[0].length, reduction)};
  }
  /// Returns the sampling that reads an eigenproblem's grid at a window's pixels.
  Sampling sampling() const;

  std::vector<Span> rows;
  std::vector<Span> columns;
  Index reduction = 1;
};

/// `SpectralOutputs` says where the results of `add_spb_of_contours` go.
struct SpectralOutputs {
  View<float, 3> sum;  ///< sPb is added to this [8][y][x], unless it is empty.
  float weight = 1;    ///< sPb is multiplied by this weight before it is added.
  /// If set, this receives each problem's rescaled vectors after the constant one, and the sampling
  /// that reads them at the image's pixels. Vectors that a tiny problem lacks are 0.
  std::function<void(View<const float, 3>, const Sampling&)> on_vectors;
};

/// Solves for the eigenvectors of the graph that the thin `contours` cut, and makes sPb from them.
SpectralResult add_spb_of_contours(Context& context, StageTimer& timer,
                                   View<const float, 2> contours, const SpectralOptions& options,
                                   const SpectralOutputs& outputs);

/// The solver's memory grows with the number of contours, which nobody knows beforehand.
enum class ContourDensity {
  as_in_photographs,
  densest  ///< Memory for the densest contours is enough for any image.
};

/// Returns the workspace of `add_spb_of_contours`, given that `on_vectors` takes `callback_bytes`.
Index spb_of_contours_bytes(const Context& context, const Shape<2>& size,
                            const SpectralOptions& options, ContourDensity contours,
                            Index callback_bytes);

}  // namespace damascene::detail
