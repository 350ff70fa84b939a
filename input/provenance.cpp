#include "input/provenance.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/checks.hpp"
#include "input/plausibility.hpp"
#include "input/transfer_curve.hpp"

namespace damascene::detail {
namespace {

constexpr const char* input_stage = "detector";

/// Python puts NaN in place of the 0 of a pixel that is left out.
bool is_as_read(float as_read, float value) {
  return value == as_read || (as_read == 0 && std::isnan(value));
}

bool is_edited(const Workplace& where, const Provenance& origin) {
  if (!origin.may_be_edited) return false;
  Prepared again = origin.prepared;
  const Array<float, 3> as_read = render(where, origin.stored, origin.levels, again);
  return !std::equal(as_read.data(), as_read.data() + as_read.size(),
                     std::get<View<const float, 3>>(origin.prepared.pixels).data(), is_as_read);
}

/// Says whether the caller has painted over any of the pixels that have this flag.
bool is_filled(const Provenance& origin, MaskView flags, bool flag, float as_read) {
  if (!origin.may_be_edited || flags.empty()) return false;
  const auto pixels = std::get<View<const float, 3>>(origin.prepared.pixels);
  const auto [height, width, bands] = pixels.shape();
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      for (Index band = 0; band < bands && (flags(y, x) != 0) == flag; ++band) {
        if (pixels(y, x, band) != as_read && !is_as_read(0, pixels(y, x, band))) return true;
      }
    }
  }
  return false;
}

Prepared prepare_read_image(const ModelInput& model, const Workplace& where, const Image& image,
                            MaskView mask) {
  const Provenance& origin = *image.provenance;
  if (!origin.default_bands.empty() && !model.bands.empty() &&
      model.bands != origin.default_bands) {
    throw InvalidArgument(fmt::format(
        "{}: the model takes the bands {} of a file, but the image was read as the "
        "bands {}; read it with the model",
        input_stage, fmt::join(model.bands, ","), fmt::join(origin.default_bands, ",")));
  }
  const RangeRule rule{model.rules, image.range ? image.range : origin.rule.given};
  StoredImage stored = origin.stored;
  stored.mask = kept_by_both(stored.mask, mask, stored.owners);
  // What the caller's mask leaves out must not count in the range either.
  const Levels levels =
      rule != origin.rule || !mask.empty() ? choose_levels(nullptr, stored, rule) : origin.levels;
  const bool keeps_levels =
      levels == origin.levels || (origin.is_page_of_stack && rule == origin.rule &&
                                  2 * span_of(levels.ranges[0]) > span_of(origin.levels.ranges[0]));
  const bool has_edits = (!keeps_levels || image.range) && is_edited(where, origin);
  // A range within [0, 1] speaks of the floats that the caller holds.
  const bool is_of_floats = image.range && origin.may_be_edited && !image.range->in_percent &&
                            image.range->low < image.range->high && image.range->high <= 1 &&
                            (origin.levels.clamps || !holds_floats(stored.samples));
  if (!keeps_levels && !has_edits && !is_of_floats) return prepare(where, stored, levels);

  // Whoever has filled the pixels that the file hides wants them to be seen.
  Prepared prepared = origin.prepared;
  if (is_filled(origin, prepared.mask, false, 0)) prepared.mask = {};
  if (is_filled(origin, prepared.transparent, true, origin.levels.ground))
    prepared.transparent = {};
  prepared.mask = kept_by_both(prepared.mask, mask, prepared.owners);
  if (is_of_floats || (image.range && has_edits)) {
    const StoredImage floats{.samples = image.samples, .maximum = 1, .mask = prepared.mask};
    prepared.is_rescaled = true;
    keep(render(where, floats, choose_levels(nullptr, floats, rule), prepared), prepared.owners);
  }
  return prepared;
}

}  // namespace

bool has_provenance(const Image& image) {
  if (!image.provenance) return false;
  const auto place_of = [](const auto& view) {
    return std::tuple(static_cast<const void*>(view.data()), view.shape(), view.is_contiguous());
  };
  return std::visit(place_of, image.samples) ==
         std::visit(place_of, image.provenance->prepared.pixels);
}

MaskView kept_by_both(MaskView first, MaskView second,
                      std::vector<std::shared_ptr<const void>>& owners) {
  if (first.empty() || second.empty()) return first.empty() ? second : first;
  Array<std::uint8_t, 2> both(first.shape());
  for (Index y = 0; y < both.shape(0); ++y) {
    for (Index x = 0; x < both.shape(1); ++x)
      both(y, x) = first(y, x) != 0 && second(y, x) != 0 ? 1 : 0;
  }
  return keep(std::move(both), owners);
}

Prepared prepare_for(const ModelInput& model, const Workplace& where, const Image& image,
                     MaskView mask) {
  const Shape<3> shape = shape_of(image.samples);
  const bool has_alpha = model.channels == 3 && shape[2] == 4 && !has_provenance(image);
  if (!has_alpha && (shape[2] != 1 || model.channels != 3))
    require_shape(input_stage, "image", shape, Shape<3>{shape[0], shape[1], model.channels});
  if (mask.memory() == Memory::host) require_mask_leaves_out(mask);
  if (has_provenance(image)) return prepare_read_image(model, where, image, mask);
  const StoredImage stored{.samples = image.samples,
                           .maximum = type_maximum(image.samples),
                           .alpha = has_alpha ? Alpha::transparency : Alpha::none,
                           .mask = mask,
                           .transfer_curve = curve_if_it_matters(image.transfer_curve)};
  Prepared prepared =
      prepare(where, stored, choose_levels(where.context, stored, {model.rules, image.range}));
  require(!prepared.shows_nothing || !prepared.mask.empty(), input_stage, fourth_channel_hides_all);
  return prepared;
}

}  // namespace damascene::detail
