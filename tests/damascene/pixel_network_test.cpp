#include <damascene/io.hpp>

#include "tests/damascene/result.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

ON_BOTH_BACKENDS(PixelNetworks);

/// Returns the thin map where it reaches the threshold at which the model scores best.
Array<float, 2> clear_contours(Backend backend, View<const float, 3> image, const char* name) {
  const Model model = load_model(name);
  Array<float, 2> thin({image.shape(0), image.shape(1)});
  Detector({model}, Context(backend)).detect(image, {.thin = thin});
  const float threshold = model.as<PixelNetwork>()->thin_threshold.value_or(0);
  std::replace_if(
      thin.data(), thin.data() + thin.size(), [&](float value) { return value < threshold; }, 0);
  return thin;
}

/// Marks the pixels above and left of each step edge, as BSDS does.
Array<float, 2> step_edges(View<const float, 3> image) {
  Array<float, 2> edges({image.shape(0), image.shape(1)});
  for (Index y = 0; y + 1 < edges.shape(0); ++y) {
    for (Index x = 0; x + 1 < edges.shape(1); ++x) {
      for (Index channel = 0; channel < image.shape(2); ++channel) {
        for (const float next : {image(y + 1, x, channel), image(y, x + 1, channel)})
          edges(y, x) += std::abs(next - image(y, x, channel)) > 0.05F ? 1 : 0;
      }
    }
  }
  return edges;
}

void expect_outlined(Backend backend, View<const float, 3> drawing) {
  const Array<float, 2> edges = step_edges(drawing);
  for (const char* model : {"objects", "details"}) {
    const Array<float, 2> found = clear_contours(backend, drawing, model);
    EXPECT_GT(fraction_near(edges, found), 0.97) << model;
    EXPECT_GT(fraction_near(found, edges), 0.99) << model;
  }
}

TEST(DefaultModel, IsObjects) {
  EXPECT_EQ(DetectorOptions().model.as<PixelNetwork>(), load_model("objects").as<PixelNetwork>());
}

TEST_P(PixelNetworks, ComputeTextonsAndEigenvectorsOnlyOnRequest) {
  const auto photo = synthetic_photo(70, 90);
  DetectorOptions options;
  options.textons = 5;
  options.eigenvectors = 4;
  Detector detector(options, Context(GetParam()));
  const Result all(detector, photo);
  expect_sound(all);
  EXPECT_EQ(all.report.eigenvalues.size(), 4);
  EXPECT_EQ(std::ranges::max(values_of(all.textons)), 4);
  EXPECT_EQ(max_difference(all.local, all.unthinned), 0);

  const Array<float, 2> thin({70, 90});
  const Report report = detector.detect(photo, {.thin = thin});
  EXPECT_EQ(max_difference(thin, all.thin), 0);
  EXPECT_THAT(report.eigenvalues, testing::IsEmpty());
  EXPECT_THAT(report.texton_changes, testing::IsEmpty());
  using testing::Key;
  EXPECT_THAT(report.stages_ms,
              testing::ElementsAre(Key("upload"), Key("network"), Key("gpb"), Key("download")));
}

TEST_P(PixelNetworks, ReportGrayImagesAndRefuseInvalidPixels) {
  const auto photo = synthetic_photo(40, 50);
  const Array<float, 2> soft({40, 50});
  Detector detector({}, Context(GetParam()));
  EXPECT_FALSE(detector.detect(photo, {.soft = soft}).gray);
  EXPECT_TRUE(detector.detect(photo.slice(2, 1, 1), {.soft = soft}).gray);
  for (const float invalid : {NAN, 1.5F, -0.1F}) {
    photo(7, 31, 2) = invalid;
    EXPECT_ERROR(InvalidArgument, "row 7, column 31 is NaN or outside [0, 1]",
                 detector.detect(photo, {.soft = soft}));
  }
}

TEST_P(PixelNetworks, OutlineACheckerboardAndADiscButNotARamp) {
  const Array<float, 3> board({128, 160, 1}), disc({128, 160, 3}), ramp({128, 160, 3});
  for (Index y = 0; y < 128; ++y) {
    for (Index x = 0; x < 160; ++x) {
      board(y, x, 0) = static_cast<float>((y / 32 + x / 32) % 2);
      disc(y, x, std::hypot(y - 60, x - 75) < 40 ? 0 : 2) = 0.8F;
      for (Index channel = 0; channel < 3; ++channel)
        ramp(y, x, channel) = std::round(static_cast<float>(480 + 160 * channel + y) / 4) / 255;
    }
  }
  expect_outlined(GetParam(), board);
  expect_outlined(GetParam(), disc);
  for (const char* model : {"objects", "details"})
    EXPECT_EQ(count_nonzero(values_of(clear_contours(GetParam(), ramp, model))), 0) << model;
}

TEST_P(PixelNetworks, FindEveryRegionOfTheSharedDrawings) {
  NEEDS_DATA("rasters/shapes");
  for (const char* model : {"objects", "details"}) {
    for (const auto& [name, regions] :
         {std::pair("checkerboard.png", 64), {"discs.png", 26}, {"sky.png", 1}}) {
      Detector detector({load_model(model)}, Context(GetParam()));
      Hierarchy hierarchy;
      detector.detect(read_image(data_path("rasters/shapes") / name), {.hierarchy = &hierarchy});
      const Array<std::int32_t, 2> labels(hierarchy.leaves().shape());
      EXPECT_EQ(cut_hierarchy(hierarchy, labels, {detector.options().model.threshold.value_or(0)}),
                regions)
          << model << " on " << name;
    }
  }
}

/// A named model must keep these values.
TEST_P(PixelNetworks, KeepTheirResults) {
  const auto photo = read_image(DAMASCENE_SOURCE_DIR "/examples/coffee.ppm");
  const View<const float, 3> part = photo.slice(0, 80, 160).slice(1, 40, 240);
  for (const Precision precision : {Precision::float32, Precision::int16}) {
    const Result objects = DetectWith{"objects"}(GetParam(), part, {.precision = precision});
    expect_block_sums(objects.soft, {357.6, 717.4, 352.0, 394.9, 477.3, 705.5});
    expect_block_sums(objects.thin, {61.5, 144.9, 73.0, 80.6, 85.3, 136.8});
    expect_block_sums(objects.ucm, {91.6, 212.9, 103.5, 99.9, 115.7, 176.1});
    const Result details = DetectWith{"details"}(GetParam(), part, {.precision = precision});
    expect_block_sums(details.soft, {611.3, 1541.1, 933.0, 907.3, 1258.2, 1779.7});
    expect_block_sums(details.thin, {100.8, 265.2, 168.9, 173.3, 222.3, 318.7});
    expect_block_sums(details.ucm, {160.6, 405.8, 234.3, 224.9, 313.0, 403.0});
  }
}

TEST_P(PixelNetworks, TheLargeOneIsFoundByItsNameAndKeepsItsResults) {
  const auto photo = read_image(DAMASCENE_SOURCE_DIR "/examples/coffee.ppm");
  const Result found =
      DetectWith{"objects-large"}(GetParam(), photo.slice(0, 80, 160).slice(1, 40, 240));
  expect_sound(found);
  expect_block_sums(found.soft, {323.1, 723.9, 411.8, 354.0, 511.9, 601.0});
  expect_block_sums(found.thin, {65.0, 168.0, 102.6, 81.5, 99.9, 133.3});
}

TEST_P(PixelNetworks, DetailsMarksMoreThanObjects) {
  const auto photo = read_image(DAMASCENE_SOURCE_DIR "/examples/coffee.ppm");
  const Array<float, 2> objects = clear_contours(GetParam(), photo, "objects");
  const Array<float, 2> details = clear_contours(GetParam(), photo, "details");
  EXPECT_GT(count_nonzero(values_of(details)), count_nonzero(values_of(objects)));
  EXPECT_GT(fraction_near(objects, details), 0.8);
}

}  // namespace
}  // namespace damascene::test
