// A file whose pixels or pages are lost is refused, and padding or bad metadata is passed over.
#include <damascene/raster.hpp>

#include "tests/io/pictures.hpp"
#include "tests/io/tiff_writer.hpp"

namespace damascene::test {
namespace {

using namespace std::string_literals;

class Damage : public testing::Test {
 protected:
  void SetUp() override { testing::internal::CaptureStderr(); }
  void TearDown() override { EXPECT_EQ(testing::internal::GetCapturedStderr(), ""); }

  Array<float, 3> read(const std::string& bytes) const {
    return read_image(folder.write("x", bytes));
  }
  void expect_sound(const std::string& odd, const std::string& clean) const {
    const Raster raster = read_raster(folder.write("x", odd));
    EXPECT_EQ(max_difference(raster.pixels, read(clean)), 0);
    EXPECT_TRUE(raster.warnings.empty());
  }
  /// Returns whether the file is refused. If it is not, it must have the clean file's pixels.
  bool is_refused_or_sound(const std::string& odd, const std::string& clean) const {
    try {
      expect_sound(odd, clean);
      return false;
    } catch (const FileError&) {
      return true;
    }
  }

  static std::vector<std::string> jpegs() {
    return {encoded(".jpg", noise(CV_8UC3)),
            encoded(".jpg", noise(CV_8UC3), {cv::IMWRITE_JPEG_PROGRESSIVE, 1}),
            encoded(".jpg", noise(CV_8UC1), {cv::IMWRITE_JPEG_RST_INTERVAL, 2})};
  }

  TemporaryFolder folder;
};

TEST_F(Damage, AFileThatIsCutAnywhereIsRefusedOrWhole) {
  std::vector<std::string> files = jpegs();
  for (const std::string extension : {".png", ".bmp", ".ppm", ".tif", ".webp"})
    files.push_back(encoded(extension, noise(CV_8UC3)));
  for (const std::string& whole : files) {
    int refusals = 0;
    for (std::size_t lost = 1; lost < whole.size(); lost += 1 + lost / 12) {
      SCOPED_TRACE(whole.substr(0, 4) + std::to_string(lost));
      refusals += is_refused_or_sound(whole.substr(0, whole.size() - lost), whole) ? 1 : 0;
    }
    EXPECT_GT(refusals, 40);
  }
}

TEST_F(Damage, AProgressiveJpegNeedsAllItsScans) {
  const std::string jpeg = jpegs()[1];
  EXPECT_ERROR(FileError, "cut off", read(jpeg.substr(0, jpeg.rfind("\xff\xc4"))));
}

TEST_F(Damage, AJpegMayBePaddedAndMayLackItsEndMarker) {
  for (const std::string& jpeg : jpegs()) {
    const std::string open = jpeg.substr(0, jpeg.size() - 2);
    for (const std::string& padding : {"\0"s, std::string(5000, '\0'), std::string(300, '\xff'),
                                       "written by a camera, version 1"s}) {
      expect_sound(open + padding + "\xff\xd9", jpeg);
      expect_sound(std::string(jpeg).insert(jpeg.find("\xff\xdb"), padding), jpeg);
      expect_sound(jpeg + padding, jpeg);
    }
    expect_sound(open, jpeg);
  }
}

TEST_F(Damage, AJpegThatHasLostAStretchIsRefused) {
  for (const std::string& jpeg : jpegs()) {
    const std::size_t middle = jpeg.size() * 2 / 3, rest = jpeg.size() - middle;
    for (const std::string& spoiled :
         {std::string(jpeg).erase(middle, 100),
          std::string(jpeg).insert(middle, jpeg.substr(middle - 150, 120)),
          jpeg.substr(0, middle) + std::string(rest, '\0'), jpeg.substr(0, middle) + "\xff\xd9"}) {
      EXPECT_ERROR(FileError, "x: the JPEG is", read(spoiled));
    }
  }
}

TEST_F(Damage, BadMetadataIsNone) {
  const std::string png = encoded(".png", noise(CV_8UC3)), jpeg = jpegs()[0];
  for (const auto& [chunk, data] : {std::pair("iCCP", "a\0\0no profile"s),
                                    {"eXIf", "II*\0\xff\xff"s},
                                    {"gAMA", "\0\0\0\0"s},
                                    {"sRGB", "too long"}})
    expect_sound(with_chunk(png, chunk, data), png);
  expect_sound(with_chunk(png, "tEXt", "a\0b"s).replace(44, 4, "oops"), png);
  expect_sound(png.substr(0, png.size() - 12), png);
  for (const std::string& segment :
       {"\xff\xe1\0\x0c"s + "Exif\0\0MMxx"s, "\xff\xe2\0\x14ICC_PROFILE\0\1\1junk"s})
    expect_sound(std::string(jpeg).insert(2, segment), jpeg);
  TiffPage page{{2, 2, 1}, {1, 2, 3, 4}};
  const std::string clean = tiff_of(page);
  page.tags = {{tag::orientation, {77}}, {65000, {1, 2}}};
  page.nodata = "none";
  expect_sound(tiff_of(page), clean);
}

TEST_F(Damage, APngsWrongBytesAreFound) {
  EXPECT_ERROR(FileError, "x: the PNG is cut off or damaged",
               read(encoded(".png", noise(CV_8UC3)).replace(100, 4, "oops")));
}

TEST_F(Damage, ATiffThatHasLostItsPaletteIsRefused) {
  const std::string whole =
      tiff_of({{1, 2, 1},
               {0, 1},
               8,
               TiffType::whole,
               {{tag::photometric, {3}}, {tag::colour_map, std::vector<Index>(768, 9)}}});
  for (const std::size_t lost : {20, 700})
    EXPECT_ERROR(FileError, "cut off", read(whole.substr(0, whole.size() - lost)));
}

TEST_F(Damage, AStackThatHasLostPagesIsRefusedAsAWhole) {
  TiffPage page{{20, 40, 1}, std::vector<double>(800, 9)};
  const std::string three = TiffWriter().add(page).add(page).add(page).bytes();
  EXPECT_ERROR(FileError, "pages are lost",
               read_raster(folder.write("x", three.substr(0, three.size() - 900)), {.page = 1}));
  page.description = "ImageJ=1.54\nimages=6\nchannels=2\n";
  EXPECT_ERROR(FileError, "describes 6 planes, and holds 2",
               read(TiffWriter().add(page).add(page).bytes()));
  EXPECT_EQ(read(tiff_of(page)).shape(), (Shape<3>{20, 40, 1}));
}

}  // namespace
}  // namespace damascene::test
