#include <damascene/bsds.hpp>
#include <damascene/io.hpp>

#include "tests/support/maps.hpp"

namespace damascene::test {
namespace {

using bsds::AnnotationViews;
using bsds::PredictionViews;
using detail::converted;

/// Returns vertical bands that end at the columns `ends`. Their labels are not consecutive.
Array<std::int32_t, 2> bands_ending_at(const std::vector<Index>& ends) {
  Array<std::int32_t, 2> labels({20, 30});
  for (Index i = 0; i < labels.size(); ++i)
    labels.data()[i] =
        1000 * static_cast<int>(std::ranges::lower_bound(ends, i % 30) - ends.begin());
  return labels;
}

TEST(ScoredArrays, OfEveryTypeScoreAsTheirFilesDoOnEitherSide) {
  const TemporaryFolder folder;
  // A fifth of 255 is a tie with a threshold, which must fall the same way.
  const auto bytes = converted<std::uint8_t>(lines({{5, 51}, {14, 200}, {25, 90}}));
  const auto truth = converted<std::uint8_t>(lines({{5, 1}, {15, 1}}));
  folder.write("maps/a.b.pgm", pgm_of(converted<float>(bytes), 1));
  folder.write("truth/a.b_1.pgm", pgm_of(converted<float>(truth)));
  const bsds::ScoreOptions options{.max_distance = 2, .max_distance_in_pixels = true};
  const auto curve_of = [](const bsds::Scores& scores) {
    std::vector<double> values;
    for (const bsds::CurvePoint& point : scores.curve) values.push_back(point.f);
    return values;
  };
  const bsds::Scores from_files = bsds::score(folder / "maps", folder / "truth", options);
  EXPECT_NEAR(from_files.ods.f, 0.8, 1e-12);

  const auto words =
      converted<std::uint16_t>(lines({{5, 51 * 257}, {14, 200 * 257}, {25, 90 * 257}}));
  const Array<double, 2> doubles = converted<double>(bytes);
  for (double& value : std::span(doubles.data(), doubles.size())) value /= 255;
  const AnnotationViews annotations{{"a.b", {{truth}}}};
  for (const bsds::PredictionView& map : std::vector<bsds::PredictionView>{bytes, words, doubles}) {
    const PredictionViews maps{{"a.b", map}};
    EXPECT_EQ(curve_of(bsds::score_arrays(maps, annotations, options)), curve_of(from_files));
    EXPECT_EQ(curve_of(bsds::score_arrays(maps, folder / "truth", options)), curve_of(from_files));
  }
  EXPECT_EQ(curve_of(bsds::score_arrays(folder / "maps", annotations, options)),
            curve_of(from_files));
}

TEST(ScoredArrays, OfRegionsGetRegionScoresAsCountedByHand) {
  const auto truth = bands_ending_at({9});
  const auto coarse = bands_ending_at({});
  const auto fine = bands_ending_at({9, 19});
  const AnnotationViews annotations{{"a", {{.regions = truth}}}};
  const bsds::Scores scores = bsds::score_arrays(
      {{"a", std::vector<View<const std::int32_t, 2>>{fine, coarse}}}, annotations);
  ASSERT_TRUE(scores.regions);
  // The true regions take a third and two thirds of the image.
  EXPECT_NEAR(scores.regions->covering.by_threshold[0], 1.0 / 3 + 2.0 / 3 / 2, 1e-12);
  EXPECT_NEAR(scores.regions->covering.by_threshold[1], 1.0 / 9 + 4.0 / 9, 1e-12);
  EXPECT_NEAR(scores.regions->vi.ods, 2.0 / 3, 1e-12);
  // A half is no match, so one pair is set against three and two regions, and then against one and
  // two.
  EXPECT_THAT(scores.regions->panoptic_quality.by_threshold,
              testing::ElementsAre(testing::DoubleEq(1 / 2.5), testing::DoubleEq(2 / 3.0 / 1.5)));
  EXPECT_EQ(std::pair(scores.curve[0].recall, scores.curve[0].precision), std::pair(1.0, 0.5));

  const auto ucm2 = lines({{20, 0.8F}, {40, 0.3F}}, {41, 61});
  const bsds::Scores of_hierarchy = bsds::score_arrays({{"a", ucm2}}, annotations);
  EXPECT_EQ(of_hierarchy.ods.f, 1);
  EXPECT_EQ(of_hierarchy.regions.value_or(bsds::RegionScores()).covering.ods, 1);
}

TEST(ScoredArrays, CountUnlabelledPixelsForNothing) {
  // Without its last 10 columns, the truth has two equal regions, which the prediction finds.
  const auto truth = bands_ending_at({9});
  for (Index y = 0; y < 20; ++y) std::fill_n(&truth(y, 20), 10, -1);
  const Array<std::int32_t, 2> nothing({20, 30});
  std::fill_n(nothing.data(), nothing.size(), -1);
  const auto labels = bands_ending_at({9, 19, 22, 25});
  const PredictionViews maps{{"a", labels}, {"b", labels}};
  const bsds::Scores scores = bsds::score_arrays(
      maps, {{"a", {{.picture = truth}, {.regions = nothing}}}, {"b", {{.picture = nothing}}}});
  ASSERT_TRUE(scores.regions);
  EXPECT_THAT((std::array{scores.ods.f, scores.regions->covering.ods, scores.regions->pri.ods,
                          scores.regions->panoptic_quality.ods, 1 - scores.regions->vi.ods}),
              testing::Each(1));

  // A detection counts where any annotator has looked.
  const auto whole = bands_ending_at({9});
  EXPECT_EQ(
      bsds::score_arrays(maps, {{"a", {{.picture = truth}, {.picture = whole}}}}).ods.precision,
      0.25);
}

TEST(ScoredArrays, OfOneObjectEachAreOneAnnotator) {
  const auto box = [](Index left, Index width) {
    Array<std::uint8_t, 2> mask({40, 90});
    for (Index y = 5; y < 35; ++y) std::fill_n(&mask(y, left), width, 255);
    return mask;
  };
  const auto first = box(5, 30), second = box(35, 30), nearly_first = box(6, 30),
             across = box(22, 30);
  const Array<std::int32_t, 2> labels({40, 90});
  for (Index pixel = 0; pixel < labels.size(); ++pixel)
    labels.data()[pixel] = first.data()[pixel] + 2 * second.data()[pixel];
  const auto score = [&](View<const std::uint8_t, 2> other, std::optional<TruthKind> kind = {}) {
    return bsds::score_arrays({{"a", labels}}, {{"a", {{first}, {other}}}}, {.truth = kind});
  };
  for (const bsds::Scores& scores : {score(second), score(second, TruthKind::labels)}) {
    EXPECT_EQ(std::pair(scores.images[0].annotators, scores.ods.f), std::pair(Index{1}, 1.0));
    EXPECT_EQ(scores.regions.value_or(bsds::RegionScores()).covering.ods, 1);
  }
  EXPECT_EQ(score(nearly_first).images[0].annotators, 2);
  EXPECT_ERROR(InvalidArgument, "an annotator's or an object's", score(across));
  EXPECT_EQ(score(across, TruthKind::labels).images[0].annotators, 2);
  EXPECT_EQ(score(across, TruthKind::objects).images[0].annotators, 1);
}

TEST(ScoredArrays, OfMixedKindsAreRefusedByName) {
  const auto map = lines({{5, 0.5F}}), dark = converted<float>(bands_ending_at({}));
  std::transform(map.data(), map.data() + map.size(), dark.data(),
                 [](float one) { return 1 - one; });
  const auto thin = converted<std::uint8_t>(lines({{5, 1}, {9, 1}, {20, 1}}));
  const auto mask = bands_ending_at({19});
  const PredictionViews maps{{"a", map}, {"b", map}, {"c", map}};
  EXPECT_ERROR(InvalidArgument,
               "of c: the picture has filled areas, but the ground truth of a has lines",
               bsds::score_arrays(maps, {{"a", {{thin}}}, {"c", {{.picture = mask}}}}));
  const AnnotationViews truth{{"a", {{thin}}}, {"b", {{thin}}}, {"c", {{thin}}}};
  const auto areas = converted<std::uint16_t>(mask);
  EXPECT_ERROR(InvalidArgument, "for c: the map is dark on white",
               bsds::score_arrays({{"a", map}, {"b", map}, {"c", dark}}, truth));
  EXPECT_ERROR(InvalidArgument, "for c: the map is bright on black",
               bsds::score_arrays({{"a", dark}, {"b", dark}, {"c", map}}, truth));
  EXPECT_ERROR(InvalidArgument, "for c: the map holds labels",
               bsds::score_arrays({{"a", map}, {"b", map}, {"c", areas}}, truth));
}

TEST(ScoredArrays, ThatAreLittleMoreThanHalfBrightAreNotTakenForInverted) {
  const Array<float, 2> map = random_array(Shape<2>{20, 30}, 1, 0, 2.5);
  for (float& value : std::span(map.data(), map.size())) value = value < 0.8F ? value / 2 : 1;
  const auto truth = converted<std::uint8_t>(lines({{5, 1}}));
  EXPECT_ERROR(InvalidArgument, "may be inverted",
               bsds::score_arrays({{"a", map}}, {{"a", {{truth}}}}));
}

TEST(ScoredArrays, ThatAreUnscaledAreReadRightlyOrRefused) {
  const auto truth = converted<std::uint8_t>(lines({{5, 1}}));
  const auto score = [&](const bsds::PredictionView& map, bool as_stored = false) {
    return bsds::score_arrays({{"a", map}}, {{"a", {{truth}}}},
                              {.predictions_as_stored = as_stored});
  };
  const Array<float, 2> bytes = lines({{5, 200}, {20, 51}});
  const bsds::Scores expected = score(converted<std::uint8_t>(bytes));
  const bsds::Scores found = score(converted<std::uint16_t>(bytes));
  EXPECT_EQ(std::pair(found.ods.threshold, found.ap),
            std::pair(expected.ods.threshold, expected.ap));
  EXPECT_EQ(found.predictions_read_as, "strengths from 0 to 255");
  EXPECT_EQ(score(converted<std::uint16_t>(bytes), true).ods.f, 0);
  EXPECT_EQ(score(truth).ods.f, 1);
  EXPECT_ERROR(InvalidArgument, "seem unscaled",
               score(converted<std::uint16_t>(lines({{5, 4000}}))));
  EXPECT_ERROR(InvalidArgument, "seem unscaled", score(lines({{5, 0.00301F}})));
  EXPECT_EQ(score(lines({{5, 0.0301F}})).ods.f, 1);
}

TEST(ScoredArrays, ThatCannotServeAreAllNamed) {
  const auto map = lines({{5, 0.5F}});
  const auto too_strong = lines({{5, 2}});
  const auto truth = converted<std::uint8_t>(lines({{5, 1}}));
  const AnnotationViews both{{"a", {{truth}}}, {"b", {{truth}}}};
  const auto fails_with = [](const char* words, const PredictionViews& maps,
                             const AnnotationViews& all) {
    EXPECT_ERROR(InvalidArgument, words, bsds::score_arrays(maps, all));
  };
  const PredictionViews two_bad{{"a", too_strong}, {"b", map.slice(0, 0, 9)}};
  fails_with("the prediction for a: the map's values run from 0 to 2", two_bad, both);
  fails_with("the prediction for b: the map has 9 rows", two_bad, both);
  fails_with("there is no prediction named b", {{"a", map}}, both);
  fails_with("there is no ground truth", {{"a", map}}, {});
  fails_with("the ground truth of a: there is no annotator", {{"a", map}}, {{"a", {}}});
  fails_with("the ground truth of a: an array is empty", {{"a", map}},
             {{"a", {bsds::AnnotationView()}}});
  fails_with("an annotation is 30x9", {{"a", map}}, {{"a", {{truth}, {truth.slice(0, 0, 9)}}}});
  fails_with("must lie in host memory",
             {{"a", View<const float, 2>(map.data(), map.shape(), Memory::device)}},
             {{"a", {{truth}}}});
  EXPECT_THAT(bsds::score_arrays({{"a", map}, {"b", map}, {"c", map}}, both).warnings,
              testing::Contains(testing::HasSubstr("such as c, have no ground truth")));
}

}  // namespace
}  // namespace damascene::test
