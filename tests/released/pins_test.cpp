// A named model keeps its results: its maps stay like those that release 0.1.0 made.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

#include <damascene/detector.hpp>
#include <damascene/io.hpp>

#include "support/support.hpp"

namespace released {
namespace {

using namespace damascene;
using namespace damascene::test;

const std::filesystem::path pins = std::filesystem::path(RELEASED_DATA) / "pins";
const std::vector<std::string> named_models{"reference", "classic", "learned"};

struct Bounds {
  std::string map;
  double min_correlation;
  /// This fraction of each map's non-zero pixels must lie within a pixel of the other's.
  double min_fraction_near;
  /// A correlation is blind to a factor, so the sums may differ by no more than this fraction.
  double max_change_of_sum;
};

// The soft map's correlation is the promise. The other bounds are wider, since another rounding can
// move a contour by a pixel or change the order in which regions merge.
const std::vector<Bounds> all_bounds{{"soft", 0.995, 0.97, 0.05},
                                     {"local", 0.98, 0.97, 0.05},
                                     {"thin", 0.97, 0.95, 0.1},
                                     {"ucm", 0.93, 0.9, 0.1}};

View<const float, 2> only_channel(View<const float, 3> image) {
  return {image.data(), {image.shape(0), image.shape(1)}, {image.stride(0), image.stride(1)}};
}

Array<float, 3> read_pin(const std::string& model, const std::string& kind,
                         const std::string& map) {
  return read_image(pins / model / (kind + "-" + map + ".png"));
}

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

void expect_pinned_maps(Backend backend, const std::string& model, const std::string& kind) {
  const Array<float, 3> photo = read_image(pins / "photo.png");
  const Index height = photo.shape(0);
  const Index width = photo.shape(1);
  // The planes are in the order of `all_bounds`.
  const Array<float, 3> maps({4, height, width});
  Hierarchy hierarchy;
  Detector detector({.model = load_model(model)}, Context(backend));
  // The gray image is the green channel.
  detector.detect(kind == "gray" ? photo.slice(2, 1, 1) : photo.view(),
                  {.thin = maps[2], .soft = maps[0], .local = maps[1], .hierarchy = &hierarchy});
  draw_ucm(hierarchy, maps[3]);
  // The pins have 8 bits, in which the faintest contours are 0.
  std::transform(maps.data(), maps.data() + maps.size(), maps.data(),
                 [](float value) { return std::round(255 * value) / 255; });

  Index plane = 0;
  for (const Bounds& bounds : all_bounds) {
    SCOPED_TRACE(kind + "-" + bounds.map);
    const View<const float, 2> found = maps[plane++];
    const Array<float, 3> file = read_pin(model, kind, bounds.map);
    const View<const float, 2> pin = only_channel(file);
    ASSERT_EQ(found.shape(), pin.shape());
    EXPECT_GE(correlation(values_of(found), values_of(pin)), bounds.min_correlation);
    EXPECT_GE(fraction_near(found, pin), bounds.min_fraction_near);
    EXPECT_GE(fraction_near(pin, found), bounds.min_fraction_near);
    EXPECT_NEAR(sum_of(values_of(found)) / sum_of(values_of(pin)), 1, bounds.max_change_of_sum);
  }
}

ON_BOTH_BACKENDS(ReleasedModels);

TEST_P(ReleasedModels, ReferenceKeepsItsResults) {
  expect_pinned_maps(GetParam(), "reference", "colour");
  expect_pinned_maps(GetParam(), "reference", "gray");
}

TEST_P(ReleasedModels, ClassicKeepsItsResults) {
  expect_pinned_maps(GetParam(), "classic", "colour");
  expect_pinned_maps(GetParam(), "classic", "gray");
}

TEST_P(ReleasedModels, LearnedKeepsItsResults) {
  expect_pinned_maps(GetParam(), "learned", "colour");
  expect_pinned_maps(GetParam(), "learned", "gray");
}

TEST(ReleasedPins, TellTheModelsApartInEveryMap) {
  for (const Bounds& bounds : all_bounds) {
    for (const char* kind : {"colour", "gray"}) {
      for (const std::string& one : named_models) {
        for (const std::string& other : named_models) {
          if (one >= other) continue;
          EXPECT_LT(correlation(values_of(read_pin(one, kind, bounds.map)),
                                values_of(read_pin(other, kind, bounds.map))),
                    bounds.min_correlation)
              << one << " and " << other << " in " << kind << "-" << bounds.map;
        }
      }
    }
  }
}

}  // namespace
}  // namespace released
