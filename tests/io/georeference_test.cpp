#include "io/georeference.hpp"

#include <nlohmann/json.hpp>

#include "io/map_files.hpp"
#include "io/vector_labels.hpp"
#include "tests/support/support.hpp"
#include "text/escaping.hpp"

namespace damascene::test {
namespace {

using testing::ElementsAre;

TEST(Georeference, ReadsAWorldFileInItsUsualSpellings) {
  for (const char* name : {"a.jgw", "a.JGW", "a.jpegw", "a.wld"}) {
    for (const char* text : {"0.5\n0\n0\n-0.5\n100.25\n199.75",
                             "\xef\xbb\xbf 0,5\r\n0\r\n0\r\n-5E-1\r\n100,25\r\n199,75\r\n"}) {
      const TemporaryFolder folder;
      EXPECT_FALSE(read_georeference(folder / "a.jpeg"));
      folder.write(name, text);
      folder.write("a.prj", "LOCAL_CS[\"x\"]\r\n");
      const auto found = read_georeference(folder / "a.jpeg").value_or(Georeference());
      EXPECT_THAT(found.transform, ElementsAre(100, 0.5, 0, 200, 0, -0.5));
      EXPECT_EQ(found.wkt, "LOCAL_CS[\"x\"]");
    }
  }
}

TEST(Sidecars, AreRuledOutOnlyByAWholeListingWithoutAny) {
  const TemporaryFolder folder;
  EXPECT_FALSE(detail::may_hold_sidecars(folder / "missing", 1));
  for (const char* name : {"a.jpg", "a.xml", "a.txt"}) folder.write(name, "x");
  EXPECT_FALSE(detail::may_hold_sidecars(folder.path(), 1));
  for (const char* name :
       {"a.jgw", "a.JPGW", "a.wld", "a.prj", "a.jpg.AUX.XML", "a.jpg.msk", "a.jpg.ovr"}) {
    const auto sidecar = folder.write(name, "x");
    EXPECT_TRUE(detail::may_hold_sidecars(folder.path(), 1)) << name;
    std::filesystem::remove(sidecar);
  }
  for (int number = 0; number < 100; ++number) folder.write(std::to_string(number), "x");
  EXPECT_TRUE(detail::may_hold_sidecars(folder.path(), 1));
  EXPECT_FALSE(detail::may_hold_sidecars(folder.path(), 100));
}

TEST(Sidecars, GoWithAnEarlierMapEvenIfTheFolderHadNoneBefore) {
  const TemporaryFolder folder;
  for (const char* name : {"a.png", "a.png.ovr", "a.pgw"}) folder.write(name, "old");
  const Array<float, 3> map({1, 2, 3});
  detail::write_strengths(
      {.path = folder / "a.png", .format = MapFormat::png, .folder_may_hold_sidecars = false}, map,
      false);
  EXPECT_THAT(folder.files(), ElementsAre("a.png"));
}

TEST(Georeference, RefusesADamagedWorldFile) {
  const TemporaryFolder folder;
  for (const char* text :
       {"1 0 0 -1 5", "1 0 0 -1 5 north", "1 0 0 -1 1,000.5", "0 0 0 0 5 5",
        "0.5\n0\n0\n-0.5\n500 000.25\n5 000 000.75", "1 0 0 -1 500 000 5 000 000",
        "0.5\n0\n0\n-0.5\n500,000\n600,000", "1 0 0 -1 500'000 7", "1 0 0 -1 nan 7"}) {
    folder.write("a.pgw", text);
    EXPECT_ERROR(FileError, "a.pgw: ", read_georeference(folder / "a.png"));
  }
}

TEST(Georeference, RefusesAProjectionFileThatIsNoneOrNamesAFile) {
  const TemporaryFolder folder;
  folder.write("a.pgw", "1 0 0 -1 5 5");
  const std::string other = folder.write("other.txt", "LOCAL_CS[\"x\"]");
  for (const std::string& text :
       {other, "+init=" + other + ":a", "+proj=longlat +nadgrids=" + other, std::string("north"),
        std::string("+proj=longlat +nadgrids=other.txt"), std::string("PROJCS[\"cut"),
        std::string("Projection SQUIGGLE\nUnits METERS")}) {
    folder.write("a.prj", text);
    EXPECT_ERROR(FileError, "a.prj: ", read_georeference(folder / "a.png")) << text;
  }
}

TEST(Georeference, SurvivesAPngAndATiff) {
  const TemporaryFolder folder;
  const Georeference turned{{100, 0.5, 0.125, 200, 0.25, -0.5}};
  for (const MapFormat format : {MapFormat::png, MapFormat::tiff}) {
    const auto path = folder / (std::string("a") + detail::extension_of(format));
    write_raster(path, Array<float, 2>({4, 5}), format, turned);
    EXPECT_EQ(read_georeference(path).value_or(Georeference()).transform, turned.transform);
    std::filesystem::remove(path.string() + ".aux.xml");
    EXPECT_EQ(read_georeference(path).value_or(Georeference()).transform, turned.transform);
  }
  EXPECT_EQ(std::filesystem::exists(folder / "a.tfw"), !detail::has_gdal);
}

TEST(Georeference, IsReadFromGdalsNotesInEveryBuild) {
  const TemporaryFolder folder;
  write_raster(folder / "a.png", Array<float, 2>({4, 5}), MapFormat::png, {});
  folder.write("a.png.aux.xml",
               "<PAMDataset>\n  <SRS>LOCAL_CS[\"yard\"]</SRS>\n  <GeoTransform>  1.0e+02,  5.0e-01,"
               "  0.0e+00,  2.0e+02,  0.0e+00, -5.0e-01</GeoTransform>\n</PAMDataset>\n");
  const Georeference place = read_georeference(folder / "a.png").value_or(Georeference());
  EXPECT_THAT(place.transform, ElementsAre(100, 0.5, 0, 200, 0, -0.5));
  EXPECT_THAT(place.wkt, testing::AllOf(testing::HasSubstr("yard"), testing::EndsWith("]")));
  const Raster raster = read_raster(folder / "a.png");
  EXPECT_EQ(raster.georeference.value_or(Georeference()).transform, place.transform);
  EXPECT_THAT(raster.warnings, testing::Not(testing::Contains(testing::HasSubstr("GDAL"))));
}

TEST(Georeference, ControlPointsPlaceLabelsAsTheyPlacePolygons) {
  if (!detail::has_gdal) GTEST_SKIP() << "no GDAL";
  const TemporaryFolder folder;
  Georeference bent;
  for (const double y : {0, 20, 40}) {
    for (const double x : {0, 25, 50})
      bent.control_points.push_back({y, x, 10 * x + y * y / 10, -10 * y});
  }
  write_raster(folder / "a.png", Array<float, 2>({40, 50}), MapFormat::png, bent);
  const Array<std::int32_t, 2> labels({40, 50});
  for (Index y = 15; y < 25; ++y) std::fill_n(&labels(y, 10), 20, 1);
  write_polygons(folder / "a.geojson", labels, {}, {.georeference = bent});
  EXPECT_EQ(values_of(detail::read_vector_labels(folder / "a.geojson", folder / "a.png").areas),
            values_of(labels));
}

TEST(Georeference, NeverReplacesAnotherImagesWorldFile) {
  const TemporaryFolder folder;
  folder.write("a.ppm", "P3 1 1 9 1 2 3");
  folder.write("a.wld", "2 0 0 -2 1 -1");
  const Array<float, 2> map({1, 1});
  write_raster(folder / "a.pgm", map, MapFormat::pgm, read_georeference(folder / "a.ppm"));
  EXPECT_ERROR(
      FileError, "belongs to another image",
      write_raster(folder / "a.pgm", map, MapFormat::pgm, Georeference{{5, 1, 0, 5, 0, -1}}));
  write_raster(folder / "a.pgm", map, MapFormat::pgm, {});
  EXPECT_EQ(bytes_of(folder / "a.wld"), "2 0 0 -2 1 -1");
}

TEST(Base64, PadsTheLastGroup) {
  const unsigned char bytes[] = {'f', 'o', 'o', 0xfb, 0xff};
  EXPECT_EQ(detail::base64_of({bytes, 3}), "Zm9v");
  EXPECT_EQ(detail::base64_of({bytes, 4}), "Zm9v+w==");
  EXPECT_EQ(detail::base64_of(bytes), "Zm9v+/8=");
}

TEST(GeoJson, HasAFeatureForEachLabelInTheMapsCoordinates) {
  const TemporaryFolder folder;
  const std::int32_t labels[] = {7, 0, 7, 2};
  const float gray[] = {0.2F, 0, 0.6F, 1};
  write_polygons(folder / "a \"b\".geojson", {labels, {1, 4}}, {gray, {1, 4, 1}},
                 {.georeference = {{100, 10, 0, 50, 0, -10}, "", "urn:ogc:def:crs:EPSG::32633"}});
  const auto json = nlohmann::json::parse(bytes_of(folder / "a \"b\".geojson"));
  EXPECT_EQ(json["name"], "a \"b\"");
  EXPECT_EQ(json["crs"]["properties"]["name"], "urn:ogc:def:crs:EPSG::32633");
  ASSERT_EQ(json["features"].size(), 2);
  EXPECT_EQ(json["features"][0]["geometry"]["coordinates"].dump(),
            "[[[140.0,50.0],[130.0,50.0],[130.0,40.0],[140.0,40.0],[140.0,50.0]]]");
  EXPECT_EQ(json["features"][1]["geometry"]["type"], "MultiPolygon");
  EXPECT_EQ(json["features"][1]["properties"].dump(),
            R"({"colour":"#666666","label":7,"pixels":2})");

  write_polygons(folder / "plain.geojson", {labels, {1, 4}});
  EXPECT_THAT(bytes_of(folder / "plain.geojson"), testing::Not(testing::HasSubstr("colour")));
  EXPECT_ERROR(InvalidArgument, "gray or RGB",
               write_polygons(folder / "bad.geojson", {labels, {1, 2}}, {gray, {1, 2, 2}}));
}

}  // namespace
}  // namespace damascene::test
