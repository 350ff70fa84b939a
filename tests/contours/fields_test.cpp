#include "contours/fields.hpp"

#include <numbers>

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using detail::Anchor;
using detail::ReadFor;
using detail::RidgeField;

ON_BOTH_BACKENDS(Fields);

/// Returns a ridge through the middle at `angle` x 22.5 degrees, with a parabolic profile.
Array<float, 2> ridge_logits(int angle) {
  Array<float, 2> logits({21, 21});
  const double normal = angle * std::numbers::pi / 8;
  for (Index y = 0; y < 21; ++y) {
    for (Index x = 0; x < 21; ++x) {
      const double across = (x - 10) * std::cos(normal) - (y - 10) * std::sin(normal);
      logits(y, x) = static_cast<float>(1 - across * across / 2);
    }
  }
  return logits;
}

TEST_P(Fields, ARidgeGivesItsOrientationAndAContourAlongItsMiddle) {
  const float peak = (1 / (1 + std::exp(-1.0F)) - 0.005F) / 0.995F;
  for (int angle = 0; angle < 8; ++angle) {
    SCOPED_TRACE(angle);
    const auto logits = ridge_logits(angle);
    const auto held = put(logits);
    const RidgeField field(held, {}, Anchor::bottom_right);
    const auto oriented = get(field.oriented(context(), ReadFor::output));
    EXPECT_NEAR(oriented(angle, 10, 10), peak, 1e-6);
    EXPECT_NEAR(oriented((angle + 4) % 8, 10, 10), 0.1 * peak, 1e-3);
    const auto ridges = get(field.contours(context(), ReadFor::output));
    EXPECT_NEAR(ridges(10, 10), peak, 1e-6);
    EXPECT_GE(count_nonzero(values_of(ridges.crop({3, 3, 15, 15}))), 15);
    for (Index y = 3; y < 18; ++y) {
      for (Index x = 3; x < 18; ++x) EXPECT_TRUE(ridges(y, x) == 0 || logits(y, x) > 0.7);
    }
  }
}

TEST_P(Fields, GiveABandOfTheirOrientationsAsTheyGiveTheWhole) {
  const auto values = put(random_array(Shape<3>{8, 23, 19}, 1, -4, 4));
  const auto expect_same_bands = [&](const detail::Field& field) {
    const auto whole = get(field.oriented(context(), ReadFor::watershed));
    for (const Rect& band : {Rect{0, 0, 1, 19}, {1, 0, 8, 19}, {9, 0, 5, 19}, {20, 0, 3, 19}}) {
      const auto rows = get(field.oriented_band(context(), ReadFor::watershed, band));
      EXPECT_EQ(max_difference(rows, whole.crop(band)), 0) << band.y;
    }
  };
  for (const Anchor anchor : {Anchor::top_left, Anchor::bottom_right}) {
    expect_same_bands(RidgeField(values[0], {}, anchor));
    expect_same_bands(detail::OrientedField(values, values[0], anchor));
  }
}

TEST_P(Fields, OfOddSizesMoveOnlyWhereTheirReaderNeedsAnotherCorner) {
  const Array<float, 3> strengths({8, 7, 9});
  strengths(2, 3, 4) = 0.5F;
  const auto held = put(strengths);
  const std::tuple<Anchor, ReadFor, Index> shifts[] = {
      {Anchor::top_left, ReadFor::upsampling, 0},
      {Anchor::top_left, ReadFor::watershed, 0},
      {Anchor::centre, ReadFor::output, 0},
      {Anchor::centre, ReadFor::upsampling, 0},
      {Anchor::centre, ReadFor::watershed, 1},
      {Anchor::bottom_right, ReadFor::output, 0},
      {Anchor::bottom_right, ReadFor::upsampling, 1},
      {Anchor::bottom_right, ReadFor::watershed, 1}};
  for (const auto& [anchor, use, shift] : shifts) {
    const detail::OrientedField field(held, held[2], anchor);
    EXPECT_EQ(get(field.oriented(context(), use))(2, 3 + shift, 4 + shift), 0.5F);
    EXPECT_EQ(get(field.soft(context(), use))(3 + shift, 4 + shift), 0.5F);
    EXPECT_EQ(get(field.contours(context(), use))(3 + shift, 4 + shift), 0.5F);
    const detail::ThinContours thin(held[2], anchor);
    EXPECT_EQ(get(thin.contours(context(), use))(3 + shift, 4 + shift), 0.5F);
  }
}

}  // namespace
}  // namespace damascene::test
