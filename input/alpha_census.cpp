#include "input/alpha_census.hpp"

#include <algorithm>
#include <cmath>

#include "input/levels.hpp"

namespace damascene::detail {

Grid census_grid(const Shape<2>& size) {
  const Index step = step_for(size[0] * size[1], sampled_pixels);
  return {{0, 0, size[0], size[1]}, step, step};
}

AlphaCensus alpha_census(const StoredImage& grid) {
  // Lossy compression moves a mask's values this far from its two.
  const double slack = grid.maximum / 25;
  Index opaque = 0, partial = 0, faint = 0, coloured = 0;
  std::array<Index, 4> slopes{};
  const auto count = [&](const auto& samples) {
    const auto last = [&](Index y, Index x) {
      return static_cast<double>(samples(y, x, samples.shape(2) - 1));
    };
    for (Index y = 0; y < samples.shape(0); ++y) {
      for (Index x = 0; x < samples.shape(1); ++x) {
        const double value = last(y, x);
        if (x > 0 && samples(y, x, 0) != samples(y, x - 1, 0)) ++coloured;
        if (x > 0 && value != last(y, x - 1)) ++slopes[value > last(y, x - 1) ? 0 : 1];
        if (y > 0 && value != last(y - 1, x)) ++slopes[value > last(y - 1, x) ? 2 : 3];
        if (value == 0 || std::isnan(value)) continue;
        // GDAL writes 255 for opaque into wider types too.
        const bool is_opaque =
            std::abs(value - grid.maximum) <= slack || value == UINT8_MAX || value == INT16_MAX;
        ++(is_opaque ? opaque : value > 0 && value <= slack ? faint : partial);
      }
    }
  };
  std::visit(count, grid.samples);
  const auto fraction = [&](Index part) {
    return static_cast<double>(part) / static_cast<double>(grid.size()[0] * grid.size()[1]);
  };
  return {fraction(partial + (faint > opaque ? faint : 0)), fraction(opaque),
          fraction(std::ranges::min(slopes)), fraction(coloured)};
}

}  // namespace damascene::detail
