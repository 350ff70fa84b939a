// Connected components are found by a union-find that all threads share. A `Graph` has
// `has(y, x)`, `joins(y, x, dy, dx)` towards an earlier neighbour, and `has_diagonals`.
#pragma once
#include "core/atomics.hpp"
#include "core/for_each.hpp"
#include "core/launch_plan.hpp"

namespace damascene::detail {

inline constexpr std::int32_t no_component = -1;
/// One thread links this many pixels of a row, which needs no atomics.
inline constexpr Index component_run = 8;

template <class Graph>
struct StartRuns {
  static constexpr KernelName name{"regions", "start_runs"};
  Graph graph;
  View<std::int32_t, 2> parents;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index run) const {
    const Index width = parents.shape(1), first = run * component_run;
    std::int32_t parent = no_component;
    for (Index x = first; x < min(first + component_run, width); ++x) {
      if (!graph.has(y, x)) {
        parent = no_component;
      } else if (parent == no_component || !graph.joins(y, x, 0, -1)) {
        parent = static_cast<std::int32_t>(y * width + x);
      }
      parents.data()[y * width + x] = parent;
    }
  }
};

template <class Graph>
struct JoinRuns {
  static constexpr KernelName name{"regions", "join_runs"};
  Graph graph;
  View<std::int32_t, 2> parents;

  DAMASCENE_PORTABLE std::int32_t root_of(std::int32_t pixel) const {
    std::int32_t* all = parents.data();
    for (std::int32_t parent = atomic::load(all[pixel]); parent != pixel;) {
      const std::int32_t grandparent = atomic::load(all[parent]);
      if (grandparent != parent) atomic::store(all[pixel], grandparent);
      pixel = parent;
      parent = grandparent;
    }
    return pixel;
  }

  /// The later root goes under the earlier one, so a component's root is its first pixel.
  DAMASCENE_PORTABLE void unite(Index pixel, Index other) const {
    for (auto a = static_cast<std::int32_t>(pixel), b = static_cast<std::int32_t>(other);;) {
      a = root_of(a);
      b = root_of(b);
      const std::int32_t later = max(a, b);
      if (a == b || atomic::exchange_if(parents.data()[later], later, min(a, b)) == later) return;
    }
  }

  DAMASCENE_PORTABLE bool is_linked(Index y, Index x, int dy, int dx) const {
    return y + dy >= 0 && within(x + dx, parents.shape(1)) && graph.has(y + dy, x + dx) &&
           graph.joins(y, x, dy, dx);
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    if (!graph.has(y, x)) return;
    const Index width = parents.shape(1), pixel = y * width + x;
    const bool left = is_linked(y, x, 0, -1), up = is_linked(y, x, -1, 0);
    // The pixel to the left has already made a link that closes a square.
    if (up && !(left && is_linked(y - 1, x, 0, -1) && graph.joins(y, x - 1, -1, 0)))
      unite(pixel, pixel - width);
    if (left && x % component_run == 0) unite(pixel, pixel - 1);
    for (int dx = -1; Graph::has_diagonals && !up && dx <= 1; dx += 2) {
      if (is_linked(y, x, -1, dx)) unite(pixel, pixel - width + dx);
    }
  }
};

struct PointToRoots {
  static constexpr KernelName name{"regions", "point_to_roots"};
  std::int32_t* parents;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index pixel) const {
    std::int32_t root = atomic::load(parents[pixel]);
    if (root == no_component) return;
    // Each step is stored, so that walks which run at once shorten each other.
    for (std::int32_t next = atomic::load(parents[root]); next != root;
         next = atomic::load(parents[root]))
      atomic::store(parents[pixel], root = next);
  }
};

/// Returns the index of the first pixel of each pixel's component, or `no_component`.
template <class Graph>
Array<std::int32_t, 2> find_components(Context& context, const Shape<2>& size, const Graph& graph) {
  Array<std::int32_t, 2> roots(context, size);
  for_each_pixel(context, {size[0], divide_up(size[1], component_run)},
                 StartRuns<Graph>{graph, roots});
  for_each_pixel(context, size, JoinRuns<Graph>{graph, roots});
  for_each(context, {1, 1, roots.size()}, PointToRoots{roots.data()});
  return roots;
}

}  // namespace damascene::detail
