#pragma once
#include "methods/method.hpp"
#include "spectral/global_cue.hpp"

namespace damascene::detail {

SpectralOptions spectral_options(const DetectorOptions& options);

/// Settles an image's tiles before any work, from the memory that each stage says it needs.
class DetectionPlan {
 public:
  /// Takes the largest tiles that the context's memory allows. The image has so many `channels`.
  /// @throws OutOfMemory with the size needed and the `cure`, if no tiles fit.
  DetectionPlan(Context& context, StageTimer& timer, const DetectorOptions& options,
                const Canvas& canvas, const Method& method, const Maps& maps, Index channels,
                std::string_view cure);

  const Run& run() const { return run_; }

  /// Explains an allocation that failed during the run, if dense contours can be its cause.
  /// @throws OutOfMemory with a size that is enough for any contours.
  void blame_dense_contours() const;

 private:
  /// Returns the most that the context holds at once, with tiles of this side.
  std::size_t bytes(Index tile_side, Contours contours) const;
  std::size_t least_bytes(Contours contours) const;
  [[noreturn]] void refuse(Contours contours, std::size_t room) const;

  const DetectorOptions& options_;
  const Canvas& canvas_;
  const Method& method_;
  const Maps& maps_;
  Index channels_;
  std::string_view cure_;
  Run run_;
  std::size_t held_before_ = 0;
};

}  // namespace damascene::detail
