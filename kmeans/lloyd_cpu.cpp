#include <algorithm>
#include <limits>

#include "core/parallel.hpp"
#include "distances_cpu.hpp"
#include "kmeans/lloyd.hpp"

namespace damascene::detail::cpu {
namespace {

constexpr Index piece_points = 64;

struct Move {
  std::int32_t point, from, to;
};

/// `Moves` lists the points of one piece whose label changed.
struct Moves {
  int count;
  Move moves[piece_points];
};

/// `Nearest` tracks each SIMD lane's nearest centre so far.
template <int Lanes>
struct Nearest {
  Floats<Lanes> distances = Floats<Lanes>{} + std::numeric_limits<float>::infinity();
  Ints<Lanes> labels{};

  void consider(Floats<Lanes> candidates, int first_label) {
    const auto numbers = from_lanes<Ints<Lanes>>([](int lane) { return lane; });
    labels = candidates < distances ? numbers + first_label : labels;
    distances = candidates < distances ? candidates : distances;
  }

  /// Returns the nearest label of all lanes. Distances are not negative, so they sort
  /// as their bits.
  std::int32_t winner() const {
    std::int32_t keys[Lanes];
    std::int32_t numbers[Lanes];
    store(keys, distances);
    store(numbers, labels);
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (int lane = 0; lane < Lanes; ++lane)
      least = min(least, std::int64_t{keys[lane]} << 32 | numbers[lane]);
    return static_cast<std::int32_t>(least & 0xffffffff);
  }
};

/// Assigns points to their nearest centres, a few at once if the registers can hold their distances
/// to a batch of centres.
template <class Unit>
void assign(const LloydViews& views, Index first, Index end, Moves& moved) {
  constexpr int lanes = Unit::lanes;
  constexpr int vectors = min(centre_batch / lanes, Unit::registers / 2);
  constexpr int points = Unit::registers / 2 / vectors;
  moved.count = 0;
  for (; first < end; first += points) {
    Nearest<lanes> nearest[points];
    for (int batch = 0; batch < views.centres.shape(1); batch += vectors * lanes) {
      Floats<lanes> distances[points][vectors] = {};
      add_squared_distances(views.points, first, end, &views.centres(0, batch),
                            views.centres.stride(0), distances);
      DAMASCENE_UNROLL
      for (int i = 0; i < points; ++i) {
        DAMASCENE_UNROLL
        for (int vector = 0; vector < vectors; ++vector)
          nearest[i].consider(distances[i][vector], batch + vector * lanes);
      }
    }
    for (Index point = first; point < min(first + points, end); ++point) {
      const std::int32_t label = nearest[point - first].winner();
      const std::int32_t previous = std::exchange(views.labels(point), label);
      if (previous != label)
        moved.moves[moved.count++] = {static_cast<std::int32_t>(point), previous, label};
    }
  }
}

void add_member(const LloydViews& views, Index cluster, Index point, int sign) {
  views.sizes(cluster) += sign;
  for (Index dimension = 0; dimension < views.points.shape(1); ++dimension)
    views.sums(cluster, dimension) += sign * views.fixed_point(point, dimension);
}

/// Applies the moves to the clusters from `first` to `end`, which no other thread touches.
void update_clusters(const LloydViews& views, View<const Moves, 1> pieces, Index first, Index end) {
  for (Index piece = 0; piece < pieces.size(); ++piece) {
    for (int i = 0; i < pieces(piece).count; ++i) {
      const Move& move = pieces(piece).moves[i];
      if (within(move.from - first, end - first)) add_member(views, move.from, move.point, -1);
      if (within(move.to - first, end - first)) add_member(views, move.to, move.point, 1);
    }
  }
  for (Index cluster = first; cluster < end; ++cluster) {
    if (views.sizes(cluster) == 0) continue;
    for (Index dimension = 0; dimension < views.sums.shape(1); ++dimension) {
      views.centres(dimension, cluster) = LloydViews::mean(
          views.sums(cluster, dimension), views.sizes(cluster), views.scales[dimension]);
    }
  }
}

/// Returns the number of changed labels.
std::int32_t iterate(Context& context, const LloydViews& views, Index points) {
  const Array<Moves, 1> pieces(context, {divide_up(points, piece_points)});
  parallel_pieces(context, points, piece_points, [&](Index first, Index end) {
    vectorised(
        [&]<class Unit>(Unit) { assign<Unit>(views, first, end, pieces(first / piece_points)); });
  });
  std::int32_t changes = 0;
  for (Index piece = 0; piece < pieces.size(); ++piece) changes += pieces(piece).count;

  // Every group of clusters reads all moves, so there are few groups.
  constexpr Index max_groups = 16;
  const Index clusters = views.sums.shape(0);
  parallel_pieces(context, clusters, divide_up(clusters, max_groups),
                  [&](Index first, Index end) { update_clusters(views, pieces, first, end); });
  return changes;
}

}  // namespace

Index round_bytes(Index points) {
  return Index{sizeof(Moves)} * divide_up(points, piece_points);
}

void run_round(Context& context, const LloydViews& views, const LloydRound& round) {
  for (Index iteration = 0; iteration < round.changes.size(); ++iteration) {
    round.changes(iteration) = iterate(context, views, round.points);
    const std::int32_t* sizes = views.sizes.data();
    if (round.changes(iteration) == 0 || std::count(sizes, sizes + round.watched_clusters, 0) > 0)
      return;
  }
}

}  // namespace damascene::detail::cpu
