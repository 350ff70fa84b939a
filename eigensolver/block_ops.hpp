// These functors fill blocks, and read the eigenvectors out of them.
#pragma once
#include "core/launch_plan.hpp"
#include "product.hpp"

namespace damascene::detail {

/// `FillColumns` fills the columns from `first_column` on with noise or, where there are no more
/// nodes than columns, with a basis of the whole space.
struct FillColumns {
  static constexpr KernelName name{"eigensolver", "fill_columns"};
  BlockView block;
  Index first_column;
  std::uint64_t seed;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index node, Index column) const {
    if (column < first_column) return;
    const float unit = node == column ? 1.0F : 0.0F;
    block(node, column) = block.shape(0) <= block.shape(1)
                              ? unit
                              : random_unit(seed, node * block.shape(1) + column) - 0.5F;
  }
};

/// `ExtractVectors` writes v = D^-1/2 z, and returns a key that sorts by magnitude and whose lowest
/// bit is set for a positive entry.
struct ExtractVectors {
  static constexpr KernelName name{"eigensolver", "extract_vectors"};
  BlockView block;
  View<const float, 2> root_degrees;
  View<float, 3> vectors;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index pair, Index y, Index x) const {
    const float value = block(y * vectors.shape(2) + x, pair) / root_degrees(y, x);
    vectors(pair, y, x) = value;
    return std::uint64_t{sort_key(fabsf(value))} << 1 | (value > 0 ? 1 : 0);
  }
};

struct FixSigns {
  static constexpr KernelName name{"eigensolver", "fix_signs"};
  const std::uint64_t* largest_entries;
  View<float, 3> vectors;

  DAMASCENE_PORTABLE void operator()(Index pair, Index y, Index x) const {
    if ((largest_entries[pair] & 1) == 0) vectors(pair, y, x) = -vectors(pair, y, x);
  }
};

}  // namespace damascene::detail
