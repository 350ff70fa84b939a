#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "eigensolver/sparse.hpp"
#include "eigensolver/stencil.hpp"

namespace damascene::detail::cpu {
namespace {

static_assert(block_step == lanes);

struct VectorAccess {
  static DAMASCENE_PORTABLE Floats load(const float* source) { return detail::load(source); }
};

/// Calls `visit(column, parts)` over a block's width, with up to three vectors at a time.
template <class Visit>
void for_column_groups(int width, const Visit& visit) {
  int column = 0;
  for (; width - column >= 3 * lanes; column += 3 * lanes)
    visit(column, std::integral_constant<int, 3>());
  if (width - column == 2 * lanes) visit(column, std::integral_constant<int, 2>());
  if (width - column == lanes) visit(column, std::integral_constant<int, 1>());
}

template <int Parts>
void finish_node(const Product& product, Index node, int column,
                 const Floats (&neighbours)[Parts]) {
  DAMASCENE_UNROLL
  for (int part = 0; part < Parts; ++part) {
    const int first = column + part * lanes;
    const Floats own = load(product.x + node * product.width + first);
    store(product.out + node * product.width + first,
          product.result<VectorAccess>(node, first, own, own - neighbours[part]));
  }
}

struct Link {
  Index weight;  ///< Offsets from the pixel's own.
  Index node;
};
using Links = std::array<Link, 2 * forward_links + 1>;

/// Beyond the border the weights are 0, so a link there may read any node that exists.
template <int Pixels, int Parts>
void stencil_pixels(const StencilView& stencil, const Links& links, const Product& product, Index y,
                    Index x, int column) {
  const Index node = y * stencil.width + x;
  const Index last_node = stencil.height * stencil.width - 1;
  const Index width = product.width;
  const float* pixel = stencil.pixel(y, x);
  Floats sums[Pixels][Parts] = {};
  for (const Link& link : links) {
    const Index other =
        Pixels > 1 ? node + link.node : smaller(larger(node + link.node, 0), last_node);
    const float* values = product.x + other * width + column;
    DAMASCENE_UNROLL
    for (Index i = 0; i < Pixels; ++i) {
      DAMASCENE_UNROLL
      for (Index part = 0; part < Parts; ++part) {
        sums[i][part] += pixel[link.weight + i] * load(values + i * width + part * lanes);
      }
    }
  }
  DAMASCENE_UNROLL
  for (int i = 0; i < Pixels; ++i) finish_node(product, node + i, column, sums[i]);
}

DAMASCENE_VECTORISED void stencil_row(const StencilView& stencil, const Links& links,
                                      const Product& product, Index y) {
  constexpr int pixels = 4;
  constexpr Index cache_line = 16;
  const bool links_stay_inside = y >= stencil_radius && y + stencil_radius < stencil.height;
  for_column_groups(product.width, [&](int column, auto parts) {
    Index x = 0;
    for (; links_stay_inside && x + pixels <= stencil.width; x += pixels) {
      // The weights are more streams than the hardware's prefetcher follows.
      for (Index link = x % cache_line / pixels; link < std::ssize(links);
           link += cache_line / pixels) {
        __builtin_prefetch(stencil.pixel(y, x) + links[link].weight + 2 * cache_line);
      }
      stencil_pixels<pixels, parts>(stencil, links, product, y, x, column);
    }
    for (; x < stencil.width; ++x) stencil_pixels<1, parts>(stencil, links, product, y, x, column);
  });
}

template <int Parts>
void sparse_node(const SparseView& matrix, const Product& product, Index node, int column) {
  const SparseRow row = matrix.rows[node];
  Floats sums[Parts] = {};
  for (const SparseEntry& entry : std::span(matrix.entries + row.first, row.count)) {
    const float* values = product.x + Index{entry.node} * product.width + column;
    DAMASCENE_UNROLL
    for (Index part = 0; part < Parts; ++part)
      sums[part] += entry.weight * load(values + part * lanes);
  }
  finish_node(product, node, column, sums);
}

DAMASCENE_VECTORISED void sparse_rows(const SparseView& matrix, const Product& product, Index first,
                                      Index end) {
  for_column_groups(product.width, [&](int column, auto parts) {
    for (Index node = first; node < end; ++node) sparse_node<parts>(matrix, product, node, column);
  });
}

}  // namespace

void apply_stencil(Context& context, const StencilView& stencil, const Product& product) {
  Links links{};
  std::size_t count = 0;
  for (int dy = -stencil_radius; dy <= stencil_radius; ++dy) {
    for (int dx = -stencil_radius; dx <= stencil_radius; ++dx) {
      if (in_stencil(dy, dx)) links[count++] = {stencil.link(dy, dx), dy * stencil.width + dx};
    }
  }
  parallel_pieces(context, stencil.height, 8, [&](Index first, Index end) {
    for (Index y = first; y < end; ++y) stencil_row(stencil, links, product, y);
  });
}

void run_recurrence(Context& context, const SparseView& matrix, const Recurrence& recurrence) {
  for (int step = 0; step < recurrence.steps; ++step) {
    const Product product = recurrence.product(step);
    parallel_pieces(context, matrix.nodes, 512,
                    [&](Index first, Index end) { sparse_rows(matrix, product, first, end); });
  }
}

}  // namespace damascene::detail::cpu
