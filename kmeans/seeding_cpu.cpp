#include <algorithm>
#include <array>
#include <numeric>

#include "core/parallel.hpp"
#include "distances_cpu.hpp"
#include "seeding.hpp"

namespace damascene::detail::cpu {
namespace {

/// Updates a piece's nearest distances, and sums its potentials.
template <class Unit>
void weigh_piece(const SeedingStep& step, Index first, Index end, Index piece) {
  constexpr int lanes = Unit::lanes;
  constexpr int vectors = seeding_columns / lanes;
  constexpr int points = 8 / vectors;
  double sums[seeding_columns] = {};
  for (; first < end; first += points) {
    Floats<lanes> distances[points][vectors] = {};
    add_squared_distances(step.points, first, end, step.columns, seeding_columns, distances);
    float found[points][seeding_columns];
    DAMASCENE_UNROLL
    for (int i = 0; i < points * vectors; ++i)
      store(found[i / vectors] + i % vectors * lanes, distances[i / vectors][i % vectors]);
    for (Index i = 0; i < min(end - first, points); ++i) {
      float& stored = step.nearest[first + i];
      const float nearest = stored = step.cluster > 0 ? min(stored, found[i][0]) : found[i][0];
      DAMASCENE_KEEP_LOOP
      for (int column = 0; column < seeding_columns; ++column)
        sums[column] += min(found[i][column], nearest);
    }
  }
  for (int column = 0; column < seeding_columns; ++column)
    step.potentials(column, piece) = sums[column];
}

int best_candidate(const SeedingStep& step) {
  std::array<double, seeding_columns> totals{};
  for (int column = 1; column < seeding_columns; ++column) {
    const double* sums = step.potentials[column].data();
    totals[column] = std::accumulate(sums, sums + step.potentials.shape(1), 0.0);
  }
  return static_cast<int>(std::min_element(totals.begin() + 1, totals.end()) - totals.begin());
}

void draw_candidate(const SeedingStep& step, int winner, int column) {
  std::uint64_t best = 0;
  for (std::int32_t piece = 0; piece < step.potentials.shape(1); ++piece)
    best = max(best, step.bid(static_cast<float>(step.potentials(winner, piece)), column, ~piece));
  const Index first = Index{~SeedingStep::bidder(best)} * seeding_piece;
  best = 0;
  for (Index point = first; point < min(first + seeding_piece, step.points.shape(0)); ++point) {
    const float weight = step.distance_with(point, winner);
    best = max(best, step.bid(weight, column, static_cast<std::int32_t>(point)));
  }
  for (Index dimension = 0; dimension < step.points.shape(1); ++dimension)
    step.place_candidate(dimension, column, best);
}

}  // namespace

void run_seeding_step(Context& context, const SeedingStep& step) {
  parallel_pieces(context, step.points.shape(0), seeding_piece, [&](Index first, Index end) {
    vectorised(
        [&]<class Unit>(Unit) { weigh_piece<Unit>(step, first, end, first / seeding_piece); });
  });
  const int winner = best_candidate(step);
  for (Index dimension = 0; dimension < step.points.shape(1); ++dimension)
    step.place_centre(dimension, winner);
  parallel_for(context, seeding_columns - 1, [&](Index candidate) {
    // With the same instructions, the distances are rounded as they were for the potentials.
    vectorised<InstructionSet::avx2>(
        [&](auto /*unit*/) { draw_candidate(step, winner, static_cast<int>(candidate) + 1); });
  });
}

}  // namespace damascene::detail::cpu
