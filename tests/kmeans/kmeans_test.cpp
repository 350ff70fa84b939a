#include <damascene/kmeans.hpp>

#include <numeric>
#include <random>
#include <set>
#include <span>

#include "kmeans/lloyd_plan.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using testing::ElementsAre;

struct Clustering {
  KMeansResult result;
  Array<float, 2> centres;
  Array<std::int32_t, 1> labels;
};

Clustering cluster(Context& context, View<const float, 2> points, View<const float, 2> start,
                   const KMeansOptions& options) {
  const auto centres = upload(context, start);
  const Array<std::int32_t, 1> labels(context, {points.shape(0)});
  KMeansResult result = kmeans(context, upload(context, points), centres, labels, options);
  return {std::move(result), download(context, centres), download(context, labels)};
}

Clustering cluster(Context& context, View<const float, 2> points, Index clusters,
                   const KMeansOptions& options = {}) {
  return cluster(context, points, Array<float, 2>({clusters, points.shape(1)}), options);
}

View<const float, 2> column(const std::vector<float>& values) {
  return {values.data(), {std::ssize(values), 1}};
}

double squared_distance(View<const float, 1> a, View<const float, 1> b) {
  double sum = 0;
  for (Index i = 0; i < a.size(); ++i) sum += std::pow(static_cast<double>(a(i)) - b(i), 2);
  return sum;
}

void expect_fixed_point_of_lloyd(View<const float, 2> points, const Clustering& found) {
  const Array<double, 2> means(found.centres.shape());
  double inertia = 0;
  for (Index point = 0; point < points.shape(0); ++point) {
    const int label = found.labels(point);
    const double own = squared_distance(points[point], found.centres[label]);
    inertia += own;
    for (Index other = 0; other < found.centres.shape(0); ++other) {
      ASSERT_LE(own, squared_distance(points[point], found.centres[other]) * (1 + 1e-5));
    }
    for (Index i = 0; i < points.shape(1); ++i) {
      means(label, i) += points(point, i) / static_cast<double>(found.result.sizes[label]);
    }
  }
  EXPECT_LE(max_difference(found.centres, means), 1e-6);
  EXPECT_NEAR(found.result.inertia, inertia, 1e-9 * inertia);
}

/// Point n belongs to blob n modulo `blobs`. The blobs have a deviation of 1, and their middles lie
/// at least `distance` apart.
Array<float, 2> gaussian_blobs(const Shape<2>& shape, Index blobs, float distance) {
  std::mt19937 generator(1);
  std::normal_distribution<float> normal;
  Array<float, 2> points(shape);
  const auto side =
      static_cast<Index>(std::ceil(std::pow(blobs, 1.0 / static_cast<double>(shape[1]))));
  for (Index point = 0; point < shape[0]; ++point) {
    for (Index dimension = 0, rest = point % blobs; dimension < shape[1]; ++dimension, rest /= side)
      points(point, dimension) = normal(generator) + distance * static_cast<float>(rest % side);
  }
  return points;
}

ON_BOTH_BACKENDS(KMeans);

TEST_P(KMeans, EndsAtAFixedPointForOddSizes) {
  unsigned seed = 0;
  for (const auto& [points, dimensions, clusters] :
       {Shape<3>{1, 1, 1}, {97, 3, 5}, {301, 34, 64}, {203, 67, 7}, {333, 2, 131}}) {
    const auto data = random_array(Shape<2>{points, dimensions}, ++seed, -3, 5);
    const Clustering found = cluster(context(), data, clusters, {.seed = seed});
    ASSERT_TRUE(found.result.converged);
    EXPECT_THAT(found.result.sizes, testing::Each(testing::Gt(0)));
    expect_fixed_point_of_lloyd(data, found);
  }
}

TEST_P(KMeans, CountsTheLabelsThatReallyChange) {
  const auto data = random_array(Shape<2>{500, 2}, 4);
  std::vector<double> before(500, -1);
  for (int iterations = 1; iterations <= 5; ++iterations) {
    const Clustering found =
        cluster(context(), data, 9, {.max_iterations = iterations, .starts = 1});
    ASSERT_EQ(found.result.changes.size(), iterations);
    EXPECT_FALSE(found.result.converged);
    EXPECT_EQ(found.result.changes.back(), count_different(before, values_of(found.labels)));
    before = values_of(found.labels);
  }
}

TEST_P(KMeans, FollowsAWorkedExample) {
  const Clustering found = cluster(context(), column({0, 1, 2, 10, 11, 12}), column({0, 1}),
                                   {.start_from_centres = true});
  EXPECT_THAT(found.result.changes, ElementsAre(6, 2, 0));
  EXPECT_THAT(values_of(found.centres), ElementsAre(1, 11));
  EXPECT_EQ(found.result.inertia, 4);
  EXPECT_THAT(values_of(found.labels), ElementsAre(0, 0, 0, 1, 1, 1));
}

TEST_P(KMeans, MovesEmptyClustersToTheFarthestPoints) {
  const Clustering found = cluster(context(), column({0, 1, 2, 30, 100}), column({1, -500, -600}),
                                   {.start_from_centres = true});
  EXPECT_THAT(found.result.sizes, testing::UnorderedElementsAre(3, 1, 1));
  EXPECT_THAT(values_of(found.centres), testing::UnorderedElementsAre(1, 30, 100));
}

TEST_P(KMeans, LeavesSpareClustersEmptyWithFewDistinctPoints) {
  const Clustering found = cluster(context(), column({0.1F, 7, 0.1F, 7, 0.1F}), 8);
  EXPECT_TRUE(found.result.converged);
  EXPECT_THAT(found.result.sizes, testing::UnorderedElementsAre(3, 2, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(values_of(found.centres), testing::Each(testing::AnyOf(double{0.1F}, 7)));
}

TEST_P(KMeans, SeparatesTightBlobsFarFromTheOrigin) {
  const auto data = random_array(Shape<2>{600, 3}, 5);
  for (Index point = 0; point < 600; ++point)
    data(point, 1) += 1e6F + 1000 * static_cast<float>(point % 6);
  const Clustering found = cluster(context(), data, 6);
  EXPECT_THAT(found.result.sizes, testing::Each(100));
  for (Index point = 6; point < 600; ++point)
    ASSERT_EQ(found.labels(point), found.labels(point - 6));
}

TEST_P(KMeans, FindsTwentyBlobsWithEverySeed) {
  for (const Index dimensions : {2, 8, 50}) {
    const auto points = gaussian_blobs({2000, dimensions}, 20, 12);
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      const Clustering found = cluster(context(), points, 20, {.seed = seed});
      ASSERT_THAT(found.result.sizes, testing::Each(100)) << dimensions << ", seed " << seed;
      EXPECT_EQ(max_difference(found.labels.slice(0, 0, 1980), found.labels.slice(0, 20, 1980)), 0);
    }
  }
}

TEST_P(KMeans, FindsAFewFarPointsAmongMany) {
  const auto points = random_array(Shape<2>{30001, 3}, 2);
  for (const Index far : {77, 20000, 30000}) points(far, far % 3) = 1000 + static_cast<float>(far);
  EXPECT_THAT(cluster(context(), points, 4, {.max_iterations = 1, .starts = 1}).result.sizes,
              testing::UnorderedElementsAre(1, 1, 1, 29998));
}

TEST_P(KMeans, KeepsTheStartWithTheLeastInertia) {
  const auto points = random_array(Shape<2>{600, 2}, 3);
  std::vector<double> inertias;
  for (const int starts : {1, 2, 4, 16}) {
    const Clustering found = cluster(context(), points, 30, {.starts = starts});
    expect_fixed_point_of_lloyd(points, found);
    inertias.push_back(found.result.inertia);
  }
  EXPECT_TRUE(std::ranges::is_sorted(inertias, std::greater()));
  EXPECT_LT(inertias.back(), inertias.front());
}

TEST_P(KMeans, SeedsAsTheCpuDoesOnOddSizes) {
  Context host(Backend::cpu);
  unsigned seed = 0;
  for (const Shape<2>& shape : {Shape<2>{1001, 1}, {70001, 3}, {777, 33}, {300, 301}}) {
    const auto points = random_array(shape, ++seed);
    const KMeansOptions options{.max_iterations = 1, .seed = seed, .starts = 1};
    EXPECT_EQ(max_difference(cluster(context(), points, 12, options).labels,
                             cluster(host, points, 12, options).labels),
              0)
        << shape[0];
  }
}

TEST_P(KMeans, AssignsNewPointsAsItLabelsItsOwn) {
  const auto points = random_array(Shape<2>{900, 5}, 9);
  const Clustering found = cluster(context(), points, 70);
  const Array<std::int32_t, 1> labels({7});
  assign_clusters(context(), points.slice(0, 30, 7), found.centres, labels);
  EXPECT_EQ(max_difference(labels, found.labels.slice(0, 30, 7)), 0);

  assign_clusters(context(), column({-9, 0, 1, 1.5, 2, 3, 1e9}), column({2, 0, 2}), labels);
  EXPECT_THAT(values_of(labels), ElementsAre(1, 1, 0, 0, 0, 0, 0));
  EXPECT_ERROR(InvalidArgument, "centres has the shape 3x1",
               assign_clusters(context(), points.slice(0, 0, 7), column({2, 0, 2}), labels));
}

TEST_P(KMeans, DependsOnTheSeedAlone) {
  const auto data = random_array(Shape<2>{3000, 5}, 6);
  const Clustering first = cluster(context(), data, 20, {.max_iterations = 8, .seed = 1});
  Context one_thread({.backend = GetParam(), .threads = 1});
  EXPECT_EQ(max_difference(first.centres,
                           cluster(one_thread, data, 20, {.max_iterations = 8, .seed = 1}).centres),
            0);
  EXPECT_GT(max_difference(first.centres,
                           cluster(context(), data, 20, {.max_iterations = 8, .seed = 2}).centres),
            0);
}

TEST_P(KMeans, ReadsStridedPoints) {
  const auto wide = random_array(Shape<2>{200, 8}, 7);
  const auto every_other = [](View<const float, 2> view) {
    return View<const float, 2>(view.data(), {200, 4}, {8, 2}, view.memory());
  };
  const auto centres = output(Shape<2>{5, 4});
  kmeans(context(), every_other(put(wide)), centres, output<std::int32_t>(Shape<1>{200}));
  EXPECT_EQ(max_difference(get(centres), cluster(context(), every_other(wide), 5).centres), 0);
}

TEST_P(KMeans, NamesWhatIsWrongWithItsInput) {
  const auto data = random_array(Shape<2>{10, 3}, 8);
  EXPECT_ERROR(InvalidArgument, "centres has the shape 2x4",
               cluster(context(), data, Array<float, 2>({2, 4}), {}));
  EXPECT_ERROR(InvalidArgument, "max_iterations",
               cluster(context(), data, 2, {.max_iterations = 0}));
  EXPECT_ERROR(InvalidArgument, "starts", cluster(context(), data, 2, {.starts = 0}));
  data(7, 2) = NAN;
  EXPECT_ERROR(InvalidArgument, "column 2 of points holds nan", cluster(context(), data, 2));
}

TEST_P(KMeans, GivesTheSameOnOddSizesWithLittleSharedMemory) {
  // With little shared memory, the points no longer stay in it. The far centres start empty.
  const auto points = random_array(Shape<2>{1503, 3}, 4);
  const auto start = random_array(Shape<2>{67, 3}, 5, 0, 2);
  const KMeansOptions options{.start_from_centres = true};
  Context host(Backend::cpu);
  const Clustering expected = cluster(host, points, start, options);
  expect_fixed_point_of_lloyd(points, expected);
  for (const std::size_t bytes : {49152, 0}) {
    detail::executor_of(context()).limit_shared_memory(bytes);
    const Clustering found = cluster(context(), points, start, options);
    EXPECT_EQ(found.result.changes, expected.result.changes) << bytes;
    EXPECT_EQ(max_difference(found.labels, expected.labels), 0) << bytes;
    EXPECT_EQ(max_difference(found.centres, expected.centres), 0) << bytes;
  }
}

TEST_P(KMeans, GivesTheSameIfTheGpuRefusesToHoldAllBlocks) {
  const auto points = random_array(Shape<2>{40000, 3}, 4);
  const Clustering expected = cluster(context(), points, 5);
  detail::executor_of(context()).assume_multiprocessors(5000);
  const Clustering found = cluster(context(), points, 5);
  EXPECT_EQ(found.result.changes, expected.result.changes);
  EXPECT_EQ(max_difference(found.centres, expected.centres), 0);
}

/// Runs single iterations without shared memory to stay in, which on a GPU leaves exact distances.
Clustering iterate_exactly(Backend backend, View<const float, 2> points, View<const float, 2> start,
                           int iterations) {
  Context plain(backend);
  detail::executor_of(plain).limit_shared_memory(0);
  const KMeansOptions once{.max_iterations = 1, .start_from_centres = true};
  Clustering last = cluster(plain, points, start, once);
  while (--iterations > 0) last = cluster(plain, points, last.centres, once);
  return last;
}

TEST_P(KMeans, GivesManyPointsTheLabelsOfExactDistancesOnOddSizes) {
  // With this many points a GPU screens the centres in float16, which may change nothing. Whole
  // numbers make ties, an offset defeats float16, and one centre starts far away.
  unsigned seed = 0;
  for (const auto& [dimensions, clusters, scale, offset] : {std::tuple{34, 64, 1e-3F, 0.F},
                                                            {3, 131, 1e9F, 0.F},
                                                            {17, 5, 1.F, 300.F},
                                                            {5, 300, 1e-14F, 0.F},
                                                            {2, 9, 0.F, 0.F}}) {
    const auto points = random_array(Shape<2>{20011, dimensions}, ++seed, -4, 4);
    for (float& value : std::span(points.data(), points.size()))
      value = scale > 0 ? value * scale + offset : std::round(value);
    Context host(Backend::cpu);
    const Array<float, 2> start = download(host, points.slice(0, 0, clusters));
    start(1, 0) = 1e14F;
    const Array<float, 2> revived =
        cluster(host, points, start, {.max_iterations = 4, .start_from_centres = true}).centres;
    for (const auto& [centres, iterations] : {std::pair{start.view(), 1}, {revived.view(), 6}}) {
      const Clustering expected = iterate_exactly(GetParam(), points, centres, iterations);
      for (const bool stays_resident : {true, false}) {
        Context own(GetParam());
        if (!stays_resident) detail::executor_of(own).limit_shared_memory(0);
        const Clustering found = cluster(
            own, points, centres, {.max_iterations = iterations, .start_from_centres = true});
        EXPECT_EQ(max_difference(found.labels, expected.labels), 0) << dimensions;
        EXPECT_EQ(max_difference(found.centres, expected.centres), 0) << dimensions;
      }
    }
  }
}

TEST_P(KMeans, StopsAtTheLimitOrAtTheFirstIterationWithoutChange) {
  const auto points = random_array(Shape<2>{4000, 2}, 6);
  Array<float, 2> centres = random_array(Shape<2>{9, 2}, 7, 0, 0.1);
  const Clustering whole =
      cluster(context(), points, centres, {.max_iterations = 200, .start_from_centres = true});
  ASSERT_TRUE(whole.result.converged);
  ASSERT_GT(whole.result.changes.size(), 33U);
  EXPECT_EQ(std::ranges::count(whole.result.changes, 0), 1);
  for (const int iterations : {31, 32, 33}) {
    const KMeansResult part = cluster(context(), points, centres,
                                      {.max_iterations = iterations, .start_from_centres = true})
                                  .result;
    EXPECT_FALSE(part.converged);
    EXPECT_THAT(part.changes, testing::ElementsAreArray(whole.result.changes.data(), iterations));
  }
}

TEST(KMeansPlan, FitsEveryGpu) {
  for (const auto& gpu : known_gpus()) {
    for (const Index points : {Index{1}, Index{20613}, Index{2'000'000'000}}) {
      EXPECT_NO_THROW(require_fit(detail::LloydStepPlan::make(points, gpu), gpu));
      const auto resident = detail::plan_resident_rounds(points, 34, 64, gpu.multiprocessors, gpu);
      if (points != 20613) {
        EXPECT_EQ(resident.has_value(), points == 1);
      }
      if (!resident) continue;
      EXPECT_NO_THROW(require_fit(resident->launch, gpu));
      EXPECT_LE(resident->launch.grid[0], gpu.multiprocessors);
      EXPECT_GE(resident->launch.grid[0] * resident->layout.slots, points);
    }
  }
}

}  // namespace
}  // namespace damascene::test
