#include <regex>

#include "damascene/resampling/resampler.hpp"
#include "tests/damascene/result.hpp"
#include "tests/support/workspace.hpp"

namespace damascene::test {
namespace {

using detail::executor_of;

/// Returns the size that an out-of-memory error asks for. Nothing but a mask may have been
/// allocated by then.
template <class Work>
std::size_t bytes_asked_for(Detector detector, const Work& work) {
  try {
    work(detector);
  } catch (const OutOfMemory& error) {
    std::cmatch match;
    if (std::regex_search(error.what(), match,
                          std::regex("needs ([0-9]+) MB, and the memory budget is 1 MB")))
      return std::stoul(match[1]) * 1'000'000;
    ADD_FAILURE() << error.what();
  }
  return 1;
}

ON_EVERY_THREAD_COUNT(Budget);

TEST_P(Budget, ChangesTheTilesButNeverTheResult) {
  for (const Model& model : {load_model("reference"), light_learned_model()}) {
    const auto photo = synthetic_photo(230, 310);
    const DetectorOptions options{.model = model, .spectral_pixels = 5000};
    Detector unbounded(options, open());
    const Result roomy(unbounded, photo);
    const std::size_t least =
        bytes_asked_for(Detector(options, open(1'000'000)),
                        [&](Detector& detector) { return Result(detector, photo); });
    ASSERT_LT(least, roomy.report.peak_bytes * 2 / 3);
    for (const std::size_t budget : {least, least * 3 / 2}) {
      Detector detector(options, open(budget));
      const Result tight(detector, photo);
      EXPECT_LE(tight.report.peak_bytes, budget);
      expect_same(tight, roomy);
      EXPECT_EQ(max_difference(tight.local, roomy.local), 0);
    }
  }
}

TEST_P(Budget, ANetworksTilesFitItAndChangeNoResult) {
  const auto photo = synthetic_photo(64, 3000);
  const DetectorOptions options{load_model("details")};
  const Array<float, 2> whole({64, 3000}), tiled({64, 3000});
  const auto work = [&](Detector& detector) { return detector.detect(photo, {.soft = tiled}); };
  const Report roomy = Detector(options, open()).detect(photo, {.soft = whole});
  const std::size_t least = bytes_asked_for(Detector(options, open(1'000'000)), work);
  Detector tight(options, open(least));
  EXPECT_LT(work(tight).peak_bytes, roomy.peak_bytes);
  EXPECT_EQ(max_difference(tiled, whole), 0);
}

TEST_P(Budget, AnImageThatIsEnlargedTileByTileGivesTheSameMap) {
  const auto photo = synthetic_photo(32, 1500);
  // A flat strip crosses the tiles' seams.
  std::fill_n(&photo(10, 0, 0), 8 * photo.stride(0), 0.3F);
  const DetectorOptions options{.model = load_model("details"), .size = 3100};
  const Array<float, 2> whole({32, 1500}), tiled({32, 1500});
  // The textons need the whole image at once.
  const Array<std::uint8_t, 2> textons(whole.shape());
  Detector(options, open()).detect(photo, {.soft = whole, .textons = textons});
  const auto work = [&](Detector& detector) { return detector.detect(photo, {.soft = tiled}); };
  Detector tight(options, open(bytes_asked_for(Detector(options, open(1'000'000)), work)));
  work(tight);
  EXPECT_EQ(max_difference(tiled, whole), 0);
}

TEST_P(Budget, OrientationsThatAreShrunkBandByBandGiveTheSameRegions) {
  Context context = open();
  detail::Resampler resampler(context, {61, 3800}, {}, 4.3);
  const auto plane = upload(context, random_array(resampler.size(), 1).view());
  const View<const float, 3> planes(plane.data(), {8, plane.shape(0), plane.shape(1)},
                                    {0, plane.stride(0), 1}, plane.memory());
  int bands = 0;
  const auto read = [&](const Rect& band) {
    ++bands;
    EXPECT_LE(band.height, resampler.band_size()[0]);
    return detail::MaybeOwned<3>(planes.crop(band));
  };
  const Hierarchy banded = resampler.hierarchy_of(read, resampler.size(), detail::gpb_height);
  const auto shrunk = resampler.shrunk(plane, detail::Anchor::top_left);
  const Hierarchy whole = build_hierarchy(context, detail::as_stack(shrunk.view()));
  EXPECT_EQ(bands, 2);
  EXPECT_EQ(max_difference(banded.leaves(), whole.leaves()), 0);
  EXPECT_TRUE(banded.heights() == whole.heights());
}

TEST_P(Budget, HoldsALookOfAnotherSize) {
  const auto photo = synthetic_photo(200, 300);
  const Array<float, 2> thin({200, 300}), soft({200, 300});
  for (const Index size : {100, 280, 400}) {
    for (Hierarchy regions; Hierarchy * wanted : {&regions, static_cast<Hierarchy*>(nullptr)}) {
      const DetectorOptions options{.model = load_model("details"), .size = size};
      const auto work = [&](Detector& detector) {
        return detector.detect(photo, {.thin = thin, .soft = soft, .hierarchy = wanted});
      };
      const std::size_t least = bytes_asked_for(Detector(options, open(1'000'000)), work);
      Detector tight(options, open(least));
      EXPECT_LE(work(tight).peak_bytes, least) << size;
    }
  }
}

TEST_P(Budget, TheSizeThatARefusalGivesIsEnoughAndNotFarTooMuch) {
  std::mt19937 generator(2);
  for (int trial = 0; trial < 28; ++trial) {
    const auto draw = [&](unsigned count) { return static_cast<Index>(generator() % count); };
    const Shape<2> size =
        trial % 14 == 0 ? Shape<2>{3, 9000} : Shape<2>{20 + draw(200), 20 + draw(300)};
    DetectorOptions options{.model = load_model(trial < 14 ? "reference" : "learned"),
                            .spectral_pixels = 2000 + draw(40000),
                            .spectral_window = trial % 5 == 4 ? 100 : 0,
                            .scale = trial % 3 == 2 ? 0.6 : 1};
    options.eigenvectors = trial % 14 == 6 ? 40 : 2 + static_cast<int>(draw(20));
    const auto photo = trial % 2 == 0 ? synthetic_photo(size[0], size[1])
                                      : random_array(Shape<3>{size[0], size[1], 3}, trial);
    const Mask mask = trial % 4 == 1 ? random_array<std::uint8_t>(size, 1, 0, 9) : Mask();
    const Array<float, 2> map(size);
    const auto work = [&](Detector& detector) {
      if (trial % 7 == 3) return detector.detect(photo, {.local = map}, mask);
      if (trial % 7 == 5)
        return detector.detect_from_edges(random_array(size, 1), {.thin = map}, mask);
      return Result(detector, photo, mask).report;
    };
    const std::size_t asked = bytes_asked_for(Detector(options, open(1'000'000)), work);
    Detector detector(options, open(asked));
    EXPECT_GE(2 * work(detector).peak_bytes + 8'000'000, asked) << trial;
  }
}

TEST_P(Budget, ThatServesOneImageServesABatchOfThem) {
  const DetectorOptions options{.model = load_model("learned"), .spectral_pixels = 2000};
  const auto work_on = [](Index height, Index width) {
    return [=](Detector& detector) {
      const Array<float, 2> thin({height, width});
      return detector.detect(synthetic_photo(height, width), {.thin = thin}).peak_bytes;
    };
  };
  const std::size_t asked = bytes_asked_for(Detector(options, open(1'000'000)), work_on(120, 120));
  Detector detector(options, open(asked));
  // Each new size leaves another table in the context.
  for (const Index width : {120, 120, 119, 118, 117, 116, 120})
    EXPECT_LE(work_on(120, width)(detector), asked) << width;
}

TEST_P(Budget, DenseContoursGetASizeThatIsEnoughForThemToo) {
  const DetectorOptions options{
      .model = load_model("classic"), .tolerance = 1, .spectral_pixels = 40'000};
  const auto edges = random_array(Shape<2>{400, 400}, 1);
  const Array<float, 2> thin(edges.shape());
  const auto refusal_within = [&](std::size_t megabytes) -> std::string {
    try {
      Detector(options, open(megabytes * 1'000'000)).detect_from_edges(edges, {.thin = thin});
      return "";
    } catch (const OutOfMemory& error) {
      return error.what();
    }
  };
  const std::string first = refusal_within(1);
  std::smatch sizes;
  ASSERT_TRUE(std::regex_search(first, sizes, std::regex("needs ([0-9]+) MB.*up to ([0-9]+) MB")))
      << first;
  const std::string second = refusal_within(std::stoul(sizes[1]));
  // A GPU has more room to spare, so the first size may do there.
  if (GetParam() != 0 || !second.empty()) {
    EXPECT_THAT(second, testing::HasSubstr("dense contours, so it needs " + sizes.str(2) + " MB"));
  }
  EXPECT_EQ(refusal_within(std::stoul(sizes[2])), "");
}

TEST_P(Budget, APhotographOfBsdsSizeFitsIn200Megabytes) {
  for (const char* model : {"reference", "learned", "objects"}) {
    Detector detector({load_model(model)}, open(200'000'000));
    const Array<float, 2> thin({321, 481});
    EXPECT_LE(detector.detect(synthetic_photo(321, 481), {.thin = thin}).peak_bytes, 200'000'000);
  }
}

TEST_P(Budget, WithoutOneAnImpossibleImageIsStillRefusedAtOnce) {
  const float gray = 0.5F;
  float ignored = 0;
  const Index side = 1'000'000;
  Detector detector({}, open());
  EXPECT_ERROR(OutOfMemory, "the 1000000x1000000 image needs",
               detector.detect(View<const float, 3>(&gray, {side, side, 1}, {0, 0, 0}),
                               {.thin = {&ignored, {side, side}, {0, 0}}}));
}

ON_BOTH_BACKENDS(AFailedAllocation);

TEST_P(AFailedAllocation, IsTypedLeaksNothingAndLeavesTheDetectorUsable) {
  const auto photo = synthetic_photo(34, 40);
  const Mask mask = random_array<std::uint8_t>(Shape<2>{34, 40}, 1, 0, 9);
  // A light model makes the same allocations, and builds a new detector's tables far sooner.
  Model model = load_model("classic");
  std::get<GpbWeights>(model.method).settings = light_settings;
  const auto fail_each = [&](const DetectorOptions& options, const auto& work) {
    Detector healthy(options, Context(GetParam()));
    const std::vector<double> expected = work(healthy);
    int failures = 0;
    for (;; ++failures) {
      // The detector is new, so that the allocations of its tables fail too.
      std::optional<Detector> detector(std::in_place, options, Context(GetParam()));
      const std::shared_ptr<detail::Executor> executor = detector->context().state().executor;
      executor->fail_allocation_after(failures);
      try {
        work(*detector);
        break;
      } catch (const OutOfMemory&) {
        ASSERT_EQ(work(*detector), expected) << failures;
      }
      ASSERT_EQ(executor->used_bytes(), executor_of(healthy.context()).used_bytes()) << failures;
      detector.reset();
      ASSERT_EQ(executor->used_bytes(), 0) << failures;
    }
    EXPECT_GT(failures, 40);
  };
  fail_each({model}, [&](Detector& detector) { return values_of(Result(detector, photo).ucm); });
  fail_each({light_learned_model()},
            [&](Detector& detector) { return values_of(Result(detector, photo).ucm); });
  fail_each({.model = model, .spectral_pixels = 1024, .scale = 0.9},
            [&](Detector& detector) { return values_of(Result(detector, photo, mask).thin); });
  fail_each({.model = model, .spectral_window = 36}, [&](Detector& detector) {
    const Array<float, 2> soft(mask.shape());
    detector.detect_from_edges(random_array(mask.shape(), 3), {.soft = soft});
    return values_of(soft);
  });
}

}  // namespace
}  // namespace damascene::test
