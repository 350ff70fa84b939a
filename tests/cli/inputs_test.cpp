// These tests run the program on the kinds of files that users bring.
#include <nlohmann/json.hpp>

#include <damascene/io.hpp>

#include "tests/io/pictures.hpp"
#include "tests/support/program.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Inputs : public ProgramTest {
 protected:
  Inputs() { folder.write("photo.ppm", ppm_of(synthetic_photo(37, 53))); }

  std::string succeed(const std::string& arguments) const {
    const Outcome outcome = run(arguments + " -q");
    EXPECT_EQ(outcome.status, 0) << arguments;
    EXPECT_EQ(outcome.err, "") << arguments;
    return outcome.out;
  }
  Array<float, 3> map_of(const fs::path& image, const std::string& options = "") const {
    return read_image(
        folder.write("map.pgm", succeed("detect '" + image.string() + "' -o - " + options)));
  }
  cv::Mat load(const std::string& name) const {
    return cv::imread(folder / name, cv::IMREAD_UNCHANGED);
  }
};

TEST_F(Inputs, ADashIsStdinAndStdoutInEveryFormat) {
  for (const auto& [options, file] : {std::pair("", "photo.pgm"),
                                      {"--format png", "photo.png"},
                                      {"--format npy", "photo.npy"},
                                      {"--format mat", "photo.mat"},
                                      {"--map oriented --format tiff", "photo.tiff"}}) {
    succeed("detect photo.ppm -o out " + std::string(options));
    EXPECT_TRUE(succeed("detect - -o - <photo.ppm " + std::string(options)) ==
                bytes_of(folder / "out" / file))
        << file;
  }
  succeed("segment - -o out <photo.ppm");
  EXPECT_TRUE(succeed("segment photo.ppm -o -") == bytes_of(folder / "out/labels/stdin.png"));
  EXPECT_FALSE(exists(folder / "-"));
  expect_refusal(1, "detect - -o out </dev/null", "-: the file is empty");
  expect_refusal(1, "detect photo.ppm -o - >/dev/full", "No space left");
  expect_refusal(2, "detect photo.ppm -o - --map thin,soft", "one result of one image");
  expect_refusal(2, "detect photo.ppm - -o -", "one result of one image");
  expect_refusal(2, "detect photo.ppm -o - --report json", "stdout");
}

TEST_F(Inputs, TwelveBitsGiveTheCleanMapAndExactlySoWithTheirRange) {
  cv::Mat deep;
  load("photo.ppm").convertTo(deep, CV_16U, 16);
  folder.write("deep.png", encoded(".png", deep));
  EXPECT_GT(correlation(values_of(map_of("deep.png", "--map soft")),
                        values_of(map_of("photo.ppm", "--map soft"))),
            0.97);
  EXPECT_EQ(max_difference(map_of("deep.png", "--range 0:4080"), map_of("photo.ppm")), 0);
  EXPECT_GT(correlation(values_of(map_of("deep.png", "--range auto --map soft")),
                        values_of(map_of("photo.ppm", "--map soft"))),
            0.9);
  EXPECT_GT(count_nonzero(values_of(map_of("deep.png", "--range -100:4080"))), 0);
}

TEST_F(Inputs, AMaskLeavesPixelsOutAndTransparencyHasNoRegion) {
  cv::Mat kept(37, 53, CV_8U, 255);
  kept(cv::Rect(0, 0, 15, 12)) = 0;
  cv::Mat with_alpha;
  cv::merge(std::vector{load("photo.ppm"), kept}, with_alpha);
  folder.write("alpha.png", encoded(".png", with_alpha));
  folder.write("masks/photo.png", encoded(".png", kept));
  const auto map = map_of("photo.ppm", "--model reference --map soft --mask masks");
  EXPECT_EQ(count_nonzero(values_of(map)), 37 * 53 - 15 * 12);
  succeed("segment alpha.png -o own --regions 3");
  EXPECT_EQ(cv::countNonZero((load("own/labels/alpha.png") != 0) != kept), 0);

  succeed(
      "segment photo.ppm alpha.png -o out --mask masks/photo.png --regions 3 --polygons --explore");
  EXPECT_EQ(cv::countNonZero((load("out/labels/photo.png") != 0) != kept), 0);
  EXPECT_EQ(
      nlohmann::json::parse(bytes_of(folder / "out/polygons/alpha.geojson"))["features"].size(), 3);
  expect_refusal(1, "detect alpha.png -o out --mask masks", "no file is named like alpha.png");
}

TEST_F(Inputs, WhatIsTooLargeIsRefusedWithTheSizeNeeded) {
  expect_refusal(1, "detect photo.ppm -o out --max-pixels 1000", "it needs --max-pixels 1961");
  for (const std::string size : {"2M", "2MB", "'2 mb'", "0.002G", "2MiB", "2000000"})
    expect_refusal(1, "detect photo.ppm -o out --model learned --memory " + size,
                   "MB, and the memory budget is 2 MB");
  const auto report = nlohmann::json::parse(succeed(
      "detect photo.ppm -o out --model learned --memory 1G --spectral-pixels 1024 --report json"));
  EXPECT_LE(report["peak_bytes"], 20e6);
  EXPECT_EQ(report["spectral_scale"], 0.5);
  EXPECT_EQ(map_of("photo.ppm", "--scale 0.5").shape(), (Shape<3>{37, 53, 1}));
}

TEST_F(Inputs, AnOptionsWrongValueIsWrongUsage) {
  for (const std::string option :
       {"--range 5", "--range 9:3", "--range 0:inf", "--range 1:2:3", "--memory lots", "--memory 0",
        "--memory -1G", "--scale 0", "--scale 2", "--shard 3/2", "--shard 1", "--shard 0/0",
        "--device x", "--device -1", "--spectral-window 4", "--spectral-pixels 0",
        "--max-pixels 0"}) {
    expect_refusal(2, "detect photo.ppm -o out " + option, option.substr(0, option.find(' ')));
  }
  expect_refusal(2, "detect photo.ppm -o out --spectral-window 40 --map eigenvectors",
                 "no --map eigenvectors");
}

class RealInputs : public Inputs {
 protected:
  void SetUp() override { NEEDS_DATA("inputs"); }
  static fs::path path(const std::string& name) { return data_path("inputs/" + name); }
};

TEST_F(RealInputs, TheSamePictureGivesTheSameMap) {
  for (const fs::path& clean : {path("same-colour/clean.ppm"), path("same-gray/clean.pgm")}) {
    const auto expected = map_of(clean);
    for (const fs::path& file : fs::directory_iterator(clean.parent_path()))
      EXPECT_EQ(max_difference(map_of(file), expected), 0) << file;
  }
  const auto gray = map_of(path("same-gray/clean.pgm"));
  EXPECT_EQ(max_difference(map_of(path("odd/float.tif")), gray), 0);
  EXPECT_EQ(max_difference(map_of(path("odd/twelve-bit.tif"), "--range 0:4080"), gray), 0);
  EXPECT_GT(correlation(values_of(map_of(path("odd/twelve-bit.tif"), "--map soft")),
                        values_of(map_of(path("same-gray/clean.pgm"), "--map soft"))),
            0.97);
}

TEST_F(RealInputs, LossyFormsGiveCloseMaps) {
  const auto clean = map_of(path("same-colour/clean.ppm"), "--map soft");
  for (const std::string name : {"progressive.jpg", "cmyk.jpg", "palette.png", "phone.jpg"}) {
    const auto map = map_of(path("odd/" + name), "--map soft");
    ASSERT_EQ(map.shape(), clean.shape()) << name;
    EXPECT_GT(correlation(values_of(map), values_of(clean)), 0.95) << name;
  }
}

TEST_F(RealInputs, OddShapesGiveTheirMaps) {
  for (const std::string name : {"flat.png", "pixel.png"}) {
    const auto map = map_of(path("odd/" + name));
    EXPECT_EQ(map.shape(1), read_image(path("odd/" + name)).shape(1));
    EXPECT_EQ(count_nonzero(values_of(map)), 0);
  }
  EXPECT_EQ(map_of(path("odd/strip.png")).shape(), (Shape<3>{5, 400, 1}));
  // gPb marks the pixel after a step and rounds corners. A learned model marks the one before it,
  // and a corner may get one pixel more.
  for (const auto& [model, first, side] : {std::tuple("reference", 0, 31), {"learned", -2, 33}}) {
    const auto square = map_of(path("odd/square.png"), std::string("--model ") + model);
    const auto count_within = [&](Index from, Index length) {
      return count_nonzero(
          values_of(square.slice(0, 15 + from, length).slice(1, 25 + from, length)));
    };
    EXPECT_GT(count_within(first, side), 100);
    EXPECT_EQ(count_within(first, side), count_nonzero(values_of(square)));
    EXPECT_EQ(count_within(3, 25), 0);
  }
}

TEST_F(RealInputs, BadFilesAreNamedAndLeaveNothing) {
  for (const fs::path& file : fs::directory_iterator(path("bad"))) {
    if (file.filename() == "nan.tif") continue;  // Its NaN is masked.
    expect_refusal(1, "detect -o out " + file.string(), file.filename().string() + ": the ");
  }
}

}  // namespace
}  // namespace damascene::test
