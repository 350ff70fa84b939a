// Superpixels start as a grid. Blocks on their borders then change sides, from coarse to fine, as
// in the method of Yao, Boben, Fidler and Urtasun (CVPR 2015). The hierarchy takes the place of
// colour.
#include <damascene/regions.hpp>

#include "core/checks.hpp"
#include "core/staging.hpp"
#include "cracks.hpp"
#include "regions/hierarchy_parts.hpp"
#include "superpixel_pieces.hpp"

namespace damascene {
namespace {

using namespace detail;

constexpr const char* superpixels_stage = "superpixels";

/// The codes are a random walk down the tree, so two leaves differ by the steps since they parted.
std::vector<Code> codes_of_leaves(const Hierarchy& hierarchy) {
  constexpr float spread = 40;
  const std::vector<std::int32_t>& parents = hierarchy.parents();
  const std::vector<float>& heights = hierarchy.heights();
  std::vector<std::array<float, Code::size>> places(parents.size());
  for (Index node = std::ssize(parents) - 2; node >= 0; --node) {
    const float step = spread * std::sqrt(heights[parents[node]] - heights[node]);
    const std::uint64_t signs = splitmix64(node);
    for (int i = 0; i < Code::size; ++i)
      places[node][i] = places[parents[node]][i] + ((signs >> i & 1) != 0 ? step : -step);
  }
  std::vector<Code> codes(hierarchy.leaf_count());
  for (std::size_t leaf = 0; leaf < codes.size(); ++leaf) {
    for (int i = 0; i < Code::size; ++i)
      codes[leaf].values[i] =
          static_cast<std::int8_t>(std::clamp(places[leaf][i], -127.0F, 127.0F));
  }
  return codes;
}

struct Level {
  Level(Context& context, const Shape<2>& size) : codes(context, size), valid(context, size) {}
  LevelViews views() const { return {codes, valid}; }

  Array<Code, 2> codes;
  Array<std::uint8_t, 2> valid;
};

/// Returns the levels from the pixels up to blocks of at most half of `side`.
std::vector<Level> build_levels(Context& context, const Hierarchy& hierarchy, Index side) {
  const Shape<2> size = hierarchy.leaves().shape();
  std::vector<Level> levels;
  levels.emplace_back(context, size);
  for_each_pixel(context, size,
                 CodePixels{upload(context, hierarchy.leaves()),
                            upload_vector(context, codes_of_leaves(hierarchy)).data(),
                            levels[0].codes, levels[0].valid});
  for (Index block = 2; 2 * block <= side; block *= 2) {
    const LevelViews fine = levels.back().views();
    const Level& coarse = levels.emplace_back(
        context, Shape<2>{divide_up(size[0], block), divide_up(size[1], block)});
    for_each_pixel(context, coarse.codes.shape(), HalveLevel{fine, coarse.views()});
  }
  return levels;
}

void move_borders(Context& context, View<const Code, 2> codes, View<std::int32_t, 2> labels,
                  View<Totals, 1> totals, float block) {
  constexpr int rounds = 4;
  const auto [height, width] = labels.shape();
  const float usual = static_cast<float>(labels.size()) / static_cast<float>(totals.size());
  for (int round = 0; round < rounds; ++round) {
    fill_bytes(context, totals, 0);
    for_each_pixel(context, {height, divide_up(width, SumSuperpixels::run)},
                   SumSuperpixels{codes, labels, totals.data()});
    for (const int quarter : {0, 3, 1, 2}) {
      for_each_pixel(context, {divide_up(height, 2), divide_up(width, 2)},
                     MoveBlocks{codes, labels, totals.data(), quarter, usual, block});
    }
  }
}

Index valid_pixels(const Hierarchy& hierarchy) {
  const View<const std::int32_t, 2> leaves = hierarchy.leaves();
  return leaves.size() - std::count(leaves.data(), leaves.data() + leaves.size(), no_leaf);
}

/// Returns the cells of a grid in which the valid pixels have the area of `count`.
Index cells_for(Index pixels, Index valid, Index count) {
  return valid == 0 ? 1 : min(count, valid) * pixels / valid;
}

std::int32_t join_down_to(Context& context, View<const Code, 2> codes, Index pieces, Index count,
                          View<std::int32_t, 2> labels) {
  const auto totals = zeros<Totals, 1>(context, {pieces});
  for_each_pixel(context, {labels.shape(0), divide_up(labels.shape(1), SumSuperpixels::run)},
                 SumSuperpixels{codes, labels, totals.data()});
  const Array<std::int32_t, 2> host_labels = download(context, labels);
  const std::int32_t left = join_small_pieces(host_labels, download_vector(context, totals), count);
  copy(context, host_labels, labels);
  context.synchronize();
  return left;
}

/// Grows a superpixel from each of a grid's cells, and numbers their connected pieces. A mask may
/// leave a cell out, or cut it in two.
std::int32_t grow_grid(Context& context, const Hierarchy& hierarchy, Index cells, Index max_pieces,
                       View<std::int32_t, 2> labels) {
  const auto [height, width] = labels.shape();
  const double side = std::sqrt(static_cast<double>(labels.size()) / static_cast<double>(cells));
  const Index rows = std::clamp<Index>(std::llround(static_cast<double>(height) / side), 1, cells);

  // The blocks must be small enough for each of the grid's cells to have some.
  const std::vector<Level> levels =
      build_levels(context, hierarchy, min(height / rows, width / divide_up(cells, rows)));
  const Array<Totals, 1> totals(context, {cells});
  Array<std::int32_t, 2> found;
  for (Index level = std::ssize(levels) - 1; level >= 0; --level) {
    Array<std::int32_t, 2> finer(context, levels[level].codes.shape());
    for_each_pixel(context, finer.shape(),
                   StartLabels{levels[level].valid, found, rows, cells, finer});
    found = std::move(finer);
    move_borders(context, levels[level].codes, found, totals,
                 static_cast<float>(Index{1} << level));
  }

  const Cracks cracks{{context, labels.shape()}, {context, labels.shape()}};
  for_each_pixel(context, labels.shape(), CrackLabels{found, cracks.views()});
  found = {};
  const std::int32_t pieces = label_leaves(context, cracks, levels[0].valid, labels);
  return pieces > max_pieces ? join_down_to(context, levels[0].codes, pieces, max_pieces, labels)
                             : pieces;
}

}  // namespace

Index find_superpixels(Context& context, const Hierarchy& hierarchy, Index count,
                       View<std::int32_t, 2> labels) {
  const View<const std::int32_t, 2> leaves = hierarchy.leaves();
  require(!leaves.empty(), superpixels_stage, "the hierarchy is empty");
  require_range(superpixels_stage, "count", static_cast<double>(count), 1, INT32_MAX);
  const Staging staging(context, labels);
  require_view(context, superpixels_stage, "labels", labels, leaves.shape());
  const Index valid = valid_pixels(hierarchy), wanted = min(count, valid);
  Index cells = cells_for(leaves.size(), valid, count);
  Index pieces =
      grow_grid(context, hierarchy, cells, valid < leaves.size() ? wanted : valid, labels);
  // The cells differ in size, so a small mask may lie in too few of them.
  while (pieces < wanted && valid < leaves.size() && cells < leaves.size()) {
    cells = min(cells + divide_up(cells, 4), leaves.size());
    pieces = grow_grid(context, hierarchy, cells, wanted, labels);
  }
  for_each_pixel(context, leaves.shape(), CountFromOne{labels});
  return pieces;
}

Index detail::superpixel_bytes(const Shape<2>& size, Index count, const Hierarchy* hierarchy) {
  // The levels take 12 bytes a pixel, and their labels 6. The leaves' copy, the cracks and the
  // roots take 16, and the host's copy of the pieces 4.
  constexpr Index of_pixel = 38, of_piece = 4 * sizeof(Totals);
  const Index pixels = size[0] * size[1];
  const Index cells = cells_for(pixels, hierarchy ? valid_pixels(*hierarchy) : pixels, count);
  return of_pixel * pixels + cells * Index{sizeof(Totals)} + min(count, pixels) * of_piece;
}

}  // namespace damascene
