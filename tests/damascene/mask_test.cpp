#include <set>

#include "tests/damascene/result.hpp"

namespace damascene::test {
namespace {

template <class IsKept>
Mask mask_of(const Shape<2>& size, const IsKept& is_valid) {
  Mask mask(size);
  for (Index y = 0; y < size[0]; ++y) {
    for (Index x = 0; x < size[1]; ++x) mask(y, x) = is_valid(y, x) ? 255 : 0;
  }
  return mask;
}

/// Returns a rotated strip with a hole, like the valid pixels of an orthophoto.
Mask flight_strip(const Shape<2>& size) {
  return mask_of(size, [&](Index y, Index x) {
    return std::abs(2 * y - size[0] - (2 * x - size[1]) / 3) < 2 * size[0] / 3 &&
           std::hypot(y - size[0] / 2, x - size[1] / 2) > 6;
  });
}

void hide(const Array<float, 3>& photo, const Mask& mask, float value) {
  for (Index i = 0; i < photo.size(); ++i) {
    if (mask.data()[i / 3] == 0) photo.data()[i] = value;
  }
}

template <class T>
void expect_clear_outside(const View<T, 2>& map, const Mask& mask) {
  Index set = 0;
  for (Index i = 0; i < mask.size(); ++i) set += mask.data()[i] == 0 && map.data()[i] != 0 ? 1 : 0;
  EXPECT_EQ(set, 0);
}

ON_BOTH_BACKENDS(Masks);

TEST_P(Masks, AFrameGivesTheBarePicturesMapsOnOddSizes) {
  const Rect box{7, 12, 41, 53};
  const auto framed = synthetic_photo(55, 71);
  const Mask mask = mask_of({55, 71}, [&](Index y, Index x) {
    return detail::within(y - box.y, box.height) && detail::within(x - box.x, box.width);
  });
  const Result bare =
      detect(GetParam(), framed.slice(0, box.y, box.height).slice(1, box.x, box.width));
  const Result result = detect(GetParam(), framed, {}, mask);
  EXPECT_EQ(max_difference(result.thin.crop(box), bare.thin), 0);
  EXPECT_EQ(max_difference(result.oriented.crop(box), bare.oriented), 0);
  EXPECT_EQ(max_difference(result.ucm.crop(box), bare.ucm), 0);
  EXPECT_EQ(result.hierarchy.heights(), bare.hierarchy.heights());
}

TEST_P(Masks, LeftOutPixelsAreNeverReadAndGiveZeroOnOddSizes) {
  for (const DetectWith& detect : each_method) {
    SCOPED_TRACE(detect.model);
    const auto photo = synthetic_photo(61, 97);
    const Mask mask = flight_strip({61, 97});
    for (const DetectorOptions& options :
         {DetectorOptions{}, {.spectral_pixels = 1024, .scale = 0.7}, {.spectral_window = 50}}) {
      hide(photo, mask, 1);
      const Result result = detect(GetParam(), photo, options, mask);
      hide(photo, mask, NAN);
      expect_same(detect(GetParam(), photo, options, mask), result);
      expect_sound(result);
      EXPECT_GT(strongest(result.thin, {35, 71, 1, 5}), 0.2);
      for (const auto* map :
           {&result.thin, &result.unthinned, &result.soft, &result.local, &result.ucm})
        expect_clear_outside(*map, mask);
      expect_clear_outside(result.oriented[3], mask);
      expect_clear_outside(result.textons, mask);
      if (!result.eigenvectors.empty()) expect_clear_outside(result.eigenvectors[0], mask);
    }
  }
}

TEST_P(Masks, TheRimIsNoContourEvenAcrossATexture) {
  for (const DetectWith& detect : {detect_gpb, DetectWith{"learned"}}) {
    SCOPED_TRACE(detect.model);
    const Shape<2> size{120, 170};
    const Mask mask = flight_strip(size);
    for (const float stripes : {0.0F, 0.2F}) {
      const auto photo = random_array(Shape<3>{size[0], size[1], 3}, 1, 0.55, 0.65);
      for (Index i = 0; i < photo.size(); ++i)
        photo.data()[i] += stripes * static_cast<float>(i / 3 % size[1] / 2 % 2);
      const double unmasked = std::ranges::max(values_of(detect(GetParam(), photo).local));
      hide(photo, mask, 0);
      EXPECT_GT(std::ranges::max(values_of(detect(GetParam(), photo).local)), 0.5);
      EXPECT_LT(std::ranges::max(values_of(detect(GetParam(), photo, {}, mask).local)),
                unmasked + 0.03)
          << stripes;
    }
  }
}

TEST_P(Masks, TheRimAcrossStripesIsNoContourForTheNetworks) {
  const Shape<2> size{121, 170};
  const Mask mask = flight_strip(size);
  for (const char* model : small_networks) {
    const DetectWith detect{model};
    for (const auto& [down, across] : {std::pair(0.0, 1.57), {0.0, 0.7}, {0.5, 0.9}, {0.5, 0.5}}) {
      const auto photo = random_array(Shape<3>{size[0], size[1], 3}, 1, 0.55, 0.65);
      for (Index i = 0; i < photo.size(); ++i) {
        const Index y = i / 3 / size[1], x = i / 3 % size[1];
        photo.data()[i] += static_cast<float>(0.25 * std::sin(down * y + across * x));
      }
      hide(photo, mask, 0);
      EXPECT_GT(std::ranges::max(values_of(detect(GetParam(), photo).thin)), 0.5) << detect.model;
      EXPECT_LT(std::ranges::max(values_of(detect(GetParam(), photo, {}, mask).thin)), 0.1)
          << detect.model << ", " << down << " " << across;
    }
  }
}

TEST_P(Masks, AFlatImageStaysAllZero) {
  for (const DetectWith& detect : each_method) {
    SCOPED_TRACE(detect.model);
    const Array<float, 3> flat({90, 140, 3});
    for (Index i = 0; i < flat.size(); ++i) flat.data()[i] = i % 3 == 0 ? 0.9F : 0.1F;
    const Mask band = mask_of({90, 140}, [](Index y, Index x) { return std::abs(y - x) < 25; });
    EXPECT_EQ(count_nonzero(values_of(detect(GetParam(), flat, {}, band).oriented)), 0);
  }
}

TEST_P(Masks, SeparatePiecesNeverShareARegion) {
  const auto photo = synthetic_photo(40, 90);
  const Mask mask =
      mask_of({40, 90}, [](Index y, Index x) { return x % 30 < 20 || (y == 5 && x == 25); });
  const Hierarchy hierarchy = detect(GetParam(), photo, {}, mask).hierarchy;
  EXPECT_TRUE(std::ranges::is_sorted(hierarchy.heights()));
  EXPECT_EQ(hierarchy.linkage().back()[3], hierarchy.leaf_count());
  const Array<std::int32_t, 2> labels(mask.shape());
  EXPECT_EQ(cut_hierarchy(hierarchy, labels, {.max_regions = 7}), 7);
  EXPECT_EQ(std::ranges::max(values_of(labels)), 7);
  EXPECT_EQ(cut_hierarchy(hierarchy, labels, {.threshold = 1, .max_regions = 2, .min_area = 50}),
            4);
  EXPECT_EQ(count_nonzero(values_of(labels)), count_nonzero(values_of(mask)));
  EXPECT_EQ((std::set{labels(0, 0), labels(5, 25), labels(0, 30), labels(0, 60)}).size(), 4);

  const Array<std::int32_t, 2> seeds(mask.shape());
  seeds(3, 3) = seeds(3, 27) = 9;
  spread_seeds(hierarchy, seeds, labels);
  EXPECT_EQ(count_nonzero(values_of(labels)), 40 * 20);
}

TEST_P(Masks, MayKeepNothingOrATinyScatter) {
  const auto photo = synthetic_photo(20, 31);
  const Result nothing = detect(GetParam(), photo, {}, Mask({20, 31}));
  EXPECT_EQ(count_nonzero(values_of(nothing.oriented)) + count_nonzero(values_of(nothing.ucm)), 0);
  EXPECT_EQ(cut_hierarchy(nothing.hierarchy, Array<std::int32_t, 2>({20, 31})), 0);
  for (const double most : {1.01, 1.3, 9.0}) {
    const Mask mask = random_array<std::uint8_t>(Shape<2>{20, 31}, 2, 0, most);
    const Result result = detect(GetParam(), photo, {}, mask);
    expect_sound(result);
    expect_clear_outside(result.soft, mask);
  }
  EXPECT_ERROR(InvalidArgument, "mask has the shape 31x20",
               detect(GetParam(), photo, {}, Mask({31, 20})));
}

}  // namespace
}  // namespace damascene::test
