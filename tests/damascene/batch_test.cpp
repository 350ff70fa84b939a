#include <damascene/detector_pool.hpp>

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

ON_BOTH_BACKENDS(Batches);

TEST_P(Batches, GiveEachImagesOwnMapsWhateverTheirLayout) {
  constexpr Index count = 19, height = 30, width = 41, plane = height * width;
  const auto photo_of = [&](Index image) {
    Array<float, 3> photo = synthetic_photo(height, width, image);
    for (Index i = 0; i < photo.size(); ++i) {
      // One image is dim, and one is gray.
      photo.data()[i] = image == 2 ? photo.data()[i] / 5 : photo.data()[image == 5 ? i / 3 * 3 : i];
    }
    return photo;
  };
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
      copy(own, photo_of(image), images[image]);
      maps.push_back({.soft = found[image]});
    }
    const std::vector<Report> reports = detector.detect_batch(images, maps, masks);
    ASSERT_EQ(reports.size(), count);
    for (Index image = 0; image < count; ++image) {
      // A new detector gets the photograph as it was made, so it shares no layout and no state.
      const Array<float, 2> alone({height, width});
      const Report expected =
          Detector(detector.options(), Context(GetParam()))
              .detect(photo_of(image), {.soft = alone}, download(own, masks[image]));
      EXPECT_EQ(max_difference(download(own, found[image]), alone), 0) << model << image;
      EXPECT_GT(max_difference(download(own, found[(image + 1) % count]), alone), 0.01);
      EXPECT_EQ(reports[image].gray, image == 5);
      EXPECT_EQ(reports[image].eigenvalues, expected.eigenvalues);
      EXPECT_EQ(reports[image].warnings.size(), image == 2 ? 1 : 0);
      EXPECT_GT(reports[image].total_ms, 0);
    }

    for (const Index bad : {13, 17})
      copy(own, random_array(Shape<3>{height, width, 3}, 1, 2, 3), images[bad]);
    EXPECT_ERROR(InvalidArgument, "image 13 of the batch", detector.detect_batch(images, maps));
    maps.pop_back();
    EXPECT_ERROR(InvalidArgument, "maps for each image", detector.detect_batch(images, maps));
  }
}

/// A `ThreeMaps` holds the maps that a network makes for a batch at once.
struct ThreeMaps {
  ThreeMaps(Context& context, const Shape<3>& shape)
      : all(context, {3, shape[0], shape[1], shape[2]}) {
    for (Index image = 0; image < shape[0]; ++image)
      each.push_back({.thin = all[0][image], .unthinned = all[1][image], .soft = all[2][image]});
  }

  Array<float, 4> all;
  std::vector<Maps> each;
};

template <class Sample>
void expect_the_steps_bytes(Backend backend, const std::vector<Array<Sample, 3>>& photos) {
  const auto [height, width, bands] = photos[0].shape();
  const Shape<3> shape{std::ssize(photos), height, width};
  Detector steps({load_model("details")}, Context(backend));
  Detector together(steps.options(), Context(backend));
  Context& context = together.context();
  detail::executor_of(steps.context()).batch_pixels = 0;
  detail::executor_of(context).batch_pixels = 3 * height * width;
  const std::vector<Image> on_host(photos.begin(), photos.end());
  const ThreeMaps expected(steps.context(), shape);
  const std::vector<Report> alone = steps.detect_batch(on_host, expected.each);
  const auto wanted = download(steps.context(), expected.all);
  EXPECT_GT(count_nonzero(values_of(wanted[0])), 0);

  const Array<Sample, 4> stack(context, {shape[0], height, width, bands});
  for (Index image = 0; image < shape[0]; ++image) copy(context, photos[image], stack[image]);
  for (const bool is_stacked : {true, false}) {
    ThreeMaps found(context, shape);
    // Maps that lie in no even order are staged.
    if (!is_stacked) std::swap(found.each[0].thin, found.each[0].soft);
    const std::vector<Report> reports = is_stacked ? together.detect_batch(stack, found.each)
                                                   : together.detect_batch(on_host, found.each);
    for (Index image = 0; image < shape[0]; ++image) {
      const Maps& own = found.each[image];
      EXPECT_EQ(max_difference(download(context, own.thin), wanted[0][image]), 0) << image;
      EXPECT_EQ(max_difference(download(context, own.unthinned), wanted[1][image]), 0) << image;
      EXPECT_EQ(max_difference(download(context, own.soft), wanted[2][image]), 0) << image;
      EXPECT_EQ(reports[image].gray, alone[image].gray);
      EXPECT_EQ(reports[image].warnings, alone[image].warnings);
      EXPECT_EQ(reports[image].size, alone[image].size);
    }
    // The first three went together, and so divide their time.
    if (is_stacked) {
      EXPECT_EQ(reports[0].stages_ms, reports[2].stages_ms);
    }
  }
}

TEST_P(Batches, GiveTheBytesOfTheSingleStepsAtOddSizes) {
  std::vector<Array<float, 3>> floats;
  std::vector<Array<std::uint8_t, 3>> bytes, gray;
  for (unsigned image = 0; image < 13; ++image) {
    const auto& photo = floats.emplace_back(synthetic_photo(33, 47, image));
    // A flat area has values just below black, and one image is dim.
    std::fill_n(photo.data(), photo.size() / 3, 0.0F);
    photo(3, 3, 0) = -1e-7F;
    if (image == 1)
      std::ranges::for_each(std::span(photo.data(), photo.size()),
                            [](float& value) { value /= 5; });
    std::transform(photo.data(), photo.data() + photo.size(),
                   bytes.emplace_back(photo.shape()).data(),
                   [](float value) { return static_cast<std::uint8_t>(std::lround(255 * value)); });
    Context host(Backend::cpu);
    gray.push_back(download(host, bytes.back().slice(2, 0, 1)));
  }
  expect_the_steps_bytes(GetParam(), floats);
  expect_the_steps_bytes(GetParam(), bytes);
  expect_the_steps_bytes(GetParam(), gray);
}

TEST(BatchesOfANetwork, ShrinkToTheirBudget) {
  const auto photo = synthetic_photo(100, 150);
  const std::vector<Image> images(9, photo);
  const auto peak_within = [&](std::size_t budget) {
    Detector detector({load_model("details")},
                      Context({.backend = Backend::cpu, .threads = 1, .memory_budget = budget}));
    detail::executor_of(detector.context()).batch_pixels = photo.size() * 3;
    const Array<float, 3> thin({9, 100, 150});
    std::vector<Maps> maps(9);
    for (Index image = 0; image < 9; ++image) maps[image].thin = thin[image];
    detector.detect(photo, maps[0]);
    const std::size_t peak = detector.detect_batch(images, maps)[0].peak_bytes;
    EXPECT_EQ(max_difference(thin[8], thin[0]), 0);
    EXPECT_THAT(detector.synchronize(), testing::IsEmpty());
    return peak;
  };
  EXPECT_LT(peak_within(6'000'000), peak_within(0));
}

TEST_P(Batches, OfAPoolGiveEachImageItsOwnMapOrError) {
  const DetectorOptions options{load_model("details")};
  Detector alone(options, Context(GetParam()));
  DetectorPool pool(options, {GetParam()});
  std::vector<Array<float, 3>> images;
  std::vector<Array<float, 2>> maps;
  for (Index i = 0; i < 40; ++i) {
    images.push_back(synthetic_photo(30 + i % 2, 41, i));
    maps.emplace_back(Shape<2>{30 + i % 2, 41});
  }
  images[21](2, 3, 0) = NAN;
  std::vector<std::future<PoolReport>> reports(images.size());
  for (Index i = 0; i < 40; ++i) reports[i] = pool.submit(images[i], {.thin = maps[i]});
  EXPECT_ERROR(InvalidArgument, "row 2, column 3 is NaN", reports[21].get());
  for (Index i = 0; i < 40; ++i) {
    if (i == 21) continue;
    EXPECT_EQ(reports[i].get().size, 41);
    const Array<float, 2> expected(maps[i].shape());
    alone.detect(images[i], {.thin = expected});
    EXPECT_EQ(max_difference(maps[i], expected), 0) << i;
  }
}

TEST_P(Batches, InHostMemoryAreFinishedByQueue) {
  Detector detector({load_model("details")}, Context(GetParam()));
  const auto photo = synthetic_photo(30, 41);
  const Array<float, 3> thin({3, 30, 41});
  detector.detect(photo, {.thin = thin[0]});
  detector.queue(photo, {.thin = thin[1]});
  auto reports = detector.queue_batch({photo}, {{.thin = thin[2]}});
  EXPECT_EQ(max_difference(thin[1], thin[0]), 0);
  EXPECT_EQ(max_difference(thin[2], thin[0]), 0);
  EXPECT_GT(reports.get().at(0).total_ms, 0);
}

}  // namespace
}  // namespace damascene::test
