#include <damascene/selection.hpp>

#include <thread>

#include "pictures.hpp"
#include "regions/evidence.hpp"

namespace damascene::test {
namespace {

using Mask = Array<std::uint8_t, 2>;

/// Returns strong outlines around boxes, on a ground of weak boundaries.
Hierarchy boxes_on_clutter(const std::vector<Box>& boxes, const Shape<2>& size = {120, 160}) {
  return hierarchy_of(relief_of(size, [&](Index y, Index x) {
    const auto is_on = [&](const Box& box) {
      const bool is_within = y >= box.top && y <= box.bottom && x >= box.left && x <= box.right;
      return is_within && (y == box.top || y == box.bottom || x == box.left || x == box.right);
    };
    return std::ranges::any_of(boxes, is_on) ? 0.9 : y % 20 == 0 || x % 20 == 0 ? 0.01 : 0;
  }));
}

Mask selected(const Hierarchy& hierarchy, const Prompt& prompt) {
  Mask mask(hierarchy.leaves().shape());
  std::fill_n(mask.data(), mask.size(), 7);
  select_object(hierarchy, prompt, mask);
  return mask;
}

Index errors_against(const Mask& mask, const std::vector<Box>& boxes) {
  const Mask wanted(mask.shape());
  for (const auto& [top, left, bottom, right] : boxes) {
    for (Index y = top; y < bottom; ++y) std::fill_n(&wanted(y, left), right - left, 1);
  }
  return count_different(values_of(mask), values_of(wanted));
}

constexpr Box left_box{30, 25, 70, 75}, right_box{50, 95, 110, 135};

TEST(Selections, FindAPlainObjectByOneClickOrABox) {
  const Hierarchy hierarchy = boxes_on_clutter({left_box, right_box});
  for (const Prompt& prompt : {Prompt{.inside = {{50, 50}}}, Prompt{.inside = {{31, 26}}},
                               Prompt{left_box}, Prompt{Box{25, 19, 76, 80}}})
    EXPECT_LE(errors_against(selected(hierarchy, prompt), {left_box}), 4);
}

TEST(Selections, AddAndRemoveAnObjectWithoutFloodingTheGround) {
  const Hierarchy hierarchy = boxes_on_clutter({left_box, right_box});
  EXPECT_LE(
      errors_against(selected(hierarchy, {.inside = {{50, 50}, {85, 110}}}), {left_box, right_box}),
      8);
  EXPECT_LE(errors_against(selected(hierarchy, {Box{30, 25, 110, 135}, {{50, 50}}, {{85, 110}}}),
                           {left_box}),
            4);
  // This click misses the object by one pixel.
  EXPECT_LE(errors_against(selected(hierarchy, {.inside = {{50, 50}, {29, 50}}}), {left_box}), 500);
}

TEST(Selections, FollowEveryClickAndStayInTheirBox) {
  const Hierarchy hierarchy = hierarchy_of(random_array(Shape<3>{1, 61, 47}, 3, 0, 0.5));
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto below = [&](Index end) { return static_cast<Index>(random() % end); };
    const Box box{below(20), below(20), 30 + below(32), 25 + below(23)};
    Prompt prompt{trial % 2 == 0 ? std::optional(box) : std::nullopt};
    for (Index i = below(5); i >= 0; --i) prompt.inside.push_back({20 + below(10), 20 + below(5)});
    for (Index i = below(5); i > 0; --i) prompt.outside.push_back({15 + below(20), 15 + below(15)});
    const Mask mask = selected(hierarchy, prompt);
    for (const auto [y, x] : prompt.outside) ASSERT_EQ(mask(y, x), 0) << trial;
    for (const Click& click : prompt.inside) {
      const auto is_same = [&](const Click& other) {
        return other.y == click.y && other.x == click.x;
      };
      ASSERT_EQ(mask(click.y, click.x), std::ranges::none_of(prompt.outside, is_same)) << trial;
    }
    if (prompt.box) {
      const Rect within{box.top, box.left, box.bottom - box.top, box.right - box.left};
      ASSERT_EQ(count_nonzero(values_of(mask.crop(within))), count_nonzero(values_of(mask)));
    }
    std::ranges::reverse(prompt.inside);
    std::ranges::reverse(prompt.outside);
    ASSERT_EQ(max_difference(selected(hierarchy, prompt), mask), 0) << trial;
  }
}

TEST(Selections, TakeABoxOnAFlatImageAndGrowItToAClick) {
  const Hierarchy flat = boxes_on_clutter({}, {15, 15});
  EXPECT_EQ(errors_against(selected(flat, {Box{-5, 3, 9, 99}}), {{0, 3, 9, 15}}), 0);
  EXPECT_EQ(selected(flat, {Box{0, 0, 4, 4}, {{10, 12}}})(10, 12), 1);
  EXPECT_EQ(errors_against(selected(flat, {}), {}), 0);
  EXPECT_EQ(errors_against(selected(flat, {.outside = {{1, 1}}}), {}), 0);
}

TEST(Selections, LeaveOutMaskedPixelsAndTheirClicks) {
  const Mask valid({6, 30});
  for (Index y = 0; y < 6; ++y) std::fill_n(&valid(y, 0), 20, 1);
  Context context(Backend::cpu);
  const Hierarchy hierarchy = build_masked_hierarchy(context, walls({{10, 0.9F}}), valid);
  EXPECT_EQ(errors_against(selected(hierarchy, {Box{0, 10, 6, 30}}), {{0, 10, 6, 20}}), 0);
  EXPECT_EQ(errors_against(selected(hierarchy, {.inside = {{3, 25}}}), {}), 0);
  EXPECT_EQ(errors_against(selected(hierarchy, {Box{0, 22, 6, 30}}), {}), 0);
}

TEST(Selections, NameWhatLiesOutsideTheImage) {
  const Hierarchy hierarchy = hierarchy_of(walls({{10, 0.9F}}));
  EXPECT_ERROR(InvalidArgument, "row 20 and column 3 lies outside the image, which has 6 rows",
               selected(hierarchy, {.inside = {{20, 3}}}));
  EXPECT_ERROR(InvalidArgument, "row 0 and column -1", selected(hierarchy, {.outside = {{0, -1}}}));
  EXPECT_ERROR(InvalidArgument, "holds no pixel", selected(hierarchy, {Box{4, 5, 2, 9}}));
  EXPECT_ERROR(InvalidArgument, "holds no pixel", selected(hierarchy, {Box{6, 0, 9, 9}}));
  EXPECT_ERROR(InvalidArgument, "is empty", select_object({}, {}, {}));
  EXPECT_ERROR(InvalidArgument, "mask", select_object(hierarchy, {}, Mask({30, 6})));
}

TEST(Selections, AreTheSameFromSeveralThreadsAndInAnyLayout) {
  const Hierarchy hierarchy = boxes_on_clutter({left_box});
  const Prompt prompt{.inside = {{50, 50}}};
  const Mask turned({160, 120});
  const View<std::uint8_t, 2> upright(turned.data(), {120, 160}, {1, 120});
  std::thread other([&] { select_object(hierarchy, prompt, upright); });
  const Mask mask = selected(hierarchy, prompt);
  other.join();
  EXPECT_EQ(max_difference(mask.view(), upright), 0);
}

TEST(LeafGraphs, CountEachSideOfEachPixelOnce) {
  const Mask valid = random_array<std::uint8_t>(Shape<2>{33, 41}, 2, 0, 12);
  Context context(Backend::cpu);
  const Hierarchy hierarchy =
      build_masked_hierarchy(context, random_array(Shape<3>{1, 33, 41}, 1), valid);
  const View<const std::int32_t, 2> leaves = hierarchy.leaves();
  std::map<std::pair<Index, Index>, Index> expected, found;
  std::vector<double> border_lengths(hierarchy.leaf_count());
  for (Index pixel = 0; pixel < leaves.size(); ++pixel) {
    const Index y = pixel / 41, x = pixel % 41, leaf = leaves(y, x);
    for (const auto& [row, column] : {std::pair(y - 1, x), {y + 1, x}, {y, x - 1}, {y, x + 1}}) {
      if (leaf < 0) continue;
      if (!detail::within(row, 33) || !detail::within(column, 41)) {
        ++border_lengths[leaf];
      } else if (leaves(row, column) >= 0 && leaves(row, column) != leaf) {
        ++expected[{leaf, leaves(row, column)}];
      }
    }
  }
  const detail::LeafGraph& graph = detail::leaf_graph_of(hierarchy);
  for (Index leaf = 0; leaf < hierarchy.leaf_count(); ++leaf) {
    for (const auto& link : graph.links_of(leaf)) found[{leaf, link.leaf}] += link.length;
  }
  EXPECT_GT(found.size(), 100);
  EXPECT_EQ(found, expected);
  EXPECT_EQ(graph.border_lengths, border_lengths);
  EXPECT_EQ(detail::selection_weights().size(), 3 * detail::Evidence::round_size);
}

}  // namespace
}  // namespace damascene::test
