#pragma once
#include "methods/method.hpp"
#include "spectral/global_cue.hpp"

namespace damascene::detail {

SpectralOptions spectral_options(const DetectorOptions& options);

/// A `DetectionPlan` chooses an image's tile size before any work, from each stage's stated memory.
class DetectionPlan {
 public:
  /// Chooses the largest tiles that the context's memory allows for an image with these `channels`.
  /// @throws OutOfMemory with the size needed and the `advice`, if no tiles fit.
  DetectionPlan(Context& context, StageTimer& timer, const DetectorOptions& options,
                const Canvas& canvas, const Method& method, const Maps& maps, Index channels,
                std::string_view advice);

  const Run& run() const { return run_; }

  /// Explains an allocation that failed during the run, if dense contours can be its cause.
  /// @throws OutOfMemory with a size that is enough for any contours.
  void throw_if_contours_too_dense() const;

 private:
  /// Returns the context's peak bytes with tiles of this side.
  std::size_t bytes(Index tile_side, ContourDensity contours) const;
  std::size_t least_bytes(ContourDensity contours) const;
  [[noreturn]] void refuse(ContourDensity contours, std::size_t available) const;

  const DetectorOptions& options_;
  const Canvas& canvas_;
  const Method& method_;
  const Maps& maps_;
  Index channels_;
  std::string_view advice_;
  Run run_;
  std::size_t held_before_ = 0;
};

}  // namespace damascene::detail
