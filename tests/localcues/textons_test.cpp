#include <damascene/localcues.hpp>

#include <numeric>
#include <set>

#include "localcues/filter_bank.hpp"
#include "localcues/texton_samples.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

Array<float, 3> responses_of(Context& context, View<const float, 2> gray) {
  const Array<float, 3> responses(context, {gray.shape(0), gray.shape(1), 34});
  filter_responses(context, upload(context, gray), responses);
  return download(context, responses);
}

double convolve(View<const float, 2> gray, Index y, Index x, int filter) {
  const std::vector<double> kernel = detail::texton_filter(filter);
  const Index radius = filter < 17 ? 6 : 9;
  auto weight = kernel.begin();
  double sum = 0;
  for (Index dy = -radius; dy <= radius; ++dy) {
    for (Index dx = -radius; dx <= radius; ++dx) {
      sum += *weight++ *
             gray(detail::mirror(y - dy, gray.shape(0)), detail::mirror(x - dx, gray.shape(1)));
    }
  }
  return sum;
}

/// Returns the k-means energy: the summed squared distances of responses from their label's mean.
double energy(View<const float, 3> responses, View<const std::uint8_t, 2> labels) {
  const Array<double, 2> sums({256, 34});
  std::array<double, 256> sizes{};
  double total = 0;
  for (Index pixel = 0; pixel < labels.size(); ++pixel) {
    ++sizes[labels.data()[pixel]];
    for (Index filter = 0; filter < 34; ++filter) {
      const double value = responses.data()[pixel * 34 + filter];
      sums(labels.data()[pixel], filter) += value;
      total += value * value;
    }
  }
  for (Index i = 0; i < sums.size(); ++i)
    total -= std::pow(sums.data()[i], 2) / std::max(sizes[i / 34], 1.0);
  return total;
}

TEST(FilterBank, SumsToZeroWithUnitMassAndAlternatesParity) {
  for (int filter = 0; filter < 34; ++filter) {
    const std::vector<double> kernel = detail::texton_filter(filter);
    std::vector<double> turned(kernel.rbegin(), kernel.rend());
    double mass = 0;
    for (double& weight : turned) {
      mass += std::abs(weight);
      if (filter % 17 / 8 == 1) weight = -weight;
    }
    EXPECT_NEAR(std::reduce(kernel.begin(), kernel.end()), 0, 1e-12);
    EXPECT_NEAR(mass, 1, 1e-12);
    EXPECT_LE(max_difference(kernel, turned), 1e-12) << filter;
  }
}

TEST(FilterBank, MatchesTheGoldenKernels) {
  NEEDS_DATA("golden");
  const auto small = golden<float, 3>("kernels/texton_13");
  const auto large = golden<float, 3>("kernels/texton_19");
  for (int filter = 0; filter < 34; ++filter) {
    EXPECT_LE(max_difference(detail::texton_filter(filter),
                             values_of(filter < 17 ? small[filter] : large[filter - 17])),
              1e-6)
        << filter;
  }
}

TEST(TextonSamples, AreDistinctAndBoundedInNumber) {
  for (const auto& [height, width, count] :
       {Shape<3>{1, 1, 373}, {321, 481, 20613}, {30000, 20000, 60000}}) {
    const std::vector<Index> samples = detail::texton_samples(height, width);
    const std::set<Index> distinct(samples.begin(), samples.end());
    EXPECT_EQ(distinct.size(), count);
    EXPECT_GE(*distinct.begin(), 0);
    EXPECT_LT(*distinct.rbegin(), (height + 60) * (width + 60));
  }
}

TEST(TextonSamples, MatchTheGoldenOnes) {
  NEEDS_DATA("golden");
  const std::vector<Index> samples = detail::texton_samples(96, 128);
  EXPECT_EQ(std::vector<double>(samples.begin(), samples.end()),
            values_of(golden<Index, 1>("colour/kmeans_samples")));
}

ON_BOTH_BACKENDS(TextonStage);

TEST_P(TextonStage, FiltersLikeAPlainConvolutionOnOddSizes) {
  const auto gray = random_array(Shape<2>{7, 37}, 1);
  const auto responses = responses_of(context(), gray);
  for (int filter = 0; filter < 34; ++filter) {
    for (const auto& [y, x] : {Shape<2>{0, 0}, {3, 18}, {6, 36}}) {
      EXPECT_NEAR(responses(y, x, filter), convolve(gray, y, x, filter), 1e-6);
    }
  }
}

TEST_P(TextonStage, LabelsByTheNearestCentreOnOddSizes) {
  const auto gray = random_array(Shape<2>{61, 97}, 2);
  const auto result = output<std::uint8_t>(gray.shape());
  const Textons textons = find_textons(context(), put(gray), result, 70);
  const auto labels = get(result);
  const auto responses = responses_of(context(), gray);
  ASSERT_EQ(textons.centres.shape(0), 70);
  Index others = 0;
  for (Index pixel = 0; pixel < gray.size(); ++pixel) {
    std::vector<double> distances(70);
    for (Index i = 0; i < textons.centres.size(); ++i) {
      const double difference = responses.data()[pixel * 34 + i % 34] - textons.centres.data()[i];
      distances[i / 34] += difference * difference;
    }
    others += std::min_element(distances.begin(), distances.end()) - distances.begin() !=
                      labels.data()[pixel]
                  ? 1
                  : 0;
  }
  // Only a sample may keep an older label, and only if k-means was still moving.
  EXPECT_LE(others, textons.changes.back() + 2);
  EXPECT_EQ(textons.changes.front(), 118);  // The first round takes a sixteenth of 1,900 samples.
}

TEST_P(TextonStage, GivesAFlatImageOneLabel) {
  const Array<float, 2> gray({40, 50});
  for (const float level : {0.0F, 0.37F}) {
    std::fill_n(gray.data(), gray.size(), level);
    const auto labels = output<std::uint8_t>(gray.shape());
    const Textons textons = find_textons(context(), put(gray), labels);
    const std::vector<double> found = values_of(get(labels));
    EXPECT_THAT(found, testing::Each(found[0]));
    EXPECT_LT(found[0], textons.centres.shape(0));
    // At any level but 0, the zero padding gives the border other responses.
    EXPECT_EQ(textons.centres.shape(0) == 1, level == 0);
  }
}

TEST_P(TextonStage, MatchesTheGoldenResponses) {
  NEEDS_DATA("golden");
  EXPECT_LE(max_difference(responses_of(context(), golden<float, 2>("colour/gray"))[48],
                           golden<float, 2>("colour/responses_row48")),
            5e-6);
}

TEST_P(TextonStage, MatchesTheGoldenTextons) {
  NEEDS_DATA("golden");
  for (const std::string folder : {"colour", "gray", "full"}) {
    const auto expected = golden<std::uint8_t, 2>(folder + "/textons");
    const auto gray = output(expected.shape());
    const auto labels = output<std::uint8_t>(expected.shape());
    to_gray(context(), put(golden_image(folder)), gray);
    const Textons textons = find_textons(context(), gray, labels);
    if (max_difference(get(labels), expected) > 0) {
      // One rounding can lead k-means to another clustering, which must be as good.
      const auto responses = responses_of(context(), get(gray));
      EXPECT_LE(energy(responses, get(labels)), 1.03 * energy(responses, expected)) << folder;
    } else if (folder == "colour") {
      EXPECT_LE(max_difference(textons.centres, golden<float, 2>("colour/kmeans_centres")), 1e-5);
    }
  }
}

}  // namespace
}  // namespace damascene::test
