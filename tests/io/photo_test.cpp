#include "io/photo.hpp"

#include "io/files.hpp"
#include "tests/io/pictures.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using namespace std::string_literals;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (; !digits.empty(); digits.remove_prefix(2))
    bytes += static_cast<char>(std::stoi(std::string(digits.substr(0, 2)), nullptr, 16));
  return bytes;
}

class Photos : public testing::Test {
 protected:
  detail::Photo read(const std::string& bytes, RasterOptions options = {},
                     const std::filesystem::path& mask = {}) const {
    options.mask = mask;
    return detail::read_photo(detail::FileSource(folder.write("photo", bytes)), options);
  }
  template <class Sample>
  static std::string row_of(std::vector<Sample> row) {
    return encoded(".tif", cv::Mat(row).reshape(1, 1));
  }

  TemporaryFolder folder;
};

TEST_F(Photos, HideWhatHasNoAlpha) {
  cv::Mat picture = noise(CV_8UC4) | cv::Scalar(0, 0, 0, 255);
  EXPECT_TRUE(read(encoded(".png", picture)).mask.empty());
  const auto whole = read(encoded(".png", picture)).pixels;
  picture.at<cv::Vec4b>(2, 3)[3] = 0;
  cv::Mat deep;
  picture.convertTo(deep, CV_16U, 257);
  for (const std::string& bytes :
       {encoded(".png", picture), encoded(".png", deep), encoded(".tif", picture),
        encoded(".tif", deep), encoded(".webp", picture)}) {
    const detail::Photo photo = read(bytes);
    EXPECT_TRUE(photo.mask.empty());
    ASSERT_EQ(count_nonzero(values_of(photo.visible())), 33 * 47 - 1);
    EXPECT_EQ(photo.visible()(2, 3), 0);
    EXPECT_THAT(values_of(photo.pixels[2][3]), testing::Each(photo.provenance->levels.ground));
    EXPECT_EQ(max_difference(photo.pixels.slice(0, 3, 30), whole.slice(0, 3, 30)), 0);
  }
  EXPECT_THAT(read(encoded(".png", cv::Mat::zeros(4, 4, CV_8UC4))).warnings,
              ElementsAre(HasSubstr("every pixel")));
}

// OpenCV writes neither palette PNGs nor CMYK JPEGs, so the next two tests spell out their bytes.
TEST_F(Photos, TakeAPaletteWithATransparentEntry) {
  const detail::Photo photo =
      read(from_hex("89504e470d0a1a0a0000000d4948445200000003000000010203000000668efc2700000009504c"
                    "5445ff00000033ff0909095567194e0000000374524e53ffff00d7ca0d410000000a4944415478"
                    "9c63900000001a00192d88f4360000000049454e44ae426082"));
  EXPECT_THAT(values_of(photo.pixels), ElementsAre(1, 0, 0, 0, 0.2F, 1, 1, 1, 1));
  EXPECT_THAT(values_of(photo.visible()), ElementsAre(1, 1, 0));
}

TEST_F(Photos, TakeACmykJpeg) {
  const detail::Photo photo = read(from_hex(
      "ffd8ffee000e41646f626500640000000000ffdb0043000101010101010101010101010101010101010101010101"
      "0101010101010101010101010101010101010101010101010101010101010101010101010101010101ffc0001408"
      "00080008044311004d11005911004b1100ffc4001500010100000000000000000000000000000a08ffc400141001"
      "00000000000000000000000000000000ffda000e0443004d0059004b00003f0048087c63cfe1ffd9"));
  EXPECT_TRUE(photo.mask.empty());
  EXPECT_THAT(values_of(photo.pixels[4][4]),
              ElementsAre(DoubleNear(200 / 255.0, 0.01), DoubleNear(100 / 255.0, 0.01),
                          DoubleNear(50 / 255.0, 0.01)));
}

TEST_F(Photos, StandUprightAsTheirExifDataSays) {
  std::string jpeg = encoded(".jpg", noise(CV_8UC3));
  const auto unrotated = read(jpeg).pixels;
  // The EXIF data has one entry: the orientation (0x112) is 6, a quarter turn clockwise.
  jpeg.insert(2, from_hex("ffe10022") + "Exif\0\0MM"s +
                     from_hex("002a000000080001011200030000000100060000"
                              "00000000"));
  const View<float, 3> turned(&unrotated(32, 0, 0), {47, 33, 3}, {3, -47 * 3, 1});
  EXPECT_EQ(max_difference(read(jpeg).pixels, turned), 0);
}

TEST_F(Photos, TakeAMaskInAnyFormButJpeg) {
  const std::string photo = row_of<float>({0.1F, NAN, 0.9F});
  const cv::Mat kept = cv::Mat(std::vector<uchar>{1, 0, 1}, true).reshape(1, 1);
  cv::Mat painted(1, 3, CV_8UC4, cv::Scalar(0, 0, 200, 255));
  painted.at<cv::Vec4b>(0, 1)[3] = 0;
  const float floats[] = {1, 0, 0.5F};
  write_map(folder / "d.npy", {floats, {1, 3}}, MapFormat::npy);
  for (const auto& mask : {folder.write("a.png", encoded(".png", kept)),
                           folder.write("b.pgm", encoded(".pgm", kept * 255)),
                           folder.write("c.png", encoded(".png", painted)), folder / "d.npy"}) {
    EXPECT_THAT(values_of(read(photo, {}, mask).mask), ElementsAre(1, 0, 1)) << mask;
  }
  EXPECT_ERROR(FileError, "e.jpg: a JPEG smears",
               read(photo, {}, folder.write("e.jpg", encoded(".jpg", kept))));
  EXPECT_ERROR(FileError, "f.png: the mask is 1x3, but the image is 3x1",
               read(photo, {}, folder.write("f.png", encoded(".png", kept.t()))));
}

TEST_F(Photos, SpreadAGivenOrFoundRangeOverBlackToWhite) {
  for (const std::string& bytes :
       {row_of<std::uint16_t>({100, 200, 500}), row_of<std::int16_t>({100, 200, 500}),
        row_of<float>({100, 200, 500}), row_of<double>({100, 200, 500})}) {
    EXPECT_THAT(values_of(read(bytes, {ValueRange{}}).pixels), ElementsAre(0, 0.25, 1));
    EXPECT_THAT(values_of(read(bytes, {ValueRange{150, 250}}).pixels), ElementsAre(0, 0.5, 1));
    EXPECT_EQ(read(bytes, {ValueRange{0, 9000}}).warnings, std::vector<std::string>());
  }
  EXPECT_THAT(values_of(read(row_of<float>({7, 7}), {ValueRange{}}).pixels), ElementsAre(0, 0));
  EXPECT_THAT(values_of(read(row_of<float>({-2, INFINITY, 2}), {ValueRange{}}).pixels),
              ElementsAre(0, 1, 1));
  EXPECT_THAT(values_of(read(row_of<float>({3, NAN, 5}), {ValueRange{}}).mask),
              ElementsAre(1, 0, 1));
}

TEST_F(Photos, AreStretchedUnlessTheyMayBeAMapOrTheirModelIsOlder) {
  const cv::Mat row =
      cv::Mat(std::vector<std::uint16_t>{0, 0, 1000, 4000, 4000}, true).reshape(1, 1);
  Model model = load_model("classic");
  EXPECT_EQ(read(encoded(".tif", row)).pixels(0, 2, 0), 0.25);
  EXPECT_EQ(read(encoded(".png", row)).pixels(0, 2, 0), 1000 / 65535.0F);
  EXPECT_EQ(read(encoded(".png", row), {.model = model}).pixels(0, 2, 0), 0.25);
  EXPECT_ERROR(FileError, "from 0 to 255: give the range", read(row_of<float>({0, 255})));
  model.input = {};
  EXPECT_EQ(read(encoded(".tif", row), {.model = model}).pixels(0, 2, 0), 1000 / 65535.0F);
  EXPECT_ERROR(FileError, "photo: the samples are signed integers",
               read(row_of<std::int16_t>({-5, 5}), {.model = model}));
}

TEST(Videos, KeepOneRangeUntilAFrameNeedsMuchMore) {
  detail::Video video({});
  const auto brightest_of = [&](int top) {
    const cv::Mat row = cv::Mat(std::vector<std::uint16_t>{0, 0, 1, 1}, true).reshape(1, 1) * top;
    const detail::Photo photo = video.next(detail::FileSource("frame", encoded(".pgm", row)))();
    return std::get<View<const float, 3>>(photo.provenance->prepared.pixels)(0, 3, 0);
  };
  std::vector<float> found;
  for (const int top : {0, 1000, 500, 1100, 4000, 1000}) found.push_back(brightest_of(top));
  EXPECT_THAT(found, ElementsAre(0, 1, 0.5, 1, 1, 0.25));
}

TEST_F(Photos, AreRefusedByTheirHeaderPastThePixelLimit) {
  for (const std::string extension : {".ppm", ".png", ".jpg", ".bmp", ".tif", ".webp"}) {
    const std::string bytes = encoded(extension, noise(CV_8UC3));
    EXPECT_EQ(read(bytes, {.max_pixels = 33 * 47}).pixels.shape(1), 47);
    EXPECT_ERROR(FileError, "47x33, past the limit of 1550 pixels; it needs a pixel limit of 1551",
                 read(bytes, {.max_pixels = 1550}));
  }
  // Only the headers claim these large sizes; the files do not hold the pixels.
  std::string bitmap = encoded(".bmp", noise(CV_8UC3));
  EXPECT_ERROR(FileError, "a pixel limit of 900000000",
               read(bitmap.replace(18, 8, from_hex("3075000030750000"))));
  EXPECT_ERROR(
      FileError, "limit is 2^30 pixels",
      read(bitmap.replace(18, 8, from_hex("60ea000060ea0000")), {.max_pixels = INT64_MAX}));
}

}  // namespace
}  // namespace damascene::test
