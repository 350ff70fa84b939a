// Runs a graph over an image of any size, tile by tile.
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/rect.hpp"
#include "core/tiles.hpp"
#include "graph_arena.hpp"

namespace damascene::detail {
namespace {

Arena arena_for(const Context& context, const Graph& graph, const Shape<2>& size) {
  return {graph, size,
          context.backend() == Backend::cuda ? Index{sizeof(Half)} : Index{sizeof(float)}};
}

/// Returns all that affects a tile's logits, with its corner moved back to the graph's alignment.
Rect with_receptive_field(const Graph& graph, const Rect& tile, const Shape<2>& size) {
  const Rect near = with_halo(tile, graph.receptive_radius(), size);
  const Index above = near.y % graph.alignment();
  const Index left = near.x % graph.alignment();
  return {near.y - above, near.x - left, near.height + above, near.width + left};
}

}  // namespace

Shape<2> largest_part(const Graph& graph, const Shape<2>& size, Index tile_side) {
  const Shape<2> tile = tile_size(size, tile_side);
  const Index more = 2 * graph.receptive_radius() + graph.alignment() - 1;
  return {min(tile[0] + more, size[0]), min(tile[1] + more, size[1])};
}

std::vector<GraphTile> graph_tiles(const Graph& graph, const Shape<2>& size, Index tile_side) {
  // Where tiles would each see the whole image anyway, one pass serves for all.
  if (largest_part(graph, size, tile_side) == size) tile_side = max(size[0], size[1]);
  std::vector<GraphTile> tiles;
  for (const Rect& tile : tiles_of(size, tile_side))
    tiles.push_back({tile, with_receptive_field(graph, tile, size)});
  return tiles;
}

void run_graph_on_tile(Context& context, const SharedGraph& graph, View<const float, 3> pixels,
                       const GraphTile& where, View<float, 2> logits) {
  const auto& [tile, part] = where;
  const Arena arena = arena_for(context, *graph, {part.height, part.width});
  const Array<std::byte, 1> memory(context, {arena.bytes});
  DAMASCENE_DISPATCH(run_layers, context, graph, pixels, arena, memory.data());
  const ArenaTensor& last = arena.tensors.back();
  const View<const float, 2> head(reinterpret_cast<const float*>(memory.data() + last.offset),
                                  last.size, context.memory());
  for_each_pixel(context, {tile.height, tile.width},
                 TakeLogits{head.crop(relative_to(tile, part)), logits.crop(tile)});
}

void run_graph(Context& context, const SharedGraph& graph, View<const float, 3> image,
               Index tile_side, View<float, 2> logits) {
  const Shape<2> size = logits.shape();
  const Index channels = image.shape(2) == 1 ? 1 : graph->layers().front().inputs;
  require_view(context, "network", "image", image, {size[0], size[1], channels});
  for (const GraphTile& where : graph_tiles(*graph, size, tile_side)) {
    const Rect& part = where.part;
    run_graph_on_tile(context, graph,
                      image.slice(0, part.y, part.height).slice(1, part.x, part.width), where,
                      logits);
  }
}

Index graph_bytes(const Context& context, const Graph& graph, const Shape<2>& size,
                  Index tile_side) {
  const Arena arena = arena_for(context, graph, largest_part(graph, size, tile_side));
  return arena.bytes +
         (context.backend() == Backend::cpu ? cpu::layer_scratch_bytes(context, graph, arena) : 0);
}

Index graph_table_bytes(const Context& context, const Graph& graph) {
  Index bytes = 0;
  for (int number = 0; context.backend() == Backend::cuda && number < std::ssize(graph.layers());
       ++number) {
    const LoweredLayer layer(graph, number);
    bytes += layer.outputs * (Index{sizeof(Half)} * layer.kernel * layer.kernel * layer.inputs +
                              Index{sizeof(float)});
  }
  return bytes;
}

}  // namespace damascene::detail
