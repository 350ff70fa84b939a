#include <damascene/localcues.hpp>

#include "localcues/image_cues.hpp"
#include "tests/support/shared_data.hpp"
#include "tests/support/workspace.hpp"

namespace damascene::test {
namespace {

ON_BOTH_BACKENDS(Colour);

TEST_P(Colour, ConvertsKnownColours) {
  const float pixels[] = {0, 0, 0, 1, 1, 1, 1, 0, 0};
  const auto image = put(View<const float, 3>(pixels, {1, 3, 3}));
  const auto gray = output(Shape<2>{1, 3});
  const auto lab = output(Shape<3>{3, 1, 3});
  to_gray(context(), image, gray);
  to_lab(context(), image, lab);
  EXPECT_LE(max_difference(values_of(get(gray)), {0, 1, 0.29894}), 1e-6);
  // Red is (53.24, 80.09, 67.20) in CIE Lab.
  const double neutral = 73.0 / 168;
  EXPECT_LE(
      max_difference(values_of(get(lab)), {0, 1, 0.5324, neutral, neutral, neutral + 80.09 / 168,
                                           neutral, neutral, neutral + 67.20 / 168}),
      1e-4);
}

TEST_P(Colour, QuantisesTheEndsAndWhatLiesBeyond) {
  const float values[] = {-1, 0, 0.039F, 0.041F, 0.999F, 1, 7, NAN};
  const auto labels = output<std::uint8_t>(Shape<3>{1, 1, 8});
  quantise(context(), put(View<const float, 3>(values, {1, 1, 8})), labels);
  EXPECT_THAT(values_of(get(labels)), testing::ElementsAre(0, 0, 0, 1, 24, 24, 24, 0));
}

TEST_P(Colour, MatchesTheGoldenPlanes) {
  NEEDS_DATA("golden");
  const auto image = put(golden_image("colour"));
  const auto gray = output(Shape<2>{96, 128});
  const auto lab = output(Shape<3>{3, 96, 128});
  const auto bins = output<std::uint8_t>(lab.shape());
  to_gray(context(), image, gray);
  to_lab(context(), image, lab);
  quantise(context(), lab, bins);
  EXPECT_LE(max_difference(get(gray), golden<float, 2>("colour/gray")), 1e-6);
  EXPECT_LE(max_difference(get(lab), golden<float, 3>("colour/lab")), 5e-6);
  EXPECT_LE(count_different(values_of(get(bins)), values_of(golden<int, 3>("colour/bins"))), 2);
}

ON_BOTH_BACKENDS(LocalCues);

TEST_P(LocalCues, OfARegionEqualThoseOfTheWholeImage) {
  const CueLabels labels = find_cue_labels(context(), put(synthetic_photo(75, 101)));
  EXPECT_FALSE(labels.gray);
  const auto whole = output(Shape<4>{12, 8, 75, 101});
  local_cues(context(), labels, whole);
  for (const Rect& region : {Rect{0, 0, 7, 9}, {30, 41, 13, 35}, {74, 60, 1, 41}}) {
    const auto part = output(whole.crop(region).shape());
    local_cues(context(), labels, part, {}, region);
    EXPECT_EQ(max_difference(get(part), get(whole.crop(region))), 0) << region.y << ',' << region.x;
  }
}

TEST_P(LocalCues, SummedBeforeTheFitOnAnOddRegionEqualThoseSummedAfter) {
  const CueLabels labels = find_cue_labels(context(), put(synthetic_photo(45, 71)));
  const Rect region{3, 32, 37, 39};
  // Two sums of the largest radius do not fit a small GPU's shared memory at once.
  detail::executor_of(context()).limit_shared_memory(65536);
  for (const CueOptions& options :
       {CueOptions{}, {{{{1, 2, 30}, {2, 3, 4}, {4, 9, 30}, {2, 4, 7}}}}}) {
    const auto cues = output(Shape<4>{12, 8, region.height, region.width});
    local_cues(context(), labels, cues, options, region);
    const auto sums = output(Shape<4>{3, 8, region.height, region.width});
    const std::array<float, 12> weights[] = {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
                                             {0, 0, -1, 0, 5, 1}};
    detail::ImageCues(context(), labels, options)
        .weigh(region, {{weights[0], sums[0]}, {weights[1], sums[1]}});
    detail::ImageCues(context(), labels, options).weigh(region, {{weights[0], sums[2]}});
    EXPECT_EQ(max_difference(get(sums[2]), get(sums[0])), 0);
    const std::vector<double> values = values_of(get(cues));
    for (Index sum = 0; sum < 2; ++sum) {
      std::vector<double> expected(values.size() / 12);
      for (std::size_t i = 0; i < values.size(); ++i)
        expected[i % expected.size()] += weights[sum][i / expected.size()] * values[i];
      EXPECT_LE(max_difference(values_of(get(sums[sum])), expected), 78 * 2e-5);
    }
  }
}

TEST_P(LocalCues, TreatThreeEqualChannelsAsGray) {
  const auto photo = put(synthetic_photo(23, 31));
  const View<const float, 3> one = photo.slice(2, 0, 1);
  const View<const float, 3> three(one.data(), photo.shape(), {one.stride(0), one.stride(1), 0},
                                   one.memory());
  const CueLabels labels = find_cue_labels(context(), three);
  EXPECT_TRUE(labels.gray);
  EXPECT_EQ(max_difference(get(labels.planes), get(find_cue_labels(context(), one).planes)), 0);
  const auto cues = output(Shape<4>{12, 8, 23, 31});
  local_cues(context(), labels, cues);
  EXPECT_EQ(count_nonzero(values_of(get(cues.slice(0, 3, 6)))), 0);
}

TEST_P(LocalCues, NameAPixelOutsideTheRange) {
  for (const float bad : {NAN, -0.01F, 255.0F}) {
    const auto photo = synthetic_photo(9, 11);
    photo(4, 7, 2) = bad;
    EXPECT_ERROR(InvalidArgument, "row 4, column 7", find_cue_labels(context(), put(photo)));
  }
  EXPECT_ERROR(InvalidArgument, "9x11x4", find_cue_labels(context(), output(Shape<3>{9, 11, 4})));
}

TEST(LocalCuesOnTheCpu, RefuseAViewInDeviceMemory) {
  const auto photo = synthetic_photo(5, 5);
  Context context(Backend::cpu);
  EXPECT_ERROR(
      InvalidArgument, "but the context works in",
      find_cue_labels(context, View<const float, 3>(photo.data(), photo.shape(), Memory::device)));
}

ON_EVERY_THREAD_COUNT(CueMemory);

TEST_P(CueMemory, IsNoMoreThanTheySay) {
  using detail::ImageCues;
  for (const Shape<2>& size : {Shape<2>{130, 270}, {3, 2000}}) {
    for (const CueOptions& options :
         {CueOptions{}, {{{{1, 2, 3}, {1, 2, 3}, {1, 2, 3}, {1, 2, 30}}}}}) {
      Context context = open();
      const auto photo = upload(context, synthetic_photo(size[0], size[1]));
      const Array<float, 3> sum(context, {8, size[0], size[1]});
      const Rect whole{0, 0, size[0], size[1]};
      const Index held = ImageCues::label_bytes(size) + ImageCues::table_bytes(size, options);
      const Index constructing = ImageCues::constructor_bytes(context, size, 64, size);
      expect_workspace(context, held + constructing, 0.5,
                       [&] { const ImageCues cues(context, photo, 64, options, whole); });
      const Index weighing = ImageCues::weigh_bytes(context, size, options);
      expect_workspace(context, held + std::max(constructing, weighing), 0.7, [&] {
        ImageCues(context, photo, 64, options, whole).weigh(whole, {{{1}, sum}});
      });
    }
  }
}

}  // namespace
}  // namespace damascene::test
