#include "detection_plan.hpp"

#include <fmt/format.h>

#include "core/context_state.hpp"
#include "core/tiles.hpp"
#include "detector/models.hpp"
#include "postprocessing.hpp"

namespace damascene::detail {
namespace {

/// Returns the bytes available. A query of the GPU is slow,
/// so it is skipped if the memory pool already holds `bytes`.
std::size_t available_bytes(Executor& executor, std::size_t bytes) {
  const std::size_t held = executor.held_bytes();
  return min(executor.budget(), bytes <= held ? held : executor.capacity());
}

}  // namespace

SpectralOptions spectral_options(const DetectorOptions& options) {
  return {settings_of(options).eigenvectors, options.tolerance, options.spectral_pixels,
          options.spectral_window};
}

DetectionPlan::DetectionPlan(Context& context, StageTimer& timer, const DetectorOptions& options,
                             const Resampler& resampler, const Method& method, const Maps& maps,
                             Index channels, std::string_view hint)
    : options_(options),
      resampler_(resampler),
      method_(method),
      maps_(maps),
      channels_(channels),
      hint_(hint),
      run_{context,         timer, resampler.size(),
           method.stages(), 0,     {{resampler.roi().height, resampler.roi().width}}} {
  run_.loads_parts = resampler.can_load_parts() && method.takes_parts();
  run_.precision = options.precision;
  run_.oriented_size = resampler.size();
  if (resampler.is_enlarged() && !wanted(maps.oriented))
    run_.oriented_size[0] =
        min(resampler.band_size()[0] + 2 * Field::band_halo, resampler.size()[0]);
  held_before_ = executor_of(context).overhead_bytes();
}

void DetectionPlan::choose_tiles() {
  Context& context = run_.context;
  Executor& executor = executor_of(context);
  std::size_t available = 0;
  for (const bool drops_tables : {false, true}) {
    // Earlier images' tables can be rebuilt, so they are dropped if need be.
    // A budget that serves one image then serves a batch.
    if (drops_tables) {
      executor.require_no_capture("it must first make room for itself. Allow more memory");
      context.state().resources.clear();
    }
    held_before_ = executor.used_bytes() + executor.overhead_bytes();
    for (const Index side : tile_sides) {
      const std::size_t needed = bytes(side, ContourDensity::as_in_photographs);
      if (side == tile_sides.front()) available = available_bytes(executor, needed);
      run_.tile_side = side;
      if (needed <= available) return;
    }
  }
  refuse(ContourDensity::as_in_photographs, available);
}

void DetectionPlan::throw_if_contours_too_dense() const {
  const std::size_t budget = executor_of(run_.context).budget();
  if (min_bytes(ContourDensity::densest) > budget) refuse(ContourDensity::densest, budget);
}

std::size_t DetectionPlan::bytes(Index tile_side, ContourDensity contours) const {
  Run run = run_;
  run.tile_side = tile_side;
  const Stages& stages = run.stages;
  const MethodBytes own = stages.local ? method_.bytes(run) : MethodBytes{};
  Index tables = own.cached;
  Index most = 0;
  // The calls below follow the driver's steps, with all that is held during each.
  const auto step = [&](Index held) { most = max(most, held); };

  Index image = run.loads_parts ? 0 : resampler_.image_bytes(channels_);
  if (!run.loads_parts) step(image + resampler_.load_image_bytes(channels_));
  if (stages.cues) {
    const Shape<2> first_tile =
        stages.local ? tile_size_with_halo(run.size, run.tile_side, method_.cue_halo())
                     : Shape<2>{};
    const GpbSettings settings = settings_of(options_);
    tables += ImageCues::table_bytes(run.size, {settings.radii});
    image += ImageCues::label_bytes(run.size);
    step(image + ImageCues::constructor_bytes(run.context, run.size, settings.textons, first_tile) +
         (wanted(maps_.textons) ? resampler_.write_bytes(run.size) : 0));
  }
  step(image + own.peak_in_local);
  const Shape<2> field = method_.refines(run) ? run.full.size : run.size;
  const Index postprocessor = Postprocessor::bytes(resampler_, field);
  if (wanted(maps_.local)) step(own.between_steps + postprocessor);
  if (stages.spectral) {
    const SpectralOptions spectral = spectral_options(options_);
    const Shape<2> grid = SpectralLayout(run.size, spectral).problem_size();
    step(own.between_steps +
         spb_of_contours_bytes(run.context, run.size, spectral, contours,
                               wanted(maps_.eigenvectors) ? resampler_.write_bytes(grid) : 0));
  }
  if (stages.combine) step(own.peak_from_combine + postprocessor);
  if (wants_regions(maps_))
    step(own.peak_from_combine + resampler_.hierarchy_bytes(field, wanted(maps_.ucm)));
  return held_before_ + tables + most;
}

std::size_t DetectionPlan::min_bytes(ContourDensity contours) const {
  std::size_t least = SIZE_MAX;
  for (const Index side : tile_sides) least = min(least, bytes(side, contours));
  return least;
}

std::size_t DetectionPlan::min_host_bytes(ContourDensity contours) const {
  if (!wants_regions(maps_)) return min_bytes(contours);
  Run run = run_;
  run.tile_side = tile_sides.back();
  const MethodBytes own = method_.bytes(run);
  return max<std::size_t>(min_bytes(contours), held_before_ + own.cached + own.between_steps +
                                                   merging_bytes(run.full.size));
}

void DetectionPlan::refuse(ContourDensity contours, std::size_t available) const {
  const Executor& executor = executor_of(run_.context);
  const std::string needed = megabytes_text(min_bytes(contours));
  const std::string at_most = megabytes_text(min_bytes(ContourDensity::densest));
  throw OutOfMemory(fmt::format(
      "detector: the {}x{} image {}needs {}, and {} {} MB. Allow more memory{}, or {}.",
      resampler_.image_size()[1], resampler_.image_size()[0],
      contours == ContourDensity::densest ? "has very dense contours, so it " : "", needed,
      available == executor.budget() ? "the memory budget is" : executor.name() + " has only",
      available / 1000000,
      at_most == needed ? "" : fmt::format(" (up to {} for very dense contours)", at_most), hint_));
}

}  // namespace damascene::detail
