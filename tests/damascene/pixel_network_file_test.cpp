#include "detector/models.hpp"
#include "tests/damascene/result.hpp"
#include "tests/network/graphs.hpp"

namespace damascene::test {
namespace {

Model small_pixel_model() {
  const PixelNetwork network{.graph = random_layers().graph(),
                             .calibration = {1.5F, -0.25F},
                             .thin_threshold = 0.375F,
                             .training_record = R"({"by":["a \"b\""]})",
                             .ridge_rule = detail::RidgeRule::crest,
                             .settings = light_settings};
  return {.method = std::make_shared<PixelNetwork>(network), .threshold = 0.125F};
}

auto settings_in(const Model& model) {
  const GpbSettings settings = detail::settings_of(model);
  return std::tuple(settings.textons, settings.eigenvectors, settings.radii);
}

TEST(PixelNetworkFiles, TheBuiltInOnesAreSoundAndUnderTenMegabytes) {
  const Model reference = load_model("reference");
  for (const std::string name : small_networks) {
    const std::string path = DAMASCENE_SOURCE_DIR "/models/" + name + ".safetensors";
    EXPECT_LT(std::filesystem::file_size(path), 10'000'000);
    // Reading the file verifies the checksum, which loading the built-in model skips.
    const Model model = detail::parse_model(
        detail::read_model_file(path), path, detail::Checksum::verify,
        detail::read_model_file(DAMASCENE_SOURCE_DIR "/models/" + name + "_ranges.json"));
    EXPECT_TRUE(detail::model_file(model) == detail::model_file(load_model(name)));
    EXPECT_EQ(settings_in(model), settings_in(reference));
    EXPECT_GT(model.threshold.value_or(0), 0);
  }
}

TEST(PixelNetworkFiles, KeepEverythingThatAModelHas) {
  const TemporaryFolder folder;
  const Model model = small_pixel_model();
  save_model(folder / "mine.safetensors", model);
  const Model again = load_model(folder / "mine.safetensors");
  EXPECT_EQ(settings_in(again), settings_in(model));
  EXPECT_EQ(again.threshold, model.threshold);
  EXPECT_EQ(again.as<PixelNetwork>()->thin_threshold, 0.375F);
  EXPECT_EQ(detail::training_record(again), detail::training_record(model));
  const auto photo = synthetic_photo(40, 50);
  expect_same(detect(Backend::cpu, photo, {again}), detect(Backend::cpu, photo, {model}));
}

TEST(PixelNetworkFiles, KeepTheirFlanksUnlessTheySayOtherwise) {
  const Model built_in = load_model("details");
  PixelNetwork older = *built_in.as<PixelNetwork>();
  older.ridge_rule = detail::RidgeRule::concave;
  const std::string file = detail::model_file({std::make_shared<PixelNetwork>(older)});
  EXPECT_EQ(file.find("drops_flanks"), std::string::npos);
  const auto photo = synthetic_photo(80, 100);
  const auto detect_with = [&](const std::string& bytes) {
    return detect(Backend::cpu, photo, {detail::parse_model(bytes, "a file")});
  };
  const Result kept = detect_with(file), dropped = detect_with(detail::model_file(built_in));
  EXPECT_EQ(max_difference(kept.soft, dropped.soft), 0);
  EXPECT_GT(count_nonzero(values_of(kept.unthinned)), count_nonzero(values_of(dropped.unthinned)));
}

TEST(PixelNetworkFiles, ADamagedOneIsRefusedWithTheCause) {
  const TemporaryFolder folder;
  const std::string sound = detail::model_file(small_pixel_model());
  const auto with = [&](const std::string& right, const std::string& wrong) {
    return std::string(sound).replace(sound.find(right), right.size(), wrong);
  };
  std::string flipped = sound;
  flipped.back() ^= 1;
  const std::pair<std::string, const char*> damages[] = {
      {flipped, "do not give its checksum"},
      {sound + "more", "do not give its checksum"},
      {sound.substr(0, sound.size() - 1), "cut off before the end of layer10.weight"},
      {sound.substr(0, 100), "cut off within its header"},
      {with("damascene", "something"), "holds no Damascene model"},
      {with(R"(version\":3)", R"(version\":5)"), "format version 5"},
      {with("layer3.bias", "layer3.biaz"), "the tensor layer3.bias is missing"},
      {with("F16", "I16"), "the tensor layer1.weight must be F16 of shape 24x3x3x3"},
      {with("[0,96]", "[2,98]"), "its tensors overlap or leave a gap"},
      {with(R"(slope\":1.5)", R"(slope\":1.7)"), "do not give its checksum"},
      {std::string("\xff\0\0\0\0\0\0\0", 8) + std::string(255, '['), "32 levels of nesting"}};
  for (const auto& [bytes, cause] : damages) {
    const std::string path = folder.write("bad.safetensors", bytes);
    EXPECT_ERROR(FileError, path, load_model(path));
    EXPECT_ERROR(FileError, cause, load_model(path));
  }

  // Another program could write these with a checksum that fits.
  const std::pair<std::string, const char*> mistakes[] = {
      {with(R"(relu\":true)", R"(relu\":1234)"), "relu needs true or false"},
      {with("textons", "textonz"), "'textons' not found"},
      {with(R"(stride\":2)", R"(stride\":3)"), "layer1 must have a stride of 1 or 2"},
      {with(R"(input\":\"layer1)", R"(input\":\"absent)"), "layer2 must read an earlier layer"},
      {with(R"(name\":\"layer2)", R"(name\":\"layer1)"), "two layers have the name layer1"},
      {with("rgb", "lab"), "this release has only rgb"},
      {with("0.125", "1.125"), "a threshold is 1.125"},
      {with(R"(slope\":1.5)", R"(slope\":9.5)"), "slope is 9.5"}};
  for (const auto& mistake : mistakes)
    EXPECT_ERROR(FileError, mistake.second,
                 detail::parse_model(mistake.first, "a file", detail::Checksum::trust));
}

TEST(PixelNetworkFiles, AnyChangedByteIsRefused) {
  const std::string sound = detail::model_file(small_pixel_model());
  const std::size_t header_bytes = sound.find("crc32");
  std::mt19937 generator(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes = sound;
    const std::size_t at = generator() % (trial % 10 == 0 ? sound.size() : header_bytes);
    bytes[at] = static_cast<char>(bytes[at] ^ (1 << generator() % 8));
    EXPECT_THROW(detail::parse_model(bytes, "a file"), FileError) << at;
  }
}

TEST(ModelFiles, TheLargestOfEachFormatIsWithinTheLimits) {
  Model model = load_model("learned");
  CueNetworks networks = *model.as<CueNetworks>();
  networks.local = networks.global = detail::random_unet(std::vector(6, 64), 1).graph();
  model.method = std::make_shared<CueNetworks>(networks);
  const std::string widest = detail::model_file(model);
  EXPECT_TRUE(detail::model_file(detail::parse_model(widest, "a file")) == widest);

  RandomGraph deep(detail::ops::Unfold{3, 1, 1, 0.5F, 4});
  for (int last = 0; last < 999; ++last) deep.add(detail::ops::Convolution{8, 1}, {last});
  model.method = std::make_shared<PixelNetwork>(PixelNetwork{deep.end_with(999).graph()});
  const std::string deepest = detail::model_file(model);
  EXPECT_TRUE(detail::model_file(detail::parse_model(deepest, "a file")) == deepest);
}

}  // namespace
}  // namespace damascene::test
