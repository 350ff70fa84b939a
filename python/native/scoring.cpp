#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>

#include "bsds/names.hpp"
#include "engine.hpp"
#include "scores.hpp"

namespace damascene::python {
namespace {

nb::tuple tuple_of(const bsds::Rendering& rendering) {
  return nb::make_tuple(rendering.text, texts_of(rendering.warnings));
}

void bind_results(nb::module_& module) {
  nb::class_<bsds::Result>(module, "Result").def_rw("name", &bsds::Result::name);
  module.def("read_results", bsds::read_results, Unlocked());
  module.def("result_in", bsds::result_in);
  module.def("write_result_files", bsds::write_result_files, Unlocked());
  module.def("table",
             [](const std::vector<bsds::Result>& results, const std::string& format,
                const std::string& against, const std::string& protocol, bool side_by_side) {
               const bsds::TableOptions options{detail::table_format_named(format), against,
                                                detail::protocol_named(protocol), side_by_side};
               return tuple_of(without_gil([&] { return bsds::table(results, options); }));
             });
  module.def(
      "plot",
      [](const std::vector<bsds::Result>& results, const std::string& title,
         std::optional<bool> human, const std::string& protocol) {
        return tuple_of(bsds::plot(results, {title, human, detail::protocol_named(protocol)}));
      },
      nb::arg("results"), nb::arg("title"), nb::arg("human").none(), nb::arg("protocol"));
}

}  // namespace

void bind_scoring(nb::module_& module) {
  nb::class_<bsds::ScoreOptions>(module, "ScoreOptions")
      .def("__init__",
           [](bsds::ScoreOptions* self, int thresholds, double max_distance, int nms, bool thin,
              bool invert, int threads, bool nms_bytes, const std::string& truth,
              const std::string& predicted, const Ignored& ignore, bool subset) {
             new (self) bsds::ScoreOptions{thresholds,
                                           max_distance,
                                           max_distance >= 1,
                                           nms,
                                           thin,
                                           invert,
                                           threads,
                                           nms_bytes,
                                           detail::truth_named(truth),
                                           predicted == "labels",
                                           nullptr,
                                           {ignore.first, ignore.second},
                                           predicted == "boundaries",
                                           subset};
           });
  module.def("usual_distance", [](const std::string& protocol) {
    return bsds::usual_distance(detail::protocol_named(protocol));
  });
  // The caller keeps the arrays alive.
  module.def("score", [](const bsds::PredictionViews& predictions, const Annotations& truth,
                         const bsds::ScoreOptions& given, bool pictures) {
    return fields_of(given, pictures, [&](const bsds::ScoreOptions& options) {
      return bsds::score_arrays(predictions, views_of(truth), options);
    });
  });
  module.def(
      "match_boundaries",
      [](View<const std::uint8_t, 2> detected, View<const std::uint8_t, 2> truth, double radius) {
        std::vector<std::pair<Index, Index>> pairs;
        for (const bsds::PixelPair& pair : bsds::match_boundaries(detected, truth, radius))
          pairs.emplace_back(pair.detected, pair.truth);
        return pairs;
      },
      Unlocked());
  bind_results(module);
}

}  // namespace damascene::python
