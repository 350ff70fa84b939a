// These tests concern the kinds of files that training takes: vectors, stacks and further bands.
#include <damascene/detector.hpp>

#include "detector/models.hpp"
#include "tests/io/pictures.hpp"
#include "tests/io/tiff_writer.hpp"
#include "tests/support/maps.hpp"
#include "training/fitting.hpp"
#include "training/training_images.hpp"

namespace damascene::test {
namespace {

class TrainingFiles : public testing::Test {
 protected:
  void SetUp() override { NEEDS_GDAL(); }

  /// Returns the boundaries that the features give on a.pgm, which has 20 rows and 30 columns.
  bsds::Lines lines_of(const std::vector<std::string>& geometries) const {
    std::string features;
    for (const std::string& geometry : geometries) {
      features += (features.empty() ? "" : ",") +
                  (R"({"type":"Feature","properties":{},"geometry":)" + geometry + "}");
    }
    folder.write("images/a.pgm", pgm_of(Array<float, 2>({20, 30})));
    folder.write("truth/a.geojson",
                 R"({"type":"FeatureCollection","features":[)" + features + "]}");
    const auto set = detail::images_in_folders({folder / "images", folder / "truth"});
    return std::move(set.images.at(0).read({TruthKind::labels}, {}).truth.at(0).boundaries);
  }

  static std::vector<Index> marked(View<const std::uint8_t, 1> row) {
    std::vector<Index> columns;
    for (Index x = 0; x < row.shape(0); ++x) {
      if (row(x) != 0) columns.push_back(x);
    }
    return columns;
  }

  TemporaryFolder folder;
};

TEST_F(TrainingFiles, PolygonsThatTouchAndLinesAllGiveBoundaries) {
  const bsds::Lines lines =
      lines_of({R"({"type":"Polygon","coordinates":[[[5,4],[12,4],[12,16],[5,16],[5,4]]]})",
                R"({"type":"Polygon","coordinates":[[[12,4],[20,4],[20,16],[12,16],[12,4]]]})",
                R"({"type":"LineString","coordinates":[[25.5,-3],[25.5,40]]})",
                R"({"type":"Point","coordinates":[1.5,10.5]})", "null"});
  EXPECT_THAT(marked(lines[10]), testing::ElementsAre(4, 11, 19, 25));
  EXPECT_THAT(marked(lines[1]), testing::ElementsAre(25));
  EXPECT_ERROR(FileError, "a.geojson: the file cannot be read as GeoJSON", lines_of({"{"}));
}

TEST_F(TrainingFiles, EveryOutlineCountsInAnyOrder) {
  std::vector<std::string> polygons{
      R"({"type":"MultiPolygon","coordinates":[[[[5,6],[8,6],[8,14],[5,14],[5,6]]],)"
      R"([[[8,6],[12,6],[12,14],[8,14],[8,6]]]]})",
      R"({"type":"Polygon","coordinates":[[[16,4],[28,4],[28,16],[16,16],[16,4]]]})",
      R"({"type":"Polygon","coordinates":[[[2,2],[22,2],[22,18],[2,18],[2,2]]]})"};
  do {
    EXPECT_THAT(marked(lines_of(polygons)[10]), testing::ElementsAre(1, 4, 7, 11, 15, 21, 27));
  } while (std::ranges::next_permutation(polygons).found);
}

TEST_F(TrainingFiles, FeaturesThatMissTheImageAreRefusedButNoFeaturesAreNot) {
  EXPECT_ERROR(
      FileError, "a.geojson: its features lie outside the image",
      lines_of({R"({"type":"Polygon","coordinates":[[[5,-4],[12,-4],[12,-16],[5,-4]]]})"}));
  EXPECT_ERROR(FileError, "has no georeference",
               lines_of({R"({"type":"Polygon","coordinates":[[[5,4],[5.01,4],[5,4.01],[5,4]]]})"}));
  EXPECT_ERROR(FileError, "has no georeference",
               lines_of({R"({"type":"LineString","coordinates":[[5,4],[5.01,4.01]]})"}));
  EXPECT_ERROR(FileError, "are points", lines_of({R"({"type":"Point","coordinates":[3,4]})"}));
  EXPECT_THAT(values_of(lines_of({})), testing::Each(0));
}

TEST_F(TrainingFiles, AFarVertexGivesThePixelsOfANearOneInItsDirection) {
  const auto drawn = [&](const std::string& type, const std::string& coordinates) {
    const bsds::Lines lines =
        lines_of({R"({"type":")" + type + R"(","coordinates":)" + coordinates + "}"});
    return std::vector(lines.data(), lines.data() + lines.size());
  };
  const std::array<const char*, 3> twins[] = {
      {"LineString", "[[5.5,5.5],[105.5,105.5]]", "[[5.5,5.5],[90000000005.5,90000000005.5]]"},
      {"MultiLineString", "[[[-50,9.5],[50,9.5]]]", "[[[-1e11,9.5],[1e11,9.5]]]"},
      {"LineString", "[[3.5,9],[3.5,-9],[8.5,-9],[8.5,9]]", "[[3.5,9],[3.5,-3e9],[8.5,9]]"},
      {"Polygon", "[[[50,4],[5,4],[5,16],[50,16],[50,4]]]", "[[[4e10,4],[5,4],[5,16],[4e10,4]]]"},
      {"Polygon", "[[[-50,-50],[50,-50],[0,500],[-50,-50]],[[5,4],[12,4],[12,16],[5,4]]]",
       "[[[-5e9,-5e9],[5e9,-5e9],[0,5e9],[-5e9,-5e9]],[[5,4],[12,4],[12,16],[5,4]]]"}};
  for (const auto& [type, near, far] : twins) {
    EXPECT_THAT(drawn(type, near), testing::Contains(1));
    EXPECT_EQ(drawn(type, far), drawn(type, near)) << far;
  }
  EXPECT_ERROR(FileError, "a.geojson: a feature has a coordinate that is no number, or is past",
               drawn("LineString", "[[5,5],[1e300,5]]"));
}

TEST_F(TrainingFiles, VectorsInDegreesAreReprojectedOntoTheImage) {
  // In UTM zone 33 the meridian at 15 degrees east lies at 500 km, which is in column 17.
  folder.write("images/a.pmw", "10\n0\n0\n-10\n499830\n5000000\n");
  folder.write(
      "images/a.prj",
      R"(PROJCS["UTM 33N",GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],)"
      R"(PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],)"
      R"(PARAMETER["central_meridian",15],PARAMETER["scale_factor",0.9996],)"
      R"(PARAMETER["false_easting",500000],UNIT["metre",1]])");
  EXPECT_THAT(
      marked(lines_of({R"({"type":"LineString","coordinates":[[15,45.1],[15,45.2]]})"})[10]),
      testing::ElementsAre(17));
}

TEST_F(TrainingFiles, AStackWithAStackOfLabelsGivesAnImageForEachPage) {
  TiffWriter images, labels;
  for (const double page : {0, 1, 2}) {
    images.add({{1, 4, 1}, std::vector(4, 51 * page)});
    labels.add({{1, 4, 1}, {0, page < 1 ? 9.0 : 0, page < 2 ? 9.0 : 0, 9}});
  }
  const auto set = detail::images_in_folders(
      {folder.write("z.tif", images.bytes()), folder.write("l.tif", labels.bytes())});
  ASSERT_EQ(set.images.size(), 3);
  const auto [photo, truth] = set.images[1].read({TruthKind::labels}, {});
  EXPECT_EQ(photo.pixels(0, 0, 0), 0.2F);
  EXPECT_THAT(marked(truth.at(0).boundaries[0]), testing::ElementsAre(1));
}

ON_BOTH_BACKENDS(FurtherBands);

TEST_P(FurtherBands, StartAtZeroAndAreKeptInTheModelsFile) {
  const TemporaryFolder folder;
  const auto soft = [&](const Model& model, View<const float, 3> image) {
    Array<float, 2> map({40, 50});
    Detector({model}, Context(GetParam())).detect(image, {.soft = map});
    return map;
  };
  const Model objects = load_model("objects");
  for (const std::vector<int>& bands :
       {std::vector{2, 5},
        {3, 2, 1, 4},
        {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17}}) {
    const Array<float, 3> image = random_array(Shape<3>{40, 50, std::ssize(bands)}, 1);
    const View<float, 3> colours = image.slice(2, 0, bands.size() < 3 ? 1 : 3);
    Context host(Backend::cpu);
    copy(host, synthetic_photo(40, 50).slice(2, 0, colours.shape(2)), colours);
    save_model(folder / "m.safetensors", detail::with_bands(objects, bands));
    const Model wide = load_model(folder / "m.safetensors");
    EXPECT_EQ(wide.bands, bands);
    // Sums of float16 weights, and a GPU's float16 activations, round differently.
    EXPECT_LT(max_difference(soft(wide, image), soft(objects, colours)), 0.01);
    EXPECT_ERROR(InvalidArgument, "image", soft(wide, colours));
    image(3, 4, image.shape(2) - 1) = NAN;
    EXPECT_ERROR(InvalidArgument, "row 3, column 4 is NaN", soft(wide, image));
  }
}

}  // namespace
}  // namespace damascene::test
