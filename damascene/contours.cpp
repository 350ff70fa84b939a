#include "detector/contours.hpp"

#include "core/context_state.hpp"
#include "detector/models.hpp"
#include "input/provenance.hpp"
#include "regions/strokes.hpp"

namespace damascene {

std::vector<Stroke> detail::contours_of(const Model& model, const Prepared& image,
                                        View<const float, 2> thin, const DrawingOptions& options) {
  // Networks learn from BSDS, whose boundaries lie at their pixels' bottom right corners. gPb's
  // half-discs put them towards the top left, and its cues draw `learned` a little that way.
  const float offset = model.as<GpbWeights>() ? -0.35F : model.as<CueNetworks>() ? 0.35F : 0.5F;
  return trace_contours(thin, {image.pixels, image.mask, offset}, options);
}

std::vector<Stroke> Detector::contours(const Image& image, const DrawingOptions& drawing,
                                       View<const std::uint8_t, 2> mask, Report* report) {
  using namespace detail;
  const Shape<3> shape = shape_of(image.samples);
  const Array<float, 2> thin({shape[0], shape[1]});
  Report found = detect(image, {.thin = thin}, mask);
  const Model& model = options().model;
  Prepared seen = prepare_for({model.input, input_bands(model), model.bands},
                              {&context(), context().state().threads}, image, mask);
  const auto fetch = [&](auto& view) {
    if (view.memory() != Memory::host) view = keep(download(context(), view), seen.owners);
  };
  std::visit(fetch, seen.pixels);
  if (!seen.mask.empty()) fetch(seen.mask);
  if (report != nullptr) *report = std::move(found);
  return contours_of(model, seen, thin, drawing);
}

}  // namespace damascene
