#include <nlohmann/json.hpp>

#include <damascene/raster.hpp>
#include <opencv2/imgcodecs.hpp>

#include "io/georeference.hpp"
#include "io/read_map.hpp"
#include "tests/support/maps.hpp"
#include "tests/support/program.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

/// a.png has three stripes, which end at the columns 20 and 44.
class Segment : public ProgramTest {
 protected:
  Segment() {
    photo.colRange(0, 20).setTo(cv::Scalar(30, 60, 200));
    photo.colRange(44, 64).setTo(cv::Scalar(200, 170, 40));
    save("a.png", photo);
  }

  void save(const std::string& name, const cv::Mat& picture) const {
    std::filesystem::create_directories((folder / name).parent_path());
    ASSERT_TRUE(cv::imwrite(folder / name, picture));
  }
  cv::Mat load(const std::string& name) const {
    return cv::imread(folder / name, cv::IMREAD_UNCHANGED);
  }
  std::vector<int> stripe_labels(const std::string& name = "out/labels/a.png") const {
    cv::Mat labels;
    load(name).convertTo(labels, CV_32S);
    if (labels.empty()) return {};
    return {labels.at<int>(20, 10), labels.at<int>(20, 32), labels.at<int>(20, 54)};
  }
  std::string succeed(const std::string& arguments) const {
    const Outcome outcome = run("-q " + arguments);
    EXPECT_EQ(outcome.status, 0) << arguments << ": " << outcome.err;
    return outcome.out;
  }

  cv::Mat photo{40, 64, CV_8UC3, cv::Scalar(60, 160, 90)};
};

TEST_F(Segment, WritesLabelsColoursAndPolygons) {
  EXPECT_EQ(succeed("segment a.png -o out --regions 3 --min-area 100 --polygons"),
            "a.png: 3 regions\n");
  EXPECT_THAT(folder.files(), ElementsAre("a.png", "out/colours/a.png", "out/labels/a.png",
                                          "out/polygons/a.geojson"));
  EXPECT_EQ(load("out/labels/a.png").type(), CV_16U);
  EXPECT_THAT(stripe_labels(), ElementsAre(1, 2, 3));
  EXPECT_LT(
      cv::norm(cv::Vec3d(load("out/colours/a.png").at<cv::Vec3b>(20, 10)) - cv::Vec3d(30, 60, 200)),
      12);
  const json features = json::parse(bytes_of(folder / "out/polygons/a.geojson")).at("features");
  ASSERT_EQ(features.size(), 3);
  EXPECT_EQ(features[1]["properties"]["pixels"], cv::countNonZero(load("out/labels/a.png") == 2));

  EXPECT_EQ(succeed("segment a.png -o out --threshold 1 --format npy"), "a.png: 1 region\n");
  EXPECT_THAT(bytes_of(folder / "out/labels/a.npy"), HasSubstr("'<i4'"));
}

TEST_F(Segment, TheUcmHasTheImagesSizeExceptInAMatFile) {
  succeed("detect a.png -o out --map ucm --format npy");
  succeed("detect a.png -o out --map ucm --format mat");
  const auto variables = detail::read_mat(folder / "out/a.mat");
  const View<double, 2> ucm2 = variables.at("ucm2").matrix.samples;
  ASSERT_THAT(ucm2.shape(), ElementsAre(81, 129));
  const std::vector<double> ucm = read_npy(folder / "out/a.npy").values;
  EXPECT_EQ(ucm, values_of(View<double, 2>(&ucm2(2, 2), {40, 64}, {258, 2})));
  EXPECT_GT(std::ranges::max(ucm), 0.5);
}

TEST_F(Segment, MoreLabelsThanAPngHoldsGoToATiff) {
  cv::Mat grid(1030, 1030, CV_8U, cv::Scalar(0));
  for (int line = 2; line < grid.rows; line += 4) {
    grid.row(line).setTo(60);
    grid.col(line).setTo(60);
  }
  save("grid.png", grid);
  const Outcome outcome =
      run("segment grid.png -o out --edges grid.png --threshold 0 --eigenvectors 2 --tolerance 1");
  EXPECT_THAT(outcome.err, HasSubstr("a PNG cannot hold"));
  double last = 0;
  cv::minMaxLoc(load("out/labels/grid.tiff"), nullptr, &last);
  EXPECT_GT(last, 65535);
}

TEST_F(Segment, FindsStrokesOnAPhotographWithAMaskAlphaOrARange) {
  const auto paint = [&](const std::string& name, const cv::Mat& ground, double full) {
    const cv::Mat picture = ground.clone();
    picture(cv::Rect(8, 18, 4, 4)) = cv::Scalar(0, 1, 0, 1) * full;
    picture(cv::Rect(52, 18, 4, 4)) = cv::Scalar(1, 0, 1, 1) * full;
    save(name, picture);
  };
  cv::Mat kept(photo.size(), CV_8U, 255);
  kept.rowRange(0, 9) = 0;
  save("mask.png", kept);
  cv::Mat with_alpha;
  cv::merge(std::vector{photo, kept}, with_alpha);
  save("alpha.png", with_alpha);
  cv::Mat deep;
  photo.convertTo(deep, CV_16U, 16);
  save("deep.png", deep);
  paint("on_photo.png", photo, 255);
  paint("on_alpha.png", with_alpha, 255);
  paint("on_deep.png", deep, 65535);
  for (const std::string arguments :
       {"a.png --mask mask.png --seeds on_photo.png", "alpha.png --seeds on_alpha.png",
        "deep.png --range 0:4080 --seeds on_deep.png",
        "deep.png --range 0:4080 --seeds on_photo.png"}) {
    EXPECT_THAT(succeed("segment -o out " + arguments),
                HasSubstr("label 1 is #00ff00, 2 is #ff00ff;"))
        << arguments;
  }
}

TEST_F(Segment, KeepsTheGeoreference) {
  folder.write("a.pgw", "2\n0\n0\n-2\n1001\n4999\n");
  succeed("segment a.png -o out --threshold 1 --polygons");
  succeed("detect a.png -o out --format tiff");
  const json polygons = json::parse(bytes_of(folder / "out/polygons/a.geojson"));
  EXPECT_EQ(polygons["features"][0]["geometry"]["coordinates"],
            json::parse("[[[1128,5000],[1000,5000],[1000,4920],[1128,4920],[1128,5000]]]"));
  for (const char* name : {"out/labels/a.png", "out/colours/a.png", "out/a.tiff"}) {
    EXPECT_THAT(read_georeference(folder / name).value_or(Georeference()).transform,
                ElementsAre(1000, 2, 0, 5000, 0, -2));
  }
}

TEST_F(Segment, KeepsAGeoTiffsCoordinateSystem) {
  NEEDS_GDAL();
  write_raster(
      folder / "g.tif", random_array(Shape<2>{20, 30}, 1), MapFormat::tiff,
      Georeference{
          {13, 0.001, 0, 52, 0, -0.001},
          R"(GEOGCS["ETRS89",DATUM["European_Terrestrial_Reference_System_1989",SPHEROID["GRS 1980",6378137,298.257222101]],)"
          R"(PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4258"]])"});
  succeed("segment g.tif -o out --polygons");
  const std::string urn = "urn:ogc:def:crs:EPSG::4258";
  EXPECT_EQ(json::parse(bytes_of(folder / "out/polygons/g.geojson"))["crs"]["properties"]["name"],
            urn);
  for (const char* name : {"out/labels/g.tiff", "out/colours/g.tiff"})
    EXPECT_EQ(read_georeference(folder / name).value_or(Georeference()).urn, urn);
}

TEST_F(Segment, ScribblesGiveTheSameLabelsOnAnyGround) {
  // The scribbles are blue in the outer stripes and red in the middle one, with soft edges.
  const auto scribbled = [](cv::Mat ground) {
    for (const int centre : {9, 32, 55}) {
      const cv::Vec4d paint = centre == 32 ? cv::Vec4d(0, 0, 255, 255) : cv::Vec4d(255, 0, 0, 255);
      for (int y = 5; y < 35; ++y) {
        for (int dx = -1; dx <= 1; ++dx) {
          const double fraction = dx == 0 ? 1 : y / 60.0;
          auto& pixel = ground.at<cv::Vec4b>(y, centre + dx);
          pixel = fraction * paint + (1 - fraction) * cv::Vec4d(pixel);
        }
      }
    }
    return ground;
  };
  cv::Mat opaque_photo;
  cv::merge(std::vector{photo, cv::Mat(photo.size(), CV_8U, cv::Scalar(255))}, opaque_photo);
  for (const cv::Mat& ground :
       {cv::Mat(photo.size(), CV_8UC4, cv::Scalar::all(0)),
        cv::Mat(photo.size(), CV_8UC4, cv::Scalar::all(255)), opaque_photo}) {
    save("seeds.png", scribbled(ground));
    EXPECT_EQ(succeed("segment a.png -o out --seeds seeds.png"),
              "a.png: label 1 is #0000ff, 2 is #ff0000; the cut-out leaves out 1\n");
    EXPECT_THAT(stripe_labels(), ElementsAre(1, 2, 1));
    EXPECT_EQ(load("out/cutout/a.png").at<cv::Vec4b>(2, 30), cv::Vec4b(60, 160, 90, 255));
    EXPECT_EQ(load("out/cutout/a.png").at<cv::Vec4b>(2, 3), cv::Vec4b(0, 0, 0, 0));
  }
  succeed("segment a.png -o out --seeds seeds.png --background 2");
  EXPECT_EQ(load("out/cutout/a.png").at<cv::Vec4b>(2, 3), cv::Vec4b(30, 60, 200, 255));
}

TEST_F(Segment, GrayScribblesKeepTheirValues) {
  cv::Mat seeds(photo.size(), CV_16U, cv::Scalar(0));
  seeds.at<ushort>(20, 5) = 700;
  seeds.at<ushort>(20, 30) = 1;
  seeds.at<ushort>(20, 60) = 2;
  save("seeds/a.png", seeds);
  succeed("segment a.png -o out --seeds seeds");
  EXPECT_THAT(stripe_labels(), ElementsAre(700, 1, 2));
}

TEST_F(Segment, RefusesWhatItCannotUse) {
  cv::Mat seeds(photo.size(), CV_8U, cv::Scalar(0));
  seeds.col(5).setTo(255);
  save("one.png", seeds);
  seeds.col(30).setTo(128);
  save("two.png", seeds);
  save("two.jpg", seeds);
  save("out/labels/a.png", seeds);
  save("small/a.png", seeds.colRange(0, 60));
  expect_refusal(1, "segment a.png -o new --seeds one.png",
                 "one.png: the number of the scribbles' colours is 1");
  expect_refusal(1, "segment a.png -o new --seeds two.jpg", "two.jpg: a JPEG");
  expect_refusal(1, "segment a.png -o new --seeds small", "a.png: the scribbles are 60x40");
  expect_refusal(1, "segment a.png -o new --seeds two.png --background 3", "names the label 3");
  expect_refusal(1, "segment a.png -o new --edges small", "a.png: the edge map is 60x40");
  expect_refusal(1, "segment a.png one.png -o new --edges small", "no file is named like one.png");
  expect_refusal(2, "segment a.png one.png -o new --edges two.png", "needs a folder");
  expect_refusal(2, "segment a.png -o out --seeds out/labels", "would replace");
  expect_refusal(2, "detect a.png -o small --edges small --format png", "would replace");
  expect_refusal(2, "detect a.png -o new --edges two.png --map textons", "no --map textons");
  expect_refusal(2, "segment a.png -o new --seeds two.png --regions 2", "excludes");
  expect_refusal(2, "segment a.png -o new --threshold nan", "range");
}

TEST_F(Segment, EdgesReplaceTheImagesOwnBoundaries) {
  folder.write("edges/a.pgm", pgm_of(lines({{40, 1}, {41, 1}}, {40, 64})));
  EXPECT_EQ(succeed("segment a.png -o out --edges edges"), "a.png: 2 regions\n");
  EXPECT_THAT(stripe_labels(), ElementsAre(1, 1, 2));
}

TEST_F(Segment, ANameStaysTextInThePageAndThePolygons) {
  const std::string name = "<script>\"&{{data}}";
  save(name + ".png", photo);
  succeed("segment '" + name + ".png' -o out --explore --polygons");
  const std::string page = bytes_of(folder / ("out/explore/" + name + ".html"));
  EXPECT_THAT(page, HasSubstr("<title>&lt;script&gt;\"&amp;{{data}}.png</title>"));
  EXPECT_THAT(page, HasSubstr("src=\"data:image/png;base64,iVBOR"));
  const std::size_t start = page.find("id=\"data\">") + 10;
  const json data = json::parse(page.substr(start, page.find("</script>") - start));
  EXPECT_EQ(data.at("stem"), name);
  EXPECT_EQ(data.at("parents").back(), data.at("heights").size() - 1);
  EXPECT_EQ(json::parse(bytes_of(folder / ("out/polygons/" + name + ".geojson")))["name"], name);
}

}  // namespace
}  // namespace damascene::test
