#include <damascene/contours.hpp>
#include <damascene/localcues.hpp>
#include <damascene/spectral.hpp>

#include "tests/damascene/result.hpp"

namespace damascene::test {
namespace {

ON_BOTH_BACKENDS(Stages);

TEST_P(Stages, ChainedInHostMemoryGiveTheDetectorsMapsOnOddSizes) {
  const auto photo = synthetic_photo(43, 61);
  const Model model = load_model("reference");
  const auto planes = [](Index count) { return Array<float, 3>({count, 43, 61}); };
  const auto listed = [](const auto& weights) {
    return std::vector<float>(weights.begin(), weights.end());
  };

  const Array<float, 4> cues({12, 8, 43, 61});
  local_cues(context(), find_cue_labels(context(), photo), cues);
  const auto oriented = planes(8);
  const Array<float, 2> padded({50, 70});
  const View<float, 2> thinned = padded.crop({3, 4, 43, 61});
  weigh_cues(context(), cues, listed(model.as<GpbWeights>()->colour.mpb), oriented);
  suppress_nonmaxima(context(), oriented, thinned);

  const auto weights = planes(40);
  const auto vectors = planes(17);
  const EigenResult result = smallest_eigenpairs(
      context(), intervening_contour(context(), thinned, weights), vectors, {.tolerance = 1e-3});
  rescale_eigenvectors(context(), vectors.slice(0, 1, 16));
  const auto spb = planes(8);
  spectral_pb(context(), vectors.slice(0, 1, 16),
              {result.eigenvalues.begin() + 1, result.eigenvalues.end()}, spb);

  weigh_cues(context(), cues, listed(model.as<GpbWeights>()->colour.gpb), oriented);
  add_cue(context(), spb, model.as<GpbWeights>()->colour.spb, oriented);
  const Array<float, 2> map({43, 61});
  max_over_orientations(context(), oriented, map);
  keep_on_contours(context(), map, thinned, map);
  thin_to_skeleton(context(), map, map);

  const Result expected = detect_gpb(GetParam(), photo, {.tolerance = 1e-3});
  EXPECT_LE(max_difference(oriented, expected.oriented), 2e-3);
  EXPECT_LE(max_difference(map, expected.thin), 2e-3);
  EXPECT_EQ(build_hierarchy(context(), expected.oriented).parents(), expected.hierarchy.parents());
}

TEST_P(Stages, DrawTheUcmThatTheHierarchyGivesOnOddSizes) {
  const auto photo = synthetic_photo(43, 61);
  const Mask mask({43, 61}), nothing({43, 61});
  for (Index y = 5; y < 30; ++y) std::fill_n(&mask(y, 7), 20 + y, 1);
  for (const double scale : {1.0, 0.7}) {
    Detector detector({.model = load_model("details"), .scale = scale}, Context(GetParam()));
    for (const View<const std::uint8_t, 2> valid : {Mask().view(), mask.view(), nothing.view()}) {
      Hierarchy hierarchy;
      const Array<float, 2> beside = random_array(Shape<2>{43, 61}, 1), expected({43, 61});
      detector.detect(photo, {.hierarchy = &hierarchy, .ucm = beside}, valid);
      draw_ucm(hierarchy, expected);
      EXPECT_EQ(count_nonzero(values_of(expected)) == 0, valid.data() == nothing.data());
      EXPECT_EQ(max_difference(beside, expected), 0);
      const auto alone = upload(detector.context(), random_array(Shape<2>{43, 61}, 2));
      detector.detect(photo, {.ucm = alone}, valid);
      EXPECT_EQ(max_difference(download(detector.context(), alone), expected), 0);
    }
  }
  EXPECT_ERROR(InvalidArgument, "ucm",
               Detector({}, Context(GetParam())).detect(photo, {.ucm = Array<float, 2>({43, 60})}));
}

}  // namespace
}  // namespace damascene::test
