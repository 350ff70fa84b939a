// OpenCV, which uses libpng, reads what we write.
#include <damascene/io.hpp>

#include "io/bitmap.hpp"
#include "io/map_files.hpp"
#include "tests/io/pictures.hpp"

namespace damascene::test {
namespace {

/// OpenCV has blue first.
template <class T>
Array<T, 3> samples_in(const cv::Mat& picture) {
  Array<T, 3> samples({picture.rows, picture.cols, picture.channels()});
  std::copy_n(picture.ptr<T>(), samples.size(), samples.data());
  for (Index at = 0; picture.channels() > 1 && at < samples.size(); at += picture.channels())
    std::swap(samples.data()[at], samples.data()[at + 2]);
  return samples;
}

void expect_png_holds(const cv::Mat& picture) {
  const std::string file = picture.depth() == CV_8U ? detail::png_of(samples_in<uchar>(picture))
                                                    : detail::png_of(samples_in<ushort>(picture));
  const cv::Mat read =
      cv::imdecode(std::vector<uchar>(file.begin(), file.end()), cv::IMREAD_UNCHANGED);
  ASSERT_EQ(read.type(), picture.type());
  ASSERT_EQ(read.size(), picture.size());
  EXPECT_EQ(cv::norm(read, picture, cv::NORM_INF), 0) << picture.type() << ' ' << picture.size();
}

TEST(PngEncoder, KeepsEverySampleWithEitherFilter) {
  for (const int type : {CV_8UC1, CV_8UC3, CV_8UC4, CV_16UC1, CV_16UC3, CV_16UC4}) {
    for (const cv::Size size : {cv::Size(1, 1), {1, 5}, {97, 3}, {333, 20}}) {
      cv::Mat picture(size, type);
      cv::randu(picture, 0, picture.depth() == CV_8U ? 256 : 65536);
      expect_png_holds(picture);
      for (int x = 0; x < size.width; x += 2) picture.col(x).setTo(0);
      picture.row(0).setTo(7);
      expect_png_holds(picture);
      // zlib packs a nearly empty picture.
      picture.rowRange(1, size.height).setTo(0);
      expect_png_holds(picture);
    }
  }
}

TEST(PngEncoder, CutsALargePictureIntoChunks) {
  cv::Mat picture(1000, 900, CV_8UC3);
  cv::randu(picture, 0, 256);
  expect_png_holds(picture);
}

TEST(PngEncoder, PacksContoursAndSlopesAboutAsWellAsOpenCv) {
  const TemporaryFolder folder;
  cv::RNG random(1);
  const auto expect_small_file = [&](const std::function<int()>& next_level) {
    cv::Mat levels(300, 400, CV_8U), map;
    std::generate_n(levels.data, levels.total(), next_level);
    levels.convertTo(map, CV_32F, 1 / 255.0);
    write_map(folder / "a.png", {map.ptr<float>(), {map.rows, map.cols}}, MapFormat::png);
    EXPECT_EQ(cv::norm(cv::imread(folder / "a.png", cv::IMREAD_UNCHANGED), levels), 0);
    EXPECT_LT(file_size(folder / "a.png"), encoded(".png", levels).size() * 5 / 4);
  };
  for (const int gap : {5, 10, 20, 30, 40, 60, 100, 10000}) {
    SCOPED_TRACE(gap);
    expect_small_file([&] { return random.uniform(0, gap) == 0 ? random.uniform(1, 256) : 0; });
  }
  int level = 0;
  expect_small_file([&] { return level += random.uniform(-4, 5); });
}

TEST(PngEncoder, GetsTheNearestLevelOfEachStrengthWithAnyStrides) {
  std::vector<float> values{-1, 2, NAN, INFINITY};
  std::vector<uchar> levels{0, 255, 0, 255};
  for (int level = 0; level < 255; ++level) {
    const auto border = static_cast<float>((level + 0.5) / 255);
    values.insert(values.end(), {std::nextafter(border, 0.0F), std::nextafter(border, 1.0F)});
    levels.insert(levels.end(), {static_cast<uchar>(level), static_cast<uchar>(level + 1)});
  }
  const TemporaryFolder folder;
  const auto written = [&](View<const float, 2> map) {
    write_map(folder / "a.png", map, MapFormat::png);
    return std::vector<uchar>(cv::imread(folder / "a.png", cv::IMREAD_UNCHANGED));
  };
  const Index count = std::ssize(values);
  EXPECT_EQ(written({values.data(), {1, count}}), levels);
  std::ranges::reverse(levels);
  EXPECT_EQ(written({&values.back(), {1, count}, {count, -1}}), levels);
}

}  // namespace
}  // namespace damascene::test
