#include <nlohmann/json.hpp>

#include <damascene/io.hpp>

#include "io/georeference.hpp"
#include "tests/io/tiff_writer.hpp"
#include "tests/support/large_photo.hpp"
#include "tests/support/program.hpp"

namespace damascene::test {
namespace {

using testing::HasSubstr;

/// a.pgm has a dark left part and a bright right one, from column 20 on.
class UsableResults : public ProgramTest {
 protected:
  UsableResults() { folder.write("a.pgm", halves({30, 50}, 20)); }

  static std::string halves(const Shape<2>& size, Index first_bright) {
    const Array<float, 2> picture(size);
    for (Index i = 0; i < picture.size(); ++i)
      picture.data()[i] = i % size[1] < first_bright ? 0.2F : 0.8F;
    return pgm_of(picture);
  }
  std::string output_of(const std::string& arguments) const {
    const Outcome outcome = run("-q " + arguments);
    EXPECT_EQ(outcome.status, 0) << arguments << ": " << outcome.err;
    return outcome.out;
  }
};

TEST_F(UsableResults, ComeFromAReducedLookAtLargePhotographsButNotAtMaps) {
  folder.write("big.ppm", ppm_of(large_photo()));
  const auto look = [&](const std::string& options) {
    return nlohmann::json::parse(
        output_of("detect big.ppm -o out --report json " + options))["size"];
  };
  EXPECT_EQ(look(""), 640);
  EXPECT_EQ(read_image(folder / "out/big.pgm").shape(), (Shape<3>{1200, 1800, 1}));
  EXPECT_THAT(run("detect big.ppm -o out").err,
              testing::ContainsRegex("big.ppm: .* 1800x1200 is reduced .* 640 .*--size full"));
  folder.write("step.pgm", halves({1200, 1800}, 1001));
  output_of("detect step.pgm -o out --size 640");
  EXPECT_GT(read_image(folder / "out/step.pgm")(600, 1000, 0), 0.5);
  EXPECT_EQ(look("--size 90"), 90);
  EXPECT_EQ(look("--scale 0.1"), 180);
  // The textons need no network, which would be slow at the full size.
  const std::string quick = "--map textons --textons 1 ";
  for (const char* options :
       {"--size full", "--scale 1", "--model details", "--spectral-window 400"})
    EXPECT_EQ(look(quick + options), 1800) << options;
  folder.write("big.wld", "1\n0\n0\n-1\n0\n0\n");
  EXPECT_EQ(look(quick), 1800);
  EXPECT_EQ(look(quick + "--size auto"), 640);
  expect_refusal(2, "detect a.pgm -o out --size 8", "--size");
  expect_refusal(2, "detect a.pgm -o out --size 64 --scale 0.5", "excludes");
}

TEST_F(UsableResults, IncludeAnOutlineAsAPictureAndAsPaths) {
  output_of("detect a.pgm -o out --map outline --line-width 4");
  const Array<float, 3> picture = read_image(folder / "out/a.png");
  EXPECT_THAT(values_of(picture[15].slice(0, 17, 6)), testing::ElementsAre(1, 0, 0, 0, 0, 1));
  output_of("detect a.pgm -o out --map outline --invert --format tiff");
  EXPECT_EQ(read_image(folder / "out/a.tiff")(15, 5, 0), 0);
  EXPECT_THAT(output_of("detect - -o - --stream --map outline <a.pgm"), testing::StartsWith("P5"));

  folder.write("<b>&.pgm", bytes_of(folder / "a.pgm"));
  output_of("detect '<b>&.pgm' -o out --format svg");
  EXPECT_THAT(bytes_of(folder / "out/<b>&.svg"),
              testing::AllOf(HasSubstr("<title>&lt;b&gt;&amp;</title>"), HasSubstr("d=\"M20 ")));
  expect_refusal(2, "detect a.pgm -o out --map soft --format svg", "cannot hold --map soft");
  expect_refusal(2, "detect a.pgm -o out --invert", "are for --map outline");
}

TEST_F(UsableResults, IncludeLinesAndATableInMapUnits) {
  folder.write("a.wld", "2\n0\n0\n-2\n101\n499\n");
  output_of("segment a.pgm -o out --regions 2 --lines --table --simplify 1");
  const auto line =
      nlohmann::json::parse(bytes_of(folder / "out/lines/a.geojson"))["features"].at(0);
  EXPECT_EQ(line["geometry"]["coordinates"], nlohmann::json::parse("[[140,440],[140,500]]"));
  EXPECT_EQ(line["properties"]["left"], 1);
  EXPECT_EQ(line["properties"]["right"], 2);
  EXPECT_GT(line["properties"]["strength"], 0.5);
  EXPECT_THAT(bytes_of(folder / "out/table/a.csv"),
              testing::MatchesRegex("label,pixels,x,y,width,height,centre_x,centre_y,border_"
                                    "strength,map_area,map_x,map_y,mean_1\n"
                                    "1,600,0,0,20,30,10.00,15.00,[.0-9]+,2400,120,470,51\n"
                                    "2,900,20,0,30,30,35.00,15.00,[.0-9]+,3600,170,470,204\n"));
  EXPECT_FALSE(std::filesystem::exists(folder / "out/polygons"));
}

TEST_F(UsableResults, LeaveEachBandsNodataOutOfItsMean) {
  if (!detail::has_gdal) GTEST_SKIP() << "this build has no GDAL";
  TiffPage page{.shape = {8, 8, 3}, .nodata = "255"};
  for (int pixel = 0; pixel < 64; ++pixel)
    page.samples.insert(page.samples.end(), {10, pixel < 9 ? 255.0 : 20, 255});
  folder.write("b.tif", TiffWriter().add(page).bytes());
  output_of("segment b.tif -o out --bands 1 --regions 1 --table");
  EXPECT_THAT(bytes_of(folder / "out/table/b.csv"), testing::EndsWith(",10,20,\n"));
}

TEST_F(UsableResults, IncludePolygonsInEveryFormatUnderAnyName) {
  const std::string name = "gpkg_\"<x>; --";
  folder.write(name + ".pgm", bytes_of(folder / "a.pgm"));
  const std::string command = "segment './" + name + ".pgm' -o out --regions 2 --vector-format ";
  output_of(command + "svg");
  EXPECT_THAT(bytes_of(folder / "out/polygons" / (name + ".svg")),
              testing::AllOf(HasSubstr("<title>gpkg_\"&lt;x&gt;; --</title>"),
                             HasSubstr(R"(data-label="2" data-pixels="900" fill="#cccccc")")));
  if (!detail::has_gdal) return expect_refusal(2, command + "gpkg", "needs GDAL");
  output_of(command + "gpkg --polygons --lines");
  for (const char* kind : {"polygons", "lines"})
    EXPECT_THAT(bytes_of(folder / "out" / kind / (name + ".gpkg")),
                testing::AllOf(testing::StartsWith("SQLite format 3"), HasSubstr(name)));
}

TEST_F(UsableResults, IncludeSuperpixels) {
  EXPECT_EQ(output_of("segment a.pgm -o out --superpixels 12"), "a.pgm: 12 superpixels\n");
  expect_refusal(2, "segment a.pgm -o out --superpixels 12 --regions 3", "excludes");
}

}  // namespace
}  // namespace damascene::test
