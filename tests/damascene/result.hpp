// A `Result` collects every map of one detection.
#pragma once
#include <numeric>

#include <damascene/detector.hpp>

#include "detector/models.hpp"
#include "detector/pixel_network.hpp"
#include "learned/networks.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {

using Mask = Array<std::uint8_t, 2>;

struct Result {
  template <class Sample>
  Result(Detector& detector, const View<Sample, 3>& image, View<const std::uint8_t, 2> mask = {})
      : size{image.shape(0), image.shape(1)},
        eigenvectors({detector.options().spectral_window > 0
                          ? 0
                          : detail::settings_of(detector.options()).eigenvectors - 1,
                      size[0], size[1]}),
        report(detector.detect(
            image, {thin, unthinned, soft, local, oriented, eigenvectors, textons, &hierarchy},
            mask)) {
    draw_ucm(hierarchy, ucm);
  }

  Shape<2> size;
  Array<float, 2> thin{size};
  Array<float, 2> unthinned{size};
  Array<float, 2> soft{size};
  Array<float, 2> local{size};
  Array<float, 2> ucm{size};
  Array<float, 3> oriented{{8, size[0], size[1]}};
  Array<std::uint8_t, 2> textons{size};
  Array<float, 3> eigenvectors;
  Hierarchy hierarchy;
  Report report;
};

inline Result detect(Backend backend, View<const float, 3> image,
                     const DetectorOptions& options = {}, View<const std::uint8_t, 2> mask = {}) {
  Detector detector(options, Context(backend));
  return {detector, image, mask};
}

inline constexpr GpbSettings light_settings{4, 3, {{{2, 3, 4}, {2, 3, 4}, {2, 3, 4}, {2, 3, 4}}}};

/// Returns an untrained model with a small receptive field and few cues, but every kind of layer.
inline Model light_learned_model() {
  return {std::make_shared<CueNetworks>(CueNetworks{light_settings,
                                                    detail::random_unet({16, 32, 16}, 1).graph(),
                                                    detail::random_unet({16}, 2).graph()})};
}

inline GpbWeights gpb_weights_of(const std::string& model) {
  return std::get<GpbWeights>(load_model(model).method);
}

/// `DetectWith` calls `detect` with one model, whatever the options say.
struct DetectWith {
  const char* model;

  Result operator()(Backend backend, View<const float, 3> image, DetectorOptions options = {},
                    View<const std::uint8_t, 2> mask = {}) const {
    options.model = load_model(model);
    return detect(backend, image, options, mask);
  }
};
inline constexpr const char* small_networks[] = {"objects", "objects-open", "details"};

inline constexpr DetectWith detect_gpb{"reference"};
inline constexpr DetectWith each_method[] = {detect_gpb, {"learned"}, {"objects"}};

inline double strongest(View<const float, 2> map, const Rect& rect) {
  return std::ranges::max(values_of(map.crop(rect)));
}

/// Compares the sums over two rows of three blocks, each of 80x80 pixels.
inline void expect_block_sums(View<const float, 2> map, const std::array<double, 6>& sums) {
  for (Index block = 0; block < 6; ++block) {
    const auto values = values_of(map.crop({block / 3 * 80, block % 3 * 80, 80, 80}));
    EXPECT_NEAR(std::reduce(values.begin(), values.end()), sums[block], 0.03 * sums[block]);
  }
}

inline void expect_same(const Result& a, const Result& b) {
  EXPECT_EQ(max_difference(a.oriented, b.oriented), 0);
  EXPECT_EQ(max_difference(a.thin, b.thin), 0);
  EXPECT_EQ(a.report.eigenvalues, b.report.eigenvalues);
}

inline void expect_sound(const Result& result) {
  const auto in_unit_range = testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1)));
  for (const auto* map : {&result.thin, &result.unthinned, &result.soft, &result.local}) {
    EXPECT_THAT(values_of(*map), in_unit_range);
  }
  EXPECT_THAT(values_of(result.eigenvectors), in_unit_range);
  // This fails if any value is NaN.
  EXPECT_EQ(max_difference(result.oriented, result.oriented), 0);
  EXPECT_TRUE(result.report.converged);
}

}  // namespace damascene::test
