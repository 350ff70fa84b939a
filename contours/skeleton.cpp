#include <damascene/contours.hpp>

#include "contours/skeleton_ops.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"

namespace damascene {
namespace {

using namespace detail;

constexpr Pattern pattern_of(const char* rows) {
  Pattern pattern{};
  for (int cell = 0; cell < 9; ++cell) {
    pattern.set |= (rows[cell] == '1' ? 1U : 0U) << cell;
    pattern.clear |= (rows[cell] == '0' ? 1U : 0U) << cell;
  }
  return pattern;
}

constexpr Pattern turned_clockwise(const Pattern& pattern) {
  Pattern turned{};
  for (int cell = 0; cell < 9; ++cell) {
    const int target = cell % 3 * 3 + 2 - cell / 3;
    turned.set |= (pattern.set >> cell & 1) << target;
    turned.clear |= (pattern.clear >> cell & 1) << target;
  }
  return turned;
}

}  // namespace

void thin_to_skeleton(Context& context, View<const float, 2> map, View<float, 2> thin) {
  require_view(context, "thinning", "map", map);
  require_view(context, "thinning", "thin", thin, map.shape());
  const Shape<2> words{map.shape(0), divide_up(map.shape(1), pixels_per_word)};
  const Array<std::uint32_t, 2> bits(context, words);
  const Array<std::uint32_t, 2> spare(context, words);
  const Array<std::int32_t, 1> changed(context, {1});
  for_each_pixel(context, words, PackPixels{map, bits});

  Pattern edge = pattern_of("000.1.111");
  Pattern corner = pattern_of(".00110.1.");
  do {
    fill_bytes(context, changed, 0);
    for (int turn = 0; turn < 4; ++turn) {
      for_each_pixel(context, words, DeleteMatches{bits, spare, edge, changed.data()});
      for_each_pixel(context, words, DeleteMatches{spare, bits, corner, changed.data()});
      edge = turned_clockwise(edge);
      corner = turned_clockwise(corner);
    }
  } while (download_vector(context, changed)[0] != 0);
  for_each_pixel(context, map.shape(), KeepPixels{map, bits, thin});
}

}  // namespace damascene
