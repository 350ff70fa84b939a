#include "core/context_state.hpp"
#include "eigensolver/sparse.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using namespace detail;

/// Each node is linked to those within `reach`, and the first to the last if `is_ring` is set.
struct BandedGraph {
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

  std::vector<SparseRow> rows;
  std::vector<SparseEntry> entries;
};

Array<float, 2> run_steps(Context& context, const BandedGraph& graph, int width) {
  const auto rows = upload_vector(context, graph.rows);
  const auto entries = upload_vector(context, graph.entries);
  const auto block = [&](unsigned seed) {
    return upload(context, random_array(Shape<2>{rows.size(), width}, seed));
  };
  const Block x = block(1), before = block(2), source = block(3);
  Recurrence recurrence{{x.data(), before.data()}, source.data(), width, 6};
  std::fill_n(recurrence.factors, recurrence.steps, Recurrence::Factors{-0.9F, 1.1F, -0.3F, 0.2F});
  const SparseView matrix{rows.data(), entries.data(), rows.size(), entries.size()};
  DAMASCENE_DISPATCH(run_recurrence, context, matrix, recurrence);
  return download(context, x);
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

}  // namespace
}  // namespace damascene::test
