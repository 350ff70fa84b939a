#include <damascene/spectral.hpp>

#include <numeric>

#include "spectral/spb_ops.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

double affinity(double contour) {
  return std::exp(-(1 - 1 / (1 + std::exp(-1.8682 + 1.3113 * contour / 0.3130))) / 0.1);
}

/// `Affinities` copies the graph to host memory, and reads it at any of the 121 offsets.
class Affinities {
 public:
  Affinities(Context& context, View<const float, 2> thinned_mpb) {
    const Array<float, 3> weights(context, {40, thinned_mpb.shape(0), thinned_mpb.shape(1)});
    graph_ = intervening_contour(context, upload(context, thinned_mpb), weights);
    weights_ = download(context, weights);
  }

  double at(Index y, Index x, int dy, int dx) const {
    if (dy == 0 && dx == 0) return graph_.self_weight;
    for (Index plane = 0; plane < 40; ++plane) {
      const Offset offset = graph_.offsets[plane];
      if (offset.dy == dy && offset.dx == dx) return weights_(plane, y, x);
      if (offset.dy == -dy && offset.dx == -dx && y + dy >= 0 &&
          detail::within(x + dx, weights_.shape(2))) {
        return weights_(plane, y + dy, x + dx);
      }
    }
    return 0;
  }

  std::vector<double> row(Index y, Index x) const {
    std::vector<double> window(121);
    for (int i = 0; i < 121; ++i) window[i] = at(y, x, i / 11 - 5, i % 11 - 5);
    return window;
  }

 private:
  StencilGraph graph_;
  Array<float, 3> weights_;
};

Array<float, 3> spb_of(Context& context, View<const float, 3> vectors,
                       const std::vector<double>& eigenvalues) {
  const Array<float, 3> spb(context, {8, vectors.shape(1), vectors.shape(2)});
  spectral_pb(context, upload(context, vectors), eigenvalues, spb);
  return download(context, spb);
}

ON_BOTH_BACKENDS(Spectral);

TEST_P(Spectral, LinksAcrossAContourAreWeakOnOddSizes) {
  for (const bool vertical : {true, false}) {
    const Array<float, 2> contours({19, 37});
    for (Index pixel = 0; pixel < contours.size(); ++pixel) {
      contours.data()[pixel] = (vertical ? pixel % 37 : pixel / 37) == 8 ? 0.7F : 0;
    }
    const Affinities graph(context(), contours);
    for (const auto& [y, x] : {Shape<2>{0, 0}, {6, 6}, {11, 11}, {18, 36}}) {
      for (int i = 0; i < 121; ++i) {
        const int dy = i / 11 - 5;
        const int dx = i % 11 - 5;
        const Index from = vertical ? x : y;
        const Index to = from + (vertical ? dx : dy);
        if (to == 8 || i == 60)
          continue;  // A link that ends on the contour may or may not cross it.
        const bool linked =
            dy * dy + dx * dx <= 25 && detail::within(y + dy, 19) && detail::within(x + dx, 37);
        EXPECT_NEAR(graph.at(y, x, dy, dx), linked ? affinity((from > 8) != (to > 8) ? 0.7 : 0) : 0,
                    1e-6);
      }
    }
    // The contour lies below and to the right of its pixel.
    const auto step = [&](int sign) {
      return graph.at(8, 8, vertical ? 0 : sign, vertical ? sign : 0);
    };
    EXPECT_NEAR(step(1), affinity(0.7), 1e-6);
    EXPECT_NEAR(step(-1), affinity(0), 1e-6);
  }
}

TEST_P(Spectral, RescalesToTheUnitRangeAndZeroesConstants) {
  const float values[] = {-3, 1, -1, 5, 5.0001F, 5, 0, 0, 0};
  const auto vectors = put(View<const float, 3>(values, {3, 1, 3}));
  rescale_eigenvectors(context(), vectors);
  EXPECT_THAT(values_of(get(vectors)), testing::ElementsAre(0, 1, 0.5, 0, 0, 0, 0, 0, 0));
}

TEST_P(Spectral, SpbFollowsTheDefinitionOnOddSizes) {
  const std::vector<double> eigenvalues{1e-9, 0.01, 0.25};
  for (const Shape<2> size : {Shape<2>{9, 37}, {1, 2}}) {
    const auto vectors = random_array(Shape<3>{3, size[0], size[1]}, 1);
    const Array<double, 3> expected({8, size[0], size[1]});
    for (int o = 0; o < 8; ++o) {
      const std::vector<double> filter = detail::derivative_filter(o);
      for (Index pixel = 0; pixel < size[0] * size[1]; ++pixel) {
        for (const Index k : {1, 2}) {
          double sum = 0;
          for (Index tap = 0; tap < 49; ++tap) {
            sum += filter[tap] * vectors(k, detail::mirror(pixel / size[1] + 3 - tap / 7, size[0]),
                                         detail::mirror(pixel % size[1] + 3 - tap % 7, size[1]));
          }
          expected[o].data()[pixel] += std::abs(sum) / std::sqrt(eigenvalues[k]);
        }
      }
    }
    EXPECT_LE(max_difference(spb_of(context(), vectors, eigenvalues), expected), 1e-5);
  }
}

TEST_P(Spectral, SpbOfAVerticalStepIsStrongestAtOrientationZero) {
  const Array<float, 3> step({1, 9, 20});
  for (Index y = 0; y < 9; ++y) std::fill_n(&step(0, y, 10), 10, 1.0F);
  const auto spb = spb_of(context(), step, {0.25});
  // The value is half of the filter's mass, divided by the square root of the eigenvalue 1/4.
  EXPECT_NEAR(spb(0, 4, 10), 1, 1e-6);
  EXPECT_NEAR(spb(4, 4, 10), 0, 1e-6);
}

TEST(DerivativeFilters, MatchTheGoldenOnes) {
  NEEDS_DATA("golden");
  const auto expected = golden<float, 3>("kernels/spb");
  for (int o = 0; o < 8; ++o)
    EXPECT_LE(max_difference(detail::derivative_filter(o), values_of(expected[o])), 1e-6);
}

TEST_P(Spectral, MatchesTheGoldenAffinities) {
  NEEDS_DATA("golden");
  const Affinities graph(context(), golden<float, 2>("colour/mpb_thin"));
  const auto pixels = golden<Index, 2>("colour/affinity_pixels");
  const auto rows = golden<float, 3>("colour/affinity_rows");
  const auto degrees = golden<float, 2>("colour/degree");
  int compared = 0;
  for (Index i = 0; i < pixels.shape(0); ++i) {
    const Index y = pixels(i, 0);
    const Index x = pixels(i, 1);
    // The reference has two quirks, at the corners and at the last column, so those are skipped.
    if (x >= 123 || (x < 2 && (y < 2 || y > 93))) continue;
    EXPECT_LE(max_difference(graph.row(y, x), values_of(rows[i])), 2e-6) << y << ',' << x;
    ++compared;
  }
  EXPECT_GT(compared, 100);
  for (Index y = 5; y < 91; ++y) {
    for (Index x = 5; x < 123; ++x) {
      const std::vector<double> row = graph.row(y, x);
      ASSERT_NEAR(std::accumulate(row.begin(), row.end(), 0.0), degrees(y, x), 1e-4)
          << y << ',' << x;
    }
  }
}

TEST_P(Spectral, MatchesTheGoldenSpbFromTheGoldenEigenpairs) {
  NEEDS_DATA("golden");
  const auto eigenvalues = values_of(golden<double, 1>("colour/eigenvalues").slice(0, 1, 16));
  EXPECT_LE(max_difference(spb_of(context(), golden<float, 3>("colour/eigenvectors"), eigenvalues),
                           golden<float, 3>("colour/spb_oriented")),
            2e-4);
}

TEST_P(Spectral, MatchesTheGoldenEigenpairs) {
  NEEDS_DATA("golden");
  for (const auto& [folder, bound] :
       {std::pair<std::string, double>{"colour", 0.01}, {"gray", 0.01}, {"full", 0.001}}) {
    const auto contours = golden<float, 2>(folder + "/mpb_thin");
    const auto weights = output(Shape<3>{40, contours.shape(0), contours.shape(1)});
    const auto vectors = output(weights.slice(0, 0, 17).shape());
    const EigenResult result =
        smallest_eigenpairs(context(), intervening_contour(context(), put(contours), weights),
                            vectors, {.tolerance = 0.002});
    EXPECT_TRUE(result.converged);
    const auto expected = golden<double, 1>(folder + "/eigenvalues");
    EXPECT_LE(result.eigenvalues[0], 1e-7);
    for (Index k = 1; k < 17; ++k)
      EXPECT_NEAR(result.eigenvalues[k] / expected(k), 1, bound) << folder << ' ' << k;
    if (folder != "colour") continue;
    rescale_eigenvectors(context(), vectors);
    const auto spb = spb_of(context(), get(vectors.slice(0, 1, 16)),
                            {result.eigenvalues.begin() + 1, result.eigenvalues.end()});
    EXPECT_GE(correlation(values_of(spb), values_of(golden<float, 3>("colour/spb_oriented"))),
              0.9999);
  }
}

}  // namespace
}  // namespace damascene::test
