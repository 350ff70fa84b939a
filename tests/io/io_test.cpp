#include <damascene/io.hpp>

#include <sys/resource.h>

#include <csignal>

#include "io/map_files.hpp"
#include "tests/io/pictures.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

std::vector<double> samples_of(const cv::Mat& picture) {
  cv::Mat doubles;
  picture.reshape(1, 1).convertTo(doubles, CV_64F);
  return doubles;
}

TEST(ReadImage, GivesTheSameRgbFromEveryLosslessForm) {
  const TemporaryFolder folder;
  const cv::Mat picture = noise(CV_8UC3);
  const auto expected = read_image(folder.write("a.ppm", encoded(".ppm", picture)));
  ASSERT_EQ(expected.shape(), (Shape<3>{33, 47, 3}));
  EXPECT_EQ(expected(5, 9, 0), picture.at<cv::Vec3b>(5, 9)[2] / 255.0F);
  cv::Mat deep;
  picture.convertTo(deep, CV_16U, 257);
  for (const std::string& bytes :
       {encoded(".png", picture), encoded(".bmp", picture), encoded(".tif", picture),
        encoded(".webp", picture), encoded(".png", deep), encoded(".ppm", deep),
        encoded(".ppm", picture, {cv::IMWRITE_PXM_BINARY, 0})}) {
    EXPECT_EQ(max_difference(read_image(folder.write("été 写真.JPG", bytes)), expected), 0)
        << bytes.substr(0, 2);
  }
}

TEST(ReadImage, DividesAPnmByItsOwnMaximum) {
  const TemporaryFolder folder;
  for (const std::string& bytes :
       {"P5\n# a comment\n3 1\n10\n\x00\x02\x0a"s, "P2 3 1 10\n0 2 10\n"s,
        "P5 3 1 1000 \x00\x00\x00\xc8\x03\xe8"s, "P2 3 1 1000\n0 200 1000\n"s}) {
    EXPECT_THAT(values_of(read_image(folder.write("a.pgm", bytes))), ElementsAre(0, 0.2F, 1))
        << bytes;
  }
}

TEST(ReadImage, RefusesEveryFormatWhenCutOff) {
  const TemporaryFolder folder;
  for (const std::string extension : {".ppm", ".png", ".jpg", ".bmp", ".tif", ".webp"}) {
    const std::string whole = encoded(extension, noise(CV_8UC3));
    for (const std::size_t kept :
         {std::size_t{3}, std::size_t{9}, whole.size() / 2, whole.size() - 30}) {
      const auto path = folder.write("cut" + extension, whole.substr(0, kept));
      EXPECT_THAT([&] { read_image(path); },
                  testing::ThrowsMessage<FileError>(
                      testing::AllOf(testing::HasSubstr(path), testing::HasSubstr("cut off"))))
          << extension << " after " << kept;
    }
  }
}

TEST(ReadImage, LooksPastAThumbnailAndIgnoresATrailer) {
  const TemporaryFolder folder;
  for (const int progressive : {0, 1}) {
    std::string jpeg =
        encoded(".jpg", noise(CV_8UC3),
                {cv::IMWRITE_JPEG_PROGRESSIVE, progressive, cv::IMWRITE_JPEG_RST_INTERVAL, 1});
    jpeg.insert(2, "\xff\xe2\x00\x06\xff\xd8\xff\xd9"s);
    EXPECT_EQ(read_image(folder.write("a.jpg", jpeg + "a camera's trailer")).shape(1), 47);
    EXPECT_ERROR(FileError, "cut off",
                 read_image(folder.write("b.jpg", jpeg.substr(0, jpeg.size() - 200))));
  }
}

TEST(ReadImage, NamesTheFileAndTheCause) {
  const TemporaryFolder folder;
  EXPECT_ERROR(FileError, "gone.png: cannot be read: No such file",
               read_image(folder / "gone.png"));
  EXPECT_ERROR(FileError, "Is a directory", read_image(folder.path()));
  EXPECT_ERROR(FileError, "empty.ppm: the file is empty",
               read_image(folder.write("empty.ppm", "")));
  EXPECT_ERROR(FileError, "is no PNM, PNG", read_image(folder.write("page.jpg", "<html></html>")));
  EXPECT_ERROR(FileError, "200000x200000",
               read_image(folder.write("huge.ppm", "P6 200000 200000 255\nabc")));
  cv::Mat floats(4, 5, CV_32F, 0.5);
  floats.at<float>(2, 3) = 1.5;
  EXPECT_ERROR(FileError,
               "bright.tif: the pixel at row 2, column 3 is NaN or outside [0, 1]: it is 1.5",
               read_image(folder.write("bright.tif", encoded(".tif", floats))));
}

constexpr float strengths[] = {0, 0.25F, 0.5F, 1, 1.5F, -0.5F};
constexpr View<const float, 2> small_map(strengths, {2, 3});

TEST(WriteMap, RoundsAndClampsInIntegerFormats) {
  const TemporaryFolder folder;
  write_map(folder / "new/a.pgm", small_map, MapFormat::pgm);
  write_map(folder / "a.png", small_map, MapFormat::png);
  write_map(folder / "b.png", small_map, MapFormat::png16);
  EXPECT_EQ(bytes_of(folder / "new/a.pgm"), "P5\n3 2\n255\n\x00\x40\x80\xff\xff\x00"s);
  EXPECT_THAT(samples_of(cv::imread(folder / "a.png", cv::IMREAD_UNCHANGED)),
              ElementsAre(0, 64, 128, 255, 255, 0));
  EXPECT_THAT(samples_of(cv::imread(folder / "b.png", cv::IMREAD_UNCHANGED)),
              ElementsAre(0, 16384, 32768, 65535, 65535, 0));
  EXPECT_THAT(folder.files(), ElementsAre("a.png", "b.png", "new/a.pgm"));
}

TEST(WriteMap, KeepsFloatsInFloatFormats) {
  const TemporaryFolder folder;
  write_map(folder / "a.tiff", small_map, MapFormat::tiff);
  write_map(folder / "a.npy", small_map, MapFormat::npy);
  write_map(folder / "a.mat", small_map, MapFormat::mat);
  EXPECT_EQ(samples_of(cv::imread(folder / "a.tiff", cv::IMREAD_UNCHANGED)), values_of(small_map));
  EXPECT_THAT(read_npy(folder / "a.npy").shape, ElementsAre(2, 3));
  EXPECT_EQ(read_npy(folder / "a.npy").values, values_of(small_map));
  const float columns[] = {0, 1, 0.25F, 1.5F, 0.5F, -0.5F};
  EXPECT_THAT(
      bytes_of(folder / "a.mat"),
      testing::EndsWith(std::string(reinterpret_cast<const char*>(columns), sizeof columns)));
}

TEST(WriteMap, WritesStacksAndLabels) {
  const TemporaryFolder folder;
  const auto stack = random_array(Shape<3>{3, 4, 5}, 1);
  detail::write_strengths({folder / "a.npy", MapFormat::npy}, stack, true);
  detail::write_strengths({folder / "a.tiff", MapFormat::tiff}, stack, true);
  EXPECT_THAT(read_npy(folder / "a.npy").shape, ElementsAre(3, 4, 5));
  EXPECT_EQ(read_npy(folder / "a.npy").values, values_of(stack));
  std::vector<cv::Mat> pages;
  cv::imreadmulti(folder / "a.tiff", pages, cv::IMREAD_UNCHANGED);
  ASSERT_EQ(pages.size(), 3);
  EXPECT_EQ(samples_of(pages[2]), values_of(stack[2]));

  const std::uint8_t labels[] = {0, 63};
  detail::write_labels({folder / "labels.png", MapFormat::png16}, {labels, {1, 2}});
  EXPECT_THAT(samples_of(cv::imread(folder / "labels.png", cv::IMREAD_UNCHANGED)),
              ElementsAre(0, 63));
}

TEST(WriteMap, LeavesTheOldFileAloneWhenTheDiskFills) {
  const TemporaryFolder folder;
  const auto stack = random_array(Shape<3>{2, 64, 64}, 2);
  const auto path = folder.write("a.tiff", "the old map");
  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  const rlimit small{1000, original.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::vector<std::string> errors;
  for (const MapFormat format : {MapFormat::tiff, MapFormat::npy, MapFormat::mat}) {
    try {
      detail::write_strengths({path, format}, stack, true);
    } catch (const FileError& error) {
      errors.emplace_back(error.what());
    }
  }
  setrlimit(RLIMIT_FSIZE, &original);
  EXPECT_THAT(errors,
              testing::AllOf(testing::SizeIs(3),
                             testing::Each(testing::HasSubstr("a.tiff: cannot be written"))));
  EXPECT_THAT(folder.files(), ElementsAre("a.tiff"));
  EXPECT_EQ(bytes_of(path), "the old map");
}

}  // namespace
}  // namespace damascene::test
