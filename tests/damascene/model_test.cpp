#include <damascene/detector.hpp>

#include "tests/damascene/result.hpp"

namespace damascene::test {
namespace {

/// Users have stored models in format version 1, so this text must load in every later release.
constexpr const char* stored_model = R"({
  "version": 1, "textons": 16, "eigenvectors": 5,
  "radii": [[2, 4, 8], [5, 10, 20], [5, 10, 20], [3, 6, 12]],
  "colour": {"mpb": [1,0,0,0,0,0,0,0,0,0,0,0], "gpb": [0,0,0,0,0,0,0,0,0,0,0,2], "spb": 0.5},
  "gray": {"mpb": [3,0,0,0,0,0,0,0,0,0,0,0], "gpb": [0,0,0,0,0,0,0,0,0,0,0,4], "spb": 0.25}
})";

TEST(Model, TheNamedOnesDifferInTheirCountsAlone) {
  const GpbWeights reference = gpb_weights_of("reference"), classic = gpb_weights_of("classic");
  EXPECT_EQ(std::pair(reference.settings.textons, reference.settings.eigenvectors),
            std::pair(64, 17));
  EXPECT_EQ(std::pair(classic.settings.textons, classic.settings.eigenvectors), std::pair(32, 9));
  EXPECT_EQ(classic.colour.gpb, reference.colour.gpb);
  EXPECT_EQ(classic.settings.radii, reference.settings.radii);
}

TEST(Model, ReadsVersionOneAlsoAsWindowsSavesIt) {
  const TemporaryFolder folder;
  const GpbWeights model = gpb_weights_of(
      folder.write("mine.json", std::string("\xef\xbb\xbf") + stored_model + "\r\n"));
  EXPECT_EQ(std::pair(model.settings.textons, model.settings.eigenvectors), std::pair(16, 5));
  EXPECT_THAT(model.settings.radii[3], testing::ElementsAre(3, 6, 12));
  EXPECT_THAT((std::array{model.colour.mpb[0], model.colour.gpb[11], model.colour.spb,
                          model.gray.mpb[0], model.gray.gpb[11], model.gray.spb}),
              testing::ElementsAre(1, 2, 0.5, 3, 4, 0.25));
}

TEST(Model, NamesTheFileAndWhatIsWrongInIt) {
  const TemporaryFolder folder;
  const std::array<std::string, 3> damages[] = {
      {"\"version\": 1", "\"version\": 3", "format version 3"},
      {"16", "16.5", "textons needs a whole number"},
      {"16", "4294967312", "textons needs a whole number"},
      {"16", "300", "textons is 300"},
      {"[2, 4, 8]", "[2, 4]", "radii needs a list of 3"},
      {"[2, 4, 8]", "[4, 2, 8]", "ascend"},
      {"0.5", "\"half\"", "spb needs a number"},
      {"\"gray\"", "\"grey\"", "'gray' not found"},
      {"}\n}", "", "parse error"}};
  for (const auto& [right, wrong, cause] : damages) {
    std::string text = stored_model;
    const std::string path =
        folder.write("bad.json", text.replace(text.find(right), right.size(), wrong));
    EXPECT_ERROR(FileError, path, load_model(path));
    EXPECT_ERROR(FileError, cause, load_model(path));
  }
  EXPECT_ERROR(FileError, "refrence: no model has this name", load_model("refrence"));
  EXPECT_ERROR(InvalidArgument, "textons is 0", Detector({.model = {}}, Context(Backend::cpu)));
  EXPECT_ERROR(InvalidArgument, "textons is 300",
               Detector({.textons = 300}, Context(Backend::cpu)));
  EXPECT_ERROR(InvalidArgument, "neither weights nor networks",
               Detector({{std::shared_ptr<const PixelNetwork>()}}, Context(Backend::cpu)));
}

TEST(SavedModels, KeepEveryWeightAndAreRefusedWhenOutOfRange) {
  const TemporaryFolder folder;
  Model model = load_model("classic");
  auto& weights = std::get<GpbWeights>(model.method);
  weights.gray.spb = 0.1F / 3;
  weights.settings.radii[2] = {1, 2, 30};
  save_model(folder / "new/mine.json", model);
  const GpbWeights again = gpb_weights_of(folder / "new/mine.json");
  EXPECT_EQ(
      std::tie(again.settings.textons, again.settings.eigenvectors, again.settings.radii),
      std::tie(weights.settings.textons, weights.settings.eigenvectors, weights.settings.radii));
  for (const auto member : {&GpbWeights::colour, &GpbWeights::gray}) {
    const CueWeights &found = again.*member, &saved = weights.*member;
    EXPECT_EQ(std::tie(found.mpb, found.gpb, found.spb), std::tie(saved.mpb, saved.gpb, saved.spb));
  }
  EXPECT_ERROR(FileError, "cannot be written",
               save_model(folder / "new/mine.json/below.json", model));
  weights.settings.textons = 0;
  EXPECT_ERROR(InvalidArgument, "textons is 0", save_model(folder / "bad.json", model));
  EXPECT_THAT(folder.files(), testing::ElementsAre("new/mine.json"));
}

TEST(SavedModels, NeverTakeTheNameOfAnotherFormat) {
  const TemporaryFolder folder;
  const Model classic = load_model("classic"), details = load_model("details");
  for (const std::string name : {"a.onnx", "a.PT", "a.pth", "a.json.gz"}) {
    EXPECT_ERROR(InvalidArgument, name + ": this model cannot", save_model(folder / name, classic));
    EXPECT_ERROR(InvalidArgument, "ends in .safetensors", save_model(folder / name, details));
  }
  EXPECT_ERROR(InvalidArgument, "ends in .json", save_model(folder / "a.safetensors", classic));
  EXPECT_ERROR(InvalidArgument, "ends in .safetensors", save_model(folder / "a.json", details));
  for (const char* name : {"b", "b.JSON", "b.v2"}) save_model(folder / name, classic);
  EXPECT_THAT(folder.files(), testing::UnorderedElementsAre("b", "b.JSON", "b.v2"));
}

}  // namespace
}  // namespace damascene::test
