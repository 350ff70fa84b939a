#include <damascene/io.hpp>

#include "detector/models.hpp"
#include "detector/pixel_network.hpp"
#include "network/pass.hpp"
#include "tests/damascene/result.hpp"

namespace damascene::test {
namespace {

Array<float, 2> soft_map_in(Precision precision, const Model& model, View<const float, 3> image) {
  Array<float, 2> soft({image.shape(0), image.shape(1)});
  Detector({.model = model, .precision = precision}, Context(Backend::cpu))
      .detect(image, {.soft = soft});
  return soft;
}

/// Returns a photograph, the same in the dark and in fog, faint grain, noise and a hard board.
std::vector<Array<float, 3>> images_that_test_integers() {
  const auto photo = read_image(DAMASCENE_SOURCE_DIR "/examples/coffee.ppm");
  const auto noise = random_array(Shape<3>{160, 240, 3}, 1);
  std::vector<Array<float, 3>> images(6);
  for (auto& image : images) image = Array<float, 3>(noise.shape());
  for (Index i = 0; i < noise.size(); ++i) {
    const Index y = i / 720, x = i / 3 % 240;
    const float own = photo(80 + y, 40 + x, i % 3), random = noise.data()[i];
    const float values[] = {own,
                            0.02F * own,
                            0.8F + 0.1F * own,
                            0.5F + 0.05F * random,
                            random,
                            static_cast<float>((y / 3 + x / 5) % 2)};
    for (int kind = 0; kind < 6; ++kind)
      images[kind].data()[i] = std::round(255 * values[kind]) / 255;
  }
  return images;
}

TEST(Precisions, GiveTheBuiltInNetworksNearlyTheSameMaps) {
  for (const char* name : small_networks) {
    // A gentle slope keeps the map of an image without boundaries above 0.
    PixelNetwork network = *load_model(name).as<PixelNetwork>();
    network.calibration = {0.4F, 0};
    const Model model{std::make_shared<PixelNetwork>(network)};
    const Precision usual = detail::integers_are_faster ? Precision::int16 : Precision::float32;
    for (const Array<float, 3>& image : images_that_test_integers()) {
      const auto floats = soft_map_in(Precision::float32, model, image);
      const auto integers = soft_map_in(Precision::int16, model, image);
      EXPECT_GT(correlation(values_of(integers), values_of(floats)), 0.999) << name;
      EXPECT_GT(max_difference(integers, floats), 0) << name;
      EXPECT_EQ(max_difference(soft_map_in(Precision::automatic, model, image),
                               usual == Precision::int16 ? integers : floats),
                0);
    }
  }
}

TEST(Precisions, LeaveAFileWithoutRangesInFloatsUnlessAsked) {
  const Model model = load_model(DAMASCENE_SOURCE_DIR "/models/details.safetensors");
  const Array<float, 3> photo = std::move(images_that_test_integers()[0]);
  const auto floats = soft_map_in(Precision::float32, model, photo);
  EXPECT_EQ(max_difference(soft_map_in(Precision::automatic, model, photo), floats), 0);
  const auto integers = soft_map_in(Precision::int16, model, photo);
  EXPECT_GT(max_difference(integers, floats), 0);
  EXPECT_GT(correlation(values_of(integers), values_of(floats)), 0.9999);
}

TEST(Precisions, GiveASavedCopyTheMapsOfItsOriginal) {
  const Model model = load_model("details");
  const Model copy = detail::parse_model(detail::model_file(model), "a copy");
  const auto photo = synthetic_photo(50, 70);
  EXPECT_EQ(max_difference(soft_map_in(Precision::automatic, copy, photo),
                           soft_map_in(Precision::automatic, model, photo)),
            0);
}

TEST(Precisions, RefuseTheRangesOfOtherWeights) {
  EXPECT_ERROR(FileError, "its ranges are those of other weights",
               detail::parse_model(detail::model_file(load_model("details")), "a copy",
                                   detail::Checksum::verify, R"({"crc32":1,"ranges":[]})"));
}

TEST(Precisions, ChangeNoOtherModel) {
  const auto photo = synthetic_photo(40, 50);
  for (const char* name : {"learned", "reference"}) {
    EXPECT_EQ(max_difference(soft_map_in(Precision::int16, load_model(name), photo),
                             soft_map_in(Precision::float32, load_model(name), photo)),
              0);
  }
}

}  // namespace
}  // namespace damascene::test
