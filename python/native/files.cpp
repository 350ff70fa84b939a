// This module has the bindings that need OpenCV and matio.
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <damascene/geo.hpp>
#include <damascene/scribbles.hpp>

#include "io/map_files.hpp"
#include "scores.hpp"
#include "training/truth_names.hpp"

namespace damascene::python {
namespace {

namespace fs = std::filesystem;
using namespace nb::literals;
using Flags = View<const std::uint8_t, 2>;
using Labels = View<const std::int32_t, 2>;
using Annotations = std::map<std::string, std::vector<std::pair<Flags, Labels>>>;

bsds::AnnotationViews views_of(const Annotations& given) {
  bsds::AnnotationViews views;
  for (const auto& [name, annotations] : given) {
    std::vector<bsds::AnnotationView>& own = views[name];
    for (const auto& [boundaries, regions] : annotations) own.push_back({boundaries, regions});
  }
  return views;
}

const fs::path& views_of(const fs::path& folder) {
  return folder;
}

/// The caller keeps the arrays alive.
nb::dict score(const std::variant<bsds::PredictionViews, fs::path>& predictions,
               const std::variant<Annotations, fs::path>& ground_truth, int thresholds,
               double max_distance, bool in_pixels, int nms, bool thin, bool invert, int threads) {
  const bsds::ScoreOptions options{thresholds, max_distance, in_pixels, nms, thin, invert, threads};
  const auto run = [&]<class Predictions, class Truth>(const Predictions& maps,
                                                       const Truth& truth) {
    if constexpr (std::is_same_v<Predictions, Truth>) {
      return bsds::score(maps, truth, options);
    } else {
      return bsds::score_arrays(maps, views_of(truth), options);
    }
  };
  return dict_of(without_gil([&] { return std::visit(run, predictions, ground_truth); }));
}

std::vector<std::pair<Index, Index>> match(Flags detected, Flags truth, double max_pixels) {
  std::vector<std::pair<Index, Index>> pairs;
  for (const bsds::PixelPair& pair : bsds::match_boundaries(detected, truth, max_pixels))
    pairs.emplace_back(pair.detected, pair.truth);
  return pairs;
}

TrainingSet set_of_folders(const fs::path& images, const fs::path& ground_truth,
                           const fs::path& masks, const std::optional<std::array<double, 2>>& range,
                           Index max_pixels, const std::string& truth) {
  return TrainingSet::from_folders({images, ground_truth, masks, range, max_pixels},
                                   detail::truth_named(truth));
}

void bind_files(nb::module_& module) {
  module.def("read_image", [](const fs::path& path, Index max_pixels) {
    return to_numpy(without_gil([&] { return read_image(path, max_pixels); }));
  });
  module.def(
      "write_map",
      [](const fs::path& path, View<const float, 2> map, const std::string& format) {
        write_map(path, map, detail::format_named(format));
      },
      Unlocked());
  module.def(
      "read_scribbles",
      [](const fs::path& path, View<const float, 3> image, Flags mask) {
        Scribbles scribbles = without_gil([&] { return read_scribbles(path, image, mask); });
        return nb::make_tuple(to_numpy(std::move(scribbles.seeds)), scribbles.colours);
      },
      "path"_a, "image"_a, "mask"_a.none());
  module.def("read_georeference", [](const fs::path& path) -> nb::object {
    const auto found = without_gil([&] { return read_georeference(path); });
    if (!found) return nb::none();
    return nb::make_tuple(nb::tuple(nb::cast(found->transform)), text_of(found->wkt), found->urn);
  });
  module.def(
      "write_geojson",
      [](const fs::path& path, Labels labels, View<const float, 3> image,
         const std::array<double, 6>& transform, const nb::bytes& wkt, const std::string& urn) {
        const Georeference place{transform, {wkt.c_str(), wkt.size()}, urn};
        without_gil([&] { write_geojson(path, labels, image, place); });
      },
      "path"_a, "labels"_a, "image"_a.none(), "transform"_a, "wkt"_a, "urn"_a);
  module.def("score", score);
  module.def("match_boundaries", match, Unlocked());
  module.def("training_set", set_of_folders, "images"_a, "ground_truth"_a, "masks"_a,
             "range"_a.none(), "max_pixels"_a, "truth"_a, Unlocked());
}

}  // namespace
}  // namespace damascene::python

NB_MODULE(_native_files, module) {  // NOLINT(performance-unnecessary-value-param)
  damascene::python::translate_errors();
  damascene::python::bind_files(module);
}
