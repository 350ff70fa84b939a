#include "detector/driver.hpp"

#include <chrono>

#include <fmt/format.h>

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
#include "learned/networks.hpp"
#include "postprocessing.hpp"
#include "text/hints.hpp"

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

Prepared prepared_input(Context& context, const Model& model, Input input, const Image& image,
                        Mask mask) {
  if (input == Input::image) {
    return prepare_for({model.input, input_bands(model), model.bands},
                       {&context, context.state().threads}, image, mask);
  }
  const auto edges = std::get<View<const float, 3>>(image.samples);
  if (mask.memory() == Memory::host) require_mask_leaves_out(mask);
  require_edge_map(&context, edges, mask);
  return {.pixels = edges, .mask = mask};
}

/// The stages find a bad value on the canvas. This names it as the caller sees it.
void explain_bad_value(Context& context, const Prepared& image) {
  const auto* floats = std::get_if<View<const float, 3>>(&image.pixels);
  if (floats == nullptr) return;
  const StoredImage on_host = sample_of(&context, {.samples = *floats, .mask = image.mask},
                                        {{0, 0, floats->shape(0), floats->shape(1)}});
  require_unit_range(std::get<View<const float, 3>>(on_host.samples), on_host.mask);
}

void add_warnings(const ImageCheck::Result& values, const Prepared& image, Report& report) {
  if (image.is_rescaled || values.low == values.high || values.high - values.low > 0.25F) return;
  report.warnings.push_back(fmt::format(
      "the image uses a narrow range, so contours will be faint; it spans {:.0f} % of the way from "
      "black to white: {}",
      100 * (values.high - values.low), text_of(Hint::give_a_range)));
}

template <class Sample>
FullImage full_image(View<const Sample, 3> image, Mask mask, const Rect& roi) {
  FullImage full{.size = {roi.height, roi.width}, .mask = wanted(mask) ? mask.crop(roi) : mask};
  std::get<View<const Sample, 3>&>(std::tie(full.floats, full.bytes)) = crop_image(image, roi);
  return full;
}

/// The CPU reads floats, of which Winograd's method makes 16 from 9.
std::size_t weight_bytes(const Model& model) {
  const auto network = networks_as<PixelNetwork>(model.networks);
  if (!network) return 0;
  std::size_t weights = 0;
  for (const GraphLayer& layer : network->graph->layers()) weights += layer.weights.size();
  return 2 * sizeof(float) * weights;
}

/// Takes an image that lies on the canvas through the stages that the run names.
void drive(const Run& run, const DetectorOptions& options, Method& method, Resampler& resampler,
           View<const float, 3> image, const Maps& maps, Report& report) {
  Postprocessor postprocessor(run.context, run.timer, resampler, maps, method.refines(run));
  std::optional<ImageCues> cues;
  if (run.stages.cues) {
    run.timer.begin("textons");
    const Rect first_tile =
        with_halo(tiles_of(run.size, run.tile_side).front(), method.cue_halo(), run.size);
    cues.emplace(run.context, colours_of(image), options.model.textons,
                 CueOptions{options.model.radii},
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
Report Driver::run(Input input, View<const Sample, 3> image, const Prepared& prepared, double scale,
                   const Outputs& outputs) {
  const Shape<2> size{image.shape(0), image.shape(1)};
  const std::unique_ptr<Method> method = choose_method(input, options_.model, outputs);
  Resampler resampler(context_, size, prepared.mask, scale);
  DetectionPlan plan(
      context_, timer_, options_, resampler, *method, outputs, image.shape(2),
      method->stages().spectral ? "lower the spectral pixels or the scale" : "lower the scale");
  plan.choose_tiles();
  Report report{.size = std::llround(scale * static_cast<double>(max(size[0], size[1])))};
  try {
    Run run = plan.run();
    run.full = full_image(image, prepared.mask, resampler.roi());
    std::optional<ImageCheck> check;
    if (input == Input::image && run.stages.local) check.emplace(context_);
    const auto checked = [&](View<const float, 3> loaded) {
      if (check) check->add(loaded);
      return loaded;
    };
    run.load_part = [&](const Rect& part) { return checked(resampler.load_part(image, part)); };
    drive(run, options_, *method, resampler,
          run.loads_parts ? View<const float, 3>() : checked(resampler.load_image(image, input)),
          outputs, report);
    if (check) {
      const ImageCheck::Result values = check->finish();
      report.gray = values.is_gray;
      add_warnings(values, prepared, report);
    }
  } catch (const OutOfMemory&) {
    plan.throw_if_contours_too_dense();
    throw;
  } catch (const InvalidArgument&) {
    explain_bad_value(context_, prepared);
    throw;
  }
  return report;
}

Report Driver::detect(Input input, const Image& image, const Outputs& outputs, Mask mask) {
  const auto start = std::chrono::steady_clock::now();
  const Shape<2> size{shape_of(image.samples)[0], shape_of(image.samples)[1]};
  check_image(context_, image.samples, mask);
  check_maps(size, outputs, options_);
  executor_of(context_).reset_peak();
  timer_.reset();
  timer_.begin("upload");
  const Prepared prepared = prepared_input(context_, options_.model, input, image, mask);
  const double scale = working_scale(size, options_, outputs, input, [&] {
    if (input == Input::edges) return true;
    if (prepared.is_georeferenced && outputs.size.value_or(options_.size) != auto_size)
      return false;
    timer_.begin("working_size");
    const bool gains = gains_from_reducing(context_, options_.model, prepared);
    timer_.begin("upload");
    return gains;
  });
  Report report =
      std::visit([&](const auto& pixels) { return run(input, pixels, prepared, scale, outputs); },
                 prepared.pixels);
  if (outputs.hierarchy != nullptr && !prepared.transparent.empty())
    *outputs.hierarchy =
        without_ground(*outputs.hierarchy, download(context_, prepared.transparent));
  report.stages_ms = timer_.finish();
  report.peak_bytes = executor_of(context_).peak_bytes();
  report.total_ms =
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  return report;
}

void Driver::require_memory(const Shape<2>& size, const Outputs& outputs, std::string_view hint) {
  const Index channels = input_bands(options_.model);
  const Resampler resampler(
      context_, size, {},
      working_scale(size, options_, outputs, Input::image, [] { return false; }));
  const std::unique_ptr<Method> method = choose_method(Input::image, options_.model, outputs);
  DetectionPlan(context_, timer_, options_, resampler, *method, outputs, channels, hint)
      .choose_tiles();
}

Driver::Need Driver::min_host_bytes(Input input, const Shape<3>& image, bool has_mask,
                                    const Outputs& outputs) {
  const Shape<2> size{image[0], image[1]};
  const std::unique_ptr<Method> method = choose_method(input, options_.model, outputs);
  Need need{.weights = weight_bytes(options_.model)};
  // The default model judges the working size for the others.
  if (sizes_by_pixels(options_, input) && may_be_reduced(size) && !options_.model.input.reduces)
    need.weights += 2 * weight_bytes(load_model(default_model));
  for (const bool is_reduced : {false, true}) {
    Resampler resampler(context_, size, {},
                        working_scale(size, options_, outputs, input, [&] { return is_reduced; }));
    if (has_mask) resampler.expect_mask();
    const DetectionPlan plan(context_, timer_, options_, resampler, *method, outputs, image[2], "");
    const std::size_t mask = has_mask ? size[0] * size[1] : 0;
    need.usual = max(need.usual, mask + plan.min_host_bytes(ContourDensity::as_in_photographs));
    need.at_most = max(need.at_most, mask + plan.min_host_bytes(ContourDensity::densest));
  }
  return need;
}

}  // namespace damascene::detail
