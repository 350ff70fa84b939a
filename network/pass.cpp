#include "backends.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/rect.hpp"
#include "core/tiles.hpp"
#include "integers/integer_pass.hpp"
#include "packed_weights.hpp"

namespace damascene::detail {

Arena::Arena(const Context& context, const Graph& graph, const Shape<3>& batch, bool keeps_all,
             bool in_integers) {
  // A tensor lives until the last tensor that is made from it has been placed.
  std::vector<int> last_use(graph.size(), keeps_all ? graph.size() : 0);
  for (int node = 0; node < graph.size() && !keeps_all; ++node) {
    for (const int input : graph.nodes()[node].inputs) last_use[input] = node;
  }

  struct Block {
    Index start, end;
    int last_use;
  };
  std::vector<Block> live;
  tensors.reserve(graph.size());
  offsets.reserve(graph.size());
  for (int node = 0; node < graph.size(); ++node) {
    constexpr Index alignment = 256;
    const TensorSpec& spec = graph.spec(node);
    const Index cell = Index{1} << spec.level;
    Tensor& tensor = tensors.emplace_back(Tensor::native(
        context, {batch[0], divide_up(batch[1], cell), divide_up(batch[2], cell)}, spec.channels));
    if (in_integers) tensor = tensor.in_integers();
    const bool is_head = node + 1 == graph.size();
    if (spec.is_precise && tensor.type == DataType::float16) tensor.type = DataType::float16_pair;
    if (is_head) tensor.type = DataType::float32;
    if (is_head) tensor.channels = spec.channels;
    const Index length = round_up(tensor.bytes(), alignment);
    std::erase_if(live, [&](const Block& block) { return block.last_use < node; });
    Index& offset = offsets.emplace_back(0);
    auto next = live.begin();
    for (; next != live.end() && offset + length > next->start; ++next) offset = next->end;
    live.insert(next, {offset, offset + length, last_use[node]});
    bytes = max(bytes, offset + length);
  }
}

Tensor Arena::tensor(int index, std::byte* memory) const {
  Tensor placed = tensors[index];
  if (memory != nullptr) placed.data = memory + offsets[index];
  return placed;
}

Call Arena::call(Context& context, const Graph& graph, int node, const Feed& feed,
                 std::byte* memory) const {
  const std::vector<int>& inputs = graph.nodes()[node].inputs;
  Call call{
      context, feed, {}, tensor(node, memory), inputs.empty() ? 0 : graph.spec(inputs[0]).channels};
  for (const int input : inputs) call.inputs.push_back(tensor(input, memory));
  return call;
}

void run_graph(Context& context, const SharedGraph& graph, const Feed& feed,
               const std::function<void(const Logits&)>& read) {
  const auto* formats = feed.in_integers ? &integer_formats(context, *graph) : nullptr;
  const Arena arena(context, *graph, feed.shape, /*keeps_all=*/false, feed.in_integers);
  const Array<std::byte, 1> memory(context, {arena.bytes});
  const RunNodes run = [&](PackedWeights& weights, int first, int end) {
    for (int index = first; index < end; ++index) {
      const Node& node = graph->nodes()[index];
      Call call = arena.call(context, *graph, index, feed, memory.data());
      call.packed =
          std::bind_front(&PackedWeights::get, &weights, std::ref(context), std::cref(node));
      if (formats != nullptr) {
        forward_in_integers(node.op, call, (*formats)[index]);
      } else {
        DAMASCENE_DISPATCH(forward, context, node.op, call);
      }
    }
  };
  DAMASCENE_DISPATCH(run_pass, context, graph, feed, memory.data(), run);
  read({arena.tensor(graph->size() - 1, memory.data()), graph->depth_to_space() - 1});
}

void run_graph(Context& context, const SharedGraph& graph, View<const float, 4> images,
               View<float, 3> logits, Index top, Index left, bool in_integers) {
  const auto [count, height, width, channels] = images.shape();
  require_view(context, "network", "images", images,
               {logits.shape(0), height, width, channels == 1 ? 1 : graph->bands()});
  run_graph(context, graph, {{count, height, width}, images, {}, in_integers},
            [&](const Logits& head) {
              for_each(context, logits.shape(),
                       TakeLogits{head, static_cast<int>(top), static_cast<int>(left), logits});
            });
}

Workspace graph_workspace(Context& context, const Graph& graph, const Shape<3>& batch,
                          bool in_integers) {
  const Arena arena(context, graph, batch, /*keeps_all=*/false, in_integers);
  const Feed feed{batch};
  Workspace all{arena.bytes};
  for (int node = 0; node < graph.size(); ++node) {
    const Call call = arena.call(context, graph, node, feed, nullptr);
    const auto workspace_of = [&](const auto& op) {
      if constexpr (requires { op.workspace(call); }) return op.workspace(call);
      return Workspace();
    };
    const Operator& op = graph.nodes()[node].op;
    const Workspace own = in_integers ? integer_workspace(op, call) : std::visit(workspace_of, op);
    // While a node's parameters are packed, they are there a second time.
    all.scratch = max(all.scratch, arena.bytes + own.scratch + own.packed);
    all.packed += own.packed;
  }
  return all;
}

Shape<2> largest_part(const Graph& graph, const Shape<2>& size, Index tile_side) {
  const Shape<2> tile = tile_size(size, tile_side);
  const Index more = 2 * graph.receptive_radius() + graph.alignment() - 1;
  return {min(tile[0] + more, size[0]), min(tile[1] + more, size[1])};
}

std::vector<GraphTile> graph_tiles(const Graph& graph, const Shape<2>& size, Index tile_side) {
  // Where tiles would each see the whole image anyway, one pass serves for all.
  if (largest_part(graph, size, tile_side) == size) tile_side = max(size[0], size[1]);
  std::vector<GraphTile> tiles;
  for (const Rect& tile : tiles_of(size, tile_side)) {
    const Rect near = with_halo(tile, graph.receptive_radius(), size);
    const Index above = near.y % graph.alignment(), left = near.x % graph.alignment();
    tiles.push_back(
        {tile, {near.y - above, near.x - left, near.height + above, near.width + left}});
  }
  return tiles;
}

}  // namespace damascene::detail
