#include <cfloat>

#include <damascene/raster.hpp>
#include <damascene/scribbles.hpp>

#include "io/georeference.hpp"
#include "io/page_writer.hpp"
#include "io/photo.hpp"
#include "io/read_map.hpp"
#include "tests/io/pictures.hpp"
#include "tests/io/tiff_writer.hpp"

namespace damascene::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Returns the upright picture as a camera that was held in this way stores it.
View<const double, 3> as_stored(View<const double, 3> upright, int orientation) {
  auto [height, width, bands] = upright.shape();
  auto [down, across, next] = upright.strides();
  const double* first = upright.data();
  // EXIF says on which side of the picture the stored first row and first column lie.
  if (std::ranges::count(std::array{3, 4, 7, 8}, orientation) > 0)
    first += (height - 1) * std::exchange(down, -down);
  if (std::ranges::count(std::array{2, 3, 6, 7}, orientation) > 0)
    first += (width - 1) * std::exchange(across, -across);
  if (orientation < 5) return {first, {height, width, bands}, {down, across, next}};
  return {first, {width, height, bands}, {across, down, next}};
}

/// An `AnyTiff` is one picture of the levels 0 to 15, in a form that the seed chooses.
struct AnyTiff {
  AnyTiff(View<const double, 3> levels, unsigned seed) {
    std::mt19937 generator(seed);
    const auto pick = [&]<class T>(std::initializer_list<T> choices) {
      return std::data(choices)[generator() % choices.size()];
    };
    using enum TiffType;
    TiffPage page;
    std::tie(page.type, page.bits) = pick({std::pair(whole, 4),
                                           {whole, 8},
                                           {whole, 8},
                                           {whole, 8},
                                           {whole, 12},
                                           {whole, 16},
                                           {whole, 16},
                                           {whole, 32},
                                           {signed_whole, 8},
                                           {signed_whole, 16},
                                           {signed_whole, 32},
                                           {real, 16},
                                           {real, 32},
                                           {real, 64}});
    const bool is_gray = levels.shape(2) == 1;
    const int photometric =
        is_gray ? pick({1, page.type == whole ? 0 : 1}) : pick({1, 2, page.type == whole ? 5 : 2});
    const int orientation = static_cast<int>(generator() % 8) + 1;
    page.tags = {{tag::photometric, {photometric}}, {tag::orientation, {orientation}}};
    page.is_planar = pick({false, true});
    page.tile = pick({0, 16, 32});
    page.codec = pick({TiffCodec::none, TiffCodec::lzw, TiffCodec::deflate, TiffCodec::packbits});
    const View<const double, 3> stored = as_stored(levels, orientation);
    page.shape = stored.shape();
    // Every width of integer here is a multiple of 4 bits, and so has a whole step between levels.
    const double step = page.type == whole ? (std::ldexp(1, page.bits) - 1) / 15 : 1;
    // The photometric interpretation 0 is white-is-zero, and 5 is CMYK, here without black ink.
    for (const double level : values_of(stored)) {
      page.samples.push_back(step * (photometric % 5 == 0 ? 15 - level : level));
      if (photometric == 5 && page.samples.size() % 4 == 3) page.samples.push_back(0);
    }
    if (photometric == 5) page.shape[2] = 4;
    if (page.type != whole) options.range = ValueRange{0, 15};
    bytes = TiffWriter(pick({std::endian::little, std::endian::big}), pick({false, true}))
                .add(page)
                .bytes();
  }

  std::string bytes;
  RasterOptions options;
};

class Tiffs : public testing::Test {
 protected:
  Raster read(const std::string& bytes, const RasterOptions& options = {}) const {
    return read_raster(folder.write("a.tif", bytes), options);
  }

  /// Calls `check(tiff, expected)` for gray and colour pictures in 400 forms.
  template <class Check>
  static void for_many_forms(const Check& check) {
    for (unsigned seed = 0; seed < 400; ++seed) {
      SCOPED_TRACE(seed);
      const auto levels = random_array<double>(Shape<3>{21, 35, seed % 3 == 0 ? 1 : 3}, 1, 0, 16);
      const Array<float, 3> expected(levels.shape());
      for (Index i = 0; i < levels.size(); ++i) {
        levels.data()[i] = std::floor(levels.data()[i]);
        expected.data()[i] = static_cast<float>(levels.data()[i] / 15);
      }
      check(AnyTiff(levels, seed), expected);
    }
  }

  TemporaryFolder folder;
};

TEST_F(Tiffs, GiveOnePictureInEveryForm) {
  for_many_forms([&](const AnyTiff& tiff, View<const float, 3> expected) {
    const Raster raster = read(tiff.bytes, tiff.options);
    EXPECT_EQ(max_difference(raster.pixels, expected), 0);
    EXPECT_TRUE(raster.mask.empty());
    EXPECT_THAT(raster.warnings, IsEmpty());
  });
}

TEST_F(Tiffs, GiveTheirColoursOrTheirFirstBandsOrTheChosenOnes) {
  const auto levels = [&](Index bands, std::map<int, std::vector<Index>> tags,
                          RasterOptions options = {}) {
    std::vector<double> samples{1, 2, 3, 0, 5, 6};
    samples.resize(bands);
    options.range = ValueRange{0, 8};
    const Raster raster =
        read(tiff_of({{1, 1, bands}, samples, 16, TiffType::whole, std::move(tags)}), options);
    std::string text = raster.mask.empty() ? "" : "masked ";
    for (const double value : values_of(raster.pixels))
      text += std::to_string(std::lround(8 * value));
    return raster.warnings.empty() ? text : text + ": " + raster.warnings[0];
  };
  EXPECT_EQ(levels(3, {}), "123");
  EXPECT_THAT(levels(6, {}), HasSubstr("123: of its 6 bands the first three are used"));
  EXPECT_THAT(levels(2, {}), HasSubstr("1: of its 2 bands the first is used"));
  EXPECT_EQ(levels(6, {}, {.bands = {6, 3, 2}}), "632");
  EXPECT_EQ(levels(6, {}, {.all_bands = true}), "123056");
  EXPECT_ERROR(FileError, "a.tif: there is no band 7: the file has 6",
               levels(6, {}, {.bands = {7}}));
  EXPECT_EQ(levels(4, {{tag::photometric, {2}}, {tag::extra_samples, {0}}}), "123");
  EXPECT_THAT(levels(4, {{tag::photometric, {2}}, {tag::extra_samples, {2}}}), HasSubstr("888"));
  EXPECT_THAT(levels(4, {{tag::photometric, {2}},
                         {tag::extra_samples, {2}},
                         {tag::tie_points, {0, 0, 0, 5, 5, 0}}}),
              HasSubstr("masked 000"));
  EXPECT_EQ(levels(4, {{tag::photometric, {2}}, {tag::extra_samples, {2}}}, {.bands = {4, 1, 2}}),
            "012");
}

TEST_F(Tiffs, ShowTheirGroundThroughPartialAlpha) {
  const auto colours = [&](Index kind, const std::vector<double>& samples) {
    const std::map<int, std::vector<Index>> tags{{tag::photometric, {2}},
                                                 {tag::extra_samples, {kind}}};
    return values_of(read(tiff_of({.shape = {1, 1, 4}, .samples = samples, .tags = tags})).pixels);
  };
  const std::vector<double> on_white{1, 2.2 / 3, 2.0 / 3};
  EXPECT_LT(max_difference(colours(2, {255, 51, 0, 85}), on_white), 1e-6);
  EXPECT_LT(max_difference(colours(1, {85, 17, 0, 85}), on_white), 1e-6);
  const Raster gray = read(tiff_of(
      {.shape = {1, 2, 2}, .samples = {51, 255, 9, 0}, .tags = {{tag::extra_samples, {2}}}}));
  EXPECT_THAT(values_of(gray.pixels), ElementsAre(0.2F, 1));
  EXPECT_TRUE(gray.mask.empty());
}

TEST_F(Tiffs, OnAMapHaveAlphaOnlyIfItIsClearOrOpaque) {
  TiffPage page{{1, 3, 4},
                {9, 9, 9, 0, 200, 9, 9, 80, 9, 9, 9, 140},
                8,
                TiffType::whole,
                {{tag::photometric, {2}}, {tag::extra_samples, {2}}}};
  EXPECT_EQ(read(tiff_of(page)).pixels(0, 0, 0), 1);
  EXPECT_EQ(read(tiff_of(page), {.bands = {1, 2, 3}}).pixels(0, 0, 0), 9 / 255.0F);
  folder.write("a.tfw", "2\n0\n0\n-3\n101\n498.5\n");
  EXPECT_EQ(read(tiff_of(page)).pixels(0, 0, 0), 9 / 255.0F);
  EXPECT_EQ(read(tiff_of(page), {.all_bands = true}).pixels.shape(2), 4);
  page.samples[7] = page.samples[11] = 255;
  EXPECT_THAT(values_of(read(tiff_of(page)).mask), ElementsAre(0, 1, 1));
  EXPECT_EQ(read(tiff_of(page), {.all_bands = true}).pixels.shape(2), 3);
}

TEST_F(Tiffs, TakeImageJsAndOmesChannelsForBands) {
  const auto pages_of = [&](const std::string& description) {
    TiffWriter file;
    for (int plane = 1; plane <= 6; ++plane)
      file.add({.shape = {1, 1, 1},
                .samples = {1.0 * plane},
                .description = plane == 1 ? description : ""});
    std::string text;
    for (Index page = 1; page <= count_pages(folder.write("a.tif", file.bytes())); ++page) {
      for (const double value :
           values_of(read(file.bytes(), {.all_bands = true, .page = page}).pixels))
        text += std::to_string(std::lround(255 * value));
      text += ' ';
    }
    return text;
  };
  const auto ome = [](const std::string& pixels) {
    return R"(<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:a">)" +
           pixels + "</OME>";
  };
  EXPECT_EQ(pages_of("ImageJ=1.54\nimages=6\nslices=6\n"), "1 2 3 4 5 6 ");
  EXPECT_EQ(pages_of("ImageJ=1.54\nimages=6\nchannels=3\nframes=2\n"), "123 456 ");
  EXPECT_EQ(
      pages_of(ome(R"(<Pixels DimensionOrder="XYZCT" SizeC="3" SizeZ="2"><TiffData/></Pixels>)")),
      "135 246 ");
  EXPECT_EQ(
      pages_of(ome(R"(<Pixels SizeC="2"><TiffData IFD="1"/><TiffData IFD="0" FirstC="1"/></Pixels>)"
                   R"(<Pixels SizeC="4"><TiffData IFD="2" PlaneCount="4"/></Pixels>)")),
      "21 3456 ");
  EXPECT_EQ(
      pages_of(ome(
          R"(<Pixels DimensionOrder="XYZCT" SizeC="2" SizeZ="6"><TiffData PlaneCount="6"><UUID>urn:a</UUID></TiffData>)"
          R"(<TiffData FirstC="1" PlaneCount="6"><UUID FileName="b.tif">urn:b</UUID></TiffData></Pixels>)")),
      "1 2 3 4 5 6 ");
}

TEST_F(Tiffs, OfAStackShareOneRange) {
  TiffWriter file;
  for (const double top : {100, 4000, 1000})
    file.add({{2, 4, 1}, {0, 0, top, top, 0, 0, top, top}, 16});
  for (const auto& [page, brightest] : {std::pair(1, 0.025F), {2, 1.0F}, {3, 0.25F}}) {
    EXPECT_EQ(read(file.bytes(), {.page = page}).pixels(0, 3, 0), brightest);
    EXPECT_EQ(read(file.bytes(), {.range = ValueRange{}, .page = page}).pixels(0, 3, 0), 1);
  }
}

TEST_F(Tiffs, TakeAPaletteWithNodata) {
  TiffPage page{.shape = {1, 3, 1}, .samples = {0, 1, 2}, .bits = 2, .nodata = "2"};
  page.tags = {{tag::photometric, {3}},
               {tag::colour_map, {255 << 8, 0, 0, 0, 0, 51 << 8, 0, 0, 0, 65535, 0, 0}}};
  const Raster raster = read(tiff_of(page));
  EXPECT_THAT(values_of(raster.pixels), ElementsAre(1, 0, 0, 0, 0.2F, 1, 0, 0, 0));
  EXPECT_THAT(values_of(raster.mask), ElementsAre(1, 1, 0));
}

TEST_F(Tiffs, MaskNodataAndLeaveItOutOfTheRange) {
  for (const auto& [value, text] :
       {std::pair(-9999.0, "-9999"), {NAN, "nan"}, {NAN, ""}, {-FLT_MAX, "-3.40282e+38"}}) {
    const std::string bytes =
        tiff_of({{1, 4, 1}, {value, 100, 150, 300}, 32, TiffType::real, {}, text});
    for (const ValueRange& range : {ValueRange{}, ValueRange{0, 100, true}}) {
      const Raster raster = read(bytes, {range});
      EXPECT_THAT(values_of(raster.pixels), ElementsAre(0, 0, 0.25, 1)) << text;
      EXPECT_THAT(values_of(raster.mask), ElementsAre(0, 1, 1, 1)) << text;
    }
  }
  // A pure red is no nodata, but one band of -9999 spoils a pixel.
  TiffPage page{{1, 2, 3},       {0, 0, 0, 255, 0, 0},      8,
                TiffType::whole, {{tag::photometric, {2}}}, "0"};
  EXPECT_THAT(values_of(read(tiff_of(page)).mask), ElementsAre(0, 1));
  page = {{1, 2, 3}, {1, -9999, 1, 1, 0, 0}, 32, TiffType::real, page.tags, "-9999"};
  EXPECT_THAT(values_of(read(tiff_of(page)).mask), ElementsAre(0, 1));
  page = {{1, 2, 3}, {1, 65535, 1, 1, 0, 0}, 16, TiffType::whole, page.tags, "65535"};
  EXPECT_THAT(values_of(read(tiff_of(page)).mask), ElementsAre(0, 1));
}

TEST_F(Tiffs, GiveEachBandItsOwnPercentiles) {
  TiffPage page{.shape = {1, 101, 3}, .bits = 16, .tags = {{tag::photometric, {2}}}};
  for (int x = 0; x <= 100; ++x)
    page.samples.insert(page.samples.end(), {1.0 * x, 500.0 + 10 * x, x < 100 ? 7.0 : 9});
  const Raster raster = read(tiff_of(page), {ValueRange{10, 90, true}});
  EXPECT_THAT(values_of(raster.pixels[0][5]), ElementsAre(0, 0, 0));
  EXPECT_THAT(values_of(raster.pixels[0][30]), ElementsAre(0.25, 0.25, 0));
  EXPECT_THAT(values_of(raster.pixels[0][100]), ElementsAre(1, 1, 1));
  EXPECT_ERROR(InvalidArgument, "percentiles", read(tiff_of(page), {ValueRange{2, 101, true}}));
}

TEST_F(Tiffs, CountNeitherOverviewsNorMasksAsPages) {
  const auto image = [](double level) { return TiffPage{{1, 2, 1}, {level, level}}; };
  const auto mask = [](double left, double right) {
    return TiffPage{{1, 2, 1},
                    {left, right},
                    1,
                    TiffType::whole,
                    {{tag::subfile, {4}}, {tag::photometric, {4}}}};
  };
  const TiffPage overview{{1, 1, 1}, {9}, 8, TiffType::whole, {{tag::subfile, {1}}}};
  TiffWriter file;
  file.add(overview).add(image(51)).add(mask(0, 1)).add(overview);
  EXPECT_THAT(read(file.bytes()).warnings, IsEmpty());
  file.add(image(255)).add(mask(1, 0)).add(image(102));
  EXPECT_ERROR(FileError, "a stack of 3 pages", read(file.bytes()));
  EXPECT_THAT(values_of(read(file.bytes(), {.page = 1}).pixels), ElementsAre(0, 0.2F));
  EXPECT_THAT(values_of(read(file.bytes(), {.page = 2}).pixels), ElementsAre(1, 0));
  EXPECT_THAT(values_of(read(file.bytes(), {.page = 3}).pixels), ElementsAre(0.4F, 0.4F));
  EXPECT_THAT(read(file.bytes(), {.page = 1}).warnings, IsEmpty());
  EXPECT_ERROR(FileError, "there is no page 4: the file has 3", read(file.bytes(), {.page = 4}));
}

TEST_F(Tiffs, NameACodecThatIsMissing) {
  const std::string bytes =
      tiff_of({.shape = {1, 2, 1}, .samples = {3, 200}, .codec = TiffCodec::unknown});
  EXPECT_THAT([&] { read(bytes); }, testing::ThrowsMessage<FileError>(testing::AllOf(
                                        HasSubstr("JPEG XR"), testing::Not(HasSubstr("damaged")))));
}

TEST_F(Tiffs, AreJudgedByTheirHeaderAsImagesAndAsCompanions) {
  // Only the header claims this size, so reading the pixels would fail in another way.
  const auto huge = folder.write(
      "huge.tif",
      tiff_of({.shape = {1, 1, 1}, .samples = {0}, .tags = {{256, {30000}}, {257, {20000}}}}));
  EXPECT_ERROR(FileError, "30000x20000, past the limit", read_raster(huge));
  EXPECT_ERROR(FileError, "huge.tif: the mask is 30000x20000, but the image is 1x1",
               read(tiff_of({{1, 1, 1}, {0}}), {.mask = huge}));
  EXPECT_ERROR(FileError, "the map is 30000x20000",
               detail::read_map(huge, detail::size_check(huge, "the map is", {1, 1})));
  EXPECT_ERROR(FileError, "the scribbles are 30000x20000",
               read_scribbles(huge, Array<float, 3>({1, 1, 1})));
}

TEST_F(Tiffs, OpenNoFileThatTheirSidecarsName) {
  const std::string bytes = tiff_of({{1, 1, 1}, {7}});
  folder.write("a.tif.msk", R"(<VRTDataset rasterXSize="1" rasterYSize="1"></VRTDataset>)");
  EXPECT_ERROR(FileError, "a.tif.msk: the format is GDAL VRT", read(bytes));
  std::filesystem::remove(folder / "a.tif.msk");
  folder.write(
      "a.tif.aux.xml",
      R"(<PAMDataset><Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">other.vrt</MDI></Metadata></PAMDataset>)");
  EXPECT_EQ(read(bytes).pixels(0, 0, 0), 7 / 255.0F);
}

TEST_F(Tiffs, TakeTheRolesAndTheNodataThatGdalKeepsBesideThem) {
  folder.write(
      "a.tif.aux.xml",
      R"(<PAMDataset><PAMRasterBand band="1"><NoDataValue>5.1E+01</NoDataValue><ColorInterp>Blue</ColorInterp></PAMRasterBand>)"
      R"(<PAMRasterBand band="2"><ColorInterp>Green</ColorInterp></PAMRasterBand>)"
      R"(<PAMRasterBand band="3"><ColorInterp>Red</ColorInterp></PAMRasterBand></PAMDataset>)");
  const std::string bytes = tiff_of({{1, 3, 3}, {0, 51, 255, 51, 51, 51, 9, 9, 9}});
  EXPECT_THAT(values_of(read(bytes).pixels[0][0]), ElementsAre(1, 0.2F, 0));
  EXPECT_THAT(values_of(read(bytes).mask), ElementsAre(1, 0, 1));
  folder.write("a.tif.msk", tiff_of({{1, 3, 1}, {255, 255, 0}}));
  EXPECT_THAT(values_of(read(bytes).mask), ElementsAre(1, 0, 0));
}

TEST_F(Tiffs, AreWrittenCompressedWithTheirEmptyPixelsAndTiledWhenLarge) {
  NEEDS_GDAL();
  // A directory's entry begins with its tag and its type, which is 2 for text and 3 or 4 for
  // numbers.
  const auto has = [&](const char* name, const std::string& entry) {
    return bytes_of(folder / name).find(entry) != std::string::npos;
  };
  const std::string deflate = "\3\1\3\0\1\0\0\0\x08"s, nodata = "\x81\xa4\2\0"s,
                    tiles = "\x44\1\4\0"s;
  const std::uint8_t mask[] = {1, 0, 1};
  const float values[] = {0, 0, 0.5F};
  write_raster(folder / "map.tif", {values, {1, 3}}, MapFormat::tiff, {}, {mask, {1, 3}});
  EXPECT_THAT(values_of(read_raster(folder / "map.tif").mask), ElementsAre(1, 0, 1));
  EXPECT_THAT(values_of(detail::read_map(folder / "map.tif").samples), ElementsAre(0, 0, 0.5));
  EXPECT_TRUE(has("map.tif", deflate));
  EXPECT_FALSE(has("map.tif", nodata));
  EXPECT_FALSE(has("map.tif", tiles));

  const Array<std::int32_t, 2> labels({2, 1500});
  labels(0, 1) = 70000;
  detail::write_regions({folder / "labels.tif", MapFormat::tiff}, labels);
  const Array<double, 2> stored = detail::read_labels(folder / "labels.tif");
  EXPECT_TRUE(std::isnan(stored(0, 0)));
  EXPECT_EQ(stored(0, 1), 70000);
  EXPECT_TRUE(has("labels.tif", tiles) && has("labels.tif", nodata));
  EXPECT_THAT(folder.files(), ElementsAre("labels.tif", "map.tif"));
}

TEST_F(Tiffs, OfSeveralPagesHaveAMaskForEachOnceAnyHasOne) {
  const Array<float, 3> pages = random_array(Shape<3>{4, 300, 301}, 1);
  const Array<std::uint8_t, 2> mask = random_array<std::uint8_t>(Shape<2>{300, 301}, 2, 0, 2);
  const auto writer =
      detail::page_writer({folder / "a.tif", MapFormat::tiff}, {4, mask.shape(), false, true});
  for (Index page = 0; page < 4; ++page)
    writer->add(pages[page], page == 2 ? mask.view() : View<std::uint8_t, 2>());
  writer->finish();
  EXPECT_THAT(folder.files(), ElementsAre("a.tif"));
  for (Index page = 0; page < 4; ++page) {
    const Raster read = read_raster(folder / "a.tif", {.page = page + 1});
    if (page == 2) {
      EXPECT_EQ(values_of(read.mask), values_of(mask));
    } else {
      EXPECT_EQ(values_of(read.pixels), values_of(pages[page]));
    }
  }
}

TEST_F(Tiffs, TurnTheirGeoreferenceWithTheirPixels) {
  folder.write("a.tfw", "2\n0\n0\n-3\n101\n498.5\n");
  for (int orientation = 1; orientation <= 8; ++orientation) {
    // The bright pixel is stored in row 1 and column 3, so its centre lies at 107, 495.5.
    TiffPage page{{4, 5, 1},
                  std::vector<double>(20),
                  8,
                  TiffType::whole,
                  {{tag::orientation, {orientation}}}};
    page.samples[8] = 255;
    const Raster raster = read(tiff_of(page));
    const auto [y, x] =
        std::div(std::ranges::max_element(raster.pixels.data(), raster.pixels.data() + 20) -
                     raster.pixels.data(),
                 raster.pixels.shape(1));
    const auto t = raster.georeference.value_or(Georeference()).transform;
    EXPECT_EQ(t[0] + t[1] * (x + 0.5) + t[2] * (y + 0.5), 107) << orientation;
    EXPECT_EQ(t[3] + t[4] * (x + 0.5) + t[5] * (y + 0.5), 495.5) << orientation;
  }
}

TEST(TiffLimits, CountTheSamplesOfTheBandsThatAreRead) {
  const TemporaryFolder folder;
  const auto path = folder.write("a.tif", tiff_of({{5, 6, 10}, std::vector(300, 7.0)}));
  const auto read = [&](const RasterOptions& options, detail::Form form) {
    return detail::read_photo(detail::FileSource(path), options, 1, form).shape()[2];
  };
  using enum detail::Form;
  EXPECT_EQ(read({.bands = {1, 2, 3, 9}, .max_pixels = 30}, floats), 4);
  EXPECT_EQ(read({.all_bands = true, .max_pixels = 75}, floats_and_stored), 10);
  const char* cause =
      "a.tif: 10 bands of 6x5 are past the limit of 74 pixels with 4 bands each; it needs a pixel "
      "limit of 75";
  EXPECT_ERROR(FileError, cause, read({.all_bands = true, .max_pixels = 74}, floats));
  EXPECT_ERROR(FileError, cause, read({.bands = {1}, .max_pixels = 74}, floats_and_stored));
}

TEST(TiffLimits, CountAllBandsOfATileThatInterleavesThem) {
  const TemporaryFolder folder;
  const TiffPage page{.shape = {1, 1, 400},
                      .samples = std::vector(400, 7.0),
                      .tags = {{322, {4096}}, {323, {4096}}},
                      .tile = 16,
                      .codec = TiffCodec::packbits};
  EXPECT_ERROR(FileError, "4096x4096 with 400 bands is past the limit of 1073741824 samples",
               read_image(folder.write("a.tif", tiff_of(page))));
}

}  // namespace
}  // namespace damascene::test
