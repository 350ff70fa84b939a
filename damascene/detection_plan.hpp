#pragma once
#include "methods/method.hpp"
#include "spectral/global_cue.hpp"

namespace damascene::detail {

SpectralOptions spectral_options(const DetectorOptions& options);

/// A `DetectionPlan` chooses an image's tile size before any work, from each stage's stated memory.
class DetectionPlan {
 public:
  /// Plans for an image with these `channels`. A refusal gives the `hint`.
  DetectionPlan(Context& context, StageTimer& timer, const DetectorOptions& options,
                const Resampler& resampler, const Method& method, const Maps& maps, Index channels,
                std::string_view hint);

  /// Chooses the largest tiles that the context's memory allows.
  /// @throws OutOfMemory with the size needed, if no tiles fit.
  void choose_tiles();

  const Run& run() const { return run_; }
  /// Returns the least memory that the work takes on the CPU, with the tables of the regions,
  /// which lie outside the budget.
  std::size_t min_host_bytes(ContourDensity contours) const;

  /// Explains an allocation that failed during the run, if dense contours can be its cause.
  /// @throws OutOfMemory with a size that is enough for any contours.
  void throw_if_contours_too_dense() const;

 private:
  /// Returns the context's peak bytes with tiles of this side.
  std::size_t bytes(Index tile_side, ContourDensity contours) const;
  std::size_t min_bytes(ContourDensity contours) const;
  [[noreturn]] void refuse(ContourDensity contours, std::size_t available) const;

  const DetectorOptions& options_;
  const Resampler& resampler_;
  const Method& method_;
  const Maps& maps_;
  Index channels_;
  std::string_view hint_;
  Run run_;
  std::size_t held_before_ = 0;
};

}  // namespace damascene::detail
