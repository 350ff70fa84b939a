#include <damascene/selection.hpp>

#include "core/checks.hpp"
#include "core/portable.hpp"
#include "regions/evidence.hpp"

namespace damascene {
namespace {

using namespace detail;

/// Without a box, only the pieces that were clicked are the object.
void keep_clicked_pieces(const Hierarchy& hierarchy, const Prompt& prompt,
                         std::vector<std::uint8_t>& chosen) {
  const LeafGraph& graph = leaf_graph_of(hierarchy);
  std::vector<std::uint8_t> reached(chosen.size());
  std::vector<std::int32_t> pending;
  for (const auto [y, x] : prompt.inside) pending.push_back(hierarchy.leaves()(y, x));
  while (!pending.empty()) {
    const std::int32_t leaf = pending.back();
    pending.pop_back();
    if (chosen[leaf] == 0 || std::exchange(reached[leaf], 1) != 0) continue;
    for (const LeafGraph::Link& link : graph.links_of(leaf)) pending.push_back(link.leaf);
  }
  chosen = std::move(reached);
}

/// A leaf may straddle a boundary that the detector missed. So a click that its leaf does not
/// follow takes a disc of that leaf, as far as no opposite click is nearer.
void paint_disc(View<const std::int32_t, 2> leaves, const Box& box, const Click& click,
                Index radius, const std::vector<Click>& opposite, std::uint8_t value,
                View<std::uint8_t, 2> mask) {
  const std::int32_t leaf = leaves(click.y, click.x);
  std::vector<Click> rivals = opposite;
  std::erase_if(rivals, [&](const Click& other) { return leaves(other.y, other.x) != leaf; });
  for (Index y = max(click.y - radius, box.top); y < min(click.y + radius + 1, box.bottom); ++y) {
    for (Index x = max(click.x - radius, box.left); x < min(click.x + radius + 1, box.right); ++x) {
      const auto distance = [&](const Click& to) {
        return (y - to.y) * (y - to.y) + (x - to.x) * (x - to.x);
      };
      // A tie goes to the outside.
      const auto wins = [&](const Click& rival) {
        return distance(rival) < distance(click) + value;
      };
      if (leaves(y, x) == leaf && distance(click) <= radius * radius &&
          std::ranges::none_of(rivals, wins))
        mask(y, x) = value;
    }
  }
}

}  // namespace

std::span<const double> detail::selection_weights() {
  static constexpr double weights[] = {
#include "weights.inc"
  };
  return weights;
}

void detail::select_with(std::span<const double> weights, const Hierarchy& hierarchy,
                         const Prompt& given, View<std::uint8_t, 2> mask) {
  const Prompt prompt = Evidence::checked(hierarchy, given);
  const View<const std::int32_t, 2> leaves = hierarchy.leaves();
  require_host_view("select", "mask", mask, leaves.shape());
  const auto fill_row = [&](Index y, Index left, Index right, std::uint8_t value) {
    if (mask.stride(1) == 1 && left < right) std::fill_n(&mask(y, left), right - left, value);
    for (Index x = left; mask.stride(1) != 1 && x < right; ++x) mask(y, x) = value;
  };
  for (Index y = 0; y < mask.shape(0); ++y) fill_row(y, 0, mask.shape(1), 0);
  if (!prompt.box && prompt.inside.empty()) return;

  const Evidence evidence(hierarchy, prompt);
  const std::vector<double> beliefs = evidence.believe(weights);
  if (beliefs.empty()) return;
  // A box with no likely leaf still gets its likeliest.
  const double threshold = min(0.5, 0.9 * std::ranges::max(beliefs));
  std::vector<std::uint8_t> chosen(beliefs.size());
  for (const std::int32_t leaf : evidence.candidates())
    chosen[leaf] = beliefs[leaf] > threshold ? 1 : 0;
  if (!prompt.box) keep_clicked_pieces(hierarchy, prompt, chosen);

  const Box& box = evidence.box();
  for (Index y = box.top; y < box.bottom; ++y) {
    for (const auto [leaf, left, right] : leaf_graph_of(hierarchy).runs_in(y)) {
      if (chosen[leaf] != 0)
        fill_row(y, max<Index>(left, box.left), min<Index>(right, box.right), 1);
    }
  }
  constexpr double disc_fraction = 0.2;
  const auto radius =
      static_cast<Index>(2 + disc_fraction * std::sqrt(evidence.object(beliefs).area));
  for (const Click& click : prompt.inside) {
    if (chosen[leaves(click.y, click.x)] == 0)
      paint_disc(leaves, box, click, radius, prompt.outside, 1, mask);
  }
  for (const Click& click : prompt.outside) {
    if (chosen[leaves(click.y, click.x)] != 0)
      paint_disc(leaves, box, click, radius, prompt.inside, 0, mask);
  }
}

void select_object(const Hierarchy& hierarchy, const Prompt& prompt, View<std::uint8_t, 2> mask) {
  select_with(selection_weights(), hierarchy, prompt, mask);
}

}  // namespace damascene
