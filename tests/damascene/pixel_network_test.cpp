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
  for (const char* model : small_networks) {
    const Array<float, 2> found = clear_contours(backend, drawing, model);
    EXPECT_GT(fraction_near(edges, found), 0.97) << model;
    EXPECT_GT(fraction_near(found, edges), 0.99) << model;
  }
}

Index count_regions(Backend backend, View<const float, 3> image, const char* model) {
  Detector detector({load_model(model)}, Context(backend));
  Hierarchy hierarchy;
  detector.detect(image, {.hierarchy = &hierarchy});
  const Array<std::int32_t, 2> labels(hierarchy.leaves().shape());
  return cut_hierarchy(hierarchy, labels, {detector.options().model.threshold.value_or(0)});
}

template <class Gray>
Array<float, 3> drawn(const Shape<2>& size, const Gray& gray_at) {
  Array<float, 3> image({size[0], size[1], 1});
  for (Index i = 0; i < image.size(); ++i)
    image.data()[i] = static_cast<float>(gray_at(i / size[1], i % size[1]));
  return image;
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
  for (const char* model : small_networks)
    EXPECT_EQ(count_nonzero(values_of(clear_contours(GetParam(), ramp, model))), 0) << model;
}

TEST_P(PixelNetworks, FindEveryRegionOfTheSharedDrawings) {
  NEEDS_DATA("rasters/shapes");
  NEEDS_DATA("faults/drawings");
  for (const char* model : small_networks) {
    for (const auto& [name, regions] : {std::pair("rasters/shapes/checkerboard.png", 64),
                                        {"rasters/shapes/discs.png", 26},
                                        {"rasters/shapes/sky.png", 1},
                                        {"faults/drawings/two-shapes.png", 3},
                                        {"faults/drawings/three-boxes.png", 4},
                                        {"faults/drawings/step64.png", 2}}) {
      EXPECT_EQ(count_regions(GetParam(), read_image(data_path(name)), model), regions)
          << model << " on " << name;
    }
  }
}

Array<float, 3> ring_and_box(int width, double ink) {
  return drawn({141, 220}, [=](Index y, Index x) {
    const double ring = std::hypot(y - 60, x - 55) - 38;
    const auto box = static_cast<double>(std::max(std::abs(y - 70) - 40, std::abs(x - 160) - 30));
    return (ring >= 0 && ring < width) || (box >= 0 && box < width) ? ink : 1;
  });
}

TEST_P(PixelNetworks, TakeAStrokeForOneBoundaryAndABoldOneForTwo) {
  for (const char* model : small_networks) {
    for (const auto& [width, ink] :
         {std::pair(1, 0.8), {1, 0.0}, {2, 0.0}, {4, 0.2}, {6, 0.0}, {18, 0.1}}) {
      EXPECT_EQ(count_regions(GetParam(), ring_and_box(width, ink), model), width < 8 ? 3 : 5)
          << model << ", width " << width;
    }
  }
  for (const int width : {10, 12, 14})
    EXPECT_EQ(count_regions(GetParam(), ring_and_box(width, 0), "objects"), 5) << width;
}

TEST_P(PixelNetworks, FindALoneStepInASmallImage) {
  for (const char* model : small_networks) {
    for (const Index side : {32, 47, 64}) {
      for (int way = 0; way < 4; ++way) {
        const auto step = drawn({side, side}, [&](Index y, Index x) {
          return ((way < 2 ? y : x) < side / 2) == (way % 2 == 0);
        });
        EXPECT_EQ(count_regions(GetParam(), step, model), 2) << model << " " << side << " " << way;
      }
    }
  }
}

TEST_P(PixelNetworks, LeaveNoSpeckBesideTheEdgeOfASoftDisc) {
  const auto noise = random_array(Shape<2>{120, 120}, 5, -0.01, 0.01);
  const auto outside = [](double y, double x) { return std::hypot(y - 59.3, x - 60.4) - 37; };
  const auto disc = drawn(noise.shape(), [&](Index y, Index x) {
    return 0.5 - 0.3 * std::erf(outside(y, x)) + noise(y, x);
  });
  for (const char* model : {"objects", "objects-large", "objects-open", "details"}) {
    const Array<float, 2> thin(noise.shape());
    Detector({load_model(model)}, Context(GetParam())).detect(disc, {.thin = thin});
    EXPECT_GT(count_nonzero(values_of(thin)), 200) << model;
    for (Index i = 0; i < thin.size(); ++i) {
      const Index y = i / 120, x = i % 120;
      EXPECT_TRUE(thin(y, x) == 0 || std::abs(outside(y + 0.5, x + 0.5)) < 1)
          << model << " at " << y << ", " << x;
    }
  }
}

TEST_P(PixelNetworks, KeepMostThinPixelsOfObjectsWhenThePictureMoves) {
  const auto photo = read_image(DAMASCENE_SOURCE_DIR "/examples/coffee.ppm");
  const Index height = photo.shape(0) - 1, width = photo.shape(1) - 1;
  const auto contours_from = [&](Index first) {
    return clear_contours(GetParam(), photo.slice(0, first, height).slice(1, first, width),
                          "objects");
  };
  const Array<float, 2> still = contours_from(1), moved = contours_from(0);
  double changed = 0, all = 0;
  for (Index y = 1; y < height; ++y) {
    for (Index x = 1; x < width; ++x) {
      const int marks = int{still(y - 1, x - 1) > 0} + int{moved(y, x) > 0};
      changed += marks % 2;
      all += marks;
    }
  }
  EXPECT_LT(changed / all, 0.16);
}

/// A named model keeps these values until it gets other weights.
TEST_P(PixelNetworks, KeepTheirResults) {
  const auto photo = read_image(DAMASCENE_SOURCE_DIR "/examples/coffee.ppm");
  const View<const float, 3> part = photo.slice(0, 80, 160).slice(1, 40, 240);
  for (const Precision precision : {Precision::float32, Precision::int16}) {
    const Result objects = DetectWith{"objects"}(GetParam(), part, {.precision = precision});
    expect_block_sums(objects.soft, {360.3, 715.6, 430.9, 362.4, 495.5, 667.2});
    expect_block_sums(objects.thin, {64.8, 149.1, 91.4, 75.6, 92.6, 136.6});
    expect_block_sums(objects.ucm, {96.4, 228.9, 126.6, 91.8, 126.0, 168.0});
    const Result open = DetectWith{"objects-open"}(GetParam(), part, {.precision = precision});
    expect_block_sums(open.soft, {543.4, 1033.4, 472.0, 516.1, 708.2, 864.1});
    expect_block_sums(open.thin, {77.8, 211.1, 108.4, 89.2, 142.2, 181.4});
    expect_block_sums(open.ucm, {119.9, 300.8, 145.7, 107.9, 198.8, 227.3});
    const Result details = DetectWith{"details"}(GetParam(), part, {.precision = precision});
    expect_block_sums(details.soft, {596.2, 1364.5, 851.7, 856.1, 1135.8, 1631.7});
    expect_block_sums(details.thin, {109.8, 255.8, 150.1, 172.4, 206.9, 306.5});
    expect_block_sums(details.ucm, {169.2, 387.6, 186.7, 217.2, 297.5, 380.2});
  }
}

TEST_P(PixelNetworks, TheLargeOneIsFoundByItsNameAndKeepsItsResults) {
  const auto photo = read_image(DAMASCENE_SOURCE_DIR "/examples/coffee.ppm");
  const Result found =
      DetectWith{"objects-large"}(GetParam(), photo.slice(0, 80, 160).slice(1, 40, 240));
  expect_sound(found);
  expect_block_sums(found.soft, {321.5, 719.5, 409.1, 351.7, 508.2, 596.0});
  expect_block_sums(found.thin, {64.9, 167.6, 102.3, 81.2, 99.6, 132.2});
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
