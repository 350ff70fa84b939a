#include <damascene/detector.hpp>

#include <thread>

#include <damascene/contours.hpp>
#include <damascene/io.hpp>
#include <damascene/localcues.hpp>

#include "detector/models.hpp"
#include "localcues/image_cues.hpp"
#include "tests/damascene/result.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

/// A near tie may go either way, in up to 0.1 % of the contour pixels.
void expect_same_contours(View<const float, 2> found, View<const float, 2> expected, double bound) {
  std::vector<double> values = values_of(found);
  const std::vector<double> wanted = values_of(expected);
  Index flipped = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if ((values[i] != 0) == (wanted[i] != 0)) continue;
    values[i] = wanted[i];
    ++flipped;
  }
  EXPECT_LE(flipped * 1000, count_nonzero(wanted));
  EXPECT_LE(max_difference(values, wanted), bound);
}

std::vector<float> listed(const std::array<float, 12>& weights) {
  return {weights.begin(), weights.end()};
}

ON_BOTH_BACKENDS(Detection);

TEST_P(Detection, FindsTheShapesOnOddSizes) {
  for (const char* model : {"objects", "learned", "reference", "classic"}) {
    const Result result = detect(GetParam(), synthetic_photo(61, 97), {.model = load_model(model)});
    expect_sound(result);
    EXPECT_EQ(result.report.eigenvalues.size(),
              detail::settings_of(load_model(model)).eigenvectors);
    for (const Index edge : {10, 58, 73})
      EXPECT_GT(strongest(result.thin, {30, edge - 1, 1, 3}), 0.3) << edge;
    EXPECT_LT(strongest(result.thin, {30, 20, 1, 28}),
              0.15);  // The disc's stripes are texture, not boundaries.
  }
}

TEST_P(Detection, GivesAFlatImageAnAllZeroMap) {
  for (const DetectWith& detect : each_method) {
    SCOPED_TRACE(detect.model);
    for (const auto& [height, width, channels] :
         {Shape<3>{60, 80, 3}, {37, 41, 1}, {1, 1, 3}, {2, 3, 1}, {5, 400, 3}}) {
      for (const float level : {0.0F, 0.43F, 1.0F}) {
        const Array<float, 3> flat({height, width, channels});
        for (Index i = 0; i < flat.size(); ++i)
          flat.data()[i] = i % channels == 1 ? level / 2 : level;
        const Result result = detect(GetParam(), flat);
        expect_sound(result);
        for (const auto* map : {&result.thin, &result.soft, &result.local})
          EXPECT_EQ(count_nonzero(values_of(*map)), 0);
        EXPECT_EQ(count_nonzero(values_of(result.oriented)), 0);
        EXPECT_EQ(count_nonzero(values_of(result.eigenvectors)) > 0, height > 1);
      }
    }
  }
}

TEST_P(Detection, GivesADrawnBoxItsOutlineAndNothingElse) {
  for (const Rect& box :
       {Rect{15, 25, 30, 30}, {8, 12, 20, 50}, {22, 33, 14, 14}, {12, 9, 40, 61}}) {
    for (const float blue : {0.0F, 0.7F}) {
      const Array<float, 3> drawing({60, 80, 3});
      const Array<float, 2> outline({60, 80});
      for (Index y = box.y; y <= box.y + box.height; ++y) {
        for (Index x = box.x; x <= box.x + box.width; ++x) {
          const bool is_inside = y < box.y + box.height && x < box.x + box.width;
          if (is_inside) std::ranges::copy(std::array{1.0F, 0.8F, blue}, &drawing(y, x, 0));
          outline(y, x) = !is_inside || y == box.y || x == box.x ? 1 : 0;
        }
      }
      const Result result = detect_gpb(GetParam(), drawing);
      expect_sound(result);
      // The corners come out rounded, by up to two pixels.
      const auto count_within = [&](Index inset) {
        return count_nonzero(
            values_of(result.thin.crop({box.y + inset, box.x + inset, box.height + 1 - 2 * inset,
                                        box.width + 1 - 2 * inset})));
      };
      EXPECT_EQ(count_within(0), count_nonzero(values_of(result.thin))) << box.y << ' ' << blue;
      EXPECT_EQ(count_within(3), 0);
      EXPECT_GT(fraction_near(outline, result.thin), 0.85);
    }
  }
}

TEST_P(Detection, TakesTinyImagesAndStrips) {
  for (const DetectWith& detect : each_method) {
    SCOPED_TRACE(detect.model);
    for (const auto& [height, width] : {Shape<2>{1, 1},
                                        {1, 2},
                                        {2, 1},
                                        {3, 3},
                                        {4, 5},
                                        {1, 50},
                                        {9, 8},
                                        {5, 400},
                                        {400, 5},
                                        {3, 1400}}) {
      SCOPED_TRACE(testing::Message() << height << 'x' << width);
      const Result result = detect(GetParam(), synthetic_photo(height, width));
      expect_sound(result);
      EXPECT_EQ(result.report.eigenvalues.size(), std::min<Index>(height * width, 17));
    }
  }
}

/// This case is small enough for racecheck, which `scripts/sanitize` runs on it.
TEST_P(Detection, TakesAThumbnailThroughEveryKernel) {
  const auto photo = synthetic_photo(19, 35);
  expect_sound(detect_gpb(GetParam(), photo));
  expect_sound(detect(GetParam(), photo));
  expect_sound(detect(GetParam(), photo, {.model = light_learned_model(), .scale = 0.7}));
}

TEST_P(Detection, GivesOnChangingSizesWhatAFreshDetectorGives) {
  Detector detector({}, Context(GetParam()));
  for (const auto& [height, width] :
       {Shape<2>{61, 97}, {20, 30}, {97, 61}, {1, 1}, {5, 400}, {61, 97}}) {
    const auto photo = synthetic_photo(height, width);
    expect_same({detector, photo}, detect(GetParam(), photo));
  }
}

TEST_P(Detection, StaysUsableAfterAnError) {
  Detector detector({}, Context(GetParam()));
  const auto photo = synthetic_photo(30, 40);
  const Result before(detector, photo);
  EXPECT_ERROR(InvalidArgument, "thin has the shape 40x30",
               detector.detect(photo, {.thin = Array<float, 2>({40, 30})}));
  EXPECT_ERROR(InvalidArgument, "no pixels", detector.detect(photo.slice(0, 0, 0), {}));
  EXPECT_ERROR(InvalidArgument, "outside [0, 1]",
               Result(detector, random_array(photo.shape(), 1, 0, 255)));
  expect_same({detector, photo}, before);
}

TEST_P(Detection, TakesBytesStridesAndItsOwnMemoryAlike) {
  Detector detector({}, Context(GetParam()));
  const auto wide = random_array<std::uint8_t>(Shape<3>{33, 50, 4}, 1, 0, 256);
  const View<std::uint8_t, 3> bytes = wide.slice(1, 3, 41).slice(2, 0, 3);
  const Array<float, 3> floats(bytes.shape());
  std::ranges::transform(values_of(bytes), floats.data(),
                         [](double value) { return static_cast<float>(value) / 255; });
  const Result expected(detector, floats);
  expect_same({detector, bytes}, expected);

  const Array<float, 2> canvas(detector.context(), {40, 50});
  const View<float, 2> thin = canvas.crop({2, 3, 33, 41});
  detector.detect(upload(detector.context(), floats), {.thin = thin});
  EXPECT_EQ(max_difference(download(detector.context(), thin), expected.thin), 0);
}

TEST_P(Detection, TakesTheGrayPathForGrayStoredAsRgb) {
  for (const DetectWith& detect : each_method) {
    SCOPED_TRACE(detect.model);
    const auto photo = synthetic_photo(40, 50);
    const View<const float, 3> gray = photo.slice(2, 0, 1);
    const Result as_rgb =
        detect(GetParam(), {gray.data(), photo.shape(), {gray.stride(0), gray.stride(1), 0}});
    EXPECT_TRUE(as_rgb.report.gray);
    expect_same(as_rgb, detect(GetParam(), gray));
    EXPECT_FALSE(detect(GetParam(), photo).report.gray);
  }
}

TEST_P(Detection, MakesTheLocalMapInTilesWithoutSeamsOrEigenvectors) {
  const auto photo = synthetic_photo(21, 1301);
  const Array<float, 2> local({21, 1301});
  EXPECT_THAT(Detector({load_model("reference")}, Context(GetParam()))
                  .detect(photo, {.local = local})
                  .eigenvalues,
              testing::IsEmpty());

  const auto mpb = output(Shape<3>{8, 21, 1301});
  const auto untiled = output(local.shape());
  const CueLabels labels = find_cue_labels(context(), put(photo));
  detail::ImageCues(context(), labels, {})
      .weigh({0, 0, 21, 1301}, {{gpb_weights_of("reference").colour.mpb, mpb}});
  suppress_nonmaxima(context(), mpb, untiled);
  EXPECT_EQ(max_difference(local, get(untiled)), 0);
}

TEST_P(Detection, WorksFromTwoThreadsAtOnce) {
  const auto photo = synthetic_photo(50, 70);
  std::unique_ptr<Result> other;
  std::thread thread([&] { other = std::make_unique<Result>(detect(GetParam(), photo)); });
  const Result own = detect(GetParam(), photo);
  thread.join();
  expect_same(own, *other);
}

TEST_P(Detection, WeighsTheGoldenTextonsCuesIntoTheGoldenMpbAndGpb) {
  NEEDS_DATA("golden");
  const GpbWeights model = gpb_weights_of("reference");
  for (const std::string folder : {"colour", "gray"}) {
    CueLabels labels = find_cue_labels(context(), put(golden_image(folder)));
    copy(context(), golden<std::uint8_t, 2>(folder + "/textons"), labels.planes[3]);
    labels.bins[3] = 64;
    const auto cues = output(Shape<4>{12, 8, labels.planes.shape(1), labels.planes.shape(2)});
    const auto sum = output(cues[0].shape());
    local_cues(context(), labels, cues);
    weigh_cues(context(), cues, listed((labels.gray ? model.gray : model.colour).mpb), sum);
    EXPECT_LE(max_difference(get(sum), golden<float, 3>(folder + "/mpb_oriented")), 1e-5) << folder;
    if (labels.gray) continue;
    weigh_cues(context(), cues, listed(model.colour.gpb), sum);
    add_cue(context(), put(golden<float, 3>("colour/spb_oriented")), model.colour.spb, sum);
    EXPECT_LE(max_difference(get(sum), golden<float, 3>("colour/gpb_oriented")), 1e-5);
  }
}

TEST_P(Detection, MatchesTheGoldenMapsFromTheImageOnwards) {
  NEEDS_DATA("golden");
  for (const std::string folder : {"colour", "gray", "full"}) {
    SCOPED_TRACE(folder);
    const Result result = detect_gpb(GetParam(), golden_image(folder), {.tolerance = 0.002});
    const auto thin = golden<float, 2>(folder + "/gpb_thin");
    expect_same_contours(result.local, golden<float, 2>(folder + "/mpb_thin"), 1e-5);
    EXPECT_GE(fraction_near(result.thin, thin), 0.98);
    EXPECT_GE(fraction_near(thin, result.thin), 0.98);
    std::transform(thin.data(), thin.data() + thin.size(), thin.data(), detail::clamp_to_unit);
    expect_same_contours(result.thin, thin, 0.015);
    if (folder == "full") continue;
    EXPECT_LE(max_difference(result.oriented, golden<float, 3>(folder + "/gpb_oriented")), 0.015);
  }
}

}  // namespace
}  // namespace damascene::test
