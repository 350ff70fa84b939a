#include "detector/driver.hpp"

#include <chrono>

#include "canvas/image_check.hpp"
#include "core/bands.hpp"
#include "core/checks.hpp"
#include "core/context_state.hpp"
#include "core/rect.hpp"
#include "core/tiles.hpp"
#include "delivery.hpp"
#include "detection_plan.hpp"
#include "detector/models.hpp"

namespace damascene::detail {
namespace {

using Mask = View<const std::uint8_t, 2>;

template <class Sample>
void check_image(const Context& context, View<const Sample, 3> image, Index bands, Mask mask) {
  const auto [height, width, channels] = image.shape();
  require(height > 0 && width > 0 && wanted(image), detector_stage, "the image has no pixels");
  if (channels != 1 || bands != 3)
    require_shape(detector_stage, "image", image.shape(), Shape<3>{height, width, bands});
  if (image.memory() == Memory::device) require_view(context, detector_stage, "image", image);
  if (!wanted(mask)) return;
  require_shape(detector_stage, "mask", mask.shape(), Shape<2>{height, width});
  require(mask.memory() == image.memory(), detector_stage,
          "the mask must lie in the same memory as the image");
}

void check_size(Index size, double scale) {
  if (size != 0 && size != auto_size)
    require_range(detector_stage, "size", static_cast<double>(size), 16, 65536);
  require(size == 0 || scale == 1, detector_stage, "size and scale exclude each other");
}

/// Returns the share of the image's sides at which it is looked at.
double scale_for(const Shape<2>& image, const DetectorOptions& options, const Maps& maps) {
  constexpr double most_unreduced_pixels = 2.1e6, auto_pixels = 640 * 427;
  const Index size = maps.size.value_or(options.size);
  check_size(size, options.scale);
  if (size == 0) return options.scale;
  const auto longer = static_cast<double>(larger(image[0], image[1]));
  if (size != auto_size) return static_cast<double>(size) / longer;
  // Counting pixels keeps a panorama from becoming a sliver.
  const auto pixels = static_cast<double>(image[0] * image[1]);
  return pixels <= most_unreduced_pixels
             ? 1
             : std::round(longer * std::sqrt(auto_pixels / pixels)) / longer;
}

template <class Sample>
FullImage full_image(View<const Sample, 3> image, Mask mask, const Rect& box) {
  FullImage full{.size = {box.height, box.width}, .mask = wanted(mask) ? mask.crop(box) : mask};
  std::get<View<const Sample, 3>&>(std::tie(full.floats, full.bytes)) = crop_image(image, box);
  return full;
}

/// Takes an image that lies on the canvas through the stages that the run names.
void drive(const Run& run, const DetectorOptions& options, Method& method, Canvas& canvas,
           View<const float, 3> image, const Maps& maps, Report& report) {
  Delivery delivery(run.context, run.timer, canvas, maps, method.refines(run));
  std::optional<ImageCues> cues;
  if (run.stages.cues) {
    run.timer.begin("textons");
    const Rect first_tile =
        with_halo(tiles_of(run.size, run.tile_side).front(), method.cue_halo(), run.size);
    cues.emplace(run.context, colours_of(image), options.model.textons,
                 CueOptions{options.model.radii},
                 run.stages.local ? std::optional(first_tile) : std::nullopt);
    canvas.fill_masked(cues->textons());
    report.gray = cues->labels().gray;
    report.texton_changes = cues->labels().textons.changes;
    delivery.write_textons(cues->textons());
  }
  if (!run.stages.local) return;

  const LocalResult local = method.local(run, image, cues ? &*cues : nullptr);
  cues.reset();
  canvas.drop_image();
  delivery.write_local(local);

  if (run.stages.spectral) {
    SpectralResult spectral = add_spb_of_contours(
        run.context, run.timer, local.affinity_contours, spectral_options(options),
        {local.spb_accumulator, local.spb_weight,
         std::bind_front(&Delivery::write_eigenvectors, &delivery)});
    report.eigenvalues = std::move(spectral.eigenvalues);
    report.converged = spectral.converged;
    report.spectral_scale = canvas.scale() / static_cast<double>(spectral.reduction);
  }
  if (run.stages.combine) delivery.write_combined(method.combine(run));
}

}  // namespace

void check_options(const DetectorOptions& options) {
  check_model(options.model);
  require_range(detector_stage, "tolerance", options.tolerance, 0, 1);
  require_range(detector_stage, "scale", options.scale, 0.01, 1);
  check_size(options.size, options.scale);
  require_range(detector_stage, "spectral_pixels", static_cast<double>(options.spectral_pixels),
                1024, INT32_MAX);
  if (options.spectral_window != 0)
    require_range(detector_stage, "spectral_window", static_cast<double>(options.spectral_window),
                  32, 32768);
}

Driver::Driver(Context& context, const DetectorOptions& options)
    : context_(context), options_(options), timer_(context) {
  check_options(options);
}

template <class Sample>
Report Driver::detect(Input input, View<const Sample, 3> image, const Outputs& outputs, Mask mask) {
  const auto start = std::chrono::steady_clock::now();
  const Shape<2> size{image.shape(0), image.shape(1)};
  const std::unique_ptr<Method> method = choose_method(input, options_.model, outputs);
  check_image(context_, image, input == Input::image ? input_bands(options_.model) : 1, mask);
  check_maps(size, outputs, options_);
  executor_of(context_).reset_peak();
  timer_.reset();
  timer_.begin("upload");

  Canvas canvas(context_, size, mask, scale_for(size, options_, outputs));
  const DetectionPlan plan(
      context_, timer_, options_, canvas, *method, outputs, image.shape(2),
      method->stages().spectral ? "lower the spectral pixels or the scale" : "lower the scale");
  Report report{.size =
                    std::llround(canvas.scale() * static_cast<double>(larger(size[0], size[1])))};
  try {
    Run run = plan.run();
    run.full = full_image(image, mask, canvas.box());
    const View<const float, 3> loaded = canvas.load_image(image, input);
    std::optional<ImageCheck> check;
    if (input == Input::image && run.stages.local &&
        (!run.stages.cues || input_bands(options_.model) != 3))
      check.emplace(context_, loaded);
    drive(run, options_, *method, canvas, loaded, outputs, report);
    if (check) report.gray = check->finish();
  } catch (const OutOfMemory&) {
    plan.throw_if_contours_too_dense();
    throw;
  } catch (const InvalidArgument& error) {
    if (canvas.size() == size) throw;
    throw InvalidArgument(error.what() + std::string(" (after cropping to the mask and scaling)"));
  }
  report.stages_ms = timer_.finish();
  report.peak_bytes = executor_of(context_).peak_bytes();
  report.total_ms =
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  return report;
}

template Report Driver::detect(Input, View<const float, 3>, const Outputs&, Mask);
template Report Driver::detect(Input, View<const std::uint8_t, 3>, const Outputs&, Mask);

void Driver::require_memory(const Shape<2>& size, const Outputs& outputs, std::string_view advice) {
  const Index channels = input_bands(options_.model);
  const Canvas canvas(context_, size, {}, scale_for(size, options_, outputs));
  const std::unique_ptr<Method> method = choose_method(Input::image, options_.model, outputs);
  // The plan is only made for the refusal that it may throw.
  const DetectionPlan plan(context_, timer_, options_, canvas, *method, outputs, channels, advice);
}

}  // namespace damascene::detail
