#include "detector/models.hpp"
#include "tests/damascene/result.hpp"
#include "tests/network/graphs.hpp"

namespace damascene::test {
namespace {

using detail::PixelNetwork;

Model small_pixel_model() {
  Model model = load_model("classic");
  model.networks = detail::share_networks(
      PixelNetwork{graph_of(random_layers(4)), {1.5F, -0.25F}, 0.375F, R"({"by":["a \"b\""]})"});
  model.threshold = 0.125F;
  return model;
}

TEST(PixelNetworkFiles, TheBuiltInOnesAreSoundAndUnderTenMegabytes) {
  const Model reference = load_model("reference");
  for (const std::string name : {"objects", "details"}) {
    const std::string path = DAMASCENE_SOURCE_DIR "/models/" + name + ".safetensors";
    EXPECT_LT(std::filesystem::file_size(path), 10'000'000);
    // Reading the file verifies the checksum, which loading the built-in model skips.
    const Model model = load_model(path);
    EXPECT_TRUE(detail::model_file(model) == detail::model_file(load_model(name)));
    EXPECT_EQ(std::tie(model.textons, model.eigenvectors, model.radii),
              std::tie(reference.textons, reference.eigenvectors, reference.radii));
    EXPECT_GT(model.threshold.value_or(0), 0);
  }
}

TEST(PixelNetworkFiles, KeepEverythingThatAModelHas) {
  const TemporaryFolder folder;
  const Model model = small_pixel_model();
  save_model(folder / "mine.safetensors", model);
  const Model again = load_model(folder / "mine.safetensors");
  EXPECT_EQ(std::tie(again.textons, again.eigenvectors, again.radii, again.threshold),
            std::tie(model.textons, model.eigenvectors, model.radii, model.threshold));
  EXPECT_EQ(detail::networks_as<PixelNetwork>(again.networks)->thin_threshold, 0.375F);
  EXPECT_EQ(detail::training_record(again), detail::training_record(model));
  const auto photo = synthetic_photo(40, 50);
  expect_same(detect(Backend::cpu, photo, {again}), detect(Backend::cpu, photo, {model}));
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
      {sound.substr(0, sound.size() - 1), "cut off before the end of layer9.weight"},
      {sound.substr(0, 100), "cut off within its header"},
      {with("damascene", "something"), "holds no Damascene model"},
      {with(R"(version\":3)", R"(version\":4)"), "format version 4"},
      {with("layer2.bias", "layer2.biaz"), "the tensor layer2.bias is missing"},
      {with("F16", "I16"), "the tensor layer0.weight must be F16 of shape 24x3x3x3"},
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
      {with(R"(stride\":2)", R"(stride\":3)"), "layer0 must have a stride of 1 or 2"},
      {with(R"(input\":\"layer0)", R"(input\":\"absent)"), "layer1 must read an earlier layer"},
      {with(R"(name\":\"layer1)", R"(name\":\"layer0)"), "two layers have the name layer0"},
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
  detail::CueNetworks networks = *detail::networks_as<detail::CueNetworks>(model.networks);
  networks.local = networks.global = detail::random_network({std::vector(6, 64)}, 1);
  model.networks = detail::share_networks(networks);
  const std::string widest = detail::model_file(model);
  EXPECT_TRUE(detail::model_file(detail::parse_model(widest, "a file")) == widest);

  std::vector<detail::GraphLayer> layers;
  for (int number = 0; number < 1000; ++number) {
    const int inputs = number == 0 ? 3 : 8, outputs = number == 999 ? 1 : 8;
    layers.push_back({.name = std::to_string(number),
                      .input = number,
                      .inputs = inputs,
                      .outputs = outputs,
                      .kernel = 1,
                      .weights = std::vector<detail::Half>(inputs * outputs),
                      .biases = std::vector<float>(outputs)});
  }
  model.networks = detail::share_networks(PixelNetwork{graph_of(layers)});
  const std::string deepest = detail::model_file(model);
  EXPECT_TRUE(detail::model_file(detail::parse_model(deepest, "a file")) == deepest);
}

}  // namespace
}  // namespace damascene::test
