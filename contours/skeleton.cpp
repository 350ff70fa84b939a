#include "skeleton.hpp"

#include <damascene/contours.hpp>

#include "contours/steps.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/staging.hpp"
#include "core/workspace.hpp"

namespace damascene {
namespace detail {
namespace {

struct PackPixels {
  View<const float, 2> map;
  View<std::uint32_t, 2> bits;

  void operator()(Index /*plane*/, Index y, Index word) const {
    const Index first = word * pixels_per_word;
    const auto count = static_cast<int>(min(map.shape(1) - first, pixels_per_word));
    std::uint32_t packed = 0;
    for (int bit = 0; bit < count; ++bit) packed |= (map(y, first + bit) != 0 ? 1U : 0U) << bit;
    bits(y, word) = packed;
  }
};

/// Each step looks one pixel further, so a word is decided by the window of `steps` pixels around
/// it.
struct ThinOnce {
  static constexpr int steps = thinning_steps;
  static constexpr int window_rows = 2 * steps + 1;
  static constexpr int margin = pixels_per_word / 2;
  View<const std::uint32_t, 2> before;
  View<std::uint32_t, 2> after;
  std::int32_t* changed;

  template <int Step>
  static void delete_matches(std::uint64_t (&window)[window_rows]) {
    std::uint64_t above = window[Step];
    DAMASCENE_UNROLL
    for (int row = Step + 1; row < window_rows - 1 - Step; ++row)
      above = std::exchange(window[row], after_step<Step>(above, window[row], window[row + 1]));
    if constexpr (Step + 1 < steps) delete_matches<Step + 1>(window);
  }

  void operator()(Index /*plane*/, Index y, Index word) const {
    // Thinning only deletes, and most of a large image's words are empty.
    if (before(y, word) == 0) {
      after(y, word) = 0;
      return;
    }
    const auto read = [&](Index row, Index column) -> std::uint64_t {
      return within(row, before.shape(0)) && within(column, before.shape(1)) ? before(row, column)
                                                                             : 0U;
    };
    std::uint64_t window[window_rows];
    DAMASCENE_UNROLL
    for (int i = 0; i < window_rows; ++i) {
      const Index row = y + i - steps;
      window[i] = read(row, word - 1) >> margin | read(row, word) << margin |
                  read(row, word + 1) << (pixels_per_word + margin);
    }
    delete_matches<0>(window);
    const auto kept = static_cast<std::uint32_t>(window[steps] >> margin);
    if (kept != before(y, word)) raise_flag(*changed);
    after(y, word) = kept;
  }
};

struct KeepPixels {
  View<const float, 2> map;
  View<const std::uint32_t, 2> bits;
  View<float, 2> thin;

  void operator()(Index /*plane*/, Index y, Index x) const {
    thin(y, x) =
        (bits(y, x / pixels_per_word) >> (x % pixels_per_word) & 1) != 0 ? map(y, x) : 0.0F;
  }
};

}  // namespace

void cpu::thin_maps(Context& context, View<const float, 3> maps, View<float, 3> thin) {
  const auto [images, height, width] = maps.shape();
  const Shape<3> words{1, height, divide_up(width, pixels_per_word)};
  const Array<std::uint32_t, 3> bits(context, {2, words[1], words[2]});
  for (Index image = 0; image < images; ++image) {
    cpu::for_each(context, words, PackPixels{maps[image], bits[0]});
    // After a pass that has changed nothing, the two planes are equal.
    for (std::int32_t changed = 1, from = 0; std::exchange(changed, 0) != 0; from = 1 - from)
      cpu::for_each(context, words, ThinOnce{bits[from], bits[1 - from], &changed});
    cpu::for_each(context, {1, height, width}, KeepPixels{maps[image], bits[0], thin[image]});
  }
}

void thin_maps(Context& context, View<const float, 3> maps, View<float, 3> thin) {
  DAMASCENE_DISPATCH(thin_maps, context, maps, thin);
}

Index thin_to_skeleton_bytes(const Shape<2>& size) {
  return plane_bytes<std::uint32_t>({size[0], divide_up(size[1], pixels_per_word)}, 2);
}

}  // namespace detail

void thin_to_skeleton(Context& context, View<const float, 2> map, View<float, 2> thin) {
  using namespace detail;
  const Staging staging(context, map, thin);
  require_view(context, "thinning", "map", map);
  require_view(context, "thinning", "thin", thin, map.shape());
  thin_maps(context, as_stack(map), as_stack(thin));
}

}  // namespace damascene
