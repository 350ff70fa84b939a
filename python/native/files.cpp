// The bindings that need OpenCV and matio.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <nlohmann/json.hpp>

#include <damascene/bsds.hpp>
#include <damascene/io.hpp>

#include "bsds/result_files.hpp"
#include "io/text.hpp"
#include "python/native/conversions.hpp"

namespace damascene::python {
namespace {

namespace fs = std::filesystem;
using Boundaries = View<const std::uint8_t, 2>;

nb::ndarray<nb::numpy, float> read_array(const fs::path& path, Index max_pixels) {
  auto image = [&] {
    const nb::gil_scoped_release unlocked;
    return std::make_unique<Array<float, 3>>(read_image(path, max_pixels));
  }();
  const auto size = [&](int axis) { return static_cast<std::size_t>(image->shape(axis)); };
  const std::size_t shape[] = {size(0), size(1), size(2)};
  float* pixels = image->data();
  const nb::capsule owner(
      image.release(), [](void* array) noexcept { delete static_cast<Array<float, 3>*>(array); });
  return {pixels, shape[2] == 1 ? 2U : 3U, shape, owner};
}

/// As `result.json`, with the curve and each image's best point.
std::string score_to_json(const fs::path& predictions, const fs::path& ground_truth, int thresholds,
                          double max_distance, bool in_pixels, int nms, bool thin, bool invert,
                          int threads) {
  const bsds::Scores scores = bsds::score(
      predictions, ground_truth, {thresholds, max_distance, in_pixels, nms, thin, invert, threads});
  nlohmann::ordered_json json = bsds::to_json(scores, nlohmann::ordered_json::object());
  const auto row_of = [](const bsds::CurvePoint& point) {
    return std::array{point.threshold, point.recall, point.precision, point.f};
  };
  for (const bsds::CurvePoint& point : scores.curve) json["curve"].push_back(row_of(point));
  for (const bsds::ImageScores& image : scores.images)
    json["per_image"][image.name] = row_of(image.best);
  return detail::json_text(json);
}

std::vector<std::pair<Index, Index>> match(Boundaries detected, Boundaries truth,
                                           double max_pixels) {
  std::vector<std::pair<Index, Index>> pairs;
  for (const bsds::PixelPair& pair : bsds::match_boundaries(detected, truth, max_pixels))
    pairs.emplace_back(pair.detected, pair.truth);
  return pairs;
}

}  // namespace
}  // namespace damascene::python

NB_MODULE(_native_files, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace damascene;
  using namespace damascene::python;
  using Unlocked = nb::call_guard<nb::gil_scoped_release>;
  translate_errors();
  module.def("read_image", read_array);
  module.def(
      "write_map",
      [](const fs::path& path, View<const float, 2> map, int format) {
        write_map(path, map, static_cast<MapFormat>(format));
      },
      Unlocked());
  module.def("score", score_to_json, Unlocked());
  module.def("match_boundaries", match, Unlocked());
}
