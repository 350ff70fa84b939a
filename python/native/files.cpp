// This module has the bindings that need the image libraries and matio.
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <damascene/geo.hpp>
#include <damascene/scribbles.hpp>
#include <damascene/training.hpp>

#include "bsds/names.hpp"
#include "images.hpp"
#include "io/map_files.hpp"
#include "io/photo.hpp"
#include "io/scored_files.hpp"
#include "scores.hpp"
#include "strokes.hpp"

namespace damascene::python {
namespace {

namespace fs = std::filesystem;
using namespace nb::literals;
using Flags = View<const std::uint8_t, 2>;
using Labels = View<const std::int32_t, 2>;

/// The caller keeps the arrays alive.
nb::dict score(const std::variant<bsds::PredictionViews, fs::path>& predictions,
               const std::variant<Annotations, fs::path>& ground_truth,
               const bsds::ScoreOptions& given, bool pictures) {
  return fields_of(given, pictures, [&](const bsds::ScoreOptions& options) {
    const auto run = [&]<class Predictions, class Truth>(const Predictions& maps,
                                                         const Truth& truth) {
      if constexpr (std::is_same_v<Predictions, Truth>) {
        return bsds::score(maps, truth, options);
      } else if constexpr (std::is_same_v<Truth, fs::path>) {
        return bsds::score_arrays(maps, truth, options);
      } else {
        return bsds::score_arrays(maps, views_of(truth), options);
      }
    };
    return std::visit(run, predictions, ground_truth);
  });
}

using Points = std::vector<std::array<double, 5>>;
using Place = std::tuple<std::array<double, 6>, nb::bytes, std::string, Points>;

TrainingSet set_of_folders(const fs::path& images, const fs::path& ground_truth,
                           const fs::path& masks, const Range& range, const std::vector<int>& bands,
                           bool all_bands, std::optional<Index> page, Index max_pixels,
                           const std::string& truth, const Ignored& ignore) {
  TrainingFolders folders{images, ground_truth, masks,     {},  max_pixels,
                          false,  bands,        all_bands, page};
  if (range) {
    const auto [low, high, in_percent] = *range;
    folders.range = {low, high};
    folders.range_in_percent = in_percent;
  }
  return TrainingSet::from_folders(folders, detail::truth_named(truth),
                                   {ignore.first, ignore.second});
}

nb::tuple read_photo(const fs::path& path, const std::optional<Model>& model, const fs::path& mask,
                     const Range& range, const std::vector<int>& bands, bool all_bands,
                     std::optional<Index> page, Index max_pixels, bool as_floats) {
  const RasterOptions options{range_of(range), bands, all_bands, page, mask, max_pixels, model};
  detail::Photo photo = without_gil([&] {
    return detail::read_photo(detail::FileSource(path), options, 1,
                              as_floats ? detail::Form::floats : detail::Form::bytes_if_plain);
  });
  if (!photo.note.empty()) photo.warnings.push_back(photo.note);
  return nb::make_tuple(pixels_with(photo.provenance, std::move(photo.pixels)),
                        photo.mask.empty() ? nb::none() : nb::cast(to_numpy(std::move(photo.mask))),
                        texts_of(photo.warnings));
}

Georeference georeference_of(const Place& place) {
  const auto& [transform, wkt, urn, points] = place;
  Georeference georeference{transform, {wkt.c_str(), wkt.size()}, urn};
  for (const auto& [y, x, east, north, height] : points)
    georeference.control_points.push_back({y, x, east, north, height});
  return georeference;
}

void write_placed_map(const fs::path& path, View<const float, 2> map, const std::string& format,
                      const std::optional<Place>& place, Flags mask) {
  const std::optional georeference = place ? std::optional(georeference_of(*place)) : std::nullopt;
  const LongWork unlocked;
  if (!place && mask.empty()) return write_map(path, map, detail::format_named(format));
  write_raster(path, map, detail::format_named(format), georeference, mask);
}

void bind_vectors(nb::module_& module) {
  const auto options_of = [](const std::string& format, double simplify, const Place& place) {
    return VectorOptions{detail::vector_format_named(format), simplify, georeference_of(place)};
  };
  module.def(
      "write_polygons",
      [=](const fs::path& path, Labels labels, View<const float, 3> image,
          const std::string& format, double simplify, const Place& place) {
        const VectorOptions options = options_of(format, simplify, place);
        without_gil([&] { write_polygons(path, labels, image, options); });
      },
      "path"_a, "labels"_a, "image"_a.none(), "format"_a, "simplify"_a, "place"_a);
  module.def("write_borders", [=](const fs::path& path, Labels labels, const Hierarchy& hierarchy,
                                  const std::string& format, double simplify, const Place& place) {
    const VectorOptions options = options_of(format, simplify, place);
    without_gil([&] { write_borders(path, labels, hierarchy, options); });
  });
  module.def(
      "write_strokes",
      [](const fs::path& path, const GivenStrokes& strokes, Index height, Index width,
         float line_width, bool invert) {
        write_strokes(path, strokes_of(strokes), {height, width}, {line_width, invert});
      },
      Unlocked());
  module.def(
      "write_region_table",
      [](const fs::path& path, Labels labels, const Hierarchy& hierarchy,
         View<const float, 3> bands, const std::optional<Place>& place) {
        const std::optional georeference =
            place ? std::optional(georeference_of(*place)) : std::nullopt;
        without_gil([&] { write_region_table(path, labels, hierarchy, bands, georeference); });
      },
      "path"_a, "labels"_a, "hierarchy"_a, "bands"_a.none(), "place"_a.none());
}

void bind_files(nb::module_& module) {
  module.def("read_image", read_photo, "path"_a, "model"_a.none(), "mask"_a, "range"_a.none(),
             "bands"_a, "all_bands"_a, "page"_a.none(), "max_pixels"_a, "as_floats"_a);
  module.def("read_edges", [](const fs::path& path) {
    return to_numpy(without_gil([&] { return detail::read_edges(path); }));
  });
  module.def("count_pages", damascene::count_pages, Unlocked());
  module.def("write_map", write_placed_map, "path"_a, "map"_a, "format"_a, "place"_a.none(),
             "mask"_a.none());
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
    nb::list points;
    for (const auto& [y, x, east, north, height] : found->control_points)
      points.append(nb::make_tuple(y, x, east, north, height));
    return nb::make_tuple(nb::tuple(nb::cast(found->transform)), text_of(found->wkt), found->urn,
                          nb::tuple(points));
  });
  bind_vectors(module);
  module.def("score", score);
  module.def("training_set", set_of_folders, "images"_a, "ground_truth"_a, "masks"_a,
             "range"_a.none(), "bands"_a, "all_bands"_a, "page"_a.none(), "max_pixels"_a, "truth"_a,
             "ignore"_a, Unlocked());
}

}  // namespace
}  // namespace damascene::python

NB_MODULE(_native_files, module) {  // NOLINT(performance-unnecessary-value-param)
  damascene::python::translate_errors();
  damascene::python::bind_files(module);
}
