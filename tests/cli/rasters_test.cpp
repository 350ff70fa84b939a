// These tests run the program on mappers' and microscopists' files.
#include <nlohmann/json.hpp>

#include <damascene/raster.hpp>

#include "io/read_map.hpp"
#include "tests/io/pictures.hpp"
#include "tests/io/tiff_writer.hpp"
#include "tests/support/program.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Rasters : public ProgramTest {
 protected:
  /// Returns a page of 24x32 pixels. In each band the columns from the given one on are bright.
  static TiffPage steps(const std::vector<Index>& columns) {
    TiffPage page{{24, 32, std::ssize(columns)}};
    for (Index pixel = 0; pixel < Index{24} * 32; ++pixel) {
      for (const Index column : columns) page.samples.push_back(pixel % 32 < column ? 30 : 220);
    }
    return page;
  }

  Outcome succeed(const std::string& arguments) const {
    Outcome outcome = run(arguments + " --backend cpu");
    EXPECT_EQ(outcome.status, 0) << arguments << '\n' << outcome.err;
    return outcome;
  }

  std::string map_of(const std::string& arguments) const {
    return succeed("detect -o - --map soft " + arguments).out;
  }
};

TEST_F(Rasters, BandsAreChosenOrElseNoted) {
  NEEDS_GDAL();
  folder.write("five.tif", tiff_of(steps({4, 9, 14, 19, 24})));
  folder.write("three.tif", tiff_of(steps({19, 14, 9})));
  EXPECT_THAT(succeed("detect five.tif -o out").err,
              HasSubstr("five.tif: of its 5 bands the first three are used; --bands"));
  EXPECT_TRUE(map_of("five.tif --bands 4,3,2") == map_of("three.tif"));
  EXPECT_TRUE(map_of("five.tif --bands 4,3,2 --range 2%:98%") ==
              map_of("three.tif --range 30:220"));
  expect_refusal(2, "detect five.tif -o out --bands 1,2",
                 "--bands names 2, and the model takes 1 or 3");
  expect_refusal(1, "detect five.tif -o out --bands all",
                 "has 5 bands, and the model takes 1 or 3");
  for (const std::string option :
       {"--bands 0", "--bands a", "--pages 0", "--pages some", "--range 2%:98", "--range 2%:101%"})
    expect_refusal(2, "detect five.tif -o out " + option, option.substr(0, option.find(' ')));
}

TEST_F(Rasters, AStackGivesAStackOrNumberedFiles) {
  folder.write("z.tif", TiffWriter().add(steps({8})).add(steps({16})).add(steps({24})).bytes());
  folder.write("second.tif", tiff_of(steps({16})));
  EXPECT_TRUE(map_of("z.tif --pages 2") == map_of("second.tif"));
  succeed("detect z.tif -o each --map soft");
  EXPECT_TRUE(bytes_of(folder / "each/z-2.pgm") == map_of("second.tif"));

  succeed("detect z.tif second.tif -o stack --pages all --format tiff");
  EXPECT_EQ(max_difference(read_raster(folder / "stack/z.tiff", {.page = 2}).pixels,
                           read_image(folder / "stack/second.tiff")),
            0);
  EXPECT_THAT(succeed("segment z.tif -o stack --pages all --format npy --regions 2").out,
              HasSubstr("z.tif, page 3: 2 regions"));
  EXPECT_THAT(bytes_of(folder / "stack/labels/z.npy"), HasSubstr("(3, 24, 32)"));
  EXPECT_TRUE(exists(folder / "stack/colours/z-3.png"));
  EXPECT_EQ(
      succeed("segment z.tif -o stack --pages all --format npy --regions 2 --skip-existing").out,
      "");

  EXPECT_TRUE(succeed("detect - -o - --format tiff <z.tif").out ==
              bytes_of(folder / "stack/z.tiff"));
  expect_refusal(2, "detect z.tif -o -", "z.tif is a stack of 3 pages");

  TiffPage mask = steps({4});
  std::ranges::replace(mask.samples, 30, 0);
  folder.write("masks.tif", TiffWriter().add(mask).add(mask).add(mask).bytes());
  succeed("segment z.tif -o again --pages all --edges stack/z.tiff --mask masks.tif");
  EXPECT_TRUE(exists(folder / "again/labels/z-3.png"));

  folder.write("odd.tif", TiffWriter().add(steps({8})).add({{1, 1, 1}, {0}}).bytes());
  succeed("detect odd.tif -o out --format npy");
  EXPECT_THAT(bytes_of(folder / "out/odd-2.npy"), HasSubstr("(1, 1)"));
  expect_refusal(2, "z.tif --pages all", "takes one page");
}

TEST_F(Rasters, EmptyPixelsAreMaskedAndDeclaredInTheResults) {
  NEEDS_GDAL();
  TiffPage page = steps({16});
  std::fill_n(page.samples.begin(), 5 * 32, 0);
  page.nodata = "0";
  folder.write("a.tif", tiff_of(page));
  EXPECT_THAT(succeed("segment a.tif -o out --format tiff --model reference").out,
              HasSubstr("2 regions"));
  succeed("detect a.tif -o out --format tiff");
  EXPECT_EQ(count_nonzero(values_of(read_raster(folder / "out/a.tiff").mask)), 19 * 32);
  EXPECT_EQ(
      count_nonzero(values_of(read_raster(folder / "out/labels/a.tiff", {ValueRange{}}).mask)),
      19 * 32);
}

TEST_F(Rasters, AFoldersRunCountsWhatItPassesOver) {
  const std::string jpeg = encoded(".jpg", noise(CV_8UC3));
  for (const char* name : {"in/a.jfif", "in/b.jpg", "in/b.heic", "in/c.gif"})
    folder.write(name, jpeg);
  folder.write("in/b.prj", "");
  EXPECT_EQ(succeed("detect in -o out").err,
            "damascene: 2 files were passed over, such as in/b.heic\n");
  EXPECT_TRUE(exists(folder / "out/a.pgm"));
}

TEST_F(Rasters, AnUnwritableFolderIsFoundFirstAndAClosedStderrIsNoFailure) {
  folder.write("bad.png", "no image at all");
  folder.write("faint.pgm", "P2 2 1 255 0 9");
  const Outcome outcome = run("detect bad.png faint.pgm -o bad.png/out");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "damascene: error: bad.png/out: cannot be written: Not a directory\n");
  for (const std::string stream : {" 2>&-", " 2>/dev/full"}) {
    EXPECT_EQ(run("detect faint.pgm -o out" + stream).status, 0);
    EXPECT_EQ(read_image(folder / "out/faint.pgm").shape(1), 2);
    EXPECT_EQ(run("detect bad.png -o out" + stream).status, 1);
  }
}

TEST_F(Rasters, ARerunLeavesNoStaleGeoreferenceAndKeepsTheInputs) {
  folder.write("a.tif", tiff_of(steps({16})));
  folder.write("a.tfw", "2\n0\n0\n-2\n1001\n4999\n");
  EXPECT_THAT(succeed("segment a.tif -o out --polygons --format png").err,
              HasSubstr("no known coordinate system"));
  ASSERT_TRUE(read_georeference(folder / "out/labels/a.png"));
  succeed("detect a.tif -o . --format tiff");
  ASSERT_TRUE(fs::remove(folder / "a.tfw"));
  succeed("segment a.tif -o out -q");
  EXPECT_THAT(std::vector(fs::directory_iterator(folder / "out/labels"), {}),
              ElementsAre(folder / "out/labels/a.png"));
}

class SharedRasters : public Rasters {
 protected:
  void SetUp() override {
    NEEDS_GDAL();
    NEEDS_DATA("rasters");
    fs::create_directory_symlink(data_path("rasters"), folder / "r");
  }

  std::string labels_of(const std::string& arguments) const {
    return succeed("segment --model reference --format npy -o - r/" + arguments).out;
  }
};

TEST_F(SharedRasters, GiveTheLabelsOfTheirPlainTwins) {
  for (const auto& [file, twin] :
       {std::pair("bands/bands8.tif", "bands/rgb8.tif"),
        {"bands/bands16.tif", "bands/rgb8.tif"},
        {"bands/rgbn.tif", "bands/rgb8.tif"},
        {"empty/nodata.tif", "empty/nodata.tif --mask r/empty/mask.png"},
        {"empty/maskband.tif", "empty/nodata.tif"},
        {"empty/dem.tif --range auto", "empty/dem.tif --range auto --mask r/empty/mask.png"},
        {"layouts/planar.tif", "layouts/interleaved.tif"},
        {"layouts/tiled.tif", "layouts/strips.tif"},
        {"layouts/packed12.tif --range 0:4095", "layouts/in16.tif --range 0:4095"}}) {
    EXPECT_TRUE(labels_of(file) == labels_of(twin)) << file;
  }
  const auto bright_on_the_left = read_image(folder / "r/layouts/white-is-zero.tif");
  EXPECT_GT(bright_on_the_left(0, 0, 0), bright_on_the_left(0, bright_on_the_left.shape(1) - 1, 0));
}

}  // namespace
}  // namespace damascene::test
