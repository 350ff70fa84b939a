#include "cracks.hpp"

#include <numeric>

namespace damascene::detail {
namespace {

/// Enclosed pixels are few, so one core opens them sooner than all could look for them again.
void open_in_turn(const CrackViews& cracks, View<const std::uint8_t, 2> waiting) {
  std::vector<std::pair<Index, Index>> enclosed;
  const std::uint8_t* end = waiting.data() + waiting.size();
  for (const std::uint8_t* at = waiting.data(); (at = std::find(at, end, 1)) != end; ++at)
    enclosed.emplace_back((at - waiting.data()) % waiting.shape(1),
                          (at - waiting.data()) / waiting.shape(1));
  std::ranges::sort(enclosed);
  for (const auto& [x, y] : enclosed) {
    if (cracks.encloses(y, x)) cracks.open(y, x);
  }
}

}  // namespace

Cracks find_cracks(Context& context, Array<float, 2> strengths) {
  const Shape<2> size = strengths.shape(), corners{size[0] + 1, size[1] + 1};
  Cracks cracks{{context, corners}, {context, corners}};
  for_each_pixel(context, corners, FindCracks{strengths, cracks.views()});
  strengths = {};
  const Array<std::uint8_t, 2> waiting(context, size);
  for_each_pixel(context, size, MarkEnclosed{cracks.views(), waiting});
  if (context.backend() == Backend::cpu) {
    open_in_turn(cracks.views(), waiting);
  } else {
    const Array<std::uint8_t, 2> spare(context, size);
    const auto last_held = zeros<std::int32_t, 1>(context, {1});
    run_loop(context, waiting.size(),
             OpenInWaves{cracks.views(), waiting, spare, last_held.data()});
  }
  return cracks;
}

std::int32_t label_leaves(Context& context, const Cracks& cracks, View<const std::uint8_t, 2> mask,
                          View<std::int32_t, 2> leaves) {
  const Array<std::int32_t, 2> roots =
      find_components(context, leaves.shape(), Leaves{cracks.views(), mask});
  const View<std::int32_t, 1> in_order(roots.data(), {roots.size()}, roots.memory());
  const Array<std::int32_t, 1> counts(context, {divide_up(roots.size(), NumberRoots::stretch)});
  for_each(context, {1, 1, counts.size()}, NumberRoots{in_order, counts.data(), false});
  // The host needs the total, so it may as well form the running sums.
  std::vector<std::int32_t> before = download_vector(context, counts);
  const std::int32_t in_last = before.back();
  std::exclusive_scan(before.begin(), before.end(), before.begin(), 0);
  copy(context, View<const std::int32_t, 1>(before.data(), counts.shape()), counts);
  for_each(context, {1, 1, counts.size()}, NumberRoots{in_order, counts.data(), true});
  for_each_pixel(context, leaves.shape(), LabelLeaves{roots, leaves});
  return before.back() + in_last;
}

}  // namespace damascene::detail
