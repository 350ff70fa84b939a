// gPb's steps are not replayed as a CUDA graph. The bin counts, the coarse graph's size and the
// solver's steps depend on the image, and the loops with many short steps are single launches.
#include "detector/driver.hpp"

#include "core/bands.hpp"
#include "core/checks.hpp"
#include "core/context_state.hpp"
#include "core/rect.hpp"
#include "core/tiles.hpp"
#include "detection_plan.hpp"
#include "detector/image_check.hpp"
#include "detector/models.hpp"
#include "detector/size_choice.hpp"
#include "input/plausibility.hpp"
#include "input/provenance.hpp"
#include "network_batch.hpp"
#include "postprocessing.hpp"

namespace damascene::detail {
namespace {

using Mask = MaskView;

void check_image(const Context& context, const Samples& samples, Mask mask) {
  const auto check = [&](const auto& image) {
    require(std::ranges::min(image.shape()) > 0 && wanted(image), detector_stage,
            "the image has no pixels");
    if (image.memory() == Memory::device) require_view(context, detector_stage, "image", image);
    if (!wanted(mask)) return;
    require_shape(detector_stage, "mask", mask.shape(), Shape<2>{image.shape(0), image.shape(1)});
    require(mask.memory() == image.memory(), detector_stage,
            "the mask must lie in the same memory as the image");
  };
  std::visit(check, samples);
}

Prepared prepared_input(Context& context, const Model& model, const DriverJob& job) {
  const auto& [image, outputs, mask, input] = job;
  if (input == Input::image) {
    return prepare_for({model.input, input_bands(model), model.bands},
                       {&context, context.state().threads}, image, mask);
  }
  const auto edges = std::get<View<const float, 3>>(image.samples);
  if (mask.memory() == Memory::host) require_mask_leaves_out(mask);
  require_edge_map(&context, edges, mask);
  return {.pixels = edges, .mask = mask};
}

template <class Sample>
FullImage full_image(View<const Sample, 3> image, Mask mask, const Rect& roi) {
  FullImage full{.size = {roi.height, roi.width}, .mask = wanted(mask) ? mask.crop(roi) : mask};
  std::get<View<const Sample, 3>&>(std::tie(full.floats, full.bytes)) = crop_image(image, roi);
  return full;
}

/// Takes an image at the working size through the stages that the run names.
void drive(const Run& run, const DetectorOptions& options, Method& method, Resampler& resampler,
           View<const float, 3> image, const Maps& maps, Report& report) {
  Postprocessor postprocessor(run.context, run.timer, resampler, maps, method.refines(run));
  std::optional<ImageCues> cues;
  if (run.stages.cues) {
    run.timer.begin("textons");
    const GpbSettings settings = settings_of(options);
    const Rect first_tile =
        with_halo(tiles_of(run.size, run.tile_side).front(), method.cue_halo(), run.size);
    cues.emplace(run.context, colours_of(image), settings.textons, CueOptions{settings.radii},
                 run.stages.local ? std::optional(first_tile) : std::nullopt);
    resampler.fill_masked(cues->textons());
    report.gray = cues->labels().gray;
    report.texton_changes = cues->labels().textons.changes;
    postprocessor.write_textons(cues->textons());
  }
  if (!run.stages.local) return;

  const LocalResult local = method.local(run, image, cues ? &*cues : nullptr);
  cues.reset();
  resampler.drop_image();
  postprocessor.write_local(local);

  if (run.stages.spectral) {
    SpectralResult spectral = add_spb_of_contours(
        run.context, run.timer, local.affinity_contours, spectral_options(options),
        {local.spb_accumulator, local.spb_weight,
         std::bind_front(&Postprocessor::write_eigenvectors, &postprocessor)});
    report.eigenvalues = std::move(spectral.eigenvalues);
    report.converged = spectral.converged;
    if (!report.converged)
      report.warnings.emplace_back(
          "the eigensolver did not reach the tolerance; the maps come from its best vectors");
    report.spectral_scale = resampler.scale() / static_cast<double>(spectral.reduction);
  }
  if (run.stages.combine) postprocessor.write_combined(method.combine(run));
}

}  // namespace

void check_options(const DetectorOptions& options) {
  check_model(options.model);
  check_settings(settings_of(options));
  require_range(detector_stage, "tolerance", options.tolerance, 0, 1);
  require_range(detector_stage, "scale", options.scale, 0.01, 1);
  check_size(options.size, options.scale);
  require_range(detector_stage, "spectral_pixels", static_cast<double>(options.spectral_pixels),
                1024, INT32_MAX);
  if (options.spectral_window != 0)
    require_range(detector_stage, "spectral_window", static_cast<double>(options.spectral_window),
                  32, 32768);
}

bool is_network_only(const Model& model, const DriverJob& job) {
  Maps others = job.outputs;
  others.thin = others.unthinned = others.soft = {};
  return job.input == Input::image && model.as<PixelNetwork>() != nullptr &&
         needs_field(job.outputs) && !wants_any(others);
}

Driver::Driver(Context& context, const DetectorOptions& options)
    : context_(context),
      options_(options),
      batch_(std::make_unique<NetworkBatch>(context, options_)) {
  check_options(options);
}

Driver::~Driver() = default;

template <class Sample>
void Driver::run(const DriverJob& job, View<const Sample, 3> image, const Prepared& prepared,
                 double scale, QueuedImages& queued) {
  const Shape<2> size{image.shape(0), image.shape(1)};
  const Mask mask = prepared.mask;
  const std::unique_ptr<Method> method = choose_method(job.input, options_.model, job.outputs);
  Resampler resampler(context_, size, mask, scale);
  DetectionPlan plan(
      context_, *queued.timer, options_, resampler, *method, job.outputs, image.shape(2),
      method->stages().spectral ? "lower the spectral pixels or the scale" : "lower the scale");
  plan.choose_tiles();
  try {
    Run run = plan.run();
    run.full = full_image(image, mask, resampler.roi());
    if (job.input == Input::image && run.stages.local)
      queued.check = std::make_shared<ImageCheck>(context_, 1, prepared.is_rescaled);
    const auto checked = [&](View<const float, 3> loaded) {
      if (queued.check) queued.check->add(as_stack(loaded));
      return loaded;
    };
    run.load_part = [&](const Rect& part) { return checked(resampler.load_part(image, part)); };
    drive(
        run, options_, *method, resampler,
        run.loads_parts ? View<const float, 3>() : checked(resampler.load_image(image, job.input)),
        job.outputs, queued.report);
  } catch (const OutOfMemory&) {
    plan.throw_if_contours_too_dense();
    throw;
  } catch (const InvalidArgument&) {
    explain_bad_value(job);
    throw;
  }
}

void Driver::queue_steps(const DriverJob& job, const Prepared& prepared, double scale,
                         Findings* findings, QueuedImages& queued) {
  std::visit([&](const auto& pixels) { run(job, pixels, prepared, scale, queued); },
             prepared.pixels);
  const Maps& maps = job.outputs;
  if (maps.hierarchy != nullptr && !prepared.transparent.empty())
    *maps.hierarchy = without_ground(*maps.hierarchy, download(context_, prepared.transparent));
  if (findings != nullptr) {
    std::exchange(queued.check, nullptr)
        ->defer(*findings, {as_stack(maps.thin), as_stack(maps.unthinned), as_stack(maps.soft)});
  }
}

std::shared_ptr<StageTimer> Driver::start_timer(bool is_timed) {
  auto spare = std::ranges::find(timers_, 1, &std::shared_ptr<StageTimer>::use_count);
  if (is_timed && spare == timers_.end())
    spare = timers_.insert(spare, std::make_shared<StageTimer>(context_));
  std::shared_ptr<StageTimer> timer = is_timed ? *spare : std::make_shared<StageTimer>();
  executor_of(context_).reset_peak();
  timer->reset();
  timer->begin("upload");
  return timer;
}

double Driver::scale_of(const DriverJob& job, const Prepared& image, StageTimer& timer) {
  const Shape<3> shape = shape_of(job.image.samples);
  return working_scale({shape[0], shape[1]}, options_, job.outputs, job.input, [&] {
    if (job.input == Input::edges) return true;
    if (image.is_georeferenced && job.outputs.size.value_or(options_.size) != auto_size)
      return false;
    executor_of(context_).require_no_capture(needs_the_host);
    timer.begin("working_size");
    const bool gains = gains_from_reducing(context_, options_, image);
    timer.begin("upload");
    return gains;
  });
}

std::vector<QueuedImages> Driver::queue(std::span<const DriverJob> jobs, const Queueing& how) {
  std::vector<QueuedImages> queued;
  const auto begin = [&] { queued.push_back({.timer = start_timer(how.is_timed)}); };
  const auto end = [&] {
    if (!batch_->empty()) queued.back().check = batch_->queue(*queued.back().timer, how.findings);
    queued.back().timer->end();
    queued.back().report.peak_bytes = executor_of(context_).peak_bytes();
  };
  try {
    for (const DriverJob& job : jobs) {
      const Shape<2> size{shape_of(job.image.samples)[0], shape_of(job.image.samples)[1]};
      check_image(context_, job.image.samples, job.mask);
      check_maps(size, job.outputs, options_);
      const Index coming = std::ssize(jobs) - (&job - jobs.data());
      // Preparing an image may take memory, on which a full batch has counted.
      if (batch_->is_full()) end();
      if (batch_->empty()) begin();
      const Prepared prepared = prepared_input(context_, options_.model, job);
      const double scale = scale_of(job, prepared, *queued.back().timer);
      const bool is_plain =
          scale == 1 && prepared.mask.empty() && is_network_only(options_.model, job);
      if (!batch_->empty()) {
        if (is_plain && batch_->add(prepared, job.outputs, coming)) {
          ++queued.back().count;
          continue;
        }
        end();
        begin();
      }
      queued.back().report.size = std::llround(scale * static_cast<double>(max(size[0], size[1])));
      if (is_plain && batch_->add(prepared, job.outputs, coming)) continue;
      queue_steps(job, prepared, scale, how.findings, queued.back());
      end();
    }
    if (!batch_->empty()) end();
  } catch (...) {
    batch_->clear();
    throw;
  }
  return queued;
}

void Driver::explain_bad_value(const DriverJob& job) {
  const Prepared image = prepared_input(context_, options_.model, job);
  const auto* floats = std::get_if<View<const float, 3>>(&image.pixels);
  if (floats == nullptr) return;
  const StoredImage on_host = sample_of(&context_, {.samples = *floats, .mask = image.mask},
                                        {{0, 0, floats->shape(0), floats->shape(1)}});
  require_unit_range(std::get<View<const float, 3>>(on_host.samples), on_host.mask);
}

void Driver::require_memory(const Shape<2>& size, const Outputs& outputs, std::string_view hint) {
  const Index channels = input_bands(options_.model);
  const Resampler resampler(
      context_, size, {},
      working_scale(size, options_, outputs, Input::image, [] { return false; }));
  const std::unique_ptr<Method> method = choose_method(Input::image, options_.model, outputs);
  DetectionPlan(context_, no_timer_, options_, resampler, *method, outputs, channels, hint)
      .choose_tiles();
}

Driver::Need Driver::min_host_bytes(Input input, const Shape<3>& image, bool has_mask,
                                    const Outputs& outputs) {
  const Shape<2> size{image[0], image[1]};
  const std::unique_ptr<Method> method = choose_method(input, options_.model, outputs);
  Need need{.weights = host_weight_bytes(options_.model)};
  // The default model judges the working size for the others.
  if (sizes_by_pixels(options_, input) && may_be_reduced(size) && !judges_sizes(options_.model))
    need.weights += 2 * host_weight_bytes(load_model(default_model()));
  for (const bool is_reduced : {false, true}) {
    Resampler resampler(context_, size, {},
                        working_scale(size, options_, outputs, input, [&] { return is_reduced; }));
    if (has_mask) resampler.expect_mask();
    const DetectionPlan plan(context_, no_timer_, options_, resampler, *method, outputs, image[2],
                             "");
    const std::size_t mask = has_mask ? size[0] * size[1] : 0;
    need.usual = max(need.usual, mask + plan.min_host_bytes(ContourDensity::as_in_photographs));
    need.at_most = max(need.at_most, mask + plan.min_host_bytes(ContourDensity::densest));
  }
  return need;
}

}  // namespace damascene::detail
