#include <damascene/detector.hpp>

#include "detector/driver.hpp"

namespace damascene {

using detail::Input;
using Mask = View<const std::uint8_t, 2>;

struct Detector::State {
  State(const DetectorOptions& options, Context given)
      : context(std::move(given)), driver(context, options) {}

  Context context;
  detail::Driver driver;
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
