#include <nlohmann/json.hpp>

#include <damascene/io.hpp>
#include <damascene/model.hpp>

#include "tests/io/pictures.hpp"
#include "tests/io/tiff_writer.hpp"
#include "tests/support/program.hpp"

namespace damascene::test {
namespace {

class CliTrain : public ProgramTest {
 protected:
  static constexpr Index side = 48;

  /// Writes a faint disc that is labelled, under glaring stripes that are not.
  void write_scene(const std::string& images, const std::string& truth, int number) const {
    const Array<float, 3> photo = random_array(Shape<3>{side, side, 3}, number, 0.2, 0.24);
    const Array<float, 2> labels({side, side});
    const Index centre_y = 17 + number * 5 % 13, centre_x = 17 + number * 7 % 13;
    for (Index y = 0; y < side; ++y) {
      for (Index x = 0; x < side; ++x) {
        labels(y, x) = std::hypot(y - centre_y, x - centre_x) < 13 ? 1 : 0;
        const bool is_stripe = (x + number * 9) % 24 < 12;
        for (Index colour = 0; colour < 3; ++colour)
          photo(y, x, colour) += (is_stripe ? 0.4F : 0) + (colour == 0 ? 0.25F * labels(y, x) : 0);
      }
    }
    folder.write(images + "/" + std::to_string(number) + ".ppm", ppm_of(photo));
    folder.write(truth + "/" + std::to_string(number) + ".pgm", pgm_of(labels));
  }

  void write_set(int count, const std::string& split = "") const {
    for (int number = 0; number < count; ++number)
      write_scene("set/images/" + split, "set/groundTruth/" + split, number);
  }
};

TEST_F(CliTrain, NeverReplacesWhatItLearnsFrom) {
  write_set(2);
  save_model(folder / "mine.safetensors", load_model("details"));
  expect_refusal(2, "train set --from mine.safetensors -o ./mine.safetensors",
                 "would replace the input mine.safetensors");
  NEEDS_GDAL();
  const std::string polygon = R"({"type":"Polygon","coordinates":[[[9,9],[30,9],[30,30],[9,9]]]})";
  for (const char* name : {"parcels/0.json", "parcels/1.json"}) folder.write(name, polygon);
  for (const std::string set :
       {"set/images --ground-truth parcels", "set/images/1.ppm --ground-truth parcels/1.json"})
    expect_refusal(2, "train " + set + " -o parcels/1.json", "would replace the input");
}

TEST_F(CliTrain, LearnsWhatItsUsersCallABoundary) {
  write_set(8);
  const Outcome outcome =
      run("train set -o mine.json --steps 240 --hold-out 0.25 --keep-colours --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, testing::HasSubstr("read as labels"));
  EXPECT_THAT(outcome.err, testing::HasSubstr("global network: step 120 of 120, loss 0."));
  const auto result = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(result["images"], 6);
  EXPECT_EQ(result["held_out_images"], 2);
  EXPECT_GT(result["held_out"]["thin"]["ods"],
            result["reference"]["thin"]["ods"].get<double>() + 0.2);

  write_scene("new", "new-truth", 11);
  ASSERT_EQ(run("segment new -o out --model mine.json --regions 2").status, 0);
  const auto found = read_image(folder / "out/labels/11.png");
  const auto wanted = read_image(folder / "new-truth/11.pgm");
  EXPECT_GT(std::abs(correlation(values_of(found), values_of(wanted))), 0.9);
}

TEST_F(CliTrain, LearnsBoundariesThatShowOnlyInAFourthBand) {
  NEEDS_GDAL();
  for (int number = 0; number < 7; ++number) {
    write_scene("scenes", "truth", number);
    const std::string name = std::to_string(number);
    const auto labels = read_image(folder / "truth" / (name + ".pgm"));
    TiffPage page{{side, side, 4},
                  values_of(random_array<int>(Shape<3>{side, side, 4}, number, 90, 110))};
    for (Index pixel = 0; pixel < side * side; ++pixel)
      page.samples[4 * pixel + 3] += 100 * labels.data()[pixel];
    folder.write((number < 6 ? "images/" : "new/") + name + ".tif", tiff_of(page));
  }
  std::filesystem::rename(folder / "truth/6.pgm", folder / "wanted.pgm");
  expect_refusal(2, "train images --ground-truth truth -o m.json --bands 1,2,3,4",
                 "ends in .safetensors");
  const Outcome outcome =
      run("train images --ground-truth truth -o m.safetensors --steps 40 --hold-out 0.3 --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto result = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(result["bands"], nlohmann::json({1, 2, 3, 4}));
  EXPECT_GT(result["held_out"]["thin"]["ods"], 0.9);
  EXPECT_LT(result["from"]["thin"]["ods"], 0.7);

  const Outcome used = run("segment new -o out --model m.safetensors --regions 2 --polygons");
  ASSERT_EQ(used.status, 0) << used.err;
  EXPECT_GT(std::abs(correlation(values_of(read_image(folder / "out/labels/6.png")),
                                 values_of(read_image(folder / "wanted.pgm")))),
            0.9);
  EXPECT_EQ(
      run("detect new -o out --model m.safetensors --map textons,eigenvectors,overlay").status, 0);
  expect_refusal(1, "detect scenes/0.ppm -o out --model m.safetensors",
                 "0.ppm: there is no band 4");
}

TEST_F(CliTrain, FineTunesAModelWhoseThresholdSegmentThenUses) {
  write_set(8);
  expect_refusal(2, "train set --from objects -o mine.json", "ends in .safetensors");
  expect_refusal(1, "train set --from learned -o mine.json", "can be fine-tuned");
  const Outcome outcome =
      run("train set --from details -o mine.safetensors --steps 60 --hold-out 0.25 --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto result = nlohmann::json::parse(outcome.out);
  EXPECT_GT(result["held_out"]["thin"]["ods"], result["from"]["thin"]["ods"].get<double>() + 0.2);

  write_scene("new", "new-truth", 11);
  EXPECT_THAT(run("segment new -o own --model mine.safetensors").out,
              testing::HasSubstr(": 2 regions"));
  run("segment new -o given --model mine.safetensors --threshold " + result["threshold"].dump());
  EXPECT_GT(result["held_out"]["regions"]["panoptic_quality"], 0.8);
  EXPECT_EQ(result["keep_colours"], true);
  EXPECT_THAT(run("train set -o swapped.safetensors --steps 2 --swap-colours --json").out,
              testing::ContainsRegex("\"keep_colours\": ?false"));
  EXPECT_EQ(bytes_of(folder / "own/labels/11.png"), bytes_of(folder / "given/labels/11.png"));
  EXPECT_THAT(run("train set --from mine.safetensors -o again.safetensors --steps 2").out,
              testing::HasSubstr("; mine.safetensors has "));
}

TEST_F(CliTrain, TakesASplitOrTwoFoldersAlike) {
  write_set(2, "train");
  const Outcome outcome = run("train set -o a.json --steps 2 -q");
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("1 trained on, 1 held out\nHeld out, thin  ODS [01]\\."));
  EXPECT_THAT(outcome.out, testing::HasSubstr("the gain is uncertain"));
  EXPECT_EQ(outcome.err, "");
  run("train set/images/train --ground-truth set/groundTruth/train -o new/b.json --steps 2");
  EXPECT_EQ(bytes_of(folder / "a.json"), bytes_of(folder / "new/b.json"));
}

TEST_F(CliTrain, OneImageServesButGivesNoScore) {
  write_set(1);
  EXPECT_EQ(run("train set -o a.json --steps 2").out, "Images: 1 trained on, 0 held out\n");
  EXPECT_EQ(run("detect set/images -o out --model a.json").status, 0);
}

TEST_F(CliTrain, LabelsUnderAMaskChangeNeitherTheModelNorItsScore) {
  write_set(3);
  const Array<float, 2> kept({side, side});
  std::fill_n(kept.data(), 30 * side, 1.0F);
  folder.write("kept.pgm", pgm_of(kept));
  const std::string command = "train set --steps 2 --mask kept.pgm --json -o ";
  const Outcome whole = run(command + "whole.json");
  ASSERT_EQ(whole.status, 0) << whole.err;
  for (const char* name : {"0.pgm", "1.pgm", "2.pgm"}) {
    const auto labels = read_image(folder / "set/groundTruth" / name);
    // These stripes on their own would be refused as soft boundaries.
    for (Index pixel = 30 * side; pixel < side * side; ++pixel)
      labels.data()[pixel] = static_cast<float>(pixel % 3) / 2;
    folder.write(std::string("set/groundTruth/") + name,
                 pgm_of(View<float, 2>(labels.data(), {side, side})));
  }
  EXPECT_EQ(run(command + "part.json").out, whole.out);
  EXPECT_TRUE(bytes_of(folder / "part.json") == bytes_of(folder / "whole.json"));
}

TEST_F(CliTrain, RefusesBeforeAnyStep) {
  write_set(3);
  expect_refusal(1, "train nowhere -o a.json", "nowhere: there is no such folder");
  expect_refusal(2, "train set -o set/images/0.ppm", "ends in .json");
  expect_refusal(1, "train set -o set/images/0.ppm/a.json", "cannot be written");
  expect_refusal(2, "train set -o a.json --steps 1", "--steps");
  expect_refusal(1, "train set -o a.json --memory 1M", "0.ppm: detector: the 48x48 image needs");
  folder.write("set/groundTruth/0.pgm", pgm_of(lines({}, {side, side})));
  expect_refusal(1, "train set -o a.json", "0.pgm: neither this nor any other image that calib");
  folder.write("set/groundTruth/1.pgm", pgm_of(lines({})));
  folder.write("set/images/2.ppm", "P6");
  folder.write("set/groundTruth/0.pgm", "P5");
  for (const char* problem : {"0.pgm: the file is cut off", "1.ppm: the image is 48x48, but",
                              "2.ppm: the file is cut off"}) {
    expect_refusal(1, "train set -o a.json", problem);
  }
  write_set(3);
  for (const char* name : {"0", "1", "2"})
    folder.write(std::string("set/groundTruth/") + name + ".pgm", pgm_of(lines({}, {side, side})));
  expect_refusal(1, "train set -o a.json", "has no boundary");
}

}  // namespace
}  // namespace damascene::test
