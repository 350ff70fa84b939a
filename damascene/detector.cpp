#include <damascene/detector.hpp>

#include <chrono>

#include "core/checks.hpp"
#include "core/context_state.hpp"
#include "damascene/model_checks.hpp"
#include "damascene/run.hpp"

namespace damascene {
namespace {

using namespace detail;
using Mask = View<const std::uint8_t, 2>;

constexpr const char* stage = "detector";

void check_maps(const Shape<2>& size, const Maps& maps, const DetectorOptions& options) {
  const auto check = [](const char* name, const auto& map, const auto& shape) {
    if (wanted(map)) require_shape(stage, name, map.shape(), shape);
  };
  check("thin", maps.thin, size);
  check("unthinned", maps.unthinned, size);
  check("soft", maps.soft, size);
  check("local", maps.local, size);
  check("textons", maps.textons, size);
  check("oriented", maps.oriented, Shape<3>{orientations, size[0], size[1]});
  check("eigenvectors", maps.eigenvectors,
        Shape<3>{options.model.eigenvectors - 1, size[0], size[1]});
  require(options.spectral_window == 0 || !wanted(maps.eigenvectors), stage,
          "with a spectral window the image has no eigenvectors of its own");
}

template <class Sample>
void check_image(const Context& context, View<const Sample, 3> image, Mask mask) {
  const auto [height, width, channels] = image.shape();
  require(height > 0 && width > 0 && wanted(image), stage, "the image has no pixels");
  if (channels != 1) require_shape(stage, "image", image.shape(), Shape<3>{height, width, 3});
  if (image.memory() == Memory::device) require_view(context, stage, "image", image);
  if (!wanted(mask)) return;
  require_shape(stage, "mask", mask.shape(), Shape<2>{height, width});
  require(mask.memory() == image.memory(), stage,
          "the mask must lie in the same memory as the image");
}

}  // namespace

void detail::check_options(const DetectorOptions& options) {
  check_model(options.model);
  require_range(stage, "tolerance", options.tolerance, 0, 1);
  require_range(stage, "scale", options.scale, 0.01, 1);
  require_range(stage, "spectral_pixels", static_cast<double>(options.spectral_pixels), 1024,
                INT32_MAX);
  if (options.spectral_window != 0)
    require_range(stage, "spectral_window", static_cast<double>(options.spectral_window), 32,
                  32768);
}

class Detector::Pipeline {
 public:
  Pipeline(const DetectorOptions& given_options, Context given_context)
      : options(given_options), context(std::move(given_context)), timer_(context) {}

  template <class Sample>
  Report detect(Input input, View<const Sample, 3> image, const Maps& maps, Mask mask) {
    const auto start = std::chrono::steady_clock::now();
    const Shape<2> size{image.shape(0), image.shape(1)};
    check_image(context, image, mask);
    check_maps(size, maps, options);
    executor_of(context).reset_peak();
    timer_.reset();
    timer_.begin("upload");

    Report report;
    Canvas canvas(context, size, mask, options.scale);
    const Plan plan(context, options, canvas, maps, input);
    Run run(context, timer_, options, canvas, plan, maps, report);
    try {
      const View<const float, 3> pixels = canvas.take(image, input);
      if (input == Input::image) {
        run.from_image(pixels);
      } else {
        run.from_edges(
            {pixels.data(), canvas.size(), {pixels.stride(0), pixels.stride(1)}, pixels.memory()});
      }
    } catch (const InvalidArgument& error) {
      if (canvas.size() == size) throw;
      throw InvalidArgument(error.what() +
                            std::string(" (after cropping to the mask and scaling)"));
    }
    report.stages_ms = timer_.finish();
    report.peak_bytes = executor_of(context).peak_bytes();
    report.total_ms =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return report;
  }

  DetectorOptions options;
  Context context;

 private:
  StageTimer timer_;
};

Detector::Detector(const DetectorOptions& options, Context context) {
  check_options(options);
  pipeline_ = std::make_unique<Pipeline>(options, std::move(context));
}

Detector::Detector(Detector&&) noexcept = default;
Detector& Detector::operator=(Detector&&) noexcept = default;
Detector::~Detector() = default;

Report Detector::detect(View<const std::uint8_t, 3> image, const Maps& maps, Mask mask) {
  return pipeline_->detect(Input::image, image, maps, mask);
}

Report Detector::detect(View<const float, 3> image, const Maps& maps, Mask mask) {
  return pipeline_->detect(Input::image, image, maps, mask);
}

Report Detector::detect_from_edges(View<const float, 2> edges, const Maps& maps, Mask mask) {
  require(!wanted(maps.textons), stage, "an edge map has no textons");
  const View<const float, 3> image(edges.data(), {edges.shape(0), edges.shape(1), 1},
                                   {edges.stride(0), edges.stride(1), 1}, edges.memory());
  return pipeline_->detect(Input::edges, image, maps, mask);
}

Context& Detector::context() {
  return pipeline_->context;
}

const DetectorOptions& Detector::options() const {
  return pipeline_->options;
}

}  // namespace damascene
