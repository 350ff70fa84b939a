#include "input/provenance.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/checks.hpp"
#include "input/plausibility.hpp"
#include "input/transfer_curve.hpp"

namespace damascene::detail {
namespace {

constexpr const char* input_stage = "detector";

/// Says whether the samples are the very pixels that were read, and no other view or part of them.
bool has_provenance(const Image& image) {
  if (!image.provenance) return false;
  const auto place_of = [](const auto& view) {
    return std::tuple(static_cast<const void*>(view.data()), view.shape(), view.is_contiguous());
  };
  return std::visit(place_of, image.samples) ==
         std::visit(place_of, image.provenance->prepared.pixels);
}

/// Says whether the caller has left the pixels as they were read.
bool is_unchanged(const Workplace& where, const Provenance& origin, View<const float, 3> pixels) {
  Prepared again = origin.prepared;
  const Array<float, 3> as_read = render(where, origin.stored, origin.levels, again);
  return std::equal(as_read.data(), as_read.data() + as_read.size(), pixels.data());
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
  const auto* pixels = std::get_if<View<const float, 3>>(&image.samples);
  const RangeRule rule{model.rules, image.range ? image.range : origin.rule.given};
  StoredImage stored = origin.stored;
  stored.mask = kept_by_both(stored.mask, mask, stored.owners);
  // What the caller's mask leaves out must not count in the range either.
  if (rule != origin.rule || (!mask.empty() && !origin.is_page_of_stack)) {
    const Levels levels = choose_levels(nullptr, stored, rule);
    if (levels != origin.levels && (pixels == nullptr || is_unchanged(where, origin, *pixels)))
      return prepare(where, stored, levels);
  }
  Prepared prepared = origin.prepared;
  prepared.mask = kept_by_both(prepared.mask, mask, prepared.owners);
  return prepared;
}

}  // namespace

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
