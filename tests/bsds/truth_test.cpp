#include "bsds/truth.hpp"

#include <damascene/io.hpp>

#include "tests/io/pictures.hpp"
#include "tests/support/maps.hpp"

namespace damascene::test {
namespace {

using detail::truth_in_file;

class Truth : public testing::Test {
 protected:
  /// Returns vertical bands. `starts` gives each band's first column and its value.
  static Array<float, 2> bands(const std::map<Index, float>& starts) {
    std::map<Index, float> columns;
    for (Index x = 0; x < 60; ++x) columns[x] = std::prev(starts.upper_bound(x))->second;
    return lines(columns, {40, 60});
  }

  /// The image is masked from two columns after the `known_columns`.
  Array<std::uint8_t, 2> mask() const {
    Array<std::uint8_t, 2> pixels({40, 60});
    for (Index pixel = 0; pixel < pixels.size(); ++pixel)
      pixels.data()[pixel] = pixel % 60 < known_columns + 2;
    return pixels;
  }

  detail::TruthReading reading_of(const std::filesystem::path& file) const {
    return detail::find_truth_reading({{{truth_in_file(file)}, [this] { return mask(); }}}, kind,
                                      ignore, 1);
  }

  /// Returns the columns that have a line in the middle row, once the file is read as ground truth.
  std::vector<Index> columns_in(const std::filesystem::path& file) const {
    const bsds::GroundTruth truth =
        detail::read_truth({truth_in_file(file)}, reading_of(file), mask());
    std::vector<Index> columns;
    for (Index x = 0; x < 60; ++x) {
      if (truth[0].boundaries(20, x) != 0) columns.push_back(x);
    }
    return columns;
  }

  std::filesystem::path as_npy(const Array<float, 2>& map) const {
    write_map(folder / "a.npy", map, MapFormat::npy);
    return folder / "a.npy";
  }

  std::vector<Index> columns_in(const Array<float, 2>& map) const {
    return columns_in(folder.write("a.pgm", pgm_of(map)));
  }

  TemporaryFolder folder;
  Index known_columns = 60;
  std::optional<TruthKind> kind;
  IgnoredLabels ignore;
};

TEST_F(Truth, LinesMasksAndLabelsGiveTheSameBoundaries) {
  const auto both = testing::ElementsAre(19, 39);
  EXPECT_THAT(columns_in(lines({{19, 1}, {39, 1}}, {40, 60})), both);
  EXPECT_THAT(columns_in(bands({{0, 0}, {18, 1}, {21, 0}, {38, 1}, {41, 0}})), both);
  EXPECT_EQ(columns_in(bands({{0, 0}, {18, 1}, {22, 0}, {38, 1}, {42, 0}})).size(), 2);
  EXPECT_THAT(columns_in(bands({{0, 1}, {19, 0}, {20, 1}, {39, 0}, {40, 1}})), both);
  EXPECT_THAT(columns_in(bands({{0, 0}, {20, 1}, {40, 0}})), both);
  EXPECT_THAT(columns_in(bands({{0, 0}, {20, 1 / 255.0F}, {40, 2 / 255.0F}})), both);

  const Array<float, 3> colours({40, 60, 3});
  for (Index pixel = 0; pixel < 40 * 60; ++pixel) colours.data()[3 * pixel + pixel % 60 / 20] = 1;
  EXPECT_THAT(columns_in(folder.write("colours.ppm", ppm_of(colours))), both);
  EXPECT_THAT(columns_in(as_npy(bands({{0, 0.25F}, {20, 70000}, {40, 70001}}))), both);
}

TEST_F(Truth, LinesOfTwoPixelsStayUnlessTheirMiddlesAreAskedFor) {
  for (const float ground : {0.0F, 1.0F}) {
    const Array<float, 2> two = bands({{0, ground}, {19, 1 - ground}, {21, ground}});
    kind.reset();
    EXPECT_THAT(columns_in(two), testing::ElementsAre(19, 20));
    kind = TruthKind::boundaries;
    EXPECT_EQ(columns_in(two).size(), 1);
  }
  kind = TruthKind::stored;
  EXPECT_THAT(columns_in(as_npy(bands({{0, 0}, {18, 0.5F}, {19, -1}, {21, NAN}, {22, 0}}))),
              testing::ElementsAre(18, 19, 20));
}

TEST_F(Truth, UnlabelledPixelsHaveNoOutline) {
  for (const float unlabelled : {-1.0F, -9999.0F, NAN, 255.0F}) {
    const auto file = as_npy(bands({{0, 0}, {20, 7}, {40, unlabelled}}));
    ignore = {{255}};
    EXPECT_THAT(columns_in(file), testing::ElementsAre(19));
    EXPECT_EQ(reading_of(file).description, "filled masks, in part unlabelled");
    ignore = {.only_these = true};
    EXPECT_THAT(columns_in(file), testing::ElementsAre(19, 39));
  }
}

TEST_F(Truth, NodataIsTheGroundOfLinesAndAmbiguousAroundObjects) {
  for (const float ground : {-1.0F, NAN}) {
    EXPECT_THAT(columns_in(as_npy(bands({{0, ground}, {19, 1}, {20, ground}}))),
                testing::ElementsAre(19));
    EXPECT_ERROR(FileError, "a.npy: all labels border on nodata or negative values",
                 columns_in(as_npy(bands({{0, ground}, {20, 1}, {40, ground}}))));
  }
}

TEST_F(Truth, LabelsMayBeSignedWideOrOnATransparentLayer) {
  const auto both = testing::ElementsAre(19, 39);
  // float32 cannot tell these neighbouring labels apart.
  cv::Mat wide(40, 60, CV_32S, cv::Scalar(5));
  wide.colRange(20, 40) = 1 << 30;
  wide.colRange(40, 60) = (1 << 30) + 1;
  EXPECT_THAT(columns_in(folder.write("a.tif", encoded(".tif", wide))), both);

  cv::Mat layer(40, 60, CV_8UC4, cv::Scalar(0, 0, 0, 0));
  layer.colRange(0, 10) = cv::Scalar(9, 9, 9, 0);
  for (const int x : {19, 39}) layer.col(x) = cv::Scalar(0, 0, 0, 255);
  EXPECT_THAT(columns_in(folder.write("lines.png", encoded(".png", layer))), both);
  layer.col(19) = cv::Scalar(0, 0, 0, 0);
  layer.colRange(20, 40) = cv::Scalar(0, 0, 0, 255);
  EXPECT_THAT(columns_in(folder.write("object.png", encoded(".png", layer))), both);

  cv::Mat red_lines(40, 60, CV_8UC3, cv::Scalar(90, 90, 90));
  for (const int x : {19, 39}) red_lines.col(x) = cv::Scalar(0, 0, 255);
  EXPECT_THAT(columns_in(folder.write("red.png", encoded(".png", red_lines))), both);
  EXPECT_ERROR(FileError, "renamed.png: a JPEG smears",
               columns_in(folder.write("renamed.png", encoded(".jpg", red_lines))));
}

TEST_F(Truth, WhatIsUnknownDecidesNeitherTheKindNorTheGround) {
  known_columns = 24;
  for (const float unlabelled : {0.0F, 0.5F, 1.0F}) {
    EXPECT_THAT(columns_in(bands({{0, 0}, {11, 1}, {12, 0}, {26, unlabelled}})),
                testing::ElementsAre(11));
    EXPECT_THAT(columns_in(bands({{0, 0}, {12, 1}, {26, unlabelled}})), testing::ElementsAre(11));
  }
  known_columns = 0;
  EXPECT_THAT(columns_in(bands({{0, 0}, {11, 1}, {26, 0.5F}})), testing::IsEmpty());
}

TEST_F(Truth, SmallObjectsAreNoLines) {
  for (const double radius : {1.5, 2.3, 3.0, 5.0}) {
    const Array<float, 2> dots({40, 60});
    for (Index y = 0; y < 40; ++y) {
      for (Index x = 0; x < 60; ++x) dots(y, x) = std::hypot(y % 20 - 9, x % 20 - 9) < radius;
    }
    const std::filesystem::path file = folder.write("dots.pgm", pgm_of(dots));
    EXPECT_EQ(reading_of(file).kind, TruthKind::labels) << radius;
  }
}

TEST_F(Truth, WhatCouldBeEitherIsRefused) {
  EXPECT_ERROR(FileError, "more than two values",
               columns_in(bands({{0, 0}, {18, 1}, {21, 0}, {38, 0.5F}, {41, 0}})));
  EXPECT_ERROR(FileError, "thick lines or narrow objects",
               columns_in(bands({{0, 0}, {20, 1}, {25, 0}})));
  EXPECT_ERROR(FileError, "thick lines or narrow objects",
               columns_in(bands({{0, 0}, {20, 1}, {25, 0}, {40, 1}, {46, 0}})));
  const Array<float, 2> smooth_disc({40, 60});
  for (Index y = 0; y < 40; ++y) {
    for (Index x = 0; x < 60; ++x)
      smooth_disc(y, x) = std::clamp(15 - std::hypotf(y - 20.3F, x - 29.6F), 0.0F, 1.0F);
  }
  EXPECT_ERROR(FileError, "anti-aliased", columns_in(smooth_disc));
  EXPECT_ERROR(FileError, "anti-aliased", columns_in(lines({{19, 0.5F}, {20, 1}}, {40, 60})));
  EXPECT_ERROR(FileError, "a.pgm: lines as ground truth must be two-valued, but these have 3",
               detail::read_truth({truth_in_file(folder / "a.pgm")}, {TruthKind::boundaries}));
}

TEST_F(Truth, AnnotatorsMustAgreeOnTheSize) {
  EXPECT_ERROR(FileError, "a_2.pgm: an annotation is 30x20, but",
               detail::read_truth({truth_in_file(folder.write("a_1.pgm", pgm_of(bands({{0, 0}})))),
                                   truth_in_file(folder.write("a_2.pgm", pgm_of(lines({}))))},
                                  {TruthKind::labels}));
}

}  // namespace
}  // namespace damascene::test
