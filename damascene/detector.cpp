#include <damascene/detector.hpp>

#include "core/bands.hpp"
#include "core/checks.hpp"
#include "detector/driver.hpp"
#include "lanes.hpp"

namespace damascene {

using detail::Input;
using Mask = View<const std::uint8_t, 2>;

namespace {

template <class Sample>
std::vector<Image> each_image(View<const Sample, 4> batch) {
  std::vector<Image> images;
  images.reserve(batch.shape(0));
  for (Index image = 0; image < batch.shape(0); ++image) images.emplace_back(batch[image]);
  return images;
}

}  // namespace

struct Detector::State {
  State(const DetectorOptions& options, Context given)
      : context(std::move(given)), driver(context, options) {}

  Context context;
  detail::Driver driver;
  detail::Lanes lanes;
};

Detector::Detector(const DetectorOptions& options, Context context)
    : state_(std::make_unique<State>(options, std::move(context))) {}

Detector::Detector(Detector&&) noexcept = default;
Detector& Detector::operator=(Detector&&) noexcept = default;
Detector::~Detector() = default;

Report Detector::detect(const Image& image, const Maps& maps, Mask mask) {
  return state_->driver.detect(Input::image, image, {maps}, mask);
}

std::vector<Report> Detector::detect_batch(View<const std::uint8_t, 4> images,
                                           const std::vector<Maps>& maps,
                                           View<const std::uint8_t, 3> masks) {
  return detect_batch(each_image(images), maps, masks);
}

std::vector<Report> Detector::detect_batch(View<const float, 4> images,
                                           const std::vector<Maps>& maps,
                                           View<const std::uint8_t, 3> masks) {
  return detect_batch(each_image(images), maps, masks);
}

std::vector<Report> Detector::detect_batch(const std::vector<Image>& images,
                                           const std::vector<Maps>& maps,
                                           View<const std::uint8_t, 3> masks) {
  detail::require(maps.size() == images.size(), "detector", "a batch needs maps for each image");
  if (images.empty()) return {};
  const Shape<3> shape = detail::shape_of(images.front().samples);
  if (masks.data() != nullptr)
    detail::require_shape("detector", "masks", masks.shape(),
                          Shape<3>{std::ssize(images), shape[0], shape[1]});
  return state_->lanes.run(*this, std::ssize(images), shape[0] * shape[1],
                           [&](Detector& detector, Index image) {
                             return detector.detect(images[image], maps[image], masks[image]);
                           });
}

Report Detector::detect_from_edges(View<const float, 2> edges, const Maps& maps, Mask mask) {
  return state_->driver.detect(Input::edges, detail::as_image(edges), {maps}, mask);
}

Context& Detector::context() {
  return state_->context;
}

const DetectorOptions& Detector::options() const {
  return state_->driver.options();
}

}  // namespace damascene
