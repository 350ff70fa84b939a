#include "detector/size_choice.hpp"

#include "core/checks.hpp"
#include "core/portable.hpp"
#include "detector/map_table.hpp"
#include "detector/models.hpp"
#include "detector/pixel_network.hpp"
#include "detector/waiting_driver.hpp"

namespace damascene::detail {

void check_size(Index size, double scale) {
  if (size != 0 && size != auto_size && size != full_size)
    require_range(detector_stage, "size", static_cast<double>(size), 16, 65536);
  require(size == 0 || size == full_size || scale == 1, detector_stage,
          "size and scale exclude each other");
}

bool judges_sizes(const Model& model) {
  const auto* network = model.as<PixelNetwork>();
  return model.input.reduces && network != nullptr && network->graph->is_local() &&
         input_bands(model) == 3;
}

bool sizes_by_pixels(const DetectorOptions& options, Input input) {
  // Windows are for mosaics, and another detector has chosen the size of its edges.
  return options.size == auto_size ||
         (options.size == 0 && options.model.input.reduces && options.scale == 1 &&
          options.spectral_window == 0 && input == Input::image);
}

double working_scale(const Shape<2>& image, const DetectorOptions& options, const Maps& maps,
                     Input input, const std::function<bool()>& gains) {
  Index size = maps.size.value_or(options.size);
  check_size(size, options.scale);
  const bool is_automatic = size == auto_size || (size == 0 && sizes_by_pixels(options, input));
  if (is_automatic && may_be_reduced(image) && gains()) size = reduced_side(image);
  return size > 0 ? static_cast<double>(size) / static_cast<double>(max(image[0], image[1]))
                  : options.scale;
}

bool gains_from_reducing(Context& context, const DetectorOptions& options, const Prepared& image) {
  const StoredImage pixels{.samples = image.samples(), .mask = image.mask};
  return gains_from_reducing(context, options, pixels.size(), [&](const Grid& grid) {
    return patch_of(context, sample_of(&context, pixels, grid));
  });
}

bool gains_from_reducing(Context& context, const DetectorOptions& options, const Shape<2>& size,
                         const ReadPatch& read) {
  const bool can_judge = judges_sizes(options.model);
  DetectorOptions judging{.model = can_judge ? options.model : load_model(default_model()),
                          .size = full_size,
                          .precision = can_judge ? options.precision : Precision::float32};
  judging.model.input = {};
  WaitingDriver judge(context, judging);
  return gains_from_reducing(context, size, read, [&](const Patch& patch) {
    Array<float, 2> thin({patch.colours.shape(0), patch.colours.shape(1)});
    judge.detect({patch.colours, {{.thin = thin}}, patch.mask});
    return thin;
  });
}

}  // namespace damascene::detail
