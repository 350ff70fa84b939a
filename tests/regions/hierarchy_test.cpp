#include <queue>

#include "regions/merging.hpp"
#include "regions/watershed.hpp"
#include "tests/regions/pictures.hpp"
#include "tests/support/shared_data.hpp"
#include "tests/support/workspace.hpp"

namespace damascene::test {
namespace {

using detail::inside_border;
using detail::within;
using testing::ElementsAre;
using testing::FloatNear;

ON_BOTH_BACKENDS(Regions);

float calibrated(double mean) {
  return static_cast<float>((1 / (1 + std::exp(2.7487 - 11.1189 * mean)) - 0.0602) / (1 - 0.0602));
}

Array<float, 2> ucm2_of(const Hierarchy& hierarchy) {
  Array<float, 2> ucm2({2 * hierarchy.leaves().shape(0) + 1, 2 * hierarchy.leaves().shape(1) + 1});
  std::fill_n(ucm2.data(), ucm2.size(), NAN);
  draw_ucm(hierarchy, ucm2);
  return ucm2;
}

/// Returns the watershed lines by Meyer's flooding with one queue, for a relief without ties.
std::vector<double> textbook_lines(View<const float, 2> relief) {
  const Index width = relief.shape(1);
  const auto neighbours = [&](Index pixel) {
    std::vector<Index> others;
    for (int i = 0; i < 9; ++i) {
      const Index y = pixel / width + i / 3 - 1;
      const Index x = pixel % width + i % 3 - 1;
      if (i != 4 && within(y, relief.shape(0)) && within(x, width)) others.push_back(y * width + x);
    }
    return others;
  };
  std::vector<Index> basins(relief.size());
  std::vector<bool> queued(relief.size());
  std::priority_queue<std::tuple<float, Index, Index>> queue;
  Index arrivals = 0;
  const auto label = [&](Index pixel, Index basin, float key) {
    basins[pixel] = basin;
    for (const Index other : neighbours(pixel)) {
      if (!queued[other]) queue.emplace(-std::max(key, relief.data()[other]), --arrivals, other);
      queued[other] = true;
    }
  };
  for (Index pixel = 0; pixel < relief.size(); ++pixel) {
    const auto is_higher = [&](Index other) { return relief.data()[other] > relief.data()[pixel]; };
    if (!std::ranges::all_of(neighbours(pixel), is_higher)) continue;
    queued[pixel] = true;
    label(pixel, pixel + 1, -INFINITY);
  }
  while (!queue.empty()) {
    const auto [depth, arrival, pixel] = queue.top();
    queue.pop();
    std::set<Index> near;
    for (const Index other : neighbours(pixel)) near.insert(basins[other]);
    near.erase(0);
    if (near.size() == 1) label(pixel, *near.begin(), -depth);
  }
  std::vector<double> lines(relief.size());
  std::ranges::transform(basins, lines.begin(), [](Index basin) { return basin == 0; });
  return lines;
}

TEST_P(Regions, MatchesTheGoldenStages) {
  NEEDS_DATA("golden");
  const auto gpb = put(golden<float, 3>("colour/gpb_oriented"));
  EXPECT_EQ(max_difference(inside_border(get(detail::watershed_lines(context(), gpb))),
                           golden<std::uint8_t, 2>("colour/watershed_lines")),
            0);
  EXPECT_LE(max_difference(get(detail::oriented_watershed(context(), gpb)),
                           golden<float, 2>("colour/owt")),
            1e-6);
  for (const std::string folder : {"colour", "gray"}) {
    const Hierarchy hierarchy =
        build_hierarchy(context(), put(golden<float, 3>(folder + "/gpb_oriented")));
    EXPECT_LE(max_difference(ucm2_of(hierarchy), golden<float, 2>(folder + "/ucm2")), 1e-5)
        << folder;
  }
}

TEST_P(Regions, FloodsAsOneQueueDoesOnOddSizes) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const auto gpb = random_array(Shape<3>{8, 1 + seed * 7 % 45, 1 + seed * 11 % 53}, seed, -1, 1);
    const auto relief = relief_of(gpb[0].shape(), [&](Index y, Index x) {
      return std::ranges::max(values_of(gpb.slice(1, y, 1).slice(2, x, 1)));
    });
    EXPECT_EQ(values_of(inside_border(get(detail::watershed_lines(context(), put(gpb))))),
              textbook_lines(relief[0]))
        << seed;
  }
}

TEST_P(Regions, GivesClosedNestedRegionsOnTinyAndOddPictures) {
  std::vector<Array<float, 3>> pictures;
  for (const Shape<2> size : {Shape<2>{1, 1}, {1, 40}, {37, 1}, {2, 2}, {2, 33}, {23, 31}}) {
    const auto noise = random_array(size, 5, 0, 4);
    pictures.push_back(random_array(Shape<3>{8, size[0], size[1]}, 3, -0.3, 0.5));
    pictures.push_back(relief_of(size, [](Index, Index) { return 0.3; }));
    pictures.push_back(relief_of(size, [](Index y, Index x) { return (y + x) % 2; }));
    pictures.push_back(relief_of(size, [](Index y, Index x) { return (y / 3 + x / 3) % 2; }));
    pictures.push_back(relief_of(size, [](Index y, Index x) { return y % 2 == 1 || x % 2 == 1; }));
    pictures.push_back(
        relief_of(size, [&](Index y, Index x) { return std::floor(noise(y, x)) / 8; }));
  }
  for (const Array<float, 3>& picture : pictures) {
    SCOPED_TRACE(&picture - pictures.data());
    const Hierarchy hierarchy = build_hierarchy(context(), put(picture));
    const Array<float, 2> ucm2 = ucm2_of(hierarchy);
    EXPECT_TRUE(std::ranges::is_sorted(hierarchy.heights()));
    Labels finer = cut(hierarchy, {});
    for (const float level : std::set(hierarchy.heights().begin(), hierarchy.heights().end())) {
      Labels labels = cut(hierarchy, {.threshold = level});
      Index dangling = 0;
      const Labels enclosed = pieces_of(labels.shape(), [&](Index y, Index x, int dy, int dx) {
        return ucm2(2 * y + 1 + dy, 2 * x + 1 + dx) <= level;
      });
      for (Index y = 0; y < labels.shape(0); ++y) {
        for (Index x = 0; x < labels.shape(1); ++x) {
          dangling +=
              ucm2(2 * y, 2 * x + 1) > level && (y == 0 || labels(y - 1, x) == labels(y, x));
          dangling +=
              ucm2(2 * y + 1, 2 * x) > level && (x == 0 || labels(y, x - 1) == labels(y, x));
        }
      }
      ASSERT_EQ(values_of(labels), values_of(enclosed));
      ASSERT_EQ(dangling, 0);
      ASSERT_TRUE(is_nested(finer, labels));
      finer = std::move(labels);
    }
    EXPECT_EQ(std::ranges::max(values_of(finer)), 1);
  }
}

TEST_P(Regions, TakesStridedPlanesAndRefusesWhatIsNotFinite) {
  const auto gpb = random_array(Shape<3>{8, 30, 40}, 1);
  const Rect part{3, 4, 20, 25};
  EXPECT_EQ(build_hierarchy(context(), put(gpb).crop(part)).heights(),
            hierarchy_of(gpb.crop(part)).heights());
  EXPECT_ERROR(InvalidArgument, "8x30x40", build_hierarchy(context(), put(gpb.slice(0, 0, 3))));
  for (const float bad : {NAN, INFINITY, -INFINITY}) {
    gpb(5, 29, 39) = bad;
    EXPECT_ERROR(InvalidArgument, "finite", build_hierarchy(context(), put(gpb)));
  }
}

TEST_P(Regions, GivesTheTreeOfOneCoreDespiteTiesAndPlateaus) {
  Context one_core({.backend = Backend::cpu, .threads = 1});
  const Shape<2> size{150, 211};
  const auto noise = random_array(size, 5);
  const auto waves = [](Index y, Index x) {
    return std::sin(0.3 * y + std::sin(0.1 * x)) * std::sin(0.4 * x);
  };
  std::vector<Array<float, 3>> pictures;
  pictures.push_back(random_array(Shape<3>{8, size[0], size[1]}, 3));
  pictures.push_back(
      relief_of(size, [&](Index y, Index x) { return std::floor(4 * noise(y, x)); }));
  pictures.push_back(
      relief_of(size, [&](Index y, Index x) { return waves(y, x) + 0.2 * noise(y, x) + 1; }));
  pictures.push_back(
      relief_of(size, [&](Index y, Index x) { return std::round(30 * waves(y, x)) + 30; }));
  pictures.push_back(
      relief_of(size, [](Index y, Index x) { return std::cos(std::hypot(y - 70, x - 99) / 3); }));
  pictures.push_back(
      relief_of(size, [](Index y, Index x) { return y + x == 300 ? 0 : y + 1.1 * x; }));
  for (const Array<float, 3>& picture : pictures) {
    SCOPED_TRACE(&picture - pictures.data());
    const Hierarchy expected = build_hierarchy(one_core, picture);
    const Hierarchy found = build_hierarchy(context(), put(picture));
    EXPECT_EQ(max_difference(found.leaves(), expected.leaves()), 0);
    EXPECT_TRUE(found.parents() == expected.parents());
    EXPECT_TRUE(found.heights() == expected.heights());
    const auto ucm2 = output(Shape<2>{2 * size[0] + 1, 2 * size[1] + 1});
    draw_ucm(context(), found, ucm2);
    EXPECT_EQ(max_difference(get(ucm2), ucm2_of(expected)), 0);
  }
}

TEST(LoopsOnAGpu, GiveOneTreeInOneKernelAndStepByStepOnOddSizes) {
  NEEDS_GPU();
  const auto picture = random_array(Shape<3>{8, 131, 157}, 4);
  Context context(Backend::cuda);
  const Hierarchy expected = build_hierarchy(context, picture);
  ASSERT_GT(expected.leaf_count(), 1000);
  // One multiprocessor is too few for any of the loops.
  detail::executor_of(context).assume_multiprocessors(1);
  const Hierarchy found = build_hierarchy(context, picture);
  EXPECT_EQ(max_difference(found.leaves(), expected.leaves()), 0);
  EXPECT_TRUE(found.parents() == expected.parents());
  EXPECT_TRUE(found.heights() == expected.heights());
}

TEST(Hierarchy, MergesAcrossTheWeakestWallFirst) {
  const Hierarchy hierarchy = hierarchy_of(walls({{5, 0.3F}, {12, 0.1F}, {20, 0.2F}}));
  EXPECT_THAT(hierarchy.parents(), ElementsAre(6, 4, 4, 5, 5, 6, 6));
  const auto near = [](double mean) { return FloatNear(calibrated(mean), 1e-6); };
  EXPECT_THAT(hierarchy.heights(), ElementsAre(0, 0, 0, 0, near(0.1), near(0.2), near(0.3)));
  const std::vector<float>& heights = hierarchy.heights();
  EXPECT_THAT(hierarchy.linkage(),
              ElementsAre(ElementsAre(1, 2, heights[4], 2), ElementsAre(3, 4, heights[5], 3),
                          ElementsAre(0, 5, heights[6], 4)));

  const Array<float, 2> ucm({6, 30});
  draw_ucm(hierarchy, ucm);
  EXPECT_EQ(max_difference(ucm, walls({{4, heights[6]}, {11, heights[4]}, {19, heights[5]}})[0]),
            0);
}

TEST(Hierarchy, WeighsALineByItsOwnOrientation) {
  const Array<float, 3> gpb({8, 9, 20});
  for (Index y = 0; y < 9; ++y) {
    gpb(0, y, 8) = 0.1F;
    gpb(4, y, 8) = 0.5F;
  }
  EXPECT_THAT(hierarchy_of(gpb).heights(), ElementsAre(0, 0, FloatNear(calibrated(0.1), 1e-6)));
}

TEST(Hierarchy, PutsTheLineInTheMiddleOfAFlatRidge) {
  const Hierarchy hierarchy =
      hierarchy_of(relief_of({5, 30}, [](Index, Index x) { return x >= 10 && x <= 18; }));
  EXPECT_EQ(hierarchy.leaves()(2, 13), 0);
  EXPECT_EQ(hierarchy.leaves()(2, 14), 1);
  EXPECT_EQ(hierarchy.leaf_count(), 2);
}

TEST(Hierarchy, MergesAsASearchOfAllBordersDoes) {
  Context host(Backend::cpu);
  const auto find = [&] {
    return detail::find_cracks(
        host, detail::oriented_watershed(host, random_array(Shape<3>{8, 80, 90}, 8, 0, 0.4)));
  };
  const detail::Cracks cracks = find();
  const detail::MergeTree tree = detail::merge_regions(host, find());
  const Labels nodes = download(host, tree.leaves);
  // With this many leaves, the first merges are found in rounds.
  ASSERT_GT(tree.parents.size(), 1300);
  for (auto node = std::ssize(tree.parents) / 2 + 1; node < std::ssize(tree.parents); ++node) {
    std::map<std::pair<int, int>, std::pair<double, int>> borders;
    detail::for_each_crack(nodes, [&](const detail::Crack& crack) {
      auto& [sum, count] = borders[std::minmax(crack.leaf, crack.earlier_leaf)];
      sum += (crack.is_above ? cracks.above : cracks.left)(crack.y, crack.x);
      ++count;
    });
    double least = INFINITY;
    double chosen = INFINITY;
    for (const auto& [pair, border] : borders) {
      least = std::min(least, border.first / border.second);
      if (tree.parents[pair.first] == node && tree.parents[pair.second] == node)
        chosen = border.first / border.second;
    }
    ASSERT_NEAR(chosen, least, 1e-7);
    ASSERT_NEAR(tree.heights[node], calibrated(least), 1e-6);
    std::replace_if(
        nodes.data(), nodes.data() + nodes.size(),
        [&](std::int32_t child) { return tree.parents[child] == node; }, node);
  }
}

TEST(Hierarchy, DrawsTheSmallMapAsTheLargeOnesCorners) {
  const Hierarchy hierarchy = hierarchy_of(random_array(Shape<3>{8, 21, 17}, 2));
  const Array<float, 2> ucm2 = ucm2_of(hierarchy);
  const Array<float, 2> ucm({21, 17});
  draw_ucm(hierarchy, ucm);
  EXPECT_EQ(max_difference(ucm, View<float, 2>(&ucm2(2, 2), {21, 17}, {2 * ucm2.stride(0), 2})), 0);
  EXPECT_ERROR(InvalidArgument, "21x17", draw_ucm(hierarchy, ucm.slice(0, 0, 20)));
  EXPECT_ERROR(InvalidArgument, "empty", draw_ucm(Hierarchy(), ucm));
}

ON_EVERY_THREAD_COUNT(MaskedHierarchy);

TEST_P(MaskedHierarchy, KeepsMaskedPixelsOutAndTakesTheMemoryThatItSays) {
  Context context = open();
  const auto oriented = upload(context, walls({{50, 0.5F}, {250, 0.9F}}, {200, 300}));
  const Array<std::uint8_t, 2> mask({200, 300});
  for (Index i = 0; i < mask.size(); ++i) mask.data()[i] = i % 300 / 10 != 15;
  Hierarchy hierarchy;
  expect_workspace(context, detail::hierarchy_bytes(context, mask.shape()), 0.99,
                   [&] { hierarchy = build_masked_hierarchy(context, oriented, mask); });
  const auto labels_at = [&](float threshold) {
    const Labels labels = cut(hierarchy, {threshold});
    return std::array{labels(9, 0), labels(9, 100), labels(9, 155), labels(9, 200), labels(9, 299)};
  };
  EXPECT_THAT(labels_at(0), testing::ElementsAre(1, 2, 0, 3, 4));
  EXPECT_THAT(labels_at(1), testing::ElementsAre(1, 1, 0, 2, 2));
  EXPECT_ERROR(InvalidArgument, "mask has the shape 9x300",
               build_masked_hierarchy(context, oriented, mask.slice(0, 0, 9)));
}

}  // namespace
}  // namespace damascene::test
