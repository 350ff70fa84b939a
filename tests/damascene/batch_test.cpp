#include <damascene/detector.hpp>

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

ON_BOTH_BACKENDS(Batches);

TEST_P(Batches, GiveEachImagesOwnMapsWhateverTheirLayout) {
  constexpr Index count = 9, height = 30, width = 41, plane = height * width;
  for (const char* model : {"objects", "reference"}) {
    Detector detector({load_model(model)}, Context(GetParam()));
    Context& own = detector.context();
    const Array<float, 4> planar(own, {count, 3, height, width});
    const View<float, 4> images(planar.data(), {count, height, width, 3},
                                {3 * plane, width, 1, plane}, planar.memory());
    const auto masks =
        upload(own, random_array<std::uint8_t>(Shape<3>{count, height, width}, 1, 0, 200));
    const Array<float, 3> found(own, masks.shape());
    std::vector<Maps> maps;
    for (Index image = 0; image < count; ++image) {
      copy(own, synthetic_photo(height, width, image), images[image]);
      maps.push_back({.soft = found[image]});
    }
    ASSERT_EQ(detector.detect_batch(images, maps, masks).size(), count);
    for (Index image = 0; image < count; ++image) {
      const Array<float, 2> alone({height, width});
      detector.detect(images[image], {.soft = alone}, masks[image]);
      EXPECT_EQ(max_difference(download(own, found[image]), alone), 0) << model << image;
    }

    for (const Index bad : {4, 7})
      copy(own, random_array(Shape<3>{height, width, 3}, 1, 2, 3), images[bad]);
    EXPECT_ERROR(InvalidArgument, "image 4 of the batch", detector.detect_batch(images, maps));
    maps.pop_back();
    EXPECT_ERROR(InvalidArgument, "maps for each image", detector.detect_batch(images, maps));
  }
}

}  // namespace
}  // namespace damascene::test
