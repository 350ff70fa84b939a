#include <damascene/detector.hpp>

#include "core/checks.hpp"
#include "detector/driver.hpp"
#include "lanes.hpp"

namespace damascene {

using detail::Input;
using Mask = View<const std::uint8_t, 2>;

struct Detector::State {
  State(const DetectorOptions& options, Context given)
      : context(std::move(given)), driver(context, options) {}

  template <class Sample>
  std::vector<Report> detect_batch(Detector& own, View<const Sample, 4> images,
                                   const std::vector<Maps>& maps,
                                   View<const std::uint8_t, 3> masks) {
    const Index count = images.shape(0);
    detail::require(std::ssize(maps) == count, "detector", "a batch needs maps for each image");
    if (masks.data() != nullptr)
      detail::require_shape("detector", "masks", masks.shape(),
                            Shape<3>{count, images.shape(1), images.shape(2)});
    return lanes.run(own, count, images.shape(1) * images.shape(2),
                     [&](Detector& detector, Index image) {
                       return detector.detect(images[image], maps[image], masks[image]);
                     });
  }

  Context context;
  detail::Driver driver;
  detail::Lanes lanes;
};

Detector::Detector(const DetectorOptions& options, Context context)
    : state_(std::make_unique<State>(options, std::move(context))) {}

Detector::Detector(Detector&&) noexcept = default;
Detector& Detector::operator=(Detector&&) noexcept = default;
Detector::~Detector() = default;

Report Detector::detect(View<const std::uint8_t, 3> image, const Maps& maps, Mask mask) {
  return state_->driver.detect(Input::image, image, {maps}, mask);
}

Report Detector::detect(View<const float, 3> image, const Maps& maps, Mask mask) {
  return state_->driver.detect(Input::image, image, {maps}, mask);
}

std::vector<Report> Detector::detect_batch(View<const std::uint8_t, 4> images,
                                           const std::vector<Maps>& maps,
                                           View<const std::uint8_t, 3> masks) {
  return state_->detect_batch(*this, images, maps, masks);
}

std::vector<Report> Detector::detect_batch(View<const float, 4> images,
                                           const std::vector<Maps>& maps,
                                           View<const std::uint8_t, 3> masks) {
  return state_->detect_batch(*this, images, maps, masks);
}

Report Detector::detect_from_edges(View<const float, 2> edges, const Maps& maps, Mask mask) {
  const View<const float, 3> image(edges.data(), {edges.shape(0), edges.shape(1), 1},
                                   {edges.stride(0), edges.stride(1), 1}, edges.memory());
  return state_->driver.detect(Input::edges, image, {maps}, mask);
}

Context& Detector::context() {
  return state_->context;
}

const DetectorOptions& Detector::options() const {
  return state_->driver.options();
}

}  // namespace damascene
