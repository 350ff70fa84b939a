// These tests give the detector images in every form, in the memory of either back end.
#include <damascene/detector.hpp>
#include <damascene/raster.hpp>

#include "tests/support/large_photo.hpp"
#include "tests/support/maps.hpp"

namespace damascene::test {
namespace {

class Images : public OnBackend {
 protected:
  struct Found {
    Array<float, 2> soft;
    Hierarchy hierarchy;
    Report report;
  };

  static Found find(const Image& image, View<const std::uint8_t, 2> mask = {},
                    const DetectorOptions& options = {}) {
    const auto size_of = [](const auto& view) { return Shape<2>{view.shape(0), view.shape(1)}; };
    Found found{Array<float, 2>(std::visit(size_of, image.samples))};
    found.report = Detector(options, Context(GetParam()))
                       .detect(image, {.soft = found.soft, .hierarchy = &found.hierarchy}, mask);
    return found;
  }

  /// Returns a copy that the detector's own context can read.
  template <class T, std::size_t Rank>
  Array<T, Rank> placed(const Array<T, Rank>& host) {
    Array<T, Rank> array = put(host);
    context().synchronize();
    return array;
  }

  template <class T>
  static Array<T, 3> scaled(View<const float, 3> photo, double white, double black = 0) {
    Array<T, 3> image(photo.shape());
    std::transform(photo.data(), photo.data() + photo.size(), image.data(),
                   [&](float value) { return static_cast<T>(std::lerp(black, white, value)); });
    return image;
  }

  /// Returns two discs with soft edges and two colours each, on a transparent ground of noise.
  static Array<std::uint8_t, 3> logo(unsigned seed) {
    Array<std::uint8_t, 3> picture = random_array<std::uint8_t>(Shape<3>{90, 170, 4}, seed, 0, 255);
    for (Index y = 0; y < 90; ++y) {
      for (Index x = 0; x < 170; ++x) {
        const double inside = 31 - std::hypot(y - 45, x % 85 - 42);
        picture(y, x, 3) = static_cast<std::uint8_t>(255 * std::clamp(inside / 1.5, 0.0, 1.0));
        if (picture(y, x, 3) == 0) continue;
        std::ranges::copy(y < 45 ? std::array{200, 30, 30} : std::array{20, 40, 160},
                          &picture(y, x, 0));
      }
    }
    return picture;
  }

  static Index working_size(const Image& image, const DetectorOptions& options = {}) {
    return Detector(options, Context(GetParam())).detect(image, {}).size;
  }
};
INSTANTIATE_TEST_SUITE_P(, Images, testing::Values(Backend::cpu, Backend::cuda), backend_name);

TEST_P(Images, OfEveryTypeGiveTheSameMapInEitherMemory) {
  const Array<float, 3> photo = synthetic_photo(61, 83);
  const std::vector<double> clean = values_of(find(photo).soft);
  const auto check = [&](const auto& image) {
    const Array<float, 2> soft = find(image).soft;
    EXPECT_GT(correlation(values_of(soft), clean), 0.97);
    EXPECT_EQ(max_difference(find(placed(image)).soft, soft), 0);
  };
  check(scaled<std::uint16_t>(photo, 4095));
  check(scaled<std::uint16_t>(photo, 65535));
  check(scaled<std::uint32_t>(photo, 1e6));
  check(scaled<std::int16_t>(photo, 3000, -1000));
  check(scaled<std::int32_t>(photo, 255));
  check(scaled<std::int64_t>(photo, 1e12));
  check(scaled<double>(photo, 1));
}

TEST_P(Images, TakeARangeAndACurveInEitherMemory) {
  const auto stored = scaled<float>(synthetic_photo(41, 53), 900, -100);
  const auto on_device = placed(stored);
  std::vector<Array<float, 2>> maps;
  for (Image image : {Image(stored), Image(on_device)}) {
    EXPECT_ERROR(InvalidArgument, "give the range", find(image));
    image.range = ValueRange{2, 98, true};
    maps.push_back(find(image).soft);
    image.transfer_curve = {0, 0.8F, 1};
    maps.push_back(find(image).soft);
  }
  EXPECT_GT(max_difference(maps[0], maps[1]), 0.01);
  EXPECT_EQ(max_difference(maps[0], maps[2]), 0);
  EXPECT_GT(correlation(values_of(maps[1]), values_of(maps[3])), 0.99999);
}

TEST_P(Images, MayStrayFromTheUnitRangeByRounding) {
  const Array<float, 3> photo = synthetic_photo(41, 53);
  for (const DetectorOptions& options :
       {DetectorOptions{}, {.model = load_model("classic")}, {.size = 32}}) {
    photo(3, 4, 0) = 1;
    photo(9, 9, 2) = 0;
    const Array<float, 2> clean = find(placed(photo), {}, options).soft;
    photo(3, 4, 0) = 1.0000002F;
    photo(9, 9, 2) = -1e-6F;
    EXPECT_EQ(max_difference(find(placed(photo), {}, options).soft, clean), 0);
    photo(3, 4, 0) = 1.04F;
    EXPECT_ERROR(InvalidArgument, "row 3, column 4 is NaN or outside [0, 1]: it is 1.04",
                 find(placed(photo), {}, options));
  }
}

TEST_P(Images, ShowTheirSilhouetteAndNothingThatIsHidden) {
  const Found found = find(logo(1));
  EXPECT_EQ(max_difference(find(placed(logo(2))).soft, found.soft), 0);
  const Array<float, 2> ucm(found.soft.shape());
  draw_ucm(found.hierarchy, ucm);
  for (const View<const float, 2> map : {found.soft.view(), ucm.view()}) {
    for (const Index column : {11, 64})
      EXPECT_GT(std::ranges::max(values_of(map.crop({30, column, 1, 9}))), 0.5);
  }

  const Array<std::int32_t, 2> labels(ucm.shape());
  EXPECT_EQ(cut_hierarchy(found.hierarchy, labels, {.threshold = 0.21F}), 4);
  const auto picture = logo(1);
  for (Index pixel = 0; pixel < labels.size(); ++pixel)
    ASSERT_EQ(labels.data()[pixel] == 0, picture.data()[4 * pixel + 3] == 0) << pixel;
  EXPECT_EQ(cut_hierarchy(found.hierarchy, labels, {.threshold = 1}), 2);
}

TEST_P(Images, WithOpaqueAlphaAreTheirColoursAndWithNoneAreRefused) {
  const auto picture = logo(1);
  const auto set_alpha = [&](std::uint8_t value) {
    for (Index at = 3; at < picture.size(); at += 4) picture.data()[at] = value;
  };
  set_alpha(255);
  EXPECT_EQ(max_difference(find(placed(picture)).soft, find(picture.slice(2, 0, 3)).soft), 0);
  set_alpha(0);
  EXPECT_ERROR(InvalidArgument, "the fourth channel", find(placed(picture)));
}

TEST_P(Images, KeepWhatTheirMaskLeavesOutFromTheirRange) {
  const auto image = scaled<std::uint16_t>(synthetic_photo(61, 83), 4095);
  const Array<std::uint8_t, 2> mask({61, 83});
  std::fill_n(&mask(20, 0), 41 * 83, 1);
  const Array<float, 2> clean = find(image, mask).soft;
  std::fill_n(image.data(), 20 * 83 * 3, 65535);
  EXPECT_EQ(max_difference(find(placed(image), placed(mask)).soft, clean), 0);
  std::fill_n(mask.data(), 20 * 83, 2);
  EXPECT_ERROR(InvalidArgument, "would leave nothing out", find(image, mask));
}

TEST_P(Images, FromAFileFollowEachModelsRuleUntilTheyAreChanged) {
  const TemporaryFolder folder;
  const auto stored = scaled<std::uint16_t>(synthetic_photo(41, 53), 4095);
  std::string bytes = "P6 53 41 65535\n";
  for (const std::uint16_t sample : std::span(stored.data(), stored.size()))
    bytes += {static_cast<char>(sample >> 8), static_cast<char>(sample)};
  const Array<float, 3> read = read_image(folder.write("a.ppm", bytes));
  DetectorOptions options;
  for (const InputRules& rules : {InputRules{}, {true}, {true, ValueRange{500, 3000}}}) {
    options.model.input = rules;
    EXPECT_EQ(max_difference(find(read, {}, options).soft, find(stored, {}, options).soft), 0);
  }
  std::fill_n(read.data(), 9 * 53 * 3, 1);
  EXPECT_EQ(max_difference(find(read, {}, options).soft, find(read.view()).soft), 0);
}

TEST_P(Images, AreReducedOnlyIfTheyAreACamerasPhotograph) {
  const Array<float, 3> small = example_photo(), enlarged = large_photo();
  const Array<std::uint8_t, 3> large({1200, 1800, 3});
  const auto paint = [&](const auto& value_at) {
    for (Index at = 0; at < large.size(); ++at)
      large.data()[at] =
          static_cast<std::uint8_t>(255 * value_at(at / 3 / 1800, at / 3 % 1800, at % 3));
  };
  paint(enlarged);
  EXPECT_EQ(working_size(large), 640);
  EXPECT_EQ(working_size(placed(large)), 640);
  EXPECT_EQ(working_size(large.slice(0, 0, 1160)), 1800);
  EXPECT_EQ(working_size(large, {.size = full_size}), 1800);
  EXPECT_EQ(working_size(large, {.model = load_model("details")}), 1800);
  EXPECT_EQ(working_size(large, {.model = load_model("classic"), .size = auto_size}), 640);
  EXPECT_EQ(working_size(large_photo(1080, 1920)), 1920);
  EXPECT_EQ(working_size(large_photo(1000, 4000)), 1046);
  EXPECT_EQ(
      Detector({.size = auto_size}, Context(GetParam())).detect(large, {.size = full_size}).size,
      1800);

  // Soft cells lie in a dish, whose rim is a large object.
  paint([](Index y, Index x, Index /*channel*/) {
    const double cell = std::clamp(3 - std::hypot(y % 24 - 12, x % 24 - 12) / 2.5, 0.0, 1.0);
    return std::lerp(0.15 + 0.6 * cell, 0.9,
                     std::clamp(std::hypot(y - 600, x - 900) / 4 - 140, 0.0, 1.0));
  });
  EXPECT_EQ(working_size(placed(large)), 1800);
  // This is a window of text over the photograph.
  paint([&](Index y, Index x, Index channel) {
    return y < 300 || y > 800 || x < 200 || x > 900 ? enlarged(y, x, channel)
           : y % 20 < 9 && x % 7 == y / 20 % 5      ? 0.0
                                                    : 1.0;
  });
  EXPECT_EQ(working_size(large), 1800);
  paint([&](Index y, Index x, Index channel) {
    return small(y % small.shape(0), x % small.shape(1), channel);
  });
  EXPECT_EQ(working_size(large), 1800);
}

TEST_P(Images, WithManyEigenvectorsGetNoWarning) {
  DetectorOptions options{.model = load_model("classic"), .size = 120};
  options.eigenvectors = 24;
  EXPECT_THAT(find(example_photo(), {}, options).report.warnings, testing::IsEmpty());
}

// On a GPU the solver converges at each of these sizes, so no warning is due there.
TEST(ImagesOnTheCpu, WhoseEigenvectorsMissTheToleranceGetAWarning) {
  const Array<float, 3> photo = example_photo();
  const Array<float, 2> soft({photo.shape(0), photo.shape(1)});
  DetectorOptions options{.model = load_model("classic")};
  options.tolerance = 1e-9;
  // Rounding decides whether the solver gets as far as float32 allows, so several sizes are tried.
  options.eigenvectors = 29;
  Report report;
  for (options.size = 120; report.converged && options.size <= 320; options.size += 40)
    report = Detector(options, Context(Backend::cpu)).detect(photo, {.soft = soft});
  EXPECT_THAT(report.warnings, testing::ElementsAre(testing::HasSubstr("best vectors")));
}

TEST(InputRules, SurviveEveryModelFormatAndAreAbsentFromOlderFiles) {
  const TemporaryFolder folder;
  for (const char* name : {"classic", "learned", "details"}) {
    Model model = load_model(name);
    EXPECT_TRUE(model.input.stretches && !model.input.reduces) << name;
    for (const ValueRange& range : {ValueRange{0, 1023}, {2, 98, true}, {}}) {
      model.input = {true, range, true};
      save_model(folder / "model", model);
      const InputRules found = load_model(folder / "model").input;
      EXPECT_TRUE(found.stretches && found.range == range && found.reduces) << name;
    }
  }
  for (const char* file :
       {"models/format-1.json", "models/format-2.json", "v0_2_0/format-3.safetensors"}) {
    const InputRules rules =
        load_model(DAMASCENE_SOURCE_DIR "/tests/released/data/" + std::string(file)).input;
    EXPECT_FALSE(rules.stretches || rules.range || rules.reduces) << file;
  }
}

}  // namespace
}  // namespace damascene::test
