// The 34 texton filters come in two scales, each with 8 even, 8 odd and 1 centre-surround filter.
#pragma once
#include <vector>

#include "core/portable.hpp"

namespace damascene::detail {

inline constexpr int filters_per_scale = 17;
inline constexpr int filter_count = 2 * filters_per_scale;
inline constexpr int small_filter_radius = 6;
inline constexpr int large_filter_radius = 9;

/// A scale's taps are those after its centre.
constexpr int count_taps(int radius) {
  return 2 * radius * (radius + 1);
}
inline constexpr int small_taps = count_taps(small_filter_radius);
inline constexpr int all_taps = small_taps + count_taps(large_filter_radius);

/// Returns one filter as a square, row by row.
std::vector<double> texton_filter(int filter);

/// A `FilterTap` holds the weights of all of a scale's filters at one offset. It is aligned so that
/// the GPU loads four weights at once.
struct alignas(16) FilterTap {
  float weights[filters_per_scale];
};

/// Returns the taps after the centre, in row order, for the small and then the large scale. Each
/// filter is even or odd, so symmetry gives the rest.
std::vector<FilterTap> filter_taps();

/// Writes one scale's responses. `Value` is a float or a vector of them, and `at(dy, dx)` reads the
/// image. Subtracting the centre pixel changes nothing, as the filters sum to 0, but it makes the
/// response to a flat patch exactly 0.
template <int Radius, class Value, class Read>
DAMASCENE_PORTABLE void filter_at_scale(const FilterTap* tap, const Read& at, Value* responses) {
  const Value centre = at(0, 0);
  Value sums[filters_per_scale] = {};
  const auto add_row = [&](int dy, int first_dx) DAMASCENE_INLINED {
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int dx = first_dx; dx <= Radius; ++dx, ++tap) {
      const Value before = at(-dy, -dx) - centre;
      const Value after = at(dy, dx) - centre;
      const Value even = before + after;
      const Value odd = before - after;
      DAMASCENE_UNROLL
      for (int filter = 0; filter < filters_per_scale; ++filter) {
        sums[filter] += tap->weights[filter] * (filter / orientations == 1 ? odd : even);
      }
    }
  };
  add_row(0, 1);
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (int dy = 1; dy <= Radius; ++dy) add_row(dy, -Radius);
  DAMASCENE_UNROLL
  for (int filter = 0; filter < filters_per_scale; ++filter) responses[filter] = sums[filter];
}

template <class Value, class Read>
DAMASCENE_PORTABLE void apply_filter_bank(const FilterTap* taps, const Read& at,
                                          Value (&responses)[filter_count]) {
  filter_at_scale<small_filter_radius>(taps, at, responses);
  filter_at_scale<large_filter_radius>(taps + small_taps, at, responses + filters_per_scale);
}

}  // namespace damascene::detail
