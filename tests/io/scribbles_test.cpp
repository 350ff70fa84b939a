#include <damascene/scribbles.hpp>

#include <damascene/io.hpp>

#include "tests/io/pictures.hpp"
#include "tests/io/tiff_writer.hpp"
#include "tests/support/maps.hpp"

namespace damascene::test {
namespace {

TEST(ScribbleFiles, GiveSeedsOverAStridedImageAndNoneUnderItsMask) {
  const TemporaryFolder folder;
  const auto wide = synthetic_photo(20, 40);
  const View<const float, 3> photo = wide.slice(1, 5, 30);
  Context host(Backend::cpu);
  const Array<float, 3> painted = download(host, photo);
  const Array<std::uint8_t, 2> mask({20, 30});
  for (Index y = 0; y < 20; ++y) {
    std::ranges::copy(std::array{1.0F, 0.0F, 1.0F}, &painted(y, 3, 0));
    std::ranges::copy(std::array{0.0F, 1.0F, 0.0F}, &painted(y, 25, 0));
    std::fill_n(&mask(y, 0), 30, y < 15);
  }
  const std::filesystem::path file = folder.write("strokes.ppm", ppm_of(painted));
  const Scribbles scribbles = read_scribbles(file, photo, mask);
  EXPECT_THAT(scribbles.colours,
              testing::ElementsAre(std::pair(1, "#00ff00"), std::pair(2, "#ff00ff")));
  EXPECT_EQ(std::pair(scribbles.seeds(9, 25), scribbles.seeds(9, 3)), std::pair(1, 2));
  EXPECT_EQ(count_nonzero(values_of(scribbles.seeds)), 2 * 15);
  EXPECT_ERROR(FileError, "the scribbles are 30x20, but the image is 40x20",
               read_scribbles(file, wide));
}

TEST(ScribbleFiles, GiveOnlyTheirStrokesOnARecompressedCopy) {
  const TemporaryFolder folder;
  cv::Mat picture = noise(CV_8UC3) / 2 + cv::Scalar::all(64);
  const auto photo = read_image(folder.write("photo.png", encoded(".png", picture)));
  const auto recompress = [&] {
    const std::string jpeg = encoded(".jpg", picture, {cv::IMWRITE_JPEG_QUALITY, 70});
    picture = cv::imdecode(std::vector<uchar>(jpeg.begin(), jpeg.end()), cv::IMREAD_COLOR);
  };
  const auto read = [&] {
    return read_scribbles(folder.write("a.png", encoded(".png", picture)), photo);
  };
  recompress();
  picture.col(5).setTo(cv::Scalar(255, 0, 0));
  picture.col(40).setTo(cv::Scalar(0, 0, 255));
  EXPECT_THAT(read().colours,
              testing::ElementsAre(std::pair(1, "#0000ff"), std::pair(2, "#ff0000")));
  EXPECT_EQ(count_nonzero(values_of(read().seeds)), 2 * 33);
  recompress();
  EXPECT_ERROR(FileError, "a.png: the scribbles lie on a recompressed", read());
}

TEST(ScribbleFiles, GiveOnlyTheirStrokesOnAGrayOrDimmedCopy) {
  const TemporaryFolder folder;
  const auto photo = read_image(folder.write("a.ppm", ppm_of(synthetic_photo(80, 120))));
  const auto read = [&](const auto& changed) {
    const Array<float, 3> copy(photo.shape());
    for (Index y = 0; y < 80; ++y) {
      for (Index x = 0; x < 120; ++x) {
        for (Index colour = 0; colour < 3; ++colour) copy(y, x, colour) = changed(y, x, colour);
      }
      std::ranges::copy(std::array{1.0F, 0.0F, 1.0F}, &copy(y, 3, 0));
      std::ranges::copy(std::array{0.0F, 1.0F, 0.0F}, &copy(y, 60, 0));
    }
    return read_scribbles(folder.write("strokes.ppm", ppm_of(copy)), photo);
  };
  const auto expect_strokes = [](const Scribbles& found) {
    EXPECT_THAT(found.colours,
                testing::ElementsAre(std::pair(1, "#00ff00"), std::pair(2, "#ff00ff")));
    EXPECT_EQ(count_nonzero(values_of(found.seeds)), 2 * 80);
  };
  const auto luma = [&](Index y, Index x, Index /*colour*/) {
    return 0.3F * photo(y, x, 0) + 0.6F * photo(y, x, 1) + 0.1F * photo(y, x, 2);
  };
  expect_strokes(read(luma));
  expect_strokes(read([&](Index y, Index x, Index /*colour*/) { return photo(y, x, 2); }));
  expect_strokes(read([&](Index y, Index x, Index colour) { return 0.6F * photo(y, x, colour); }));
  expect_strokes(
      read([&](Index y, Index x, Index colour) { return 0.5F + luma(y, x, colour) / 2; }));
  const auto other = random_array(photo.shape(), 1);
  EXPECT_ERROR(FileError, "changed copy", read(other));
}

TEST(ScribbleFiles, KeepTheirPalettesIndicesAndAGisLayersNumbers) {
  const TemporaryFolder folder;
  const auto seeds_of = [&](const TiffPage& page) {
    return values_of(
        read_scribbles(folder.write("a.tif", tiff_of(page)), synthetic_photo(1, 5)).seeds);
  };
  std::vector<Index> colours(768);
  colours[1] = colours[256 + 3] = 65535;
  TiffPage page{{1, 5, 1},
                {1, 0, 0, 0, 3},
                8,
                TiffType::whole,
                {{tag::photometric, {3}}, {tag::colour_map, colours}}};
  EXPECT_THAT(seeds_of(page), testing::ElementsAre(1, 0, 0, 0, 3));
  page = {{1, 5, 1}, {300, -1, -1, 7, 7}, 32, TiffType::signed_whole, {}, "-1"};
  EXPECT_THAT(seeds_of(page), testing::ElementsAre(300, 0, 0, 7, 7));
}

}  // namespace
}  // namespace damascene::test
