#include "columns_cpu.hpp"
#include "core/parallel.hpp"
#include "sparse.hpp"
#include "stencil.hpp"

namespace damascene::detail::cpu {
namespace {

template <class Lanes>
struct VectorAccess {
  static Lanes load(const float* source) { return detail::load<Lanes>(source); }
};

template <class Sums>
void finish_node(const Product& product, Index node, int column, const Sums& neighbours) {
  neighbours.for_each_vector(column, [&]<class Lanes>(int first, Lanes sum) {
    const auto own = load<Lanes>(product.x + node * product.width + first);
    store(product.out + node * product.width + first,
          product.result<VectorAccess<Lanes>>(node, first, own, own - sum));
  });
}

/// `Links` lists the stencil's links in row order, as offsets from the pixel's own weight and node.
struct Links {
  static constexpr int count = 2 * forward_links + 1;

  explicit Links(const StencilView& stencil) {
    int link = 0;
    for (int dy = -stencil_radius; dy <= stencil_radius; ++dy) {
      for (int dx = -stencil_radius; dx <= stencil_radius; ++dx) {
        if (!in_stencil(dy, dx)) continue;
        weights[link] = stencil.link(dy, dx);
        nodes[link++] = dy * stencil.width + dx;
      }
    }
  }

  Index weights[count];
  Index nodes[count];
};

constexpr int links_in_row(int dy) {
  int count = 0;
  for (int dx = -stencil_radius; dx <= stencil_radius; ++dx) count += in_stencil(dy, dx) ? 1 : 0;
  return count;
}

template <int Dy>
using RowLength = std::integral_constant<int, links_in_row(Dy)>;

/// Adds one row of the stencil for neighbouring pixels, which share each load of a node's values.
template <int Count, int Pixels, class Sums>
void add_links(const float* pixel, const Index* weights, const float* values, Index width,
               Sums (&sums)[Pixels]) {
  DAMASCENE_UNROLL
  for (int source = 0; source < Count + Pixels - 1; ++source, values += width) {
    Sums loaded;
    loaded.hold(values);
    DAMASCENE_UNROLL
    for (int i = 0; i < Pixels; ++i) {
      if (within(source - i, Count)) sums[i].add(pixel[weights[source - i] + i], loaded);
    }
  }
}

/// Computes the product at pixels whose links all lead to nodes that exist.
template <int Pixels, class Sums>
void inner_pixels(const float* pixel, const Links& links, const Product& product, Index node,
                  int column) {
  Sums sums[Pixels] = {};
  int link = 0;
  const auto add_rows = [&](int rows, auto length) {
    DAMASCENE_KEEP_LOOP
    for (int row = 0; row < rows; ++row, link += length) {
      add_links<length>(pixel, links.weights + link,
                        product.x + (node + links.nodes[link]) * product.width + column,
                        product.width, sums);
    }
  };
  static_assert(stencil_radius == 5 && links_in_row(1) == links_in_row(3));
  // Rows of one length share their code, which then fits the cache of decoded instructions.
  add_rows(1, RowLength<5>());
  add_rows(1, RowLength<4>());
  add_rows(3, RowLength<1>());
  add_rows(1, RowLength<0>());
  add_rows(3, RowLength<1>());
  add_rows(1, RowLength<4>());
  add_rows(1, RowLength<5>());
  DAMASCENE_UNROLL
  for (int i = 0; i < Pixels; ++i) finish_node(product, node + i, column, sums[i]);
}

/// Beyond the border the weights are 0, so a link there may read any node that exists.
template <class Sums>
void outer_pixel(const float* pixel, const Links& links, const Product& product, Index node,
                 Index nodes, int column) {
  Sums sums{};
  for (int link = 0; link < Links::count; ++link) {
    const Index other = min(max(node + links.nodes[link], 0), nodes - 1);
    Sums values;
    values.read(product.x + other * product.width + column);
    sums.add(pixel[links.weights[link]], values);
  }
  finish_node(product, node, column, sums);
}

/// A row's weights are more streams than the hardware's prefetcher follows. Memory delivers them
/// fastest plane by plane, so they are prefetched in that order one row ahead.
class WeightPrefetcher {
 public:
  WeightPrefetcher(const StencilView& stencil, Index y)
      : row_(stencil.pixel(y, 0)),
        plane_stride_(stencil.plane_stride),
        length_(stencil.width + floats_per_line - 1),
        planes_left_(y < stencil.height ? forward_links + 1 : 0) {}

  void fetch(int lines) {
    for (; lines > 0 && planes_left_ > 0; --lines) {
      __builtin_prefetch(row_ + x_, 0, 2);
      x_ += floats_per_line;
      if (x_ < length_) continue;
      x_ = 0;
      row_ += plane_stride_;
      --planes_left_;
    }
  }

 private:
  const float* row_;
  Index plane_stride_;
  Index length_;
  int planes_left_;
  Index x_ = 0;
};

/// Prefetches the data that the pixels from `node` on are the first to touch.
template <int Pixels, int Width>
void prefetch_nodes(const Product& product, Index node, Index halo, int column) {
  const Index first = node * product.width + column;
  prefetch<Pixels * Width>(product.x + first + halo * product.width);
  prefetch<Pixels * Width>(product.out + first);
  for (const Term& term : product.terms) {
    if (term.block != nullptr) prefetch<Pixels * Width>(term.block + first);
  }
}

template <class Unit, int Width>
void stencil_row(const StencilView& stencil, const Links& links, const Product product, Index y,
                 int column) {
  using Sums = Columns<Unit::lanes, Width>;
  // With four lanes, the sums of four pixels and a node's values spill even from 32 registers.
  constexpr int pixels = Unit::lanes == 4 ? 2 : sums_at_once<Unit, 3 * block_step>;
  constexpr Index nodes_ahead = 32;
  WeightPrefetcher next_weights(stencil, y + 1);
  const Index nodes = stencil.height * stencil.width;
  const Index halo = stencil_radius * max(stencil.width, stencil_radius);
  for (Index x = 0; x < stencil.width;) {
    const Index node = y * stencil.width + x;
    const float* pixel = stencil.pixel(y, x);
    if (node < halo || node + pixels + halo > nodes || x + pixels > stencil.width) {
      outer_pixel<Sums>(pixel, links, product, node, nodes, column);
      ++x;
      continue;
    }
    next_weights.fetch(divide_up((forward_links + 1) * pixels, floats_per_line) + 1);
    prefetch_nodes<pixels, Width>(product, node + nodes_ahead, halo, column);
    inner_pixels<pixels, Sums>(pixel, links, product, node, column);
    x += pixels;
  }
}

template <class Unit, int Width>
void sparse_rows(const SparseView& matrix, const Product product, Index first, Index end,
                 int column) {
  using Sums = Columns<Unit::lanes, Width>;
  const float* x = product.x + column;
  for (Index node = first; node < end; ++node) {
    const SparseRow row = matrix.rows[node];
    const SparseEntry* entry = matrix.entries + row.first;
    const SparseEntry* row_end = entry + row.count;
    const auto add_next = [&](Sums& sums) {
      Sums values;
      values.read(x + Index{entry->node} * product.width);
      sums.add(entry++->weight, values);
    };
    // Two accumulators hide the latency of the additions.
    Sums sums{};
    Sums others{};
    while (row_end - entry >= 2) {
      add_next(sums);
      add_next(others);
    }
    if (entry != row_end) add_next(sums);
    sums.add(1, others);
    finish_node(product, node, column, sums);
  }
}

}  // namespace

void apply_stencil(Context& context, const StencilView& stencil, const Product& product) {
  const Links links(stencil);
  parallel_for(context, stencil.height, [&](Index y) {
    for_column_groups(product.width, [&](int column, auto width) {
      vectorised([&]<class Unit>(Unit) {
        stencil_row<Unit, decltype(width)::value>(stencil, links, product, y, column);
      });
    });
  });
}

void run_recurrence(Context& context, const SparseView& matrix, const Recurrence& recurrence) {
  parallel_steps(context, recurrence.steps, matrix.nodes, 64,
                 [&](int step, Index first, Index end) {
                   for_column_groups(recurrence.width, [&](int column, auto width) {
                     vectorised([&]<class Unit>(Unit) {
                       sparse_rows<Unit, decltype(width)::value>(matrix, recurrence.product(step),
                                                                 first, end, column);
                     });
                   });
                 });
}

}  // namespace damascene::detail::cpu
