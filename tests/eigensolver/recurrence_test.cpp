#include <numeric>
#include <set>

#include "core/context_state.hpp"
#include "core/rect.hpp"
#include "eigensolver/coarse_tiles.hpp"
#include "eigensolver/sparse.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using namespace detail;

struct SparseGraph {
  std::vector<SparseRow> rows;
  std::vector<SparseEntry> entries;
};

/// Each node is linked to those within `reach`, and the first to the last if `is_ring` is set.
struct BandedGraph : SparseGraph {
  BandedGraph(std::int32_t nodes, std::int32_t reach, bool is_ring) {
    for (std::int32_t node = 0; node < nodes; ++node) {
      const auto first = static_cast<std::uint32_t>(entries.size());
      const auto link = [&](std::int32_t other) {
        entries.push_back({other, random_unit(1, node + other) / static_cast<float>(2 * reach)});
      };
      for (std::int32_t other = max(node - reach, 0); other <= min(node + reach, nodes - 1);
           ++other)
        link(other);
      if (is_ring && node % (nodes - 1) == 0) link(nodes - 1 - node);
      rows.push_back({first, static_cast<std::uint32_t>(entries.size()) - first});
    }
  }
};

/// Each cell has a random number of nodes, which are linked to most of those in the cells around.
struct CellGraph : SparseGraph {
  CellGraph(const Shape<2>& size, int most)
      : aggregates(random_array<std::uint8_t>(size, 1, 1, most + 1)), first(aggregates.size() + 1) {
    std::inclusive_scan(aggregates.data(), aggregates.data() + aggregates.size(), first.begin() + 1,
                        std::plus(), 0);
    for (Index cell = 0; cell < aggregates.size(); ++cell) {
      for (int node = first[cell]; node < first[cell + 1]; ++node)
        add_row(with_halo({cell / size[1], cell % size[1], 1, 1}, 1, size), most);
    }
  }

  void add_row(const Rect& around, int most) {
    const auto start = static_cast<std::uint32_t>(entries.size());
    for (Index y = around.y; y < around.y + around.height; ++y) {
      const int* nodes = &first[y * aggregates.shape(1) + around.x];
      for (int other = nodes[0]; other < nodes[around.width]; ++other) {
        const float random = random_unit(rows.size(), other);
        if (random > 0.1F) entries.push_back({other, random / static_cast<float>(4 * most + 4)});
      }
    }
    rows.push_back({start, static_cast<std::uint32_t>(entries.size()) - start});
  }

  Array<std::uint8_t, 2> aggregates;
  std::vector<int> first;
};

const std::pair<Shape<2>, int> cell_graphs[] = {{{1, 1}, 1},   {{1, 150}, 3}, {{150, 1}, 3},
                                                {{19, 23}, 7}, {{3, 3}, 16},  {{41, 61}, 3}};

Array<float, 2> run_steps(Context& context, const SparseGraph& graph, int width, int steps = 6,
                          const TiledGraph* tiled = nullptr) {
  const auto rows = upload_vector(context, graph.rows);
  const auto entries = upload_vector(context, graph.entries);
  const auto block = [&](unsigned seed) {
    return upload(context, random_array(Shape<2>{rows.size(), width}, seed));
  };
  const Block x = block(1), before = block(2), source = block(3);
  Recurrence recurrence{{x.data(), before.data()}, source.data(), width, steps};
  std::fill_n(recurrence.factors, recurrence.steps, Recurrence::Factors{-0.9F, 1.1F, -0.3F, 0.2F});
  const Array<std::uint8_t, 1> mail(context, {mailbox_bytes(rows.size())});
  const SparseView matrix{rows.data(),    entries.data(), rows.size(),
                          entries.size(), tiled,          mail.data()};
  DAMASCENE_DISPATCH(run_recurrence, context, matrix, recurrence);
  Array<float, 2> both({2 * rows.size(), width});
  copy(context, x, both.slice(0, 0, rows.size()));
  copy(context, before, both.slice(0, rows.size(), rows.size()));
  return both;
}

ON_BOTH_BACKENDS(Recurrences);

TEST_P(Recurrences, AgreeResidentAndStreamedOnOddSizes) {
  Context host({.backend = Backend::cpu, .threads = 1});
  for (const auto& [reach, is_ring, width] :
       {std::tuple{3, false, 24}, {20, false, 8}, {4, true, 16}}) {
    const BandedGraph graph(1201, reach, is_ring);
    const Array<float, 2> expected = run_steps(host, graph, width);
    Context own(GetParam());
    EXPECT_LE(max_difference(run_steps(own, graph, width), expected), 1e-5) << reach;
    // With this little shared memory the rows are streamed.
    executor_of(own).limit_shared_memory(4096);
    EXPECT_LE(max_difference(run_steps(own, graph, width), expected), 1e-5) << reach;
  }
}

TEST_P(Recurrences, AreStreamedIfTheGpuRefusesToHoldAllBlocks) {
  const BandedGraph graph(60001, 3, false);
  const Array<float, 2> expected = run_steps(context(), graph, 24);
  executor_of(context()).assume_multiprocessors(5000);
  EXPECT_EQ(max_difference(run_steps(context(), graph, 24), expected), 0);
}

TEST(TilesOnAGpu, GiveTheStepsOfTheWholeGraphOnOddSizes) {
  NEEDS_GPU();
  Context host({.backend = Backend::cpu, .threads = 1}), gpu(Backend::cuda);
  for (const auto& [size, most] : cell_graphs) {
    const CellGraph graph(size, most);
    auto tiled = plan_tiles(graph.aggregates, *executor_of(gpu).gpu_limits());
    if (!tiled) GTEST_SKIP() << "this GPU is too small for the other graphs";
    const auto first_nodes =
        upload_vector(gpu, std::vector<std::uint32_t>(graph.first.begin(), graph.first.end() - 1));
    tiled->tiling.first_nodes = first_nodes;
    for (const auto& [width, steps] : {std::pair{24, 7}, {16, 4}, {8, 1}, {32, 2}}) {
      EXPECT_LE(max_difference(run_steps(gpu, graph, width, steps, &*tiled),
                               run_steps(host, graph, width, steps)),
                1e-5)
          << size[0] << 'x' << size[1] << ", width " << width;
    }
  }
}

/// Lists what a tile's threads find, and expects each column at the place that its run says.
void check_tile(const CellGraph& graph, const TiledGraph& tiled, Index number,
                std::vector<RowGroup>& all_groups, std::vector<int>& all_halo) {
  const Tiling& tiling = tiled.tiling;
  const Rect outer = with_halo(tiling.rect(number), 1, tiling.cells);
  const auto pitch = static_cast<int>(tiling.cells[1]);
  const auto slots = static_cast<int>(tiled.launch.block[0] / TileLayout::lanes);
  const TileMap map(tiling.rect(number), outer, &graph.first[outer.y * pitch + outer.x], pitch);
  std::vector<int> held(tiling.layout.places, -1);
  const auto hold = [&](const RowGroup::Run& run) {
    for (int i = 0; i < run.length; ++i) held.at(run.place + i) = run.first_node + i;
  };
  for (int i = 0; i < slots * TileLayout::halo_per_thread && map.halo_node(i).length > 0; ++i) {
    hold(map.halo_node(i));
    all_halo.push_back(map.halo_node(i).first_node);
  }
  for (int slot = 0; slot < slots; ++slot) hold(map.group(slot).rows);
  int weights = 0;
  for (int slot = 0; slot < slots; ++slot) {
    const RowGroup group = all_groups.emplace_back(map.group(slot));
    weights += group.weights();
    std::set<int> columns;
    for (const RowGroup::Run& run : group.columns) {
      for (int i = 0; i < run.length; ++i)
        ASSERT_EQ(held.at(run.place + i), *columns.insert(run.first_node + i).first);
    }
    for (const SparseRow& row : std::span(&graph.rows[group.rows.first_node], group.rows.length)) {
      for (const SparseEntry& link : std::span(graph.entries).subspan(row.first, row.count))
        ASSERT_TRUE(columns.contains(link.node));
    }
  }
  EXPECT_LE(weights, tiling.layout.weights);
}

TEST(CoarseTiles, HoldEachRowOnceAndWaitOnlyForWhatIsSent) {
  for (const auto& [size, most] : cell_graphs) {
    const CellGraph graph(size, most);
    for (const DeviceLimits& gpu : known_gpus()) {
      const auto tiled = plan_tiles(graph.aggregates, gpu);
      ASSERT_TRUE(tiled || gpu.name != "H100") << size[0] << 'x' << size[1];
      if (!tiled) continue;
      EXPECT_NO_THROW(require_fit(tiled->launch, gpu));
      EXPECT_LE(tiled->launch.grid[0], gpu.multiprocessors);
      std::vector<RowGroup> groups;
      std::vector<int> halo;
      for (Index tile = 0; tile < tiled->launch.grid[0]; ++tile)
        check_tile(graph, *tiled, tile, groups, halo);
      std::vector<const RowGroup*> owners(graph.rows.size());
      for (const RowGroup& group : groups) {
        for (int row = 0; row < group.rows.length; ++row)
          ASSERT_EQ(std::exchange(owners[group.rows.first_node + row], &group), nullptr);
      }
      ASSERT_THAT(owners, testing::Each(testing::NotNull()));
      for (const int node : halo) ASSERT_TRUE(owners[node]->is_on_rim);
    }
  }
}

}  // namespace
}  // namespace damascene::test
