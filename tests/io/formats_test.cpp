// These tests concern the formats other than TIFF, and those that are refused.
#include <damascene/raster.hpp>

#include "tests/io/pictures.hpp"
#include "tests/io/tiff_writer.hpp"

namespace damascene::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class Formats : public testing::Test {
 protected:
  Raster read(const std::string& bytes) const { return read_raster(folder.write("x.png", bytes)); }

  TemporaryFolder folder;
};

TEST_F(Formats, APnmMayHaveAnyLineEndsAndComments) {
  for (const std::string& bytes :
       {"P2 3 1 255 0 51 255"s, "P2\r# old Mac\r3 1\r255\r0 51 255\r"s,
        "P5\r# old Mac\r3 1\r255\r\x00\x33\xff"s, "P5\r\n# Windows\r\n3 1\r\n255\r\n\x00\x33\xff"s,
        "P5 3#a\n1 255#b\n\x00\x33\xff"s}) {
    EXPECT_THAT(values_of(read(bytes).pixels), ElementsAre(0, 0.2F, 1)) << bytes;
  }
  EXPECT_THAT(values_of(read("P5 2 1 10\r\n\x02"s).pixels), ElementsAre(1, 0.2F));
  EXPECT_THAT(values_of(read("P1 3 1 1 0 1").pixels), ElementsAre(0, 1, 0));
}

TEST_F(Formats, APnmsFramesAreItsPages) {
  const auto path = folder.write("x.pgm", "P5 1 1 255 aP2 2 1 5 # Pale\n 4 5\nP5 1 1 255 3");
  EXPECT_EQ(count_pages(path), 3);
  EXPECT_THAT(values_of(read_raster(path, {.page = 2}).pixels), ElementsAre(0.8F, 1));
  EXPECT_THAT(values_of(read_raster(path, {.page = 3}).pixels), ElementsAre(0.2F));
  EXPECT_ERROR(FileError, "a stack of 3 pages", read_image(path));
}

TEST_F(Formats, AGrayPngMayHaveATransparentValue) {
  const cv::Mat gray = cv::Mat(std::vector<uchar>{0, 51, 255}, true).reshape(1, 1);
  EXPECT_THAT(values_of(read(with_chunk(encoded(".png", gray), "tRNS", "\x00\x33"s)).pixels),
              ElementsAre(0, 0.5, 1));
  const std::string bits = encoded(".png", gray > 99, {cv::IMWRITE_PNG_BILEVEL, 1});
  EXPECT_THAT(values_of(read(with_chunk(bits, "tRNS", "\x00\x00"s)).pixels), ElementsAre(0, 0, 1));
  folder.write("x.pgw", "2\n0\n0\n-3\n101\n498.5\n");
  EXPECT_THAT(values_of(read(with_chunk(bits, "tRNS", "\x00\x01"s)).mask), ElementsAre(1, 1, 0));
}

TEST_F(Formats, ABmpsFourthByteIsAlphaUnlessItIsUniform) {
  cv::Mat picture = noise(CV_8UC4) & cv::Scalar(255, 255, 255, 0);
  const auto bitmap = [&](char compression) {
    // The header has 40 bytes, and three masks follow it.
    std::string bytes = "BM"s + std::string(64, '\0');
    for (const auto& [at, value] : {std::pair(10, 66),
                                    {14, 40},
                                    {18, 47},
                                    {22, 33},
                                    {26, 1},
                                    {28, 32},
                                    {30, compression},
                                    {56, 255},
                                    {59, 255},
                                    {62, 255}})
      bytes[at] = static_cast<char>(value);
    return bytes.append(picture.ptr<char>(), 4 * picture.total());
  };
  for (const char compression : {'\0', '\3'}) {
    picture.at<cv::Vec4b>(2, 3)[3] = 0;
    EXPECT_EQ(read(bitmap(compression)).pixels(32, 0, 2), picture.at<cv::Vec4b>(0, 0)[0] / 255.0F);
    picture.at<cv::Vec4b>(2, 3)[3] = 255;
    const auto pixels = read(bitmap(compression)).pixels;
    EXPECT_EQ(pixels(30, 3, 2), picture.at<cv::Vec4b>(2, 3)[0] / 255.0F);
    EXPECT_EQ(std::ranges::count(values_of(pixels.slice(0, 0, 30)), pixels(0, 0, 0)), 30 * 47 * 3);
  }
}

/// Returns a BMP of two rows of five pixels. `table` is its palette or its masks.
std::string bitmap_of(char bits, char compression, const std::string& table,
                      const std::string& pixels) {
  std::string bytes = "BM"s + std::string(52, '\0');
  bytes[10] = static_cast<char>(54 + table.size());
  bytes[14] = 40;
  bytes[18] = 5;
  bytes[22] = 2;
  bytes[26] = 1;
  bytes[28] = bits;
  bytes[30] = compression;
  bytes[46] = static_cast<char>(bits <= 8 ? table.size() / 4 : 0);
  return bytes + table + pixels;
}

TEST_F(Formats, ABmpMayHaveRunsOrFewBits) {
  const std::string grays = "\0\0\0\0\x33\x33\x33\0\xff\xff\xff\0"s;
  for (const std::string& bytes :
       {bitmap_of(4, 0, grays, "\x11\x12\x20\0\x00\x21\x20\0"s),
        bitmap_of(8, 1, grays, "\3\1\2\2\0\0\0\2\2\0\0\3\2\1\2\0\0\1"s),
        bitmap_of(4, 2, grays, "\0\5\x11\x12\x20\0\0\0\2\0\3\x21\0\1"s)}) {
    EXPECT_THAT(values_of(read(bytes).pixels),
                ElementsAre(0, 0, 1, 0.2F, 1, 0.2F, 0.2F, 0.2F, 1, 1));
    EXPECT_ERROR(FileError, "cut off", read(bytes.substr(0, bytes.size() - 4)));
  }
  const std::string white_and_green = "\xff\xff\xe0\x07"s + std::string(20, '\0');
  const auto pixels =
      read(bitmap_of(16, 3, "\0\xf8\0\0\xe0\x07\0\0\x1f\0\0\0"s, white_and_green)).pixels;
  EXPECT_THAT(values_of(pixels[1].slice(0, 0, 2)), ElementsAre(1, 1, 1, 0, 1, 0));
}

TEST_F(Formats, AMapIsWrittenAsWebpWithoutLossAndAsJpegClosely) {
  const Array<float, 2> map = random_array(Shape<2>{33, 47}, 1);
  const auto written = [&](const char* name, MapFormat format) {
    write_map(folder / name, map, format);
    return cv::imread(folder / name, cv::IMREAD_GRAYSCALE);
  };
  const cv::Mat exact = written("a.pgm", MapFormat::pgm);
  EXPECT_EQ(cv::norm(written("a.webp", MapFormat::webp), exact, cv::NORM_INF), 0);
  EXPECT_GT(cv::PSNR(written("a.jpg", MapFormat::jpeg), exact), 38);
  EXPECT_ERROR(FileError, "at most 65,500",
               write_map(folder / "b.jpg", Array<float, 2>({1, 70'000}), MapFormat::jpeg));
  EXPECT_ERROR(FileError, "WebP 16,383",
               write_map(folder / "b.webp", Array<float, 2>({1, 20'000}), MapFormat::webp));
}

TEST_F(Formats, APngAndAWebpStandUprightAsTheirExifDataSays) {
  const std::string exif = tiff_of({{1, 1, 1}, {0}, 8, TiffType::whole, {{tag::orientation, {6}}}});
  const auto little = [](std::size_t value, std::size_t bytes) {
    return std::string(reinterpret_cast<const char*>(&value), bytes);
  };
  const std::string png = encoded(".png", noise(CV_8UC3));
  const std::string chunks = "WEBPVP8X" + little(10, 4) + little(8, 4) + little(46, 3) +
                             little(32, 3) + encoded(".webp", noise(CV_8UC3)).substr(12) + "EXIF" +
                             little(exif.size(), 4) + exif;
  const auto unrotated = read(png).pixels;
  const View<float, 3> turned(&unrotated(32, 0, 0), {47, 33, 3}, {3, -47 * 3, 1});
  EXPECT_EQ(max_difference(read(with_chunk(png, "eXIf", exif)).pixels, turned), 0);
  const std::string after_pixels = with_chunk(png, "eXIf", exif).substr(33, exif.size() + 12);
  EXPECT_EQ(
      max_difference(read(std::string(png).insert(png.size() - 12, after_pixels)).pixels, turned),
      0);
  EXPECT_EQ(max_difference(read("RIFF" + little(chunks.size(), 4) + chunks).pixels, turned), 0);
}

TEST_F(Formats, ASoundFileThatCannotBeReadIsNamedAndNotCalledDamaged) {
  std::string twelve_bits = encoded(".jpg", noise(CV_8UC3));
  twelve_bits[twelve_bits.find("\xff\xc0") + 4] = 12;
  for (const auto& [bytes, name] :
       {std::pair("GIF89a" + std::string(20, ' '), "is GIF"),
        {"\xff\x0a" + std::string(20, ' '), "is JPEG XL"},
        {twelve_bits, "is 12-bit JPEG"},
        {"RIFF\x16\0\0\0WEBPVP8X\x0a\0\0\0\2\0\0\0\0\0\0\0\0\0"s, "is animated WebP"},
        {with_chunk(encoded(".png", noise(CV_8UC1)), "acTL", "\0\0\0\2\0\0\0\0"s),
         "is animated PNG"},
        {"\0\0\0\x18"s + "ftypheic\0\0\0\0mif1heic"s, "HEIC"},
        {"\0\0\0\x18"s + "ftypavif\0\0\0\0mif1avif"s, "AVIF"}}) {
    const std::filesystem::path path = folder.write("x.png", bytes);
    EXPECT_THAT([&] { read_image(path); },
                testing::ThrowsMessage<FileError>(
                    testing::AllOf(HasSubstr(name), testing::Not(HasSubstr("damaged")))));
  }
}

TEST_F(Formats, NoOtherFormatIsOpenedWhateverItsMarks) {
  const std::string other = folder.write("other.png", encoded(".png", noise(CV_8UC1)));
  for (std::string bytes :
       {R"(<VRTDataset rasterXSize="47" rasterYSize="33"><!--)"s, "          <VRTDataset><!--"s}) {
    bytes.resize(140, ' ');
    bytes += R"(DTED--><VRTRasterBand dataType="Byte" band="1"><SimpleSource><SourceFilename>)" +
             other + "</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>";
    EXPECT_ERROR(FileError, bytes[0] == '<' ? "the format is GDAL VRT" : "the file is no PNM",
                 read(bytes));
  }
  EXPECT_ERROR(FileError, "the format is PFM", read(encoded(".pfm", noise(CV_32FC3))));
}

TEST_F(Formats, APngsDeclaredEncodingBecomesSrgb) {
  const std::string png = encoded(".png", cv::Mat(1, 1, CV_8U, 128));
  const auto gray_with = [&](const char* chunk, const std::string& data,
                             const std::string& before) {
    return read(with_chunk(before, chunk, data)).pixels(0, 0, 0);
  };
  const std::string linear = "\0\1\x86\xa0"s;
  EXPECT_NEAR(gray_with("gAMA", linear, png), 188 / 255.0, 0.002);
  EXPECT_NEAR(gray_with("cICP", "\1\x08\0\1"s, png), 188 / 255.0, 0.002);
  EXPECT_EQ(gray_with("gAMA", "\0\0\xb1\x8f"s, png), 128 / 255.0F);
  EXPECT_EQ(gray_with("sRGB", "\0"s, with_chunk(png, "gAMA", linear)), 128 / 255.0F);
}

TEST_F(Formats, Jpeg2000IsReadThroughGdal) {
  NEEDS_GDAL();
  if (!cv::haveImageWriter(".jp2")) GTEST_SKIP() << "OpenCV writes no JPEG 2000";
  const cv::Mat picture = noise(CV_8UC3);
  EXPECT_EQ(
      max_difference(
          read(encoded(".jp2", picture, {cv::IMWRITE_JPEG2000_COMPRESSION_X1000, 1000})).pixels,
          read(encoded(".png", picture)).pixels),
      0);
}

}  // namespace
}  // namespace damascene::test
