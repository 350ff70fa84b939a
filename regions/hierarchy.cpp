#include <damascene/regions.hpp>

#include "core/checks.hpp"
#include "core/staging.hpp"
#include "merging.hpp"
#include "watershed.hpp"

namespace damascene {

using namespace detail;

Hierarchy::Hierarchy() : tree_(std::make_shared<MergeTree>()) {}

Hierarchy MergeTree::to_hierarchy() && {
  Hierarchy hierarchy;
  hierarchy.tree_ = std::make_shared<MergeTree>(std::move(*this));
  return hierarchy;
}

View<const std::int32_t, 2> Hierarchy::leaves() const {
  return tree_->leaves;
}

Index Hierarchy::leaf_count() const {
  return (std::ssize(tree_->parents) + 1) / 2;
}

const std::vector<std::int32_t>& Hierarchy::parents() const {
  return tree_->parents;
}

const std::vector<float>& Hierarchy::heights() const {
  return tree_->heights;
}

std::vector<std::array<double, 4>> Hierarchy::linkage() const {
  std::vector<std::array<double, 4>> rows(max(leaf_count() - 1, 0));
  for (Index node = 0; node + 1 < std::ssize(parents()); ++node) {
    auto& [first, second, height, leaves] = rows[parents()[node] - leaf_count()];
    (leaves == 0 ? first : second) = static_cast<double>(node);
    height = heights()[parents()[node]];
    leaves += node < leaf_count() ? 1 : rows[node - leaf_count()][3];
  }
  return rows;
}

Hierarchy build_hierarchy(Context& context, View<const float, 3> oriented) {
  const Staging staging(context, oriented);
  return build_hierarchy_in_box(context, oriented, {}, gpb_height);
}

Hierarchy build_masked_hierarchy(Context& context, View<const float, 3> oriented,
                                 View<const std::uint8_t, 2> mask) {
  const Staging staging(context, oriented);
  const Shape<2> size{oriented.shape(1), oriented.shape(2)};
  require_shape("regions", "mask", mask.shape(), size);
  require(mask.data() != nullptr, "regions", "mask is empty");
  return build_hierarchy_in_box(context, oriented,
                                {download(context, mask), {0, 0, size[0], size[1]}}, gpb_height);
}

const std::optional<Hierarchy>& detail::with_ground(const Hierarchy& hierarchy) {
  return MergeTree::of(hierarchy).with_ground;
}

Hierarchy detail::restore_hierarchy(View<const std::int32_t, 2> leaves,
                                    std::vector<std::int32_t> parents, std::vector<float> heights,
                                    std::optional<Hierarchy> whole) {
  return MergeTree{converted<std::int32_t>(leaves), std::move(parents), std::move(heights),
                   std::move(whole)}
      .to_hierarchy();
}

Index detail::hierarchy_bytes(const Context& context, const Shape<2>& size) {
  // The flooding takes more than the arcs, the cracks and the borders.
  return watershed_bytes(context, size);
}

Hierarchy detail::build_hierarchy_in_box(Context& context, MaybeOwned<3> oriented,
                                         const MaskBox& masked, const HeightOfMean& height_of,
                                         const RegionOutputs& outputs) {
  constexpr const char* stage = "regions";
  // Pixels, nodes and half-edges all have 32-bit indices.
  constexpr double max_pixels = 1 << 29;
  View<const float, 3> all = oriented;
  require_view(context, stage, "oriented", all);
  const auto [planes, height, width] = all.shape();
  if (planes == 1) {
    all = {
        all.data(), {orientations, height, width}, {0, all.stride(1), all.stride(2)}, all.memory()};
  }
  require_shape(stage, "oriented", all.shape(), Shape<3>{orientations, height, width});
  require_range(stage, "the number of pixels", static_cast<double>(height * width), 1, max_pixels);
  Array<float, 2> strengths = oriented_watershed(context, all);
  oriented.owner = {};
  return merge_regions(context, find_cracks(context, std::move(strengths)), masked, height_of,
                       outputs)
      .to_hierarchy();
}

}  // namespace damascene
