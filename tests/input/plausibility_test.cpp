#include "input/plausibility.hpp"

#include "core/bands.hpp"
#include "tests/support/maps.hpp"

namespace damascene::test {
namespace {

template <class T = std::uint8_t, class ValueAt>
Array<T, 3> picture_of(const ValueAt& value_at) {
  Array<T, 3> picture({100, 120, 1});
  for (Index y = 0; y < 100; ++y) {
    for (Index x = 0; x < 120; ++x) picture(y, x, 0) = static_cast<T>(value_at(y, x));
  }
  return picture;
}

double radius_at(Index y, Index x) {
  return std::hypot(y - 50, x - 60);
}

template <class ValueAt>
Index kept_by(const ValueAt& value_at) {
  return count_nonzero(values_of(detail::mask_in({picture_of(value_at).view(), 255})));
}

TEST(MaskPictures, MayBeHardFeatheredLabelledOrUniform) {
  const Index disc = kept_by([](Index y, Index x) { return radius_at(y, x) < 40 ? 255 : 0; });
  EXPECT_NEAR(disc, 5027, 30);
  EXPECT_EQ(kept_by([](Index y, Index x) { return radius_at(y, x) < 40; }), disc);
  EXPECT_EQ(kept_by([](Index y, Index x) { return radius_at(y, x) < 40 ? 1 + 2 * x : 0; }), disc);
  EXPECT_EQ(kept_by([](Index y, Index x) {
              return std::clamp(std::ceil(20 * (40 - radius_at(y, x))), 0.0, 255.0);
            }),
            disc);
  EXPECT_EQ(kept_by([](Index, Index) { return 255; }), 100 * 120);
  EXPECT_EQ(kept_by([](Index, Index) { return 0; }), 0);
}

TEST(MaskPictures, AreRefusedIfTheyCannotMeanTheirBlack) {
  std::mt19937 generator(1);
  EXPECT_ERROR(InvalidArgument, "no black",
               kept_by([](Index y, Index x) { return radius_at(y, x) < 40 ? 230 : 30; }));
  EXPECT_ERROR(InvalidArgument, "continuous tones",
               kept_by([&](Index, Index) { return generator() % 256; }));
  EXPECT_ERROR(InvalidArgument, "faint specks", kept_by([&](Index y, Index x) {
                 return radius_at(y, x) < 40 ? 255 : radius_at(y, x) < 48 ? generator() % 2 * 4 : 0;
               }));
}

template <class ValueAt>
void judge_edges(const ValueAt& value_at) {
  detail::require_edge_map(nullptr, picture_of<float>(value_at), {});
}

TEST(EdgeMaps, MustBeBrightLinesOnADarkGround) {
  const auto ring = [](double width, double line, double ground) {
    return [=](Index y, Index x) {
      return std::abs(radius_at(y, x) - 35) < width / 2 ? line : ground;
    };
  };
  for (const double width : {1, 20}) EXPECT_NO_THROW(judge_edges(ring(width, 1, 0)));
  EXPECT_NO_THROW(judge_edges(ring(2, 0.7, 0.5)));
  EXPECT_ERROR(InvalidArgument, "mostly bright", judge_edges(ring(2, 0, 1)));
  EXPECT_ERROR(InvalidArgument, "nearly black", judge_edges(ring(2, 1 / 255.0, 0)));
  EXPECT_ERROR(InvalidArgument, "filled areas",
               judge_edges([](Index y, Index x) { return radius_at(y, x) < 42; }));
}

}  // namespace
}  // namespace damascene::test
