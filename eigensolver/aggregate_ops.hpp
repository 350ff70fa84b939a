// These functors form the aggregates, and restrict and prolong blocks between them and the pixels.
#pragma once
#include "coarse.hpp"

namespace damascene::detail {

/// An aggregate is a seed pixel and those that are strongly linked to it. Connected components
/// would leak through the gaps in contours, which nearly doubles the solver's iterations.
struct FindAggregates {
  static constexpr KernelName name{"eigensolver", "find_aggregates"};
  /// A strong link exceeds this fraction of the cell's strongest link.
  static constexpr float min_fraction = 0.35F;
  /// A strong link also exceeds this fraction of the pixel's degree, because a smooth eigenvector
  /// may differ between the ends of a weaker one.
  static constexpr float min_fraction_of_degree = 1e-3F;
  StencilView stencil;
  View<const float, 2> root_degrees;
  Aggregation aggregation;

  using PerPixel = float[cell_pixels];

  /// All indices are constants once unrolled, so the GPU keeps the links in registers.
  struct Links {
    template <class Visit>
    DAMASCENE_PORTABLE void for_each(const Visit& visit) {
      DAMASCENE_UNROLL
      for (int a = 0; a < cell_pixels; ++a) {
        DAMASCENE_UNROLL
        for (int b = 0; b < cell_pixels; ++b) {
          if (a < b) visit(a, b, weights[a][b]);
        }
      }
    }

    /// Writes each pixel's total weight towards the pixels in the bit mask `set`.
    DAMASCENE_PORTABLE void sum_towards(unsigned set, PerPixel& sums) {
      PerPixel member;
      for_pixels([&](int pixel) {
        member[pixel] = (set >> pixel & 1) != 0 ? 1.0F : 0.0F;
        sums[pixel] = 0;
      });
      for_each([&](int a, int b, float weight) {
        sums[a] += member[b] * weight;
        sums[b] += member[a] * weight;
      });
    }

    PerPixel weights[cell_pixels];
  };

  /// Each next seed is the free pixel with the most weight towards the other free ones. Every other
  /// pixel joins the seed that it is linked to best.
  DAMASCENE_PORTABLE Cell split(Links& links, const PerPixel& roots, unsigned free) const {
    float strongest = 0;
    links.for_each([&](int /*a*/, int /*b*/, float weight) { strongest = max(strongest, weight); });
    Cell cell{};
    PerPixel best_links = {};
    for (; free != 0; ++cell.aggregates) {
      PerPixel sums;
      links.sum_towards(free, sums);
      unsigned seed = 0;
      float most = -1;
      for_pixels([&](int pixel) {
        if ((free >> pixel & 1) == 0 || sums[pixel] <= most) return;
        most = sums[pixel];
        seed = 1U << pixel;
      });
      if (seed == 0) seed = free;  // Only invalid weights, which are refused later, give no seed.
      links.sum_towards(seed, sums);
      for_pixels([&](int pixel) {
        const float link = (seed >> pixel & 1) != 0 ? INFINITY : sums[pixel];
        if (link > best_links[pixel]) {
          best_links[pixel] = link;
          cell.set_piece(pixel, cell.aggregates);
        }
        if (link >
            max(min_fraction * strongest, min_fraction_of_degree * roots[pixel] * roots[pixel])) {
          free &= ~(1U << pixel);
        }
      });
      free &= ~seed;
    }
    return cell;
  }

  DAMASCENE_PORTABLE void operator()(Index cell_y, Index /*y*/, Index cell_x) const {
    const Index top = cell_y * cell_side;
    const Index left = cell_x * cell_side;
    PerPixel roots;
    unsigned existing = 0;
    for_pixels([&](int pixel) {
      const Index y = top + pixel / cell_side;
      const Index x = left + pixel % cell_side;
      const bool exists = y < stencil.height && x < stencil.width;
      roots[pixel] = exists ? root_degrees(y, x) : 0.0F;
      existing |= (exists ? 1U : 0U) << pixel;
    });
    Links links;
    links.for_each([&](int a, int b, float& weight) {
      const Index link = stencil.link(b / cell_side - a / cell_side, b % cell_side - a % cell_side);
      weight = stencil.pixel(top + a / cell_side, left + a % cell_side)[link] * roots[a] * roots[b];
    });
    const Cell cell = split(links, roots, existing);
    aggregation.cells(cell_y, cell_x) = cell;

    for (int piece = 0; piece < cell.aggregates; ++piece) {
      double mass = 0;
      for_pixels([&](int pixel) {
        if (cell.piece_of(pixel) == piece) mass += static_cast<double>(roots[pixel]) * roots[pixel];
      });
      const auto scale = static_cast<float>(1 / sqrt(mass));
      for_pixels([&](int pixel) {
        if (cell.piece_of(pixel) == piece && (existing >> pixel & 1) != 0)
          aggregation.p_entries(top + pixel / cell_side, left + pixel % cell_side) =
              roots[pixel] * scale;
      });
    }
  }
};

/// A `BlockPart` holds four consecutive columns of one node.
struct alignas(16) BlockPart {
  static constexpr int size = 4;
  float values[size];

  static DAMASCENE_PORTABLE BlockPart& at(const BlockView& block, Index node, Index part) {
    return *reinterpret_cast<BlockPart*>(block.data() + node * block.shape(1) + part * size);
  }
  DAMASCENE_PORTABLE void add(float factor, const BlockPart& other) {
    for (int i = 0; i < size; ++i) values[i] += factor * other.values[i];
  }
};

struct Restrict {
  static constexpr KernelName name{"eigensolver", "restrict"};
  Aggregation aggregation;
  BlockView fine;
  BlockView coarse;

  DAMASCENE_PORTABLE void operator()(Index cell_y, Index cell_x, Index part) const {
    const Cell cell = aggregation.cells(cell_y, cell_x);
    const Shape<2>& size = aggregation.p_entries.shape();
    // All loads come first and have no branch, so that they overlap.
    float p_entries[cell_pixels];
    BlockPart values[cell_pixels];
    for_pixels([&](int pixel) {
      const Index y = cell_y * cell_side + pixel / cell_side;
      const Index x = cell_x * cell_side + pixel % cell_side;
      const bool exists = y < size[0] && x < size[1];
      const Index node = exists ? y * size[1] + x : 0;
      p_entries[pixel] = (exists ? 1.0F : 0.0F) * aggregation.p_entries.data()[node];
      values[pixel] = BlockPart::at(fine, node, part);
    });
    for (int piece = 0; piece < cell.aggregates; ++piece) {
      BlockPart sum{};
      for_pixels([&](int pixel) {
        sum.add(cell.piece_of(pixel) == piece ? p_entries[pixel] : 0.0F, values[pixel]);
      });
      BlockPart::at(coarse, cell.first_aggregate + piece, part) = sum;
    }
  }
};

/// `Prolong` handles one `BlockPart` for one column of a cell's pixels per call.
struct Prolong {
  static constexpr KernelName name{"eigensolver", "prolong"};
  Aggregation aggregation;
  BlockView coarse;
  float coarse_factor;
  Term term;
  BlockView fine;

  DAMASCENE_PORTABLE void operator()(Index cell_y, Index x, Index part) const {
    const Cell cell = aggregation.cells(cell_y, x / cell_side);
    const Shape<2>& size = aggregation.p_entries.shape();
    const BlockView added(const_cast<float*>(term.block), fine.shape());
    const auto node = [&](int row) {
      return min(cell_y * cell_side + row, size[0] - 1) * size[1] + x;
    };
    BlockPart sums[cell_side] = {};
    DAMASCENE_UNROLL
    for (int row = 0; row < cell_side; ++row) {
      const int piece = cell.piece_of(row * cell_side + static_cast<int>(x % cell_side));
      sums[row].add(coarse_factor * aggregation.p_entries.data()[node(row)],
                    BlockPart::at(coarse, cell.first_aggregate + piece, part));
      if (term.block != nullptr) sums[row].add(term.factor, BlockPart::at(added, node(row), part));
    }
    DAMASCENE_UNROLL
    for (int row = 0; row < cell_side; ++row) {
      if (cell_y * cell_side + row < size[0]) BlockPart::at(fine, node(row), part) = sums[row];
    }
  }
};

}  // namespace damascene::detail
