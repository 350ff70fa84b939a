#include <numeric>

#include <nlohmann/json.hpp>

#include <damascene/io.hpp>
#include <damascene/learned.hpp>

#include "detector/models.hpp"
#include "learned/learned_cue.hpp"
#include "tests/damascene/result.hpp"
#include "tests/network/graphs.hpp"

namespace damascene::test {
namespace {

constexpr DetectWith detect_learned{"learned"};

ON_BOTH_BACKENDS(Learned);

TEST(LearnedModel, HasAFileUnderAMegabyte) {
  EXPECT_LT(std::filesystem::file_size(DAMASCENE_SOURCE_DIR "/models/learned.json"), 1'000'000);
}

TEST_P(Learned, TilesOfOddSizesChangeNoLogit) {
  const CueNetworks networks = *load_model("learned").as<CueNetworks>();
  for (const Shape<3>& shape : {Shape<3>{16, 9, 541}, {16, 541, 9}, {16, 47, 53}}) {
    const auto features = put(random_array<std::uint8_t>(shape, 1, 0, 256));
    const auto logits_with = [&](Index tile_side) {
      const auto logits = detail::local_logits(context(), networks, features, tile_side);
      detail::add_global_logits(context(), networks, features, tile_side, logits);
      return get(logits);
    };
    EXPECT_EQ(max_difference(logits_with(640), logits_with(shape[1] == 47 ? 19 : 85)), 0);
  }
}

TEST_P(Learned, TheStageOnOddSizesGivesTheDetectorsLocalMap) {
  const Model model = load_model("learned");
  const auto photo = synthetic_photo(45, 71);
  const Array<float, 2> pb({45, 71}), ridges({45, 71});
  learned_pb(context(), model.as<CueNetworks>(), photo, pb, ridges);
  EXPECT_EQ(max_difference(ridges, detect(GetParam(), photo, {model}).local), 0);
  EXPECT_GT(count_nonzero(values_of(ridges)), 100);
  EXPECT_EQ(count_different(values_of(pb), values_of(ridges)),
            count_nonzero(values_of(pb)) - count_nonzero(values_of(ridges)));
  EXPECT_ERROR(InvalidArgument, "the model has no networks",
               learned_pb(context(), load_model("classic").as<CueNetworks>(), photo, pb, ridges));
}

TEST_P(Learned, MapsHangTogetherInColourAndInGray) {
  const auto photo = synthetic_photo(91, 127);
  for (const auto& [model, channels] :
       {std::pair("learned", 3), {"learned", 1}, {"objects", 3}, {"objects", 1}}) {
    const Result result = DetectWith{model}(GetParam(), photo.slice(2, 0, channels));
    expect_sound(result);
    EXPECT_GT(strongest(result.thin, {60, 93, 1, 5}), 0.3) << channels;
    for (Index y = 0; y < 91; ++y) {
      for (Index x = 0; x < 127; ++x) {
        float most = 0;
        for (Index o = 0; o < 8; ++o) most = std::max(most, result.oriented(o, y, x));
        ASSERT_NEAR(most, result.soft(y, x), 1e-6);
        ASSERT_TRUE(result.unthinned(y, x) == 0 || result.unthinned(y, x) == result.soft(y, x));
        ASSERT_TRUE(result.thin(y, x) == 0 || result.thin(y, x) == result.unthinned(y, x));
      }
    }
  }
}

TEST_P(Learned, ADrawnBoxGivesItsOutlineAtEveryScale) {
  const Rect box{40, 60, 80, 100};
  const Array<float, 3> drawing({160, 220, 3});
  // The outline lies on the pixels above and left of each step edge, as in BSDS.
  const Array<float, 2> outline({160, 220});
  for (Index y = box.y - 1; y < box.y + box.height; ++y) {
    for (Index x = box.x - 1; x < box.x + box.width; ++x) {
      if (y >= box.y && x >= box.x)
        std::ranges::copy(std::array{1.0F, 0.8F, 0.1F}, &drawing(y, x, 0));
      outline(y, x) =
          y < box.y || x < box.x || y == box.y + box.height - 1 || x == box.x + box.width - 1;
    }
  }
  const Result full = detect_learned(GetParam(), drawing);
  for (const auto* map : {&full.thin, &full.local, &full.ucm}) {
    EXPECT_GT(fraction_near(outline, *map), 0.98);
    EXPECT_GT(fraction_near(*map, outline), 0.98);
    EXPECT_GT(std::min((*map)(80, 59), (*map)(39, 100)), 0.5);
  }
  // A reduced image places each side to within one of its own pixels.
  for (const Index factor : {2, 4}) {
    const Result result =
        detect_learned(GetParam(), drawing, {.scale = 1.0 / static_cast<double>(factor)});
    for (const auto* map : {&result.thin, &result.ucm}) {
      EXPECT_EQ(count_nonzero(values_of(map->crop({80, 0, 1, 220}))), 2) << factor;
      for (const Index step : {box.x, box.x + box.width})
        EXPECT_GT(strongest(*map, {80, step - 1 - factor, 1, 2 * factor + 2}), 0.5) << factor;
    }
  }
}

/// The values are this model's own, as released. A named model must keep them.
TEST_P(Learned, KeepsItsResults) {
  const auto photo = read_image(DAMASCENE_SOURCE_DIR "/examples/coffee.ppm");
  const Result result = detect_learned(GetParam(), photo.slice(0, 80, 160).slice(1, 40, 240));
  expect_block_sums(result.soft, {309.3, 867.8, 551.0, 544.3, 637.2, 745.4});
  expect_block_sums(result.thin, {61.4, 185.9, 125.0, 119.1, 134.2, 164.2});
  expect_block_sums(result.local, {82.2, 240.2, 150.7, 138.7, 178.2, 198.5});
  expect_block_sums(result.ucm, {94.4, 296.4, 147.6, 160.0, 193.3, 210.4});
}

TEST_P(Learned, EnormousWeightsStillGiveMapsInRange) {
  Model model = light_learned_model();
  CueNetworks networks = *model.as<CueNetworks>();
  detail::UNet local(networks.local->nodes());
  for (detail::Node* layer : local.layers()) {
    for (detail::Half& weight : layer->weights)
      weight = detail::to_half(detail::to_float(weight) > 0 ? 60000 : -60000);
  }
  networks.local = local.graph();
  model.method = std::make_shared<CueNetworks>(networks);
  expect_sound(detect(GetParam(), synthetic_photo(33, 41), {model}));
}

/// Returns format version 2, spelled out as users have stored it. It must load in every later
/// release. Each layer's only weight, from channel 0 to channel 0 at the middle tap, is 4 x 2^-1.
nlohmann::json stored_networks() {
  std::vector<int> values(9 * 16 * 16 + 16);
  values[4 * 16 * 16] = 4;
  const nlohmann::json layer{{"exponent", -1}, {"checksum", 1332427131}, {"values", values}};
  const nlohmann::json network{
      {"slope", 0.5}, {"offset", 1}, {"widths", {16}}, {"layers", {layer, layer, layer, layer}}};
  return {{"version", 2},          {"textons", 4},
          {"eigenvectors", 3},     {"radii", {{2, 3, 4}, {2, 3, 4}, {2, 3, 4}, {2, 3, 4}}},
          {"affinity_scale", 1.5}, {"regions", {{"slope", 1}, {"offset", 0}}},
          {"local", network},      {"global", network}};
}

TEST_P(Learned, AStoredFileKeepsItsMeaning) {
  const TemporaryFolder folder;
  const Model model = load_model(folder.write("mine.json", stored_networks().dump(1)));
  const Array<float, 3> image({4, 4, 1});
  image(1, 2, 0) = 144 / 255.0F;
  const Result result = detect(GetParam(), image, {model});
  const auto probability = [](double logit) {
    return (1 / (1 + std::exp(-0.5 * logit - 1)) - 0.005) / 0.995;
  };
  // The brightness channel is 3 x 144 / 128 - 3. Four layers each double it, and the output head
  // gives it the weight 1/2.
  EXPECT_NEAR(result.soft(1, 2), probability(-3 + 0.375 * 16 / 2), 1e-6);
  EXPECT_NEAR(result.soft(2, 1), probability(-3), 1e-6);
}

TEST(LearnedModel, ItsFileIsWrittenAsItIsRead) {
  const Model model = load_model("learned");
  const TemporaryFolder folder;
  save_model(folder / "again.json", model);
  const CueNetworks again = *load_model(folder / "again.json").as<CueNetworks>();
  EXPECT_THAT(again.training_record, testing::HasSubstr(R"("steps":32000)"));
  EXPECT_EQ(parameters_of(again.local->nodes()),
            parameters_of(model.as<CueNetworks>()->local->nodes()));
  EXPECT_EQ(parameters_of(again.global->nodes()),
            parameters_of(model.as<CueNetworks>()->global->nodes()));
  EXPECT_EQ(again.affinity_scale, model.as<CueNetworks>()->affinity_scale);
  EXPECT_EQ(again.local_calibration.slope, model.as<CueNetworks>()->local_calibration.slope);
  EXPECT_EQ(again.global_calibration.offset, model.as<CueNetworks>()->global_calibration.offset);
  EXPECT_EQ(again.region_calibration.slope, model.as<CueNetworks>()->region_calibration.slope);
}

TEST(QuantisedLayers, AreCloseAndStayAsTheyAre) {
  detail::UNet network = detail::random_unet({16, 48}, 8);
  EXPECT_THAT(network.widths(), testing::ElementsAre(16, 48));
  for (detail::Node* layer : network.layers()) {
    const std::vector<double> start = parameters_of({*layer});
    const detail::QuantisedLayer rounded = quantised_layer(*layer);
    set_layer(*layer, rounded);
    EXPECT_LE(std::ranges::max(rounded.multiples), rounded.largest_weight);
    EXPECT_GE(std::ranges::max(rounded.multiples), rounded.largest_weight / 2 - 1);
    EXPECT_LE(max_difference(parameters_of({*layer}), start), std::ldexp(0.5, rounded.exponent));
    detail::Node again = *layer;
    set_layer(again, quantised_layer(again));
    EXPECT_EQ(again.weights, layer->weights);
  }
}

TEST(LearnedModel, ADamagedFileIsRefusedWithItsCause) {
  using nlohmann::json;
  const TemporaryFolder folder;
  const std::tuple<const char*, json, const char*> damages[] = {
      {"/version", 3, "format version 3"},
      {"/local/layers/2/values/77", 1, "layer 2 of the local network is damaged"},
      {"/global/layers/0/exponent", 0, "layer 0 of the global network is damaged"},
      {"/local/layers/1/values", {1, 2}, "has 2 values and needs 2320"},
      {"/local/layers/1/values/5", 0.5, "values needs a whole number"},
      {"/local/layers", json::array(), "needs a list of 4 layers"},
      {"/local/widths", {16, 16}, "needs a list of 7 layers"},
      {"/local/widths", {17}, "a width must be 16, 32, 48 or 64"},
      {"/local/widths", json::array(), "the number of widths"},
      {"/global/slope", -1, "slope is -1"},
      {"/regions", json::object(), "'slope' not found"},
      {"/affinity_scale", nullptr, "affinity_scale needs a number"}};
  for (const auto& [where, value, cause] : damages) {
    json file = stored_networks();
    file[json::json_pointer(where)] = value;
    const std::string path = folder.write("bad.json", file.dump());
    EXPECT_ERROR(FileError, path, load_model(path));
    EXPECT_ERROR(FileError, cause, load_model(path));
  }
}

}  // namespace
}  // namespace damascene::test
