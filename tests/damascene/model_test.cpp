#include <damascene/detector.hpp>

#include "tests/support/support.hpp"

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
  const Model reference = load_model("reference");
  const Model classic = load_model("classic");
  EXPECT_EQ(std::pair(reference.textons, reference.eigenvectors), std::pair(64, 17));
  EXPECT_EQ(std::pair(classic.textons, classic.eigenvectors), std::pair(32, 9));
  EXPECT_EQ(classic.colour.gpb, reference.colour.gpb);
  EXPECT_EQ(classic.radii, reference.radii);
}

TEST(Model, ReadsVersionOneAlsoAsWindowsSavesIt) {
  const TemporaryFolder folder;
  const Model model =
      load_model(folder.write("mine.json", std::string("\xef\xbb\xbf") + stored_model + "\r\n"));
  EXPECT_EQ(std::pair(model.textons, model.eigenvectors), std::pair(16, 5));
  EXPECT_THAT(model.radii[3], testing::ElementsAre(3, 6, 12));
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
}

TEST(SavedModels, KeepEveryWeightAndAreRefusedWhenOutOfRange) {
  const TemporaryFolder folder;
  Model model = load_model("classic");
  model.gray.spb = 0.1F / 3;
  model.radii[2] = {1, 2, 30};
  save_model(folder / "new/mine.json", model);
  const Model again = load_model(folder / "new/mine.json");
  EXPECT_EQ(std::tie(again.textons, again.eigenvectors, again.radii),
            std::tie(model.textons, model.eigenvectors, model.radii));
  for (const auto member : {&Model::colour, &Model::gray}) {
    const CueWeights &found = again.*member, &saved = model.*member;
    EXPECT_EQ(std::tie(found.mpb, found.gpb, found.spb), std::tie(saved.mpb, saved.gpb, saved.spb));
  }
  EXPECT_ERROR(FileError, "cannot be written",
               save_model(folder / "new/mine.json/below.json", model));
  model.textons = 0;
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
